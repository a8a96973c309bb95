package pages

import (
	"math"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/parquet-go/parquet-go/format"

	"example.com/strata/internal/base/table"
)

// values gathers plainly encoded values in Arrow's layout. Its first entry is null.
type values struct {
	kind arrow.DataType
	// stored is the size of a value in a page, and width that in the array. Either is 0 if it varies.
	stored, width int
	// convert is nil if both are the same bytes.
	convert converter

	length         int
	data, validity []byte
	offsets        []int32 // empty unless width is 0
	// These are used again, since single rows would otherwise make mostly garbage.
	buffers [3]*memory.Buffer
	layout  *array.Data
}

var storedSizes = map[format.Type]int{format.Int32: 4, format.Int64: 8, format.Int96: 12, format.Float: 4, format.Double: 8}

func (v *values) reset(leaf *Leaf) {
	v.kind, v.convert = layoutOf(leaf)
	v.stored, v.width, v.length = storedSizes[leaf.Stored], 0, 1
	if leaf.Stored == format.FixedLenByteArray {
		v.stored = leaf.Length
	}
	v.data, v.offsets = v.data[:0], v.offsets[:0]
	fixed, isFixed := v.kind.(arrow.FixedWidthDataType)
	switch {
	case leaf.Stored == format.Boolean:
		const nullFalseTrue = 0b100
		v.data, v.length = append(v.data, nullFalseTrue), 3
	case isFixed:
		v.width = fixed.Bytes()
		v.data = append(v.data, make([]byte, v.width)...)
	default:
		v.offsets = append(v.offsets, 0, 0)
	}
}

func (v *values) truncate(length int) {
	v.length = length
	if v.width > 0 {
		v.data = v.data[:length*v.width]
	} else if len(v.offsets) > 0 {
		v.data, v.offsets = v.data[:v.offsets[length]], v.offsets[:length+1]
	}
}

// take adds so many values from the start of plain, or passes over them, and returns the rest.
func (v *values) take(plain []byte, count int, keep bool) ([]byte, error) {
	if count < 0 || count*v.stored > len(plain) {
		return nil, errDamaged
	}
	if keep {
		v.length += count
	}
	switch {
	case v.stored == 0:
		return v.takeSized(plain, count, keep)
	case !keep:
	case v.convert == nil && v.width > 0:
		v.data = append(v.data, plain[:count*v.stored]...)
	default:
		for stored := range slices.Chunk(plain[:count*v.stored], v.stored) {
			v.add(stored)
		}
	}
	return plain[count*v.stored:], nil
}

func (v *values) add(stored []byte) {
	if v.convert != nil {
		v.data = v.convert(v.data, stored)
	} else {
		v.data = append(v.data, stored...)
	}
	if v.width == 0 {
		v.offsets = append(v.offsets, int32(len(v.data)))
	}
}

func (v *values) takeSized(plain []byte, count int, keep bool) ([]byte, error) {
	if keep && v.convert == nil && v.width == 0 {
		return v.takeTexts(plain, count)
	}
	for range count {
		stored, rest, ok := cutSized(plain)
		if !ok {
			return nil, errDamaged
		}
		if keep {
			v.add(stored)
		}
		plain = rest
	}
	if len(v.data) > math.MaxInt32 {
		return nil, table.ErrTooMuchText
	}
	return plain, nil
}

// takeTexts is takeSized for values that stay as they are, which is most of the work of a dictionary.
func (v *values) takeTexts(plain []byte, count int) ([]byte, error) {
	// A copy of a fixed size needs no call. What it has too much is written over.
	const lengthBytes, short = 4, 32
	if count > len(plain)/lengthBytes {
		return nil, errDamaged
	}
	data, offsets := v.data, slices.Grow(v.offsets, count)
	for range count {
		stored, rest, ok := cutSized(plain)
		if !ok {
			return nil, errDamaged
		}
		if end := len(data); len(stored) <= short && cap(stored) >= short && cap(data)-end >= short {
			*(*[short]byte)(data[end : end+short]) = [short]byte(stored[:short])
			data = data[:end+len(stored)]
		} else {
			data = append(data, stored...)
		}
		offsets, plain = append(offsets, int32(len(data))), rest
	}
	if len(data) > math.MaxInt32 {
		return nil, table.ErrTooMuchText
	}
	v.data, v.offsets = data, offsets
	return plain, nil
}

func (v *values) array() arrow.Array {
	for 8*len(v.validity) < v.length {
		v.validity = append(v.validity, 0xff)
	}
	v.validity[0] = 0xfe
	if v.layout == nil {
		v.buffers, v.layout = [3]*memory.Buffer{{}, {}, {}}, array.NewData(v.kind, 0, nil, nil, 0, 0)
	}
	buffers := v.buffers[:2]
	if len(v.offsets) > 0 {
		buffers = v.buffers[:]
		buffers[1].Reset(arrow.Int32Traits.CastToBytes(v.offsets))
	}
	buffers[0].Reset(v.validity)
	buffers[len(buffers)-1].Reset(v.data)
	v.layout.Reset(v.kind, v.length, buffers, nil, 1, 0)
	return array.MakeFromData(v.layout)
}
