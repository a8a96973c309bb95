package rows

import (
	"bytes"
	"fmt"
	"slices"
	"unsafe"

	"example.com/strata/rows/internal/csvscan"
)

// A dialect is how one CSV input lays out its rows.
type dialect struct {
	delimiter byte
	// trailing allows a delimiter after the last field.
	trailing bool
	// order gives the field that holds each column of the schema.
	order []int
}

func plainDialect(delimiter byte, width int) dialect {
	order := make([]int, width)
	for i := range order {
		order[i] = i
	}
	return dialect{delimiter: delimiter, order: order}
}

type csvTable struct {
	dialect
	scanner *csvscan.Scanner
	// data is the rows, followed by the text of fields that had to be rewritten.
	data  []byte
	found findings
	// standard says that rows without quotes are standard CSV as they stand.
	standard bool
}

func newCSVTable(d dialect) *csvTable {
	return &csvTable{dialect: d, scanner: csvscan.New(d.delimiter), standard: d.delimiter == ',' && slices.IsSorted(d.order)}
}

func (t *csvTable) scan(data []byte, stop int) int {
	next := t.scanner.Scan(data, stop)
	t.found = findings{ascii: !t.scanner.NonASCII, bad: t.found.bad[:0]}
	t.found.blank = t.scanner.Arrange(len(t.order), t.trailing, func(row csvscan.Row) {
		reason := fmt.Sprintf("expected %d fields but found %d", len(t.order), len(row.Ends))
		if row.Flawed {
			reason = `text follows the closing quote of a field; within quotes, a quote is written ""`
		}
		t.found.bad = append(t.found.bad, badRow{begin: row.Start, end: row.End(), reason: reason})
	})
	if t.data = data; next >= 0 {
		t.data = data[:next]
	}
	return next
}

func (t *csvTable) findings() *findings { return &t.found }

func (t *csvTable) rowCount() int { return len(t.scanner.Starts) }

func (t *csvTable) fields(column, from int, out []span) ([]byte, int) {
	field, width := t.order[column], len(t.order)
	ends := t.scanner.Ends[from*width:]
	if field > 0 {
		between(out, ends[field-1:], width)
	} else {
		for i, start := range t.scanner.Starts[from:][:len(out)] {
			out[i] = span{Begin: start, End: ends[i*width]}
		}
	}
	if !t.scanner.Quoted {
		return t.data, len(t.data)
	}
	data, escaped := t.data, t.scanner.Escaped
	for i, s := range out {
		var quoted uint32
		if data[s.Begin] == '"' {
			quoted = 1
		}
		out[i] = span{Begin: s.Begin + quoted, End: s.End - quoted}
		if escaped && quoted == 1 && bytes.IndexByte(data[s.Begin+1:s.End-1], '"') >= 0 {
			begin := len(data)
			data = csvscan.AppendUnquoted(data, data[s.Begin:s.End])
			out[i] = span{Begin: uint32(begin), End: uint32(len(data))}
		}
	}
	t.data = padded(data)
	return t.data, len(t.data)
}

// between sets out[i] to the span between the separators at ends[i·step] and the next.
//
//go:noinline
func between(out []span, ends []uint32, step int) {
	_ = ends[(len(out)-1)*step+1] // the loop's only bounds check
	// Both offsets move as one word.
	gap := span{Begin: 1}
	first, words, addend := unsafe.Pointer(&ends[0]), unsafe.Slice((*uint64)(unsafe.Pointer(&out[0])), len(out)), *(*uint64)(unsafe.Pointer(&gap))
	at := 0
	for i := range words {
		words[i] = *(*uint64)(unsafe.Add(first, at)) + addend
		at += 4 * step
	}
}

func (t *csvTable) raw(row int) ([]byte, int) {
	start := t.scanner.Starts[row]
	return t.data[start:t.scanner.Ends[(row+1)*len(t.order)-1]], int(start)
}

func (t *csvTable) appendRow(dst []byte, row int) []byte {
	text, start := t.raw(row)
	if t.standard && (!t.scanner.Quoted || bytes.IndexByte(text, '"') < 0) {
		return append(dst, text...)
	}
	first, ends := len(dst), t.scanner.Ends[row*len(t.order):]
	for _, field := range t.order {
		begin := start
		if field > 0 {
			begin = int(ends[field-1]) + 1
		}
		dst = append(appendRawField(dst, t.data[begin:ends[field]]), ',')
	}
	return endRecord(dst, first)
}
