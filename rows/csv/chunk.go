package csv

import (
	"bytes"
	"fmt"
	"slices"
	"unsafe"

	"example.com/strata/internal/base/csvscan"
	"example.com/strata/internal/base/encode"
	"example.com/strata/internal/base/table"
	"example.com/strata/rows/files"
)

// A dialect is how one input lays out its rows.
type dialect struct {
	csvscan.Dialect
	// doubtsQuotes refuses quotes that seem to join rows by accident.
	doubtsQuotes bool
	// trailing allows a delimiter after the last field.
	trailing bool
	// header is the text of a row that is left out wherever it recurs, or nil.
	header []byte
}

type chunk struct {
	dialect
	// view gives the field that holds each column of the schema, and width counts the fields.
	view     files.View
	width    int
	declared bool
	// standard says that rows without quotes are standard CSV as they stand, once ending is added.
	standard bool
	ending   []byte

	scanner *csvscan.Scanner
	// data is the rows, followed by the text of fields that had to be rewritten.
	data         []byte
	found        table.Findings
	onlyIntegers []bool
	field        []byte
}

func newChunk(d dialect, width int, view files.View, schema *table.Schema) *chunk {
	c := &chunk{dialect: d, view: view, width: width, declared: schema.Declared, scanner: csvscan.New(d.Delimiter)}
	c.standard = d.Delimiter == ',' && d.Escape == 0 && !d.NoQuotes && slices.Equal(view.Order[:width], inOrder(width))
	for column := width; c.standard && column < len(view.Order); column++ {
		c.ending = append(append(c.ending, ','), view.Constants[column].Field...)
	}
	c.scanner.Dialect, c.scanner.WatchBreaks = d.Dialect, d.doubtsQuotes && width > 1
	c.scanner.Header, c.scanner.KeepsBlank = d.header, schema.Declared
	return c
}

// newPlainChunk has a column for each field.
func newPlainChunk(d dialect, width int, schema *table.Schema) *chunk {
	return newChunk(d, width, files.View{Order: inOrder(width)}, schema)
}

func (c *chunk) Scan(data []byte, stop int) int {
	next := c.scanner.Scan(data, stop)
	c.found = table.Findings{ASCII: !c.scanner.NonASCII, Bad: c.found.Bad[:0]}
	c.found.Blank, c.found.Headers = c.scanner.Arrange(c.width, c.trailing, func(row csvscan.Row) {
		reason := fmt.Sprintf("expected %d fields but found %d", c.width, len(row.Ends))
		if row.Flawed {
			reason = `text follows the closing quote of a field; within quotes, a quote is written ""`
		}
		cure := quotingCure(c.Dialect, data[row.Start:row.End()], c.width)
		c.found.Bad = append(c.found.Bad, table.BadRow{Begin: row.Start, End: row.End(), Reason: reason, Cure: cure})
	})
	c.onlyIntegers = c.scanner.IntegerColumns(c.onlyIntegers, c.width)
	c.data = data
	if next >= 0 {
		c.data = data[:next]
	}
	if c.scanner.Broken {
		c.findJoinedRows()
	}
	return next
}

func (c *chunk) Findings() *table.Findings { return &c.found }

func (c *chunk) NextLine(data []byte, from int) int { return nextLine(data, from) }

func (c *chunk) Len() int { return len(c.scanner.Starts) }

// WatchIntegers has the scanner look, where that costs less than reading so many columns would.
func (c *chunk) WatchIntegers(columns int) {
	const bytesWorthOneField = 80
	c.scanner.WatchIntegers = columns*c.Len()*bytesWorthOneField > len(c.data)
}

func (c *chunk) HasOnlyIntegers(column int) bool {
	field := c.view.Order[column]
	return len(c.onlyIntegers) > 0 && field != files.Absent && c.onlyIntegers[field]
}

