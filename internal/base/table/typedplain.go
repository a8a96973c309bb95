package table

import (
	"cmp"
	"math"
	"slices"
	"unsafe"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/bitutil"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"example.com/strata/internal/base/number"
	"example.com/strata/internal/base/value"
)

// renew returns a buffer of that size, which is the old one if that was only borrowed.
func (c *typedColumn) renew(old []byte, size int) []byte {
	if !c.isBorrowed {
		old = nil
	}
	return slices.Grow(old[:0], size)[:size]
}

func (c *typedColumn) newArray(length, nulls int, buffers ...[]byte) arrow.Array {
	wrapped := make([]*memory.Buffer, len(buffers))
	for i, buffer := range buffers {
		wrapped[i] = memory.NewBufferBytes(buffer)
	}
	return array.MakeFromData(array.NewData(c.field.Type, length, wrapped, nil, nulls, 0))
}

// texts is the quick route for a column of text.
func (c *typedColumn) texts(rows *selection, data []byte, spans []Span) arrow.Array {
	c.offsets, c.validity = c.renew(c.offsets, arrow.Int32Traits.BytesRequired(len(spans)+1)), c.renew(c.validity, BatchRows/8)
	bitutil.SetBitsTo(c.validity, 0, int64(len(spans)), true)
	offsets, end, nulls := arrow.GetData[int32](c.offsets), int32(0), 0
	for i, span := range spans {
		offsets[i] = end
		end += int32(span.End - span.Begin)
		if span.End == span.Begin && !c.isEmptyText(rows, i) {
			bitutil.ClearBit(c.validity, i)
			nulls++
		}
	}
	offsets[len(spans)] = end
	c.values = c.renew(c.values, int(end)+textPadding)
	from, to := unsafe.Pointer(unsafe.SliceData(data)), unsafe.Pointer(&c.values[0])
	for i, span := range spans {
		move(unsafe.Add(to, offsets[i]), from, span)
	}
	return c.newArray(len(spans), nulls, c.validity, c.offsets, c.values)
}

// plainNumbers is the quick route for a batch of short, plain numbers. It returns nil for any other.
func (c *typedColumn) plainNumbers(data []byte, spans []Span) arrow.Array {
	isFloat := c.Equal(value.Float64Type)
	if !isFloat && !c.Equal(value.Int64Type) || c.missingNumbers != nil {
		return nil
	}
	c.values, c.validity = c.renew(c.values, arrow.Float64Traits.BytesRequired(len(spans))), c.renew(c.validity, BatchRows/8)
	floats, isPlain := arrow.GetData[float64](c.values), true
	known := number.Known{Mark: isFloat}
	number.ParsePlain(data, spans, cmp.Or(c.Mark, ".")[0], &known, floats, func(i int) {
		floats[i] = math.NaN()
		isPlain = isPlain && c.isMissing(data[spans[i].Begin:spans[i].End])
	})
	if !isPlain || reaches(floats, 1<<53) {
		return nil
	}
	nulls := markPresent(c.validity, floats)
	for i := 0; nulls > 0 && i < len(floats); i++ {
		if math.IsNaN(floats[i]) {
			floats[i] = 0
		}
	}
	if !isFloat {
		integers := arrow.GetData[int64](c.values)
		for i, x := range floats {
			integers[i] = int64(x)
		}
	}
	return c.newArray(len(spans), nulls, c.validity, c.values)
}

// reaches reports whether any value is of that size or more.
func reaches(values []float64, size float64) bool {
	for _, x := range values {
		if x >= size || x <= -size {
			return true
		}
	}
	return false
}
