package value

import (
	"math"
	"strconv"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/bitutil"
	"github.com/apache/arrow/go/v17/arrow/decimal128"
	"github.com/apache/arrow/go/v17/arrow/memory"
)

// AppendFloats appends the values of a number column from index len(floats) on, with NaN for null.
func AppendFloats(floats []float64, t *Type, values arrow.Array) []float64 {
	from := len(floats)
	switch typed := values.(type) {
	case *array.Float64:
		floats = append(floats, typed.Float64Values()[from:]...)
	case *array.Int64:
		floats = appendConverted(floats, typed.Int64Values()[from:])
	case *array.Int32:
		floats = appendConverted(floats, typed.Int32Values()[from:])
	default:
		for i := from; i < values.Len(); i++ {
			floats = append(floats, floatOf(t, values, i))
		}
	}
	// The only null of a Parquet dictionary is its first value, which need not be looked for again.
	if nulls := values.NullN(); nulls > 1 || nulls == 1 && (from == 0 || values.IsValid(0)) {
		for i := from; i < len(floats); i++ {
			if values.IsNull(i) {
				floats[i] = math.NaN()
			}
		}
	}
	return floats
}

func appendConverted[T int32 | int64](floats []float64, values []T) []float64 {
	for _, value := range values {
		floats = append(floats, float64(value))
	}
	return floats
}

// floatOf returns the float64 nearest to a value's text, so that a float32 of 0.1 is 0.1.
func floatOf(t *Type, values arrow.Array, i int) float64 {
	if decimals, ok := values.(*array.Decimal128); ok {
		return DecimalFloat(decimals.Value(i), int(decimals.DataType().(arrow.DecimalType).GetScale()))
	}
	var scratch [32]byte
	x, err := strconv.ParseFloat(string(Append(scratch[:0], t, values, i)), 64)
	if err != nil {
		return math.NaN()
	}
	return x
}

// DecimalFloat returns the float64 nearest to digits / 10^scale.
func DecimalFloat(digits decimal128.Num, scale int) float64 {
	const mostExactPower = 22
	small := int64(digits.LowBits())
	if digits.HighBits() == small>>63 && small <= 1<<53 && small >= -1<<53 && scale >= 0 && scale <= mostExactPower {
		return float64(small) / math.Pow10(scale)
	}
	var scratch [48]byte
	x, _ := strconv.ParseFloat(string(AppendDecimal128(scratch[:0], digits, scale)), 64) // It is well formed.
	return x
}

// Take returns a new array of the values at some indexes, or nil for a type that is not flat.
func Take(values arrow.Array, indexes []int32) arrow.Array {
	var buffers []*memory.Buffer
	switch typed := values.(type) {
	case *array.Boolean:
		buffers = append(buffers, takeBits(indexes, typed.Value))
	case *array.String:
		buffers = takeTexts(indexes, typed.ValueOffsets(), typed.ValueBytes())
	case *array.Binary:
		buffers = takeTexts(indexes, typed.ValueOffsets(), typed.ValueBytes())
	default:
		kind, isFixed := values.DataType().(arrow.FixedWidthDataType)
		if !isFixed || kind.ID() == arrow.DICTIONARY {
			return nil
		}
		width := kind.Bytes()
		source := values.Data().Buffers()[1].Bytes()[values.Data().Offset()*width:]
		data := make([]byte, 0, width*len(indexes))
		for _, index := range indexes {
			data = append(data, source[int(index)*width:][:width]...)
		}
		buffers = append(buffers, memory.NewBufferBytes(data))
	}
	buffers = append([]*memory.Buffer{takeBits(indexes, values.IsValid)}, buffers...)
	nulls := len(indexes) - bitutil.CountSetBits(buffers[0].Bytes(), 0, len(indexes))
	return array.MakeFromData(array.NewData(values.DataType(), len(indexes), buffers, nil, nulls, 0))
}

func takeBits(indexes []int32, isSet func(int) bool) *memory.Buffer {
	bits := make([]byte, bitutil.CeilByte(len(indexes))/8)
	for i, index := range indexes {
		if isSet(int(index)) {
			bitutil.SetBit(bits, i)
		}
	}
	return memory.NewBufferBytes(bits)
}

func takeTexts(indexes, offsets []int32, source []byte) []*memory.Buffer {
	ends := make([]int32, len(indexes)+1)
	for i, index := range indexes {
		ends[i+1] = ends[i] + offsets[index+1] - offsets[index]
	}
	data := make([]byte, 0, ends[len(indexes)]+1)
	for _, index := range indexes {
		data = append(data, source[offsets[index]-offsets[0]:offsets[index+1]-offsets[0]]...)
	}
	return []*memory.Buffer{memory.NewBufferBytes(arrow.Int32Traits.CastToBytes(ends)), memory.NewBufferBytes(data)}
}
