package jsonl

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"sort"

	"example.com/strata/internal/base/encode"
	"example.com/strata/internal/base/fault"
	"example.com/strata/internal/base/jsonscan"
	"example.com/strata/internal/base/lines"
	"example.com/strata/internal/base/table"
	"example.com/strata/rows/files"
)

// A chunk indexes JSON objects, one to a line, with dotted paths as columns.
type chunk struct {
	schema *table.Schema
	rules  table.Rules
	// view has the columns that the file's path gives.
	view   files.View
	wanted []int // the columns that walker finds
	walker *jsonscan.Walker
	// whole finds every column, for the rows that are kept.
	whole      *jsonscan.Walker
	wholeSpans []table.Span
	// packer lists the cells of such rows instead, if they are kept packed.
	packer *jsonscan.Walker
	text   []byte

	data  []byte
	lines []table.Span
	spans []table.Span
	found table.Findings
	at    int // offset of the line being walked
}

func newChunk(schema *table.Schema, wanted []int) *chunk {
	c := &chunk{schema: schema, rules: schema.Rules.WithDefaults(), wanted: wanted}
	var paths []string
	for _, column := range wanted {
		paths = append(paths, schema.Columns[column])
	}
	c.walker = jsonscan.NewWalker(paths, c.rules.MaxDepth, c.rules.MaxColumns)
	c.walker.Flat = schema.Declared
	c.walker.Found = func(path string) {
		c.found.Columns = append(c.found.Columns, table.NewColumn{Name: path, Offset: c.at})
	}
	return c
}

func chunkFor(feed *table.Feed, view files.View) *chunk {
	c := newChunk(feed.Schema(), feed.Columns())
	c.view, c.walker.KeepCells = view, feed.Infers()
	return c
}

func (c *chunk) Scan(data []byte, stop int) int {
	c.reset(data)
	for c.at < stop {
		size := bytes.IndexByte(data[c.at:], '\n')
		if size < 0 {
			return -1
		}
		c.addLine(c.at, c.at+size)
		c.at += size + 1
	}
	c.data = data[:c.at]
	return c.at
}

func (c *chunk) NextLine(data []byte, from int) int {
	if size := bytes.IndexByte(data[from:], '\n'); size >= 0 {
		return from + size + 1
	}
	return len(data)
}

// reset keeps the columns found, since the walker announces each only once.
func (c *chunk) reset(data []byte) {
	c.data, c.at = data, 0
	c.lines, c.spans = c.lines[:0], c.spans[:0]
	c.walker.Cells = c.walker.Cells[:0]
	c.found = table.Findings{Bad: c.found.Bad[:0], Columns: c.found.Columns}
}

// addLine walks data[begin:end] and reports whether it is a row.
func (c *chunk) addLine(begin, end int) bool {
	c.at = begin
	if c.data[begin] != '{' && len(bytes.TrimSpace(c.data[begin:end])) == 0 {
		c.found.Blank++
		return false
	}
	count, cells := len(c.spans), len(c.walker.Cells)
	c.walker.Row = int32(len(c.lines))
	c.spans = slices.Grow(c.spans, len(c.wanted))[:count+len(c.wanted)]
	if err := c.walker.Walk(c.data, begin, end, c.spans[count:]); err != nil {
		c.spans, c.walker.Cells = c.spans[:count], c.walker.Cells[:cells]
		c.found.Bad = append(c.found.Bad, table.BadRow{Begin: begin, End: end, Reason: err.Error(), Limit: c.limitPassed(err)})
		return false
	}
	c.lines = append(c.lines, table.Span{Begin: uint32(begin), End: uint32(end)})
	return true
}

func (c *chunk) limitPassed(err error) error {
	switch {
	case errors.Is(err, jsonscan.ErrTooManyColumns):
		return c.rules.CheckColumnCount(c.rules.MaxColumns + 1)
	case errors.Is(err, jsonscan.ErrTooDeep):
		return fault.New(fault.MaxDepth, "JSON is nested more than %d deep", c.rules.MaxDepth)
	}
	return nil
}

func (c *chunk) Findings() *table.Findings { return &c.found }

func (c *chunk) Len() int { return len(c.lines) }

func (c *chunk) Cells(from, to int) ([]jsonscan.Cell, []byte) {
	cells := c.walker.Cells
	firstOf := func(row int) int {
		return sort.Search(len(cells), func(i int) bool { return int(cells[i].Row) >= row })
	}
	return cells[firstOf(from):firstOf(to)], c.data
}

func (c *chunk) Ignore(column int32, class jsonscan.Class) { c.walker.Ignore(column, class) }

