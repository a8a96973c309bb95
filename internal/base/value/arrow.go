package value

import (
	"fmt"

	"github.com/apache/arrow/go/v17/arrow"
)

// What Arrow's own types cannot say goes in a field's metadata.
const (
	extensionKey = "ARROW:extension:name"
	zoneKey      = "strata:zone"
)

var extensions = map[Kind]string{UUID: "arrow.uuid", JSON: "arrow.json"}

const uuidBytes = 16

var (
	signed   = map[int]arrow.DataType{8: arrow.PrimitiveTypes.Int8, 16: arrow.PrimitiveTypes.Int16, 32: arrow.PrimitiveTypes.Int32, 64: arrow.PrimitiveTypes.Int64}
	unsigned = map[int]arrow.DataType{8: arrow.PrimitiveTypes.Uint8, 16: arrow.PrimitiveTypes.Uint16, 32: arrow.PrimitiveTypes.Uint32, 64: arrow.PrimitiveTypes.Uint64}
)

// Arrow returns the Arrow type of t's values.
func (t *Type) Arrow() arrow.DataType {
	unit := arrow.TimeUnit(t.Scale / Millis)
	switch t.Kind {
	case Integer:
		if t.Unsigned {
			return unsigned[t.Bits]
		}
		return signed[t.Bits]
	case Float:
		if t.Bits == 32 {
			return arrow.PrimitiveTypes.Float32
		}
		return arrow.PrimitiveTypes.Float64
	case Decimal:
		if t.Precision > MaxPrecision {
			return &arrow.Decimal256Type{Precision: int32(t.Precision), Scale: int32(t.Scale)}
		}
		return &arrow.Decimal128Type{Precision: int32(t.Precision), Scale: int32(t.Scale)}
	case Boolean:
		return arrow.FixedWidthTypes.Boolean
	case Date:
		return arrow.FixedWidthTypes.Date32
	case Time:
		if t.Scale <= Millis {
			return &arrow.Time32Type{Unit: unit}
		}
		return &arrow.Time64Type{Unit: unit}
	case Timestamp:
		return &arrow.TimestampType{Unit: unit, TimeZone: t.Zone}
	case Duration:
		return &arrow.DurationType{Unit: unit}
	case Interval:
		return arrow.FixedWidthTypes.MonthDayNanoInterval
	case Binary:
		return arrow.BinaryTypes.Binary
	case UUID:
		return &arrow.FixedSizeBinaryType{ByteWidth: uuidBytes}
	case List:
		return arrow.ListOfField(t.Fields[0].ArrowField())
	case Map:
		return arrow.MapOfWithMetadata(t.Fields[0].Arrow(), t.Fields[0].ArrowField().Metadata, t.Fields[1].Arrow(), t.Fields[1].ArrowField().Metadata)
	case Struct:
		return arrow.StructOf(ArrowFields(t.Fields)...)
	case Null:
		return arrow.Null
	}
	return arrow.BinaryTypes.String
}

// ArrowField returns the field as Arrow has it.
func (f *Field) ArrowField() arrow.Field {
	field := arrow.Field{Name: f.Name, Type: f.Arrow(), Nullable: true}
	if name, isExtension := extensions[f.Kind]; isExtension {
		field.Metadata = arrow.NewMetadata([]string{extensionKey}, []string{name})
	}
	if f.Kind == Time && f.Zone != "" {
		field.Metadata = arrow.NewMetadata([]string{zoneKey}, []string{f.Zone})
	}
	return field
}

// ArrowFields returns fields as Arrow has them.
func ArrowFields(fields []Field) []arrow.Field {
	converted := make([]arrow.Field, len(fields))
	for i := range fields {
		converted[i] = fields[i].ArrowField()
	}
	return converted
}

