package value

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"math"
	"math/big"
	"strconv"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/decimal128"
	"github.com/apache/arrow/go/v17/arrow/decimal256"
	"github.com/google/uuid"

	"example.com/strata/internal/base/jsonscan"
	"example.com/strata/internal/base/number"
)

// Parse adds the value that text stands for to a builder of t's Arrow type. It returns false if
// text is no such value, or if anything would be lost; the builder is then of no more use.
func Parse(builder array.Builder, t *Type, text []byte) bool {
	switch b := builder.(type) {
	case *array.StringBuilder:
		b.BinaryBuilder.Append(text)
		return true
	case *array.Int64Builder:
		return addInteger(b, text)
	case *array.Int32Builder:
		return addInteger(b, text)
	case *array.Int16Builder:
		return addInteger(b, text)
	case *array.Int8Builder:
		return addInteger(b, text)
	case *array.Uint64Builder:
		return addInteger(b, text)
	case *array.Uint32Builder:
		return addInteger(b, text)
	case *array.Uint16Builder:
		return addInteger(b, text)
	case *array.Uint8Builder:
		return addInteger(b, text)
	case *array.Float64Builder:
		x, err := strconv.ParseFloat(string(text), 64)
		b.Append(x)
		return err == nil && !IsRoundedInteger(text, x)
	case *array.Float32Builder:
		x, err := strconv.ParseFloat(string(text), 32)
		b.Append(float32(x))
		return err == nil
	case *array.Decimal128Builder:
		return addDecimal(b, t, text, decimal128.FromBigInt)
	case *array.Decimal256Builder:
		return addDecimal(b, t, text, decimal256.FromBigInt)
	case *array.BooleanBuilder:
		truth, err := strconv.ParseBool(string(text))
		b.Append(truth)
		return err == nil
	case *array.BinaryBuilder:
		data, err := base64.StdEncoding.AppendDecode(nil, text)
		b.Append(data)
		return err == nil
	case *array.FixedSizeBinaryBuilder:
		id, err := uuid.ParseBytes(text)
		if err != nil {
			// Arrow's library reads the UUIDs that are a map's values as plain bytes.
			data, _ := base64.StdEncoding.AppendDecode(nil, text)
			id, err = uuid.FromBytes(data)
		}
		b.Append(id[:])
		return err == nil
	case *array.StructBuilder:
		b.Append(true)
		return parseFields(t, text, b.FieldBuilder)
	case *array.ListBuilder:
		b.Append(true)
		return jsonscan.EachItem(text, func(item []byte) bool { return parseJSON(b.ValueBuilder(), t.Item(), item) })
	case *array.MapBuilder:
		b.Append(true)
		parts := []array.Builder{b.KeyBuilder(), b.ItemBuilder()}
		return jsonscan.EachItem(text, func(entry []byte) bool {
			return parseFields(t, entry, func(i int) array.Builder { return parts[i] }) && parts[0].NullN() == 0
		})
	}
	return parseTime(builder, t, text)
}

func parseTime(builder array.Builder, t *Type, text []byte) bool {
	switch b := builder.(type) {
	case *array.Date32Builder:
		moment, ok := ParseMoment(text)
		days, fits := moment.days()
		b.Append(arrow.Date32(days))
		return ok && fits
	case *array.TimestampBuilder:
		moment, ok := ParseMoment(text)
		ticks, fits := moment.Ticks(t.Scale)
		b.Append(arrow.Timestamp(ticks))
		hasOffset := moment.Zone != 0 && moment.Zone != 'Z'
		return ok && fits && (t.Zone != "" || !hasOffset)
	case *array.Time32Builder:
		return addClock(b, t, text)
	case *array.Time64Builder:
		return addClock(b, t, text)
	case *array.DurationBuilder:
		digits, hasUnit := bytes.CutSuffix(text, []byte(durationUnits[t.Scale]))
		return hasUnit && addInteger(b, digits)
	case *array.MonthDayNanoIntervalBuilder:
		var interval arrow.MonthDayNanoInterval
		_, err := fmt.Sscanf(string(text), intervalLayout, &interval.Months, &interval.Days, &interval.Nanoseconds)
		b.Append(interval)
		return err == nil
	}
	return false
}

