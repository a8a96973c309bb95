package table

import (
	"errors"
	"math"
	"sync/atomic"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/segmentio/asm/utf8"

	"example.com/strata/internal/base/encode"
	"example.com/strata/internal/base/fault"
	"example.com/strata/internal/base/value"
)

// windowRows is how many rows of a column are decoded at a time.
const windowRows = 4 * BatchRows

// A Window is some rows of a column: row r has the value Values[Indexes[r]]. It lasts until the
// next call on the column's reader.
type Window struct {
	Values  arrow.Array
	Indexes []int32
	// Shared counts the first values, which are the same in all later windows of the reader.
	Shared int
}

// A ColumnReader reads one column of a run of rows from start to end.
type ColumnReader interface {
	Skip(count int) error
	Read(count int) (Window, error)
}

// An ArrayChunk is a [Chunk] of a format that has typed columns. A column is decoded only once
// something asks for it, and each value of a dictionary becomes text or a number only once.
type ArrayChunk struct {
	open    func(column int) (ColumnReader, error)
	types   []value.Type
	columns []arrayColumn
	// run tells a run of rows from those of all other chunks.
	run uint64
	// The rows in view.
	from, count int
	err         error
	scratch     []byte
}

type arrayColumn struct {
	reader ColumnReader
	Window
	next int // the row after the window
	// These have the first so many of the window's values.
	checked int
	numbers []float64
	spans   []Span
	text    []byte
}

var runs atomic.Uint64

// Start begins a run of rows. Types are those as which the values are written as text.
func (c *ArrayChunk) Start(types []value.Type, open func(column int) (ColumnReader, error)) {
	c.types, c.open, c.err, c.run = types, open, nil, runs.Add(1)
	if len(c.columns) != len(types) {
		c.columns = make([]arrayColumn, len(types))
	}
	for i := range c.columns {
		column := &c.columns[i]
		column.reader, column.Window, column.next = nil, Window{}, 0
	}
}

