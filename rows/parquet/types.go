package parquet

import (
	"reflect"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"example.com/strata/internal/base/value"
)

var (
	millis = format.TimeUnit{Value: &format.MilliSeconds{}}
	micros = format.TimeUnit{Value: &format.MicroSeconds{}}
	nanos  = format.TimeUnit{Value: &format.NanoSeconds{}}
)

// olderAnnotations has what each of the converted types means, which older programs write and read
// in place of logical ones.
var olderAnnotations = map[deprecated.ConvertedType]format.LogicalTypeValue{
	deprecated.UTF8: &format.StringType{}, deprecated.Enum: &format.EnumType{}, deprecated.Json: &format.JsonType{},
	deprecated.List: &format.ListType{}, deprecated.Map: &format.MapType{}, deprecated.Date: &format.DateType{},
	deprecated.TimeMillis:      &format.TimeType{Unit: millis},
	deprecated.TimeMicros:      &format.TimeType{Unit: micros},
	deprecated.TimestampMillis: &format.TimestampType{Unit: millis, IsAdjustedToUTC: true},
	deprecated.TimestampMicros: &format.TimestampType{Unit: micros, IsAdjustedToUTC: true},
	deprecated.Int8:            &format.IntType{BitWidth: 8, IsSigned: true},
	deprecated.Int16:           &format.IntType{BitWidth: 16, IsSigned: true},
	deprecated.Int32:           &format.IntType{BitWidth: 32, IsSigned: true},
	deprecated.Int64:           &format.IntType{BitWidth: 64, IsSigned: true},
	deprecated.Uint8:           &format.IntType{BitWidth: 8},
	deprecated.Uint16:          &format.IntType{BitWidth: 16},
	deprecated.Uint32:          &format.IntType{BitWidth: 32},
	deprecated.Uint64:          &format.IntType{BitWidth: 64},
}

func isConverted(e *format.SchemaElement, converted deprecated.ConvertedType) bool {
	return e.ConvertedType.Valid && e.ConvertedType.V == converted
}

// annotationOf returns an element's logical type, or nil if it has none that is known.
func annotationOf(e *format.SchemaElement) format.LogicalTypeValue {
	switch {
	case e.LogicalType.Value != nil || !e.ConvertedType.Valid:
		return e.LogicalType.Value
	case isConverted(e, deprecated.Decimal):
		return &format.DecimalType{Scale: e.Scale.V, Precision: e.Precision.V}
	case isConverted(e, deprecated.MapKeyValue):
		return &format.MapType{}
	}
	return olderAnnotations[e.ConvertedType.V]
}

var storedTypes = map[format.Type]value.Type{
	format.Boolean: {Kind: value.Boolean}, format.Int32: {Kind: value.Integer, Bits: 32}, format.Int64: value.Int64Type,
	format.Float: {Kind: value.Float, Bits: 32}, format.Double: value.Float64Type,
	format.ByteArray: {Kind: value.Binary}, format.FixedLenByteArray: {Kind: value.Binary},
	format.Int96: {Kind: value.Timestamp, Scale: value.Micros},
}

const (
	uuidBytes     = 16
	intervalBytes = 12
	float16Bytes  = 2
)

// typeOf returns a leaf's type. An annotation that is unknown, or that does not go with how the
// values are stored, leaves them as they are stored.
func typeOf(e *format.SchemaElement) (value.Type, bool) {
	stored, length := e.Type.V, 0
	plain, ok := storedTypes[stored]
	if stored == format.FixedLenByteArray {
		length = int(e.TypeLength.V)
		ok = length > 0
	}
	if !ok || !e.Type.Valid {
		return value.Type{}, false
	}
	annotated, fits := plain, false
	switch a := annotationOf(e).(type) {
	case *format.StringType, *format.EnumType:
		annotated, fits = value.TextType, plain.Kind == value.Binary
	case *format.JsonType:
		annotated, fits = value.Type{Kind: value.JSON}, plain.Kind == value.Binary
	case *format.UUIDType:
		annotated, fits = value.Type{Kind: value.UUID}, length == uuidBytes
	case *format.Float16Type:
		annotated, fits = value.Type{Kind: value.Float, Bits: 32}, length == float16Bytes
	case *format.NullType:
		annotated, fits = value.Type{Kind: value.Null}, stored != format.Boolean
	case *format.DateType:
		annotated, fits = value.Type{Kind: value.Date}, stored == format.Int32
	case *format.IntType:
		annotated = value.Type{Kind: value.Integer, Bits: int(a.BitWidth), Unsigned: !a.IsSigned}
		fits = plain.Kind == value.Integer && max(annotated.Bits, 32) == plain.Bits && annotated.IsValid()
	case *format.DecimalType:
		annotated = value.Type{Kind: value.Decimal, Precision: int(a.Precision), Scale: int(a.Scale)}
		fits = plain.Kind == value.Integer || plain.Kind == value.Binary
		ok = annotated.IsValid()
	case *format.TimeType:
		annotated = timeType(value.Time, a.Unit, a.IsAdjustedToUTC)
		fits = stored == format.Int32 && annotated.Scale == value.Millis || stored == format.Int64 && annotated.Scale > value.Millis
	case *format.TimestampType:
		annotated = timeType(value.Timestamp, a.Unit, a.IsAdjustedToUTC)
		fits = stored == format.Int64 && annotated.Scale > 0
	case nil:
		annotated, fits = value.Type{Kind: value.Interval}, isConverted(e, deprecated.Interval) && length == intervalBytes
	}
	if !fits {
		return plain, true
	}
	return annotated, ok
}

