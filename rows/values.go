package rows

import (
	"math"
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// AppendValue appends an Arrow value as text that reads back as the same value. Null is empty.
func AppendValue(dst []byte, values arrow.Array, i int) []byte {
	if values.IsNull(i) || values.DataType().ID() == arrow.NULL {
		return dst
	}
	if digits, places, ok := unscaled(values, i); ok {
		return appendDecimal(dst, digits, places)
	}
	switch typed := values.(type) {
	case *array.String:
		return append(dst, typed.Value(i)...)
	case *array.Int64:
		return strconv.AppendInt(dst, typed.Value(i), 10)
	case *array.Int32:
		return strconv.AppendInt(dst, int64(typed.Value(i)), 10)
	case *array.Float64:
		return AppendFloat(dst, typed.Value(i), 64)
	case *array.Float32:
		return AppendFloat(dst, float64(typed.Value(i)), 32)
	case *array.Decimal128:
		return append(dst, typed.Value(i).ToString(typed.DataType().(arrow.DecimalType).GetScale())...)
	case *array.Decimal256:
		return append(dst, typed.Value(i).ToString(typed.DataType().(arrow.DecimalType).GetScale())...)
	case *array.Timestamp:
		if kind := typed.DataType().(*arrow.TimestampType); kind.TimeZone == "" {
			return typed.Value(i).ToTime(kind.Unit).AppendFormat(dst, "2006-01-02T15:04:05.999999999")
		}
	case *array.Dictionary:
		return AppendValue(dst, typed.Dictionary(), typed.GetValueIndex(i))
	}
	return append(dst, values.ValueStr(i)...)
}

// AppendFloat appends the shortest text that reads back as value, with an exponent only for
// very large and very small values.
func AppendFloat(dst []byte, value float64, bitSize int) []byte {
	if size := math.Abs(value); size != 0 && (size < 1e-6 || size >= 1e21) {
		return strconv.AppendFloat(dst, value, 'e', -1, bitSize)
	}
	return strconv.AppendFloat(dst, value, 'f', -1, bitSize)
}

// unscaled returns the digits of a decimal, if they fit an int64, and its number of places.
func unscaled(values arrow.Array, i int) (digits int64, places int, ok bool) {
	switch typed := values.(type) {
	case *array.Decimal32:
		digits, ok = int64(typed.Value(i)), true
	case *array.Decimal64:
		digits, ok = int64(typed.Value(i)), true
	case *array.Decimal128:
		digits = int64(typed.Value(i).LowBits())
		ok = typed.Value(i).HighBits() == digits>>63
	default:
		return 0, 0, false
	}
	places = int(values.DataType().(arrow.DecimalType).GetScale())
	return digits, places, ok && places >= 0
}

func appendDecimal(dst []byte, digits int64, places int) []byte {
	start := len(dst) + int(uint64(digits)>>63)
	for dst = strconv.AppendInt(dst, digits, 10); len(dst)-start <= places; {
		dst = slices.Insert(dst, start, '0')
	}
	if places > 0 {
		dst = slices.Insert(dst, len(dst)-places, '.')
	}
	return dst
}

func isNumeric(kind arrow.DataType) bool {
	return arrow.IsInteger(kind.ID()) || arrow.IsFloating(kind.ID()) || arrow.IsDecimal(kind.ID())
}

// appendNumbers appends numeric values from index len(numbers) on, with NaN for null.
func appendNumbers(numbers []float64, values arrow.Array) []float64 {
	from := len(numbers)
	switch typed := values.(type) {
	case *array.Float64:
		numbers = append(numbers, typed.Float64Values()[from:]...)
	case *array.Int64:
		numbers = appendConverted(numbers, typed.Int64Values()[from:])
	case *array.Int32:
		numbers = appendConverted(numbers, typed.Int32Values()[from:])
	default:
		for i := from; i < values.Len(); i++ {
			numbers = append(numbers, numberOf(values, i))
		}
	}
	// A dictionary's only null is its first value.
	if nulls := values.NullN(); nulls > 1 || nulls == 1 && (from == 0 || values.IsValid(0)) {
		for i := from; i < len(numbers); i++ {
			if values.IsNull(i) {
				numbers[i] = math.NaN()
			}
		}
	}
	return numbers
}

// numberOf returns the float64 nearest to a value's text, so that a float32 of 0.1 is 0.1.
func numberOf(values arrow.Array, i int) float64 {
	if digits, places, ok := unscaled(values, i); ok && places <= 22 && digits <= 1<<53 && digits >= -1<<53 {
		return float64(digits) / math.Pow10(places) // both are exact
	}
	var scratch [32]byte
	number, _ := strconv.ParseFloat(string(AppendValue(scratch[:0], values, i)), 64) // it fails only for null
	return number
}

func appendConverted[T int32 | int64](numbers []float64, values []T) []float64 {
	for _, value := range values {
		numbers = append(numbers, float64(value))
	}
	return numbers
}