// FieldsOf returns the types of Arrow's fields.
func FieldsOf(fields []arrow.Field) ([]Field, error) {
	converted := make([]Field, len(fields))
	for i, field := range fields {
		t, err := typeOf(field.Type, field.Metadata)
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", field.Name, err)
		}
		converted[i] = Field{field.Name, t}
	}
	return converted, nil
}

var plainKinds = map[arrow.Type]Kind{
	arrow.NULL: Null, arrow.BOOL: Boolean, arrow.DATE32: Date, arrow.DATE64: Date,
	arrow.STRING: Text, arrow.LARGE_STRING: Text, arrow.STRING_VIEW: Text,
	arrow.BINARY: Binary, arrow.LARGE_BINARY: Binary, arrow.BINARY_VIEW: Binary, arrow.FIXED_SIZE_BINARY: Binary,
	arrow.INTERVAL_MONTHS: Interval, arrow.INTERVAL_DAY_TIME: Interval, arrow.INTERVAL_MONTH_DAY_NANO: Interval,
}

var timeKinds = map[arrow.Type]Kind{arrow.TIME32: Time, arrow.TIME64: Time, arrow.DURATION: Duration}

func typeOf(kind arrow.DataType, metadata arrow.Metadata) (Type, error) {
	extension, _ := metadata.GetValue(extensionKey)
	switch id := kind.ID(); {
	case extension == extensions[JSON] && plainKinds[id] == Text:
		return Type{Kind: JSON}, nil
	case extension == extensions[UUID] && arrow.TypeEqual(kind, &arrow.FixedSizeBinaryType{ByteWidth: uuidBytes}):
		return Type{Kind: UUID}, nil
	case plainKinds[id] != "":
		return Type{Kind: plainKinds[id]}, nil
	case arrow.IsInteger(id):
		return Type{Kind: Integer, Bits: kind.(arrow.FixedWidthDataType).BitWidth(), Unsigned: arrow.IsUnsignedInteger(id)}, nil
	case id == arrow.FLOAT16 || arrow.IsFloating(id):
		return Type{Kind: Float, Bits: max(kind.(arrow.FixedWidthDataType).BitWidth(), 32)}, nil
	}
	switch typed := kind.(type) {
	case arrow.DecimalType:
		precision, scale := int(typed.GetPrecision()), int(typed.GetScale())
		if scale < 0 {
			precision, scale = precision-scale, 0
		}
		return Type{Kind: Decimal, Precision: max(precision, scale), Scale: scale}, nil
	case *arrow.TimestampType:
		return Type{Kind: Timestamp, Scale: scaleOf(typed), Zone: typed.TimeZone}, nil
	case arrow.TemporalWithUnit:
		zone, _ := metadata.GetValue(zoneKey)
		return Type{Kind: timeKinds[kind.ID()], Scale: scaleOf(typed), Zone: zone}, nil
	case *arrow.DictionaryType:
		return typeOf(typed.ValueType, metadata)
	case *arrow.RunEndEncodedType:
		return typeOf(typed.Encoded(), metadata)
	case arrow.ExtensionType:
		return typeOf(typed.StorageType(), arrow.NewMetadata([]string{extensionKey}, []string{typed.ExtensionName()}))
	case *arrow.MapType:
		fields, err := FieldsOf([]arrow.Field{typed.KeyField(), typed.ItemField()})
		if err != nil {
			return Type{}, err
		}
		return MapOf(fields[0].Type, fields[1].Type), nil
	case arrow.ListLikeType:
		item, err := typeOf(typed.Elem(), typed.ElemField().Metadata)
		return ListOf(item), err
	case *arrow.StructType:
		fields, err := FieldsOf(typed.Fields())
		return Type{Kind: Struct, Fields: fields}, err
	}
	return Type{}, fmt.Errorf("Arrow's type %s cannot be read; cast it to another", kind) //nolint:staticcheck // Arrow is a name.
}

func scaleOf(kind arrow.DataType) int { return Millis * int(kind.(arrow.TemporalWithUnit).TimeUnit()) }
