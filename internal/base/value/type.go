// Package value has the types of columns, and the text of their values.
//
// Every value has one text, which [Append] writes and [Parse] reads back without loss. That is how
// a typed row passes through whatever holds text: a key, a CSV file, a message of a topic.
package value

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A Kind is a family of types.
type Kind string

// The kinds.
const (
	Text      Kind = "text"
	Integer   Kind = "integer"
	Decimal   Kind = "decimal"
	Float     Kind = "float"
	Boolean   Kind = "boolean"
	Date      Kind = "date"
	Time      Kind = "time"
	Timestamp Kind = "timestamp"
	Duration  Kind = "duration"
	Interval  Kind = "interval"
	Binary    Kind = "binary"
	UUID      Kind = "uuid"
	JSON      Kind = "json"
	List      Kind = "list"
	Map       Kind = "map"
	Struct    Kind = "struct"
	// Null is that of a column that is declared to have no value.
	Null Kind = "null"
)

// A Type is what all values of a column are. Any value may be null.
type Type struct {
	Kind Kind `json:"kind"`
	// Bits is the width of an integer or a float.
	Bits     int  `json:"bits,omitempty"`
	Unsigned bool `json:"unsigned,omitempty"`
	// Precision counts all digits of a decimal.
	Precision int `json:"precision,omitempty"`
	// Scale counts the digits after the point: of a decimal, or of the seconds of a time.
	Scale int `json:"scale,omitempty"`
	// Zone is empty for a local time. Others are instants, and their text is always in UTC.
	Zone string `json:"zone,omitempty"`
	// Fields has a struct's fields, a list's item, or a map's key and value.
	Fields []Field `json:"fields,omitempty"`
}

// A Field is a type with a name.
type Field struct {
	Name string `json:"name"`
	Type
}

// The types that inference gives.
var (
	TextType    = Type{Kind: Text}
	Int64Type   = Type{Kind: Integer, Bits: 64}
	Float64Type = Type{Kind: Float, Bits: 64}
)

// Digits of a second.
const (
	Millis = 3
	Micros = 6
	Nanos  = 9
)

// MaxPrecision is the most digits that a decimal of 128 bits has.
const MaxPrecision = 38

// ListOf returns the type of lists of item.
func ListOf(item Type) Type { return Type{Kind: List, Fields: []Field{{"item", item}}} }

// MapOf returns the type of maps from key to item.
func MapOf(key, item Type) Type {
	return Type{Kind: Map, Fields: []Field{{"key", key}, {"value", item}}}
}

// IsNumber reports whether t is an integer, a decimal or a float.
func (t *Type) IsNumber() bool { return t.Kind == Integer || t.Kind == Decimal || t.Kind == Float }

// IsNested reports whether t is a list, a map or a struct.
func (t *Type) IsNested() bool { return t.Kind == List || t.Kind == Map || t.Kind == Struct }

// TakesAnyText reports whether words such as NA, and empty text, can be values of t.
func (t *Type) TakesAnyText() bool { return t.Kind == Text || t.Kind == Binary || t.Kind == JSON }

// Equal reports whether two types are the same.
func (t Type) Equal(other Type) bool { return reflect.DeepEqual(t, other) }

func (t Type) String() string {
	switch {
	case t.Kind == Decimal:
		return fmt.Sprintf("decimal(%d,%d)", t.Precision, t.Scale)
	case t.Zone != "":
		return string(t.Kind) + "tz"
	case t.IsNested():
		var fields []string
		for _, field := range t.Fields {
			fields = append(fields, field.Name+" "+field.String())
		}
		return fmt.Sprintf("%s(%s)", t.Kind, strings.Join(fields, ", "))
	}
	return string(t.Kind)
}

var named = map[string]Type{
	"text": TextType, "varchar": TextType, "string": TextType,
	"integer": Int64Type, "int": Int64Type, "bigint": Int64Type,
	"number": Float64Type, "float": Float64Type, "double": Float64Type,
	"boolean": {Kind: Boolean}, "bool": {Kind: Boolean},
	"date":         {Kind: Date},
	"time":         {Kind: Time, Scale: Micros},
	"timestamp":    {Kind: Timestamp, Scale: Micros},
	"timestamp_ns": {Kind: Timestamp, Scale: Nanos},
	"timestamptz":  {Kind: Timestamp, Scale: Micros, Zone: "UTC"},
}