func timeType(kind value.Kind, unit format.TimeUnit, isUTC bool) value.Type {
	t := value.Type{Kind: kind}
	switch unit.Value.(type) {
	case *format.MilliSeconds:
		t.Scale = value.Millis
	case *format.MicroSeconds:
		t.Scale = value.Micros
	case *format.NanoSeconds:
		t.Scale = value.Nanos
	}
	if isUTC {
		t.Zone = "UTC"
	}
	return t
}

// leafElement returns how a type that is not nested is stored.
func leafElement(t *value.Type) format.SchemaElement {
	var e format.SchemaElement
	stored, length := format.Int64, 0
	unit := map[int]format.TimeUnit{0: millis, value.Millis: millis, value.Micros: micros, value.Nanos: nanos}[t.Scale]
	switch annotation := &e.LogicalType.Value; t.Kind {
	case value.Text:
		stored, *annotation = format.ByteArray, &format.StringType{}
	case value.JSON:
		stored, *annotation = format.ByteArray, &format.JsonType{}
	case value.Binary:
		stored = format.ByteArray
	case value.Boolean:
		stored = format.Boolean
	case value.Float:
		stored = map[int]format.Type{32: format.Float, 64: format.Double}[t.Bits]
	case value.Integer:
		*annotation = &format.IntType{BitWidth: int8(t.Bits), IsSigned: !t.Unsigned}
		if t.Bits <= 32 {
			stored = format.Int32
		}
	case value.Decimal:
		const int64Digits = 18
		*annotation = &format.DecimalType{Scale: int32(t.Scale), Precision: int32(t.Precision)}
		e.ConvertedType, e.Scale, e.Precision = thrift.New(deprecated.Decimal), thrift.New(int32(t.Scale)), thrift.New(int32(t.Precision))
		if t.Precision > int64Digits {
			length = t.Arrow().(arrow.FixedWidthDataType).Bytes()
		} else if t.Precision <= int64Digits/2 {
			stored = format.Int32
		}
	case value.Date:
		stored, *annotation = format.Int32, &format.DateType{}
	case value.Time:
		*annotation = &format.TimeType{IsAdjustedToUTC: t.Zone != "", Unit: unit}
		if t.Scale <= value.Millis {
			stored = format.Int32
		}
	case value.Timestamp:
		*annotation = &format.TimestampType{IsAdjustedToUTC: t.Zone != "", Unit: unit}
	case value.UUID:
		length, *annotation = uuidBytes, &format.UUIDType{}
	case value.Interval:
		length, e.ConvertedType = intervalBytes, thrift.New(deprecated.Interval)
	case value.Null:
		stored, *annotation = format.Int32, &format.NullType{}
	}
	if length > 0 {
		stored, e.TypeLength = format.FixedLenByteArray, thrift.New(int32(length))
	}
	e.Type = thrift.New(stored)
	return withOlderAnnotation(e)
}

func withOlderAnnotation(e format.SchemaElement) format.SchemaElement {
	annotation := e.LogicalType.Value
	// The older timestamp means an instant, but the format asks for it beside a local one too.
	if timestamp, ok := annotation.(*format.TimestampType); ok {
		annotation = &format.TimestampType{Unit: timestamp.Unit, IsAdjustedToUTC: true}
	}
	for converted, meaning := range olderAnnotations {
		if reflect.DeepEqual(meaning, annotation) {
			e.ConvertedType = thrift.New(converted)
		}
	}
	return e
}
