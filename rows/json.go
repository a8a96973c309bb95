package rows

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"example.com/strata/rows/internal/jsonscan"
)

// A jsonTable indexes JSON objects, one to a line, with dotted paths as columns.
type jsonTable struct {
	schema *Schema
	wanted []int // the columns that walker finds
	walker *jsonscan.Walker
	// whole finds every column, for the rows that are kept.
	whole      *jsonscan.Walker
	wholeSpans []span
	text       []byte

	data  []byte
	lines []span
	spans []span
	found findings
	at    int // offset of the line being walked
}

func newJSONTable(schema *Schema, query Query) *jsonTable {
	t := &jsonTable{schema: schema, wanted: slices.Concat(query.Text, query.Numbers, query.Key)}
	slices.Sort(t.wanted)
	t.wanted = slices.Compact(t.wanted)
	var paths []string
	for _, column := range t.wanted {
		paths = append(paths, schema.Columns[column])
	}
	t.walker = jsonscan.NewWalker(paths, schema.Rules.maxDepth(), schema.Rules.maxColumns())
	t.walker.Found = func(path string) { t.found.columns = append(t.found.columns, newColumn{path, t.at}) }
	return t
}

func (t *jsonTable) scan(data []byte, stop int) int {
	t.reset(data)
	for t.at < stop {
		end := lineEnd(data, t.at)
		if end < 0 {
			return -1
		}
		t.addLine(t.at, end)
		t.at = end + 1
	}
	t.data = data[:t.at]
	return t.at
}

func lineEnd(data []byte, from int) int {
	if at := bytes.IndexByte(data[from:], '\n'); at >= 0 {
		return from + at
	}
	return -1
}

// reset keeps the columns found, since the walker announces each only once.
func (t *jsonTable) reset(data []byte) {
	t.data, t.lines, t.spans, t.at = data, t.lines[:0], t.spans[:0], 0
	t.found = findings{bad: t.found.bad[:0], columns: t.found.columns}
}

// addLine walks data[begin:end] and reports whether it is a row.
func (t *jsonTable) addLine(begin, end int) bool {
	t.at = begin
	if t.data[begin] != '{' && len(bytes.TrimSpace(t.data[begin:end])) == 0 {
		t.found.blank++
		return false
	}
	count := len(t.spans)
	t.spans = slices.Grow(t.spans, len(t.wanted))[:count+len(t.wanted)]
	if err := t.walker.Walk(t.data, begin, end, t.spans[count:]); err != nil {
		bad := badRow{begin: begin, end: end, reason: err.Error()}
		if errors.Is(err, jsonscan.ErrTooManyColumns) {
			bad.reason, bad.fatal = t.schema.Rules.checkColumnCount(t.schema.Rules.maxColumns()+1).Error(), true
		} else if errors.Is(err, jsonscan.ErrTooDeep) {
			bad.reason, bad.fatal = fmt.Sprintf("JSON is nested more than %d deep; raise -max-depth if that is right", t.schema.Rules.maxDepth()), true
		}
		t.spans, t.found.bad = t.spans[:count], append(t.found.bad, bad)
		return false
	}
	t.lines = append(t.lines, span{Begin: uint32(begin), End: uint32(end)})
	return true
}

func (t *jsonTable) findings() *findings { return &t.found }

func (t *jsonTable) rowCount() int { return len(t.lines) }

func (t *jsonTable) fields(column, from int, out []span) ([]byte, int) {
	data, slot := t.data, slices.Index(t.wanted, column)
	for i := range out {
		s := t.spans[(from+i)*len(t.wanted)+slot]
		if begin, end, ok := jsonscan.PlainText(data[s.Begin:s.End]); ok {
			out[i] = span{Begin: s.Begin + uint32(begin), End: s.Begin + uint32(end)}
			continue
		}
		begin := len(data)
		data = jsonscan.AppendText(data, data[s.Begin:s.End])
		out[i] = span{Begin: uint32(begin), End: uint32(len(data))}
	}
	t.data = padded(data)
	return t.data, len(t.data)
}

func (t *jsonTable) raw(row int) ([]byte, int) {
	line := t.lines[row]
	return t.data[line.Begin:line.End], int(line.Begin)
}

func (t *jsonTable) appendRow(dst []byte, row int) []byte {
	if t.whole == nil {
		t.whole = jsonscan.NewWalker(t.schema.Columns, t.schema.Rules.maxDepth(), len(t.schema.Columns)+t.schema.Rules.maxColumns())
		t.wholeSpans = make([]span, len(t.schema.Columns))
	}
	line, first := t.lines[row], len(dst)
	_ = t.whole.Walk(t.data, int(line.Begin), int(line.End), t.wholeSpans) // it passed once
	for _, s := range t.wholeSpans {
		t.text = jsonscan.AppendText(t.text[:0], t.data[s.Begin:s.End])
		dst = append(AppendField(dst, t.text), ',')
	}
	return endRecord(dst, first)
}

func isJSONObject(line []byte) bool {
	line = bytes.TrimSpace(line)
	return bytes.HasPrefix(line, []byte("{")) && json.Valid(bytes.ReplaceAll(line, []byte("NaN"), []byte("0")))
}

// describeJSON sets the schema's columns and hint from its first lines.
func describeJSON(schema *Schema, lines [][]byte) {
	t := newJSONTable(schema, Query{})
	t.reset(padded(append(bytes.Join(lines, []byte{'\n'}), '\n')))
	begin := 0
	for _, line := range lines {
		t.addLine(begin, begin+len(line))
		begin += len(line) + 1
	}
	for _, column := range t.found.columns {
		schema.Columns = append(schema.Columns, column.name)
	}
	schema.Format, schema.Hint = JSONLines, typedHint
}

// A foundColumn is a JSON path and where one worker first saw it.
type foundColumn struct {
	Name  string
	Place Place
}

func addFoundColumns(schema *Schema, outcomes []*Outcome) error {
	var found []foundColumn
	for _, outcome := range outcomes {
		found = append(found, outcome.Columns...)
	}
	slices.SortStableFunc(found, func(a, b foundColumn) int { return a.Place.compare(b.Place) })
	known := map[string]bool{}
	for _, name := range schema.Columns {
		known[name] = true
	}
	for _, column := range found {
		if !known[column.Name] {
			known[column.Name] = true
			schema.Columns = append(schema.Columns, column.Name)
		}
	}
	return schema.Rules.checkColumnCount(len(schema.Columns))
}
