package rows

import (
	"math"
	"unsafe"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"example.com/strata/internal/base/vector"
	"example.com/strata/rows/internal/pages"
)

// A textColumn lays the text of one column, or of several joined, end to end for one worker.
type textColumn struct {
	parts   []textPart
	offsets []int32
	data    []byte
}

type textPart struct {
	column int
	source unsafe.Pointer
	spans  *[BatchRows]span
}

func newTextColumn(columns ...int) textColumn {
	c := textColumn{offsets: make([]int32, BatchRows+1)}
	for _, column := range columns {
		c.parts = append(c.parts, textPart{column: column, spans: new([BatchRows]span)})
	}
	return c
}

// read takes so many rows or, unless it is nil, only those in kept. It reports whether the
// buffers have moved.
func (c *textColumn) read(f *frame, from, count int, kept []int32) (moved bool, err error) {
	var length int
	room := 2 * TextPadding
	for i := range c.parts {
		part := &c.parts[i]
		source, size := f.fields(part.column, from, part.spans[:count])
		part.source, length = unsafe.Pointer(unsafe.SliceData(source)), len(keep(part.spans[:count], kept))
		room += size + count
	}
	if room > math.MaxInt32 {
		return false, pages.ErrTooMuchText
	}
	if moved = len(c.data) < room; moved {
		c.data = make([]byte, room+room/4)
	}
	join := pack
	if vector.Enabled {
		join = packVector
	}
	join(c.data, c.offsets[1:][:length], c.parts)
	return moved, nil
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
			*(*byte)(unsafe.Add(to, at-1)) = KeySeparator
		}
		at--
		ends[row] = int32(at)
	}
}

func move(to, from unsafe.Pointer, s span) (size uint32) {
	for done := uint32(0); ; done += 32 {
		source, target := (*[2][16]byte)(unsafe.Add(from, s.Begin+done)), (*[2][16]byte)(unsafe.Add(to, done))
		target[0] = source[0]
		target[1] = source[1]
		if size = s.End - s.Begin; size <= done+32 {
			return size
		}
	}
}
