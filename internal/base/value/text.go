package value

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/decimal128"
	"github.com/apache/arrow/go/v17/arrow/float16"
	"github.com/google/uuid"

	"example.com/strata/internal/base/encode"
)

// resolve looks through the arrays that only point to their values.
func resolve(values arrow.Array, i int) (_ arrow.Array, _ int, isNull bool) {
	switch typed := values.(type) {
	case *array.Null:
		return values, i, true
	case *array.Dictionary:
		if typed.IsValid(i) {
			return resolve(typed.Dictionary(), typed.GetValueIndex(i))
		}
	case *array.RunEndEncoded:
		return resolve(typed.Values(), typed.GetPhysicalIndex(i))
	case array.ExtensionArray:
		return resolve(typed.Storage(), i)
	}
	return values, i, values.IsNull(i)
}

// IsNull reports whether the i-th value is null, however the array is encoded.
func IsNull(values arrow.Array, i int) bool {
	_, _, isNull := resolve(values, i)
	return isNull
}

// Append appends the text of the i-th value, and nothing for null. Binary is base64, and a nested
// value is JSON. The array may have any type that widens to t, or hold the texts themselves.
func Append(dst []byte, t *Type, values arrow.Array, i int) []byte {
	values, i, isNull := resolve(values, i)
	if isNull {
		return dst
	}
	if t.Kind == Decimal {
		return PadDecimals(appendValue(dst, t, values, i), len(dst), t.Scale)
	}
	if decimals, ok := values.(*array.Decimal128); ok && t.Kind == Float {
		return encode.Float(dst, floatOf(&TextType, decimals, i), 64)
	}
	return appendValue(dst, t, values, i)
}

type valuesOf[T any] interface{ Value(i int) T }

func appendValue(dst []byte, t *Type, values arrow.Array, i int) []byte {
	switch typed := values.(type) {
	case *array.String:
		return append(dst, typed.Value(i)...)
	case *array.Int64:
		return strconv.AppendInt(dst, typed.Value(i), 10)
	case *array.Int32:
		return strconv.AppendInt(dst, int64(typed.Value(i)), 10)
	case *array.Float64:
		return encode.Float(dst, typed.Value(i), 64)
	case *array.Float32:
		return encode.Float(dst, float64(typed.Value(i)), 32)
	case *array.Float16:
		return encode.Float(dst, halfFloat(typed.Value(i)), 32)
	case *array.Decimal128:
		return AppendDecimal128(dst, typed.Value(i), int(typed.DataType().(arrow.DecimalType).GetScale()))
	case *array.Decimal256:
		return placePoint(typed.Value(i).BigInt().Append(dst, 10), len(dst), int(typed.DataType().(arrow.DecimalType).GetScale()))
	case *array.Date32:
		return appendDate(dst, int64(typed.Value(i)))
	case *array.Date64:
		days, _ := FloorDivide(int64(typed.Value(i)), 1000*secondsPerDay)
		return appendDate(dst, days)
	case *array.Time32:
		return appendClock(dst, int64(typed.Value(i)), scaleOf(typed.DataType()), t.Scale)
	case *array.Time64:
		return appendClock(dst, int64(typed.Value(i)), scaleOf(typed.DataType()), t.Scale)
	case *array.Timestamp:
		kind := typed.DataType().(*arrow.TimestampType)
		return appendTimestamp(dst, int64(typed.Value(i)), scaleOf(kind), kind.TimeZone != "")
	case *array.Duration:
		return appendDuration(dst, int64(typed.Value(i)), scaleOf(typed.DataType()), t.Scale)
	case *array.MonthInterval:
		return fmt.Appendf(dst, intervalLayout, typed.Value(i), 0, 0)
	case *array.DayTimeInterval:
		return fmt.Appendf(dst, intervalLayout, 0, typed.Value(i).Days, 1e6*int64(typed.Value(i).Milliseconds))
	case *array.MonthDayNanoInterval:
		return fmt.Appendf(dst, intervalLayout, typed.Value(i).Months, typed.Value(i).Days, typed.Value(i).Nanoseconds)
	case valuesOf[string]:
		return append(dst, typed.Value(i)...)
	case valuesOf[[]byte]:
		if t.Kind == UUID {
			return append(dst, uuid.UUID(typed.Value(i)).String()...)
		}
		return base64.StdEncoding.AppendEncode(dst, typed.Value(i))
	case array.ListLike:
		return appendList(dst, t, typed, i)
	case *array.Struct:
		return appendStruct(dst, t, typed, i)
	}
	return append(dst, values.ValueStr(i)...) // booleans, and the other integers
}

