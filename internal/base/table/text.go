package table

import (
	"errors"
	"math"
	"unsafe"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"example.com/strata/internal/base/keys"
	"example.com/strata/internal/base/vector"
)

// A textColumn lays the text of one column, or of several joined, end to end for one worker.
type textColumn struct {
	parts   []textPart
	offsets []int32
	data    []byte
	// marksEmptyText gives empty text another value than null has.
	marksEmptyText bool
}

type textPart struct {
	column int
	source unsafe.Pointer
	spans  *[BatchRows]Span
	marked []byte
}

// keySeparator is for the assembly.
const keySeparator = keys.Separator

// ErrTooMuchText says that the text of some rows does not fit an Arrow array.
var ErrTooMuchText = errors.New("a column has over 2 GB of text in a few thousand rows")

func newTextColumn(columns ...int) *textColumn {
	c := &textColumn{offsets: make([]int32, BatchRows+1)}
	for _, column := range columns {
		c.parts = append(c.parts, textPart{column: column, spans: new([BatchRows]Span)})
	}
	return c
}

// read reports whether the buffers have moved.
func (c *textColumn) read(rows *selection) (moved bool, err error) {
	room := 2 * textPadding
	for i := range c.parts {
		part := &c.parts[i]
		source, spans, size := c.locate(part, rows)
		part.source = unsafe.Pointer(unsafe.SliceData(source))
		room += size + len(spans)
	}
	if room > math.MaxInt32 {
		return false, ErrTooMuchText
	}
	if moved = len(c.data) < room; moved {
		c.data = make([]byte, room+room/4)
	}
	join := pack
	if vector.AVX2 {
		join = packVector
	}
	join(c.data, c.offsets[1:][:rows.len()], c.parts)
	return moved, nil
}

// locate is [selection.fields] for one part, with any marks of empty text.
func (c *textColumn) locate(part *textPart, rows *selection) (data []byte, spans []Span, room int) {
	data, spans, room = rows.fields(part.column, part.spans[:])
	if c.marksEmptyText && hasEmptySpan(spans) {
		data = part.markEmptyText(rows, data, spans)
		room = len(data)
	}
	return data, spans, room
}

func hasEmptySpan(spans []Span) bool {
	shortest := uint32(1)
	for _, span := range spans {
		shortest = min(shortest, span.End-span.Begin)
	}
	return shortest == 0
}

// markEmptyText returns a copy of the fields with [keys.EmptyText] put in, and moves the spans there.
func (p *textPart) markEmptyText(rows *selection, source []byte, spans []Span) []byte {
	p.marked = p.marked[:0]
	for i, span := range spans {
		begin := len(p.marked)
		p.marked = append(p.marked, source[span.Begin:span.End]...)
		if span.Begin == span.End && rows.frame.IsEmptyText(p.column, rows.frameRow(i)) {
			p.marked = append(p.marked, keys.EmptyText...)
		}
		spans[i] = Span{Begin: uint32(begin), End: uint32(len(p.marked))}
	}
	p.marked = Padded(p.marked)
	return p.marked
}

func (c *textColumn) array(kind arrow.DataType, length int) arrow.Array {
	offsets := arrow.Int32Traits.CastToBytes(c.offsets[:length+1])
	buffers := []*memory.Buffer{nil, memory.NewBufferBytes(offsets), memory.NewBufferBytes(c.data)}
	return array.MakeFromData(array.NewData(kind, length, buffers, nil, 0, 0))
}

// pack copies the parts of each row to data, with a separator between them, and sets the rows' ends.
// It moves 32 bytes at a time: sources and data have the padding for that.
func pack(data []byte, ends []int32, parts []textPart) {
	to, at := unsafe.Pointer(&data[0]), uint32(0)
	if len(parts) == 1 {
		source := parts[0].source
		for row, s := range parts[0].spans[:len(ends)] {
			at += move(unsafe.Add(to, at), source, s)
			ends[row] = int32(at)
		}
		return
	}
	for row := range ends {
		for i := range parts {
			at += move(unsafe.Add(to, at), parts[i].source, parts[i].spans[row]) + 1
			*(*byte)(unsafe.Add(to, at-1)) = keySeparator
		}
		at--
		ends[row] = int32(at)
	}
}

func move(to, from unsafe.Pointer, s Span) (size uint32) {
	for done := uint32(0); ; done += 32 {
		source, target := (*[2][16]byte)(unsafe.Add(from, s.Begin+done)), (*[2][16]byte)(unsafe.Add(to, done))
		target[0] = source[0]
		target[1] = source[1]
		if size = s.End - s.Begin; size <= done+32 {
			return size
		}
	}
}