func (c *chunk) Fields(column, from int, out []table.Span) ([]byte, int) {
	field, width := c.view.Order[column], c.width
	if field == files.Absent {
		return c.view.Constants[column].Fields(out)
	}
	ends := c.scanner.Ends[from*width:]
	if field > 0 {
		between(out, ends[field-1:], width)
	} else {
		for i, start := range c.scanner.Starts[from:][:len(out)] {
			out[i] = table.Span{Begin: start, End: ends[i*width]}
		}
	}
	if c.scanner.Loose {
		c.rewrite(out)
	} else if c.scanner.Quoted {
		c.unquote(out)
	}
	return c.data, len(c.data)
}

func (c *chunk) unquote(spans []table.Span) {
	data, escaped := c.data, c.scanner.Escaped
	for i, s := range spans {
		var quoted uint32
		if data[s.Begin] == '"' {
			quoted = 1
		}
		spans[i] = table.Span{Begin: s.Begin + quoted, End: s.End - quoted}
		if escaped && quoted == 1 && bytes.IndexByte(data[s.Begin+1:s.End-1], '"') >= 0 {
			begin := len(data)
			data = csvscan.AppendUnquoted(data, data[s.Begin:s.End])
			spans[i] = table.Span{Begin: uint32(begin), End: uint32(len(data))}
		}
	}
	c.data = table.Padded(data)
}

// between sets out[i] to the span between the separators at ends[i·step] and the next.
//
//go:noinline
func between(out []table.Span, ends []uint32, step int) {
	_ = ends[(len(out)-1)*step+1] // the loop's only bounds check
	// Both offsets move as one word.
	gap := table.Span{Begin: 1}
	first, words, addend := unsafe.Pointer(&ends[0]), unsafe.Slice((*uint64)(unsafe.Pointer(&out[0])), len(out)), *(*uint64)(unsafe.Pointer(&gap))
	at := 0
	for i := range words {
		words[i] = *(*uint64)(unsafe.Add(first, at)) + addend
		at += 4 * step
	}
}

// rawField returns a field as it was written.
func (c *chunk) rawField(field, row int) []byte {
	ends, begin := c.scanner.Ends[row*c.width:], c.scanner.Starts[row]
	if field > 0 {
		begin = ends[field-1] + 1
	}
	return c.data[begin:ends[field]]
}

func (c *chunk) IsEmptyText(column, row int) bool {
	field := c.view.Order[column]
	return field != files.Absent && len(c.rawField(field, row)) > 0
}

func (c *chunk) Raw(row int) ([]byte, int) {
	start := c.scanner.Starts[row]
	return c.data[start:c.scanner.Ends[(row+1)*c.width-1]], int(start)
}

func (c *chunk) AppendRow(dst []byte, row int) []byte {
	text, _ := c.Raw(row)
	if c.standard && (!c.scanner.Quoted || bytes.IndexByte(text, '"') < 0) {
		return append(append(dst, text...), c.ending...)
	}
	first := len(dst)
	for column, field := range c.view.Order {
		if field == files.Absent {
			dst = append(dst, c.view.Constants[column].Field...)
		} else {
			dst = c.appendField(dst, c.rawField(field, row))
		}
		dst = append(dst, ',')
	}
	if c.declared {
		return dst[:len(dst)-1]
	}
	return encode.EndRecord(dst, first)
}

// appendField appends a field of any dialect as standard CSV.
func (c *chunk) appendField(dst, raw []byte) []byte {
	if c.scanner.Loose && (len(raw) != 2 || !c.IsQuoted(raw)) {
		c.field = c.AppendText(c.field[:0], raw)
		return encode.Field(dst, c.field)
	}
	if len(raw) == 0 || raw[0] != '"' || c.NoQuotes {
		return encode.Field(dst, raw)
	}
	text := raw[1 : len(raw)-1]
	if encode.NeedsQuotes(text) || c.declared && len(text) == 0 {
		return append(dst, raw...)
	}
	return append(dst, text...)
}