func (c *chunk) AllCells(row int) []jsonscan.Cell {
	w, line, kept := c.walker, c.lines[row], len(c.walker.Cells)
	w.KeepAll = true
	_ = w.Walk(c.data, int(line.Begin), int(line.End), c.spans[row*len(c.wanted):][:len(c.wanted)]) // It passed once.
	all := w.Cells[kept:]
	w.KeepAll, w.Cells = false, w.Cells[:kept]
	return all
}

func (c *chunk) Paths() []string { return c.walker.Paths }

func (c *chunk) Fields(column, from int, out []table.Span) ([]byte, int) {
	if constant := c.view.Constant(column); constant != nil {
		return constant.Fields(out)
	}
	slot, _ := slices.BinarySearch(c.wanted, column)
	data := c.data
	for i := range out {
		s := c.spans[(from+i)*len(c.wanted)+slot]
		if begin, end, ok := jsonscan.PlainText(data[s.Begin:s.End]); ok {
			out[i] = table.Span{Begin: s.Begin + uint32(begin), End: s.Begin + uint32(end)}
			continue
		}
		begin := len(data)
		data = jsonscan.AppendText(data, data[s.Begin:s.End])
		out[i] = table.Span{Begin: uint32(begin), End: uint32(len(data))}
	}
	c.data = table.Padded(data)
	return c.data, len(c.data)
}

func (c *chunk) IsEmptyText(column, row int) bool {
	slot, _ := slices.BinarySearch(c.wanted, column)
	s := c.spans[row*len(c.wanted)+slot]
	return string(c.data[s.Begin:s.End]) == `""`
}

func (c *chunk) Raw(row int) ([]byte, int) {
	line := c.lines[row]
	return c.data[line.Begin:line.End], int(line.Begin)
}

func (c *chunk) AppendRow(dst []byte, row int) []byte {
	if c.whole == nil {
		c.whole = jsonscan.NewWalker(c.schema.Columns, c.rules.MaxDepth, len(c.schema.Columns)+c.rules.MaxColumns)
		c.wholeSpans = make([]table.Span, len(c.schema.Columns))
	}
	line, first := c.lines[row], len(dst)
	_ = c.whole.Walk(c.data, int(line.Begin), int(line.End), c.wholeSpans) // It passed once.
	for column, s := range c.wholeSpans {
		if constant := c.view.Constant(column); constant != nil {
			dst = append(dst, constant.Field...)
		} else if s.End > s.Begin {
			c.text = jsonscan.AppendText(c.text[:0], c.data[s.Begin:s.End])
			dst = encode.Field(dst, c.text)
		}
		dst = append(dst, ',')
	}
	return encode.EndRecord(dst, first)
}

func (c *chunk) AppendPacked(dst []byte, row int) []byte {
	if c.packer == nil {
		c.packer = jsonscan.NewWalker(nil, c.rules.MaxDepth, len(c.schema.Columns)+c.rules.MaxColumns)
		c.packer.Number(c.schema.Columns)
		c.packer.KeepAll = true
	}
	line := c.lines[row]
	c.packer.Cells = c.packer.Cells[:0]
	_ = c.packer.Walk(c.data, int(line.Begin), int(line.End), nil) // It passed once.
	cells := c.packer.Cells
	for column, constant := range c.view.Constants {
		if constant != nil {
			cells = append(cells, jsonscan.Cell{Column: int32(column)})
		}
	}
	slices.SortStableFunc(cells, func(a, b jsonscan.Cell) int { return cmp.Compare(a.Column, b.Column) })
	for i, cell := range cells {
		// A key may repeat if it holds an object. The last counts, as it does for AppendRow.
		isLast := i+1 == len(cells) || cells[i+1].Column != cell.Column
		if text := c.textOf(cell); isLast && len(text) > 0 && int(cell.Column) < len(c.schema.Columns) {
			dst = table.AppendCell(dst, int(cell.Column), text)
		}
	}
	return dst
}

func (c *chunk) textOf(cell jsonscan.Cell) []byte {
	if constant := c.view.Constant(int(cell.Column)); constant != nil {
		return constant.Text
	}
	return jsonscan.Text(c.data[cell.Begin:cell.End])
}

func (c *chunk) Index(m *lines.Messages) error {
	c.reset(m.Text)
	allValid := m.AreUTF8()
	kept := make([]int64, 0, len(m.Offsets))
	for i, start := range m.Starts {
		if (allValid || m.CheckUTF8(i)) && c.addLine(int(start), int(start)+len(m.At(i))-1) {
			kept = append(kept, m.Offsets[i])
		}
	}
	err := m.Feed.Accept(&c.found, m.Text, func(start int) int64 {
		i, _ := slices.BinarySearch(m.Starts, uint32(start))
		return m.Offsets[i]
	})
	m.Offsets = append(m.Offsets[:0], kept...)
	return err
}