var decimalName = regexp.MustCompile(`^decimal\( *(\d{1,2}) *, *(\d{1,2}) *\)$`)

// Named returns the type with a name such as integer, date or decimal(18,2).
func Named(name string) (Type, error) {
	lower := strings.ToLower(strings.TrimSpace(name))
	if t, ok := named[lower]; ok {
		return t, nil
	}
	if parts := decimalName.FindStringSubmatch(lower); parts != nil {
		precision, _ := strconv.Atoi(parts[1])
		scale, _ := strconv.Atoi(parts[2])
		if precision >= max(scale, 1) && precision <= MaxPrecision {
			return Type{Kind: Decimal, Precision: precision, Scale: scale}, nil
		}
	}
	return Type{}, fmt.Errorf("unknown type %q; the types are text, integer, number, decimal(P,S) with up to %d digits, "+
		"boolean, date, time, timestamp, timestamp_ns and timestamptz", name, MaxPrecision)
}

// Widen returns a type for the values of both a and b, or false if there is none. An integer that
// a float cannot hold, and a time that nanoseconds cannot, are refused once they are read.
func Widen(a, b Type) (Type, bool) {
	switch {
	case a.Equal(b) || b.Kind == Null:
		return a, true
	case a.Kind == Null:
		return b, true
	case a.IsNumber() && b.IsNumber():
		return widenNumbers(a, b)
	case a.TakesAnyText() && b.TakesAnyText() && a.Kind != Binary && b.Kind != Binary:
		return TextType, true
	case a.Kind != b.Kind || len(a.Fields) != len(b.Fields) || (a.Zone == "") != (b.Zone == ""):
		return Type{}, false
	}
	wide := Type{Kind: a.Kind, Scale: max(a.Scale, b.Scale), Zone: a.Zone, Fields: slices.Clone(a.Fields)}
	if a.Zone != b.Zone {
		wide.Zone = "UTC"
	}
	for i, field := range b.Fields {
		var ok bool
		wide.Fields[i].Type, ok = Widen(a.Fields[i].Type, field.Type)
		if !ok || field.Name != a.Fields[i].Name {
			return Type{}, false
		}
	}
	return wide, true
}

func widenNumbers(a, b Type) (Type, bool) {
	if a.Kind == Float || b.Kind == Float {
		return Float64Type, true
	}
	if a.Kind == Integer && b.Kind == Integer {
		if a.Unsigned == b.Unsigned {
			return Type{Kind: Integer, Bits: max(a.Bits, b.Bits), Unsigned: a.Unsigned}, true
		}
		if max(a.wholeDigits(), b.wholeDigits()) < uint64Digits {
			return Int64Type, true
		}
	}
	scale := max(a.Scale, b.Scale)
	precision := max(a.wholeDigits(), b.wholeDigits()) + scale
	return Type{Kind: Decimal, Precision: precision, Scale: scale}, precision <= 2*MaxPrecision
}

const uint64Digits = 20

// wholeDigits returns the most digits that an integer or a decimal has before the point.
func (t *Type) wholeDigits() int {
	if t.Unsigned && t.Bits == 64 {
		return uint64Digits
	}
	return cmp.Or(map[int]int{8: 3, 16: 5, 32: 10, 64: 19}[t.Bits], t.Precision-t.Scale)
}

// IsValid checks a type that was read from storage.
func (t *Type) IsValid() bool {
	if slices.ContainsFunc(t.Fields, func(field Field) bool { return !field.IsValid() }) {
		return false
	}
	switch t.Kind {
	case Integer, Float:
		return t.Bits == 32 || t.Bits == 64 || t.Kind == Integer && (t.Bits == 8 || t.Bits == 16)
	case Decimal:
		return t.Scale >= 0 && t.Precision >= max(t.Scale, 1) && t.Precision <= 2*MaxPrecision
	case Time, Timestamp, Duration:
		return slices.Contains([]int{0, Millis, Micros, Nanos}, t.Scale)
	case List:
		return len(t.Fields) == 1
	case Map:
		return len(t.Fields) == 2
	}
	return slices.Contains([]Kind{Text, Boolean, Date, Interval, Binary, UUID, JSON, Struct, Null}, t.Kind)
}