type appender[T any] interface{ Append(T) }

type integer interface {
	~int8 | ~int16 | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32 | ~uint64
}

func addInteger[T integer](b appender[T], text []byte) bool {
	signed, ok := number.ParseInteger(text)
	if !ok {
		digits, isWhole := scaled(text, 0)
		if !isWhole || !digits.IsInt64() && !digits.IsUint64() {
			return false
		}
		if !digits.IsInt64() {
			x := T(digits.Uint64())
			b.Append(x)
			return x > 0 && uint64(x) == digits.Uint64()
		}
		signed = digits.Int64()
	}
	x := T(signed)
	b.Append(x)
	return int64(x) == signed && (x < 0) == (signed < 0)
}

// scaled returns the number in text times 10^scale, if that is whole.
func scaled(text []byte, scale int) (*big.Int, bool) {
	whole, decimals, _ := bytes.Cut(text, []byte{'.'})
	if len(decimals) == scale {
		if digits, ok := new(big.Int).SetString(string(whole)+string(decimals), 10); ok {
			return digits, true
		}
	}
	// Rat also takes fractions and other bases, and would work long on a vast exponent.
	x, err := strconv.ParseFloat(string(text), 64)
	if err != nil || bytes.ContainsAny(text, "xX_") || x == 0 && bytes.ContainsAny(text, "eE") {
		return nil, false
	}
	exact, ok := new(big.Rat).SetString(string(text))
	if !ok {
		return nil, false
	}
	exact.Mul(exact, new(big.Rat).SetInt(powerOfTen(scale)))
	return exact.Num(), exact.IsInt()
}

func powerOfTen(exponent int) *big.Int {
	return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(exponent)), nil)
}

func addDecimal[T interface{ FitsInPrecision(int32) bool }](b appender[T], t *Type, text []byte, convert func(*big.Int) T) bool {
	const bitsPerDigit = math.Ln10 / math.Ln2
	digits, ok := scaled(text, t.Scale)
	if !ok || float64(digits.BitLen()) > math.Ceil(bitsPerDigit*float64(t.Precision)) {
		return false
	}
	x := convert(digits)
	b.Append(x)
	return x.FitsInPrecision(int32(t.Precision))
}

// IsRoundedInteger reports whether text is a whole number that x, its float, does not give back.
func IsRoundedInteger(text []byte, x float64) bool {
	if math.Abs(x) < 1<<53 || math.IsInf(x, 0) || math.IsNaN(x) || bytes.ContainsAny(text, ".eE") {
		return false
	}
	return strconv.FormatFloat(x, 'f', -1, 64) != string(text) && strconv.FormatFloat(x, 'f', 0, 64) != string(text)
}

func addClock[T ~int32 | ~int64](b appender[T], t *Type, text []byte) bool {
	var moment Moment
	rest, ok := moment.cutClock(text, 24)
	ticks, fits := moment.Ticks(t.Scale)
	b.Append(T(ticks))
	isWithinDay := moment.Seconds < secondsPerDay || moment.Seconds == secondsPerDay && moment.Nanos == 0
	return ok && fits && isWithinDay && len(rest) == 0
}

// parseFields reads an object that has t's fields in their order.
func parseFields(t *Type, text []byte, builderOf func(field int) array.Builder) bool {
	field := 0
	ok := jsonscan.EachMember(text, func(name, member []byte) bool {
		if field == len(t.Fields) || string(name) != t.Fields[field].Name {
			return false
		}
		ok := parseJSON(builderOf(field), &t.Fields[field].Type, member)
		field++
		return ok
	})
	return ok && field == len(t.Fields)
}

// parseJSON reads what [AppendJSON] wrote.
func parseJSON(builder array.Builder, t *Type, raw []byte) bool {
	if string(raw) == "null" {
		builder.AppendNull()
		return true
	}
	return Parse(builder, t, jsonscan.Text(raw))
}
