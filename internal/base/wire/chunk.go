package wire

import (
	"math"
	"slices"
	"strconv"

	"example.com/strata/internal/base/encode"
	"example.com/strata/internal/base/table"
)

// A Chunk is a [table.Chunk] of records. It checks every record whole, so that all queries have the
// same bad rows, but it notes only where the wanted columns are. A value is decoded when it is asked for.
type Chunk struct {
	// Data has the records. It must be padded before the chunk is read.
	Data []byte

	table *Table
	rows  []record
	// columns has nil for those that are not wanted.
	columns []*column
	wanted  []*column
	// picks has, for each layout, the sources of the wanted columns.
	picks   [][]pick
	cells   []table.Span
	scratch []byte
	err     error
}

type record struct{ begin, end, layout uint32 }

type column struct {
	index  int
	values []located
	// areCells says that every value is its own text, so that none is copied.
	areCells bool
	// Otherwise these have the texts, once they are asked for.
	text  []byte
	spans []table.Span
}

// A located value has the source 0 if it is null.
type located struct {
	table.Span
	source int32
}

type pick struct {
	slot, source int32
	column       *column
}

// NewChunk returns an empty chunk that is quick for some columns.
func (t *Table) NewChunk(wanted []int) *Chunk {
	c := &Chunk{table: t, columns: make([]*column, len(t.Fields)), picks: make([][]pick, len(t.layouts))}
	for _, layout := range t.layouts {
		if int(layout.Slots) > len(c.cells) {
			c.cells = make([]table.Span, layout.Slots)
		}
	}
	for _, index := range wanted {
		c.column(index)
	}
	return c
}

// column returns a column, and looks for it in the rows so far if it was not wanted before.
func (c *Chunk) column(index int) *column {
	if c.columns[index] != nil {
		return c.columns[index]
	}
	added := &column{index: index, areCells: true}
	c.columns[index], c.wanted = added, append(c.wanted, added)
	for layout := range c.picks {
		// Add lets a later pick overwrite an earlier one.
		for _, at := range slices.Backward(c.table.sourcesOf[layout][index]) {
			c.picks[layout] = append(c.picks[layout], pick{c.table.sources[at].slot, at, added})
			added.areCells = added.areCells && c.table.sources[at].isCell
		}
	}
	rows := slices.Clone(c.rows)
	c.Truncate(0)
	for _, row := range rows {
		_, _ = c.Add(int(row.layout), int(row.begin), int(row.end)) // It passed once.
	}
	return added
}

// Truncate keeps the first rows. It leaves Data as it is.
func (c *Chunk) Truncate(rows int) {
	c.rows = c.rows[:rows]
	for _, column := range c.wanted {
		column.values, column.spans = column.values[:rows], column.spans[:0]
	}
}

// Add adds the record that starts Data[begin:limit], if it is sound, and returns where it ends.
func (c *Chunk) Add(layout, begin, limit int) (end int, err error) {
	picks, cells := c.picks[layout], c.cells
	for _, p := range picks {
		cells[p.slot] = table.Span{}
	}
	cells[alwaysSet] = Present
	if end, err = c.table.layouts[layout].Walk(c.Data[:limit], begin, cells); err != nil {
		return 0, err
	}
	row := len(c.rows)
	c.rows = append(c.rows, record{uint32(begin), uint32(end), uint32(layout)})
	for _, column := range c.wanted {
		column.values = append(column.values, located{})
	}
	for _, p := range picks {
		if cell := cells[p.slot]; cell.End != 0 {
			p.column.values[row] = located{cell, p.source}
		}
	}
	return end, nil
}

// Emit delivers a frame of the chunk, and empties it.
func (c *Chunk) Emit(feed *table.Feed, frame *table.Frame) error {
	c.Data, frame.Chunk = table.Padded(c.Data), c
	err := feed.Emit(frame)
	c.Truncate(0)
	if c.err != nil {
		return feed.ErrorAt(frame.Base, c.err)
	}
	return err
}

// Len implements [table.Chunk].
func (c *Chunk) Len() int { return len(c.rows) }

func (c *Chunk) appendText(dst []byte, column int, v located) []byte {
	s := &c.table.sources[v.source]
	if s.field == nil {
		return append(dst, s.constant...)
	}
	return c.table.appendText(dst, s, column, c.Data[v.Begin:v.End])
}

// Fields implements [table.Chunk].
func (c *Chunk) Fields(index, from int, out []table.Span) (data []byte, room int) {
	column := c.column(index)
	if column.areCells {
		for i, v := range column.values[from:][:len(out)] {
			out[i] = v.Span
			room += int(v.End - v.Begin)
		}
		return c.Data, room
	}
	if len(column.spans) != len(column.values) {
		c.format(column)
	}
	copy(out, column.spans[from:])
	return column.text, len(column.text)
}

// format writes the text of a whole column, so that it lasts whichever rows are asked for next.
func (c *Chunk) format(column *column) {
	text, spans := column.text[:0], column.spans[:0]
	for _, v := range column.values {
		begin := len(text)
		if c.err == nil {
			text = c.appendText(text, column.index, v)
		}
		if len(text) > math.MaxInt32 {
			c.err, text = table.ErrTooMuchText, text[:begin]
		}
		spans = append(spans, table.Span{Begin: uint32(begin), End: uint32(len(text))})
	}
	column.text, column.spans = table.Padded(text), spans
}

// IsEmptyText implements [table.Chunk].
func (c *Chunk) IsEmptyText(column, row int) bool { return c.column(column).values[row].source != 0 }

// Numbers implements [table.NumberChunk].
func (c *Chunk) Numbers(index, from int, out []float64) (allFinite, ok bool) {
	if !c.table.Fields[index].IsNumber() {
		return false, false
	}
	allFinite = true
	for i, v := range c.column(index).values[from:][:len(out)] {
		switch field := c.table.sources[v.source].field; {
		case field != nil && field.Float != nil:
			out[i] = field.Float(c.Data[v.Begin:v.End])
		case v.source == 0:
			out[i] = math.NaN()
		default:
			c.scratch = c.appendText(c.scratch[:0], index, v)
			out[i], _ = strconv.ParseFloat(string(c.scratch), 64) // A number's text parses.
		}
		if !(math.Abs(out[i]) <= math.MaxFloat64) {
			allFinite = false
		}
	}
	return allFinite, true
}

// Raw implements [table.Chunk]. The offset is the row's number.
func (c *Chunk) Raw(row int) ([]byte, int) { return c.AppendRow(nil, row), row }

// AppendRow implements [table.Chunk].
func (c *Chunk) AppendRow(dst []byte, row int) []byte {
	r := c.rows[row]
	clear(c.cells)
	c.cells[alwaysSet] = Present
	_, _ = c.table.layouts[r.layout].Walk(c.Data[:r.end], int(r.begin), c.cells) // It passed once.
	for column, sources := range c.table.sourcesOf[r.layout] {
		if column > 0 {
			dst = append(dst, ',')
		}
		for _, at := range sources {
			cell := c.cells[c.table.sources[at].slot]
			if cell.End == 0 {
				continue
			}
			c.scratch = c.appendText(c.scratch[:0], column, located{cell, at})
			if dst = encode.Field(dst, c.scratch); len(c.scratch) == 0 {
				dst = append(dst, encode.EmptyText...)
			}
			break
		}
	}
	return dst
}
