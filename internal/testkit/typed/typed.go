// Package typed makes random typed tables for tests, and reads sources back as text.
package typed

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"example.com/strata/internal/base/encode"
	"example.com/strata/internal/base/value"
)

var flatTypes = func() []value.Type {
	types := []value.Type{
		value.TextType, value.TextType, value.Float64Type, {Kind: value.Float, Bits: 32}, {Kind: value.Boolean}, {Kind: value.Date},
		{Kind: value.Binary}, {Kind: value.UUID}, {Kind: value.JSON}, {Kind: value.Interval}, {Kind: value.Null},
	}
	for _, bits := range []int{8, 16, 32, 64} {
		types = append(types, value.Type{Kind: value.Integer, Bits: bits}, value.Type{Kind: value.Integer, Bits: bits, Unsigned: true})
	}
	for _, precision := range []int{4, 9, 18, 19, 38, 60} {
		types = append(types, value.Type{Kind: value.Decimal, Precision: precision, Scale: precision % 5})
	}
	for _, scale := range []int{value.Millis, value.Micros, value.Nanos} {
		types = append(types, value.Type{Kind: value.Time, Scale: scale}, value.Type{Kind: value.Duration, Scale: scale},
			value.Type{Kind: value.Timestamp, Scale: scale}, value.Type{Kind: value.Timestamp, Scale: scale, Zone: "Asia/Tokyo"})
	}
	return types
}()

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// RandomType returns a type that is nested no more than so deep.
func RandomType(random *rand.Rand, depth int) value.Type {
	if depth == 0 {
		return pick(random, flatTypes...)
	}
	inner := RandomType(random, depth-1)
	switch random.IntN(6) {
	case 0:
		return value.ListOf(inner)
	case 1:
		return value.MapOf(pick(random, value.TextType, value.Int64Type), inner)
	case 2:
		return value.Type{Kind: value.Struct, Fields: []value.Field{{Name: "a", Type: inner}, {Name: "b, é", Type: RandomType(random, depth-1)}}}
	}
	return inner
}

// RandomText returns the text of a value of a type other than null. It does without the formatting
// of package value, so that tests can hold that to it.
func RandomText(random *rand.Rand, t *value.Type) string {
	switch t.Kind {
	case value.Text:
		return pick(random, "", "NA", "null", " ", "1.10", "é,\"q\"", "two\r\nlines", "\\\x00", strconv.Itoa(random.IntN(50)))
	case value.JSON:
		return pick(random, `{"a": 1}`, "null", "[1,\n2]")
	case value.Integer:
		bits := pick(random, 0, 1<<63, 1<<63-1, math.MaxUint64, random.Uint64())
		if t.Unsigned {
			return fmt.Sprint(bits >> (64 - t.Bits))
		}
		return fmt.Sprint(int64(bits) >> (64 - t.Bits))
	case value.Float:
		return pick(random, "NaN", "+Inf", "-Inf", "-0", "0.1", "1e-30", "3e+38", fmt.Sprint(float32(random.IntN(8000))/8))
	case value.Decimal:
		return randomDecimal(random, t)
	case value.Boolean:
		return pick(random, "true", "false")
	case value.Binary:
		return base64.StdEncoding.EncodeToString([]byte(pick(random, "", "\xff", "\x9e\xe9\x65", fmt.Sprint(random.Int()))))
	case value.UUID:
		return fmt.Sprintf("%08x-0000-4fff-8000-%012x", random.Uint32(), random.Int64N(1<<48))
	case value.Interval:
		return fmt.Sprintf("%d months %d days %d ns", random.IntN(99), random.IntN(99), 1e6*random.IntN(999))
	case value.Struct:
		return randomObject(random, t.Fields, false)
	case value.List, value.Map:
		return randomArray(random, t)
	}
	return randomTime(random, t)
}

func randomDecimal(random *rand.Rand, t *value.Type) string {
	text := pick(random, "", "-") + strconv.Itoa(1+random.IntN(9))
	for range random.IntN(max(t.Precision-t.Scale, 1)) {
		text += pick(random, "0", "3", "9")
	}
	if t.Scale == t.Precision {
		text = text[:len(text)-1] + "0"
	}
	if t.Scale == 0 {
		return text
	}
	return fmt.Sprintf("%s.%0*d", text, t.Scale, 1+random.IntN(9))
}

func randomTime(random *rand.Rand, t *value.Type) string {
	moment := time.Unix(0, int64(random.Uint64())/2).UTC().Truncate(time.Duration(math.Pow10(value.Nanos - t.Scale)))
	switch {
	case t.Kind == value.Date:
		return moment.Format(time.DateOnly)
	case t.Kind == value.Time:
		return moment.Format("15:04:05." + strings.Repeat("0", t.Scale))
	case t.Kind == value.Duration:
		return fmt.Sprint(moment.Unix(), map[int]string{value.Millis: "ms", value.Micros: "us", value.Nanos: "ns"}[t.Scale])
	case t.Zone != "":
		return moment.Format(time.RFC3339Nano)
	}
	return strings.TrimSuffix(moment.Format(time.RFC3339Nano), "Z")
}

func randomArray(random *rand.Rand, t *value.Type) string {
	items := make([]string, random.IntN(4))
	for i := range items {
		if t.Kind == value.Map {
			items[i] = randomObject(random, t.Fields, true)
		} else {
			items[i] = randomJSON(random, t.Item(), true)
		}
	}
	return "[" + strings.Join(items, ",") + "]"
}

func randomObject(random *rand.Rand, fields []value.Field, isEntry bool) string {
	var members []string
	for i, field := range fields {
		members = append(members, `"`+field.Name+`":`+randomJSON(random, &field.Type, !isEntry || i > 0))
	}
	return "{" + strings.Join(members, ",") + "}"
}

func randomJSON(random *rand.Rand, t *value.Type, mayBeNull bool) string {
	if t.Kind == value.Null || mayBeNull && random.IntN(5) == 0 {
		return "null"
	}
	return JSON(t, RandomText(random, t))
}

// JSON returns a value's text as it stands in JSON.
func JSON(t *value.Type, text string) string {
	if t.IsNested() || t.Kind == value.Boolean || t.IsNumber() && json.Valid([]byte(text)) {
		return text
	}
	return string(encode.JSONString(nil, text))
}