// halfFloat converts the subnormal numbers itself, since Arrow's Float32 gets them wrong.
func halfFloat(half float16.Num) float64 {
	const exponentBits, fractionBits, smallest = 0x7c00, 0x03ff, 0x1p-24
	x := float64(half.Float32())
	if half.Uint16()&exponentBits == 0 {
		return math.Copysign(float64(half.Uint16()&fractionBits)*smallest, x)
	}
	return x
}

const intervalLayout = "%d months %d days %d ns"

// AppendDecimal128 appends the text of digits / 10^scale.
func AppendDecimal128(dst []byte, digits decimal128.Num, scale int) []byte {
	if small := int64(digits.LowBits()); digits.HighBits() == small>>63 {
		return placePoint(strconv.AppendInt(dst, small, 10), len(dst), scale)
	}
	return placePoint(digits.BigInt().Append(dst, 10), len(dst), scale)
}

// placePoint turns the integer dst[start:] into a decimal of that scale.
func placePoint(dst []byte, start, scale int) []byte {
	if dst[start] == '-' {
		start++
	}
	if scale <= 0 {
		return append(dst, bytes.Repeat([]byte{'0'}, -scale)...)
	}
	for len(dst)-start <= scale {
		dst = slices.Insert(dst, start, '0')
	}
	return slices.Insert(dst, len(dst)-scale, '.')
}

// PadDecimals gives the number dst[start:] so many decimals, so that one value has one text
// whatever the scale of its file.
func PadDecimals(dst []byte, start, scale int) []byte {
	_, decimals, hasPoint := bytes.Cut(dst[start:], []byte{'.'})
	if !hasPoint && scale > 0 {
		dst = append(dst, '.')
	}
	for range scale - len(decimals) {
		dst = append(dst, '0')
	}
	return dst
}

// appendList also writes a map, as a list of objects with a key and a value.
func appendList(dst []byte, t *Type, lists array.ListLike, i int) []byte {
	begin, end := lists.ValueOffsets(i)
	item := t.Item()
	dst = append(dst, '[')
	for at := begin; at < end; at++ {
		if at > begin {
			dst = append(dst, ',')
		}
		dst = AppendJSON(dst, item, lists.ListValues(), int(at))
	}
	return append(dst, ']')
}

// Item returns the type of a list's items, or of a map's entries.
func (t *Type) Item() *Type {
	if t.Kind == Map {
		return &Type{Kind: Struct, Fields: t.Fields}
	}
	return &t.Fields[0].Type
}

func appendStruct(dst []byte, t *Type, structs *array.Struct, i int) []byte {
	dst = append(dst, '{')
	for field := range t.Fields {
		dst = encode.JSONKey(dst, field, t.Fields[field].Name)
		dst = AppendJSON(dst, &t.Fields[field].Type, structs.Field(field), i)
	}
	return append(dst, '}')
}

// AppendJSON appends the i-th value as JSON. What JSON has no type for is a string of its text,
// and so are NaN and the infinities.
func AppendJSON(dst []byte, t *Type, values arrow.Array, i int) []byte {
	if IsNull(values, i) {
		return append(dst, "null"...)
	}
	return ToJSON(Append(dst, t, values, i), len(dst), t)
}

// ToJSON turns dst[start:], the text of a value, into what [AppendJSON] writes.
func ToJSON(dst []byte, start int, t *Type) []byte {
	if t.IsNested() || t.Kind == Boolean || t.IsNumber() && isDigit(dst[len(dst)-1]) {
		return dst
	}
	return encode.QuoteJSON(dst, start)
}

// IsJSONArray reports whether text is one line of a JSON array.
func IsJSONArray(text []byte) bool {
	return len(text) > 0 && text[0] == '[' && text[len(text)-1] == ']' && json.Valid(text) && !bytes.ContainsAny(text, "\r\n")
}

func isDigit(c byte) bool { return c-'0' <= 9 }
