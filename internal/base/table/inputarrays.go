package table

import (
	"math"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/bitutil"
	"github.com/apache/arrow/go/v17/arrow/decimal128"

	"example.com/strata/internal/base/value"
)

// take sets the rows from one on to the values at some indexes, unless they are of another type.
func (c *inputColumn) take(values arrow.Array, indexes []int32, at int) bool {
	if !c.takeValues(values, indexes, at) {
		return false
	}
	// A Parquet dictionary always has null as its first value, whether or not a row uses it.
	isOnlyFirst := values.NullN() == 1 && values.IsNull(0)
	if values.NullN() > 0 && (!isOnlyFirst || slices.Contains(indexes, 0)) {
		validity, offset := values.NullBitmapBytes(), values.Data().Offset()
		for i, index := range indexes {
			if bitutil.BitIsNotSet(validity, offset+int(index)) {
				c.Nulls.Add(at + i)
			}
		}
	}
	return true
}

func (c *inputColumn) takeValues(values arrow.Array, indexes []int32, at int) bool {
	switch typed := values.(type) {
	case *array.Int64:
		return c.Type.Kind == value.Integer && gather(c.Integers[at:], typed.Int64Values(), indexes)
	case *array.Int32:
		return c.Type.Kind == value.Integer && gather(c.Integers[at:], typed.Int32Values(), indexes)
	case *array.Int16:
		return c.Type.Kind == value.Integer && gather(c.Integers[at:], typed.Int16Values(), indexes)
	case *array.Int8:
		return c.Type.Kind == value.Integer && gather(c.Integers[at:], typed.Int8Values(), indexes)
	case *array.Uint32:
		return c.Type.Kind == value.Integer && gather(c.Integers[at:], typed.Uint32Values(), indexes)
	case *array.Uint16:
		return c.Type.Kind == value.Integer && gather(c.Integers[at:], typed.Uint16Values(), indexes)
	case *array.Uint8:
		return c.Type.Kind == value.Integer && gather(c.Integers[at:], typed.Uint8Values(), indexes)
	case *array.Date32:
		return c.Type.Kind == value.Date && gather(c.Integers[at:], typed.Date32Values(), indexes)
	case *array.Float64:
		return c.Type.Kind == value.Float && gather(c.Floats[at:], typed.Float64Values(), indexes)
	case *array.Float32:
		return c.Type.Kind == value.Float && c.Type.Bits == 32 && gather(c.Floats[at:], typed.Float32Values(), indexes)
	case *array.Timestamp:
		return c.Type.Kind == value.Timestamp && c.takeTimestamps(typed, indexes, c.Integers[at:])
	}
	return c.takeRare(values, indexes, at)
}

func gather[T int64 | float64, S ~int8 | ~int16 | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32 | float32 | float64](out []T, values []S, indexes []int32) bool {
	out = out[:len(indexes)]
	for i, index := range indexes {
		out[i] = T(values[index])
	}
	return true
}

func (c *inputColumn) takeTimestamps(values *array.Timestamp, indexes []int32, out []int64) bool {
	gather(out, values.TimestampValues(), indexes)
	factor := int64(math.Pow10(c.Type.Scale - value.Millis*int(values.DataType().(*arrow.TimestampType).Unit)))
	if factor <= 1 {
		return factor == 1
	}
	limit := math.MaxInt64 / factor
	for i, index := range indexes {
		if (out[i] > limit || out[i] < -limit) && values.IsValid(int(index)) {
			return false
		}
		out[i] *= factor
	}
	return true
}

func (c *inputColumn) takeRare(values arrow.Array, indexes []int32, at int) bool {
	if !arrow.TypeEqual(values.DataType(), c.parser.field.Type) {
		return false
	}
	for i, index := range indexes {
		switch typed := values.(type) {
		case *array.Boolean:
			if c.Integers[at+i] = 0; typed.Value(int(index)) {
				c.Integers[at+i] = 1
			}
		case *array.Decimal128:
			c.Decimals[at+i] = typed.Value(int(index))
		case *array.Uint64:
			c.Decimals[at+i] = decimal128.FromU64(typed.Value(int(index)))
		case *array.Decimal256:
			c.Floats[at+i] = typed.Value(int(index)).ToFloat64(int32(c.parser.Scale))
		default:
			return false
		}
	}
	return true
}