// Emit delivers the run's rows, which are so many. The first has that position, and that offset in its part.
func (c *ArrayChunk) Emit(feed *Feed, count int, position, offset int64) (err error) {
	defer fault.Recover(&err, "column")
	for c.from = 0; c.from < count; c.from += windowRows {
		c.count = min(windowRows, count-c.from)
		frame := &Frame{Chunk: c, FirstPosition: position + int64(c.from), Base: offset + int64(c.from)}
		err := feed.Emit(frame)
		if c.err != nil {
			return feed.ErrorAt(frame.Base, c.err)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Visit passes some of the run's rows, in rising order, to visit. The first has that offset.
func (c *ArrayChunk) Visit(feed *Feed, rows []int, offset int64, visit func(Chunk, int)) (err error) {
	defer fault.Recover(&err, "column")
	for _, row := range rows {
		c.from, c.count = row, 1
		visit(c, 0)
		if c.err != nil {
			return feed.ErrorAt(offset+int64(row), c.err)
		}
	}
	return nil
}

// column returns a column with the rows in view, or nil once c.err is set.
func (c *ArrayChunk) column(index int) *arrayColumn {
	column := &c.columns[index]
	if c.err == nil && column.reader == nil {
		column.reader, c.err = c.open(index)
	}
	if c.err == nil && column.next <= c.from {
		c.err = column.view(c.from, c.count)
	}
	if c.err != nil {
		return nil
	}
	return column
}

var errNotUTF8 = errors.New("a string column is not UTF-8")

// view moves the window on to some later rows.
func (c *arrayColumn) view(from, count int) (err error) {
	c.checked = min(c.checked, c.Shared)
	c.numbers = c.numbers[:min(len(c.numbers), c.Shared)]
	c.spans = c.spans[:min(len(c.spans), c.Shared)]
	if err := c.reader.Skip(from - c.next); err != nil {
		return err
	}
	if c.Window, err = c.reader.Read(count); err != nil {
		return err
	}
	if texts, ok := c.Values.(*array.String); ok && !areUTF8(texts, c.checked) {
		return errNotUTF8
	}
	c.next, c.checked = from+count, c.Values.Len()
	return nil
}

func areUTF8(texts *array.String, from int) bool {
	offsets := texts.ValueOffsets()
	return utf8.Valid(texts.ValueBytes()[offsets[from]-offsets[0]:])
}

// format completes text and spans.
func (c *arrayColumn) format(kind *value.Type) error {
	end := uint32(0)
	if len(c.spans) > 0 {
		end = c.spans[len(c.spans)-1].End
	}
	c.text = c.text[:end]
	if texts, ok := c.Values.(*array.String); ok && c.Shared > 0 {
		offsets := texts.ValueOffsets()
		c.text = append(c.text, texts.ValueBytes()[end:]...)
		for i := len(c.spans); i < texts.Len(); i++ {
			c.spans = append(c.spans, Span{Begin: uint32(offsets[i] - offsets[0]), End: uint32(offsets[i+1] - offsets[0])})
		}
		c.text = Padded(c.text)
		return nil
	}
	for i := len(c.spans); i < c.Values.Len(); i++ {
		begin := len(c.text)
		c.text = value.Append(c.text, kind, c.Values, i)
		c.spans = append(c.spans, Span{Begin: uint32(begin), End: uint32(len(c.text))})
	}
	c.text = Padded(c.text)
	if len(c.text) > math.MaxInt32 {
		return ErrTooMuchText
	}
	if !utf8.Valid(c.text[end:]) {
		return errNotUTF8
	}
	return nil
}

// Len implements [Chunk].
func (c *ArrayChunk) Len() int { return c.count }

// Fields implements [Chunk].
func (c *ArrayChunk) Fields(index, from int, out []Span) (data []byte, room int) {
	column := c.column(index)
	if column != nil {
		c.err = column.format(&c.types[index])
	}
	if c.err != nil {
		clear(out)
		return Padded(nil), 0
	}
	spans := column.spans
	for i, at := range column.Indexes[from:][:len(out)] {
		out[i] = spans[at]
		room += int(out[i].End - out[i].Begin)
	}
	return column.text, room
}

// IsEmptyText implements [Chunk].
func (c *ArrayChunk) IsEmptyText(index, row int) bool {
	column := c.column(index)
	return column != nil && !value.IsNull(column.Values, int(column.Indexes[row]))
}

// Numbers implements [NumberChunk].
func (c *ArrayChunk) Numbers(index, from int, out []float64) (allFinite, ok bool) {
	column := c.column(index)
	if column == nil || !c.types[index].IsNumber() {
		return false, false
	}
	column.numbers = value.AppendFloats(column.numbers, &c.types[index], column.Values)
	return gatherFloats(out, column.numbers, column.Indexes[from:]), true
}

func gatherFloats(out, numbers []float64, indexes []int32) (allFinite bool) {
	// Adding one to an exponent of all ones carries into the place of the sign.
	const exponent, one = 0x7ff << 52, 1 << 52
	var carries uint64
	for i, at := range indexes[:len(out)] {
		x := numbers[at]
		out[i] = x
		carries |= math.Float64bits(x)&exponent + one
	}
	return carries>>63 == 0
}

// Raw implements [Chunk].
func (c *ArrayChunk) Raw(row int) ([]byte, int) { return c.AppendRow(nil, row), row }

// AppendRow implements [Chunk].
func (c *ArrayChunk) AppendRow(dst []byte, row int) []byte {
	for index := range c.columns {
		column := c.column(index)
		if column == nil {
			return dst
		}
		if index > 0 {
			dst = append(dst, ',')
		}
		at := int(column.Indexes[row])
		c.scratch = value.Append(c.scratch[:0], &c.types[index], column.Values, at)
		dst = encode.Field(dst, c.scratch)
		if len(c.scratch) == 0 && !value.IsNull(column.Values, at) {
			dst = append(dst, encode.EmptyText...)
		}
	}
	return dst
}
