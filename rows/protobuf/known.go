package protobuf

import (
	"errors"
	"fmt"
	"math/big"
	"time"

	"example.com/strata/internal/base/encode"
	"example.com/strata/internal/base/value"
)

// A known message stands for one value. Its fields are those of known.proto.
type known struct {
	value.Type
	append func(dst []byte, m *message, data []byte) []byte
}

var (
	wrapperType = &known{append: appendWrapped}
	// Each of Confluent's decimals has a scale of its own, so no decimal type is sure to hold all.
	decimalType = &known{value.TextType, appendDecimal}
)

var knownTypes = map[string]*known{
	"google.protobuf.Timestamp":   {value.Type{Kind: value.Timestamp, Scale: value.Nanos, Zone: "UTC"}, appendTimestamp},
	"google.protobuf.Duration":    {value.Type{Kind: value.Duration, Scale: value.Nanos}, appendDuration},
	"google.type.Date":            {value.Type{Kind: value.Date}, appendDate},
	"google.type.TimeOfDay":       {value.Type{Kind: value.Time, Scale: value.Nanos}, appendTimeOfDay},
	"google.protobuf.Struct":      {jsonType, appendStruct},
	"google.protobuf.ListValue":   {jsonType, appendListValue},
	"google.protobuf.Value":       {jsonType, appendDynamic},
	"confluent.type.Decimal":      decimalType,
	"google.type.Decimal":         wrapperType,
	"google.protobuf.DoubleValue": wrapperType,
	"google.protobuf.FloatValue":  wrapperType,
	"google.protobuf.Int64Value":  wrapperType,
	"google.protobuf.UInt64Value": wrapperType,
	"google.protobuf.Int32Value":  wrapperType,
	"google.protobuf.UInt32Value": wrapperType,
	"google.protobuf.BoolValue":   wrapperType,
	"google.protobuf.StringValue": wrapperType,
	"google.protobuf.BytesValue":  wrapperType,
}

// payload returns that of the i-th field, which is empty for zero.
func (m *message) payload(i int, data []byte) []byte {
	payload, _ := m.fields[i].find(data)
	return payload
}

func (m *message) integer(i int, data []byte) int64 {
	return int64(m.fields[i].bits(m.payload(i, data)))
}

func appendWrapped(dst []byte, m *message, data []byte) []byte {
	return m.fields[0].appendScalar(dst, m.payload(0, data))
}

func appendTimestamp(dst []byte, m *message, data []byte) []byte {
	return time.Unix(m.integer(0, data), m.integer(1, data)).UTC().AppendFormat(dst, time.RFC3339Nano)
}

func appendDuration(dst []byte, m *message, data []byte) []byte {
	nanos := big.NewInt(m.integer(0, data))
	nanos.Mul(nanos, big.NewInt(1e9)).Add(nanos, big.NewInt(m.integer(1, data)))
	return append(nanos.Append(dst, 10), "ns"...)
}

func appendDate(dst []byte, m *message, data []byte) []byte {
	return fmt.Appendf(dst, "%04d-%02d-%02d", m.integer(0, data), m.integer(1, data), m.integer(2, data))
}

func appendTimeOfDay(dst []byte, m *message, data []byte) []byte {
	return fmt.Appendf(dst, "%02d:%02d:%02d.%09d", m.integer(0, data), m.integer(1, data), m.integer(2, data), m.integer(3, data))
}

// mostDecimalSize bounds the bytes and the scale of a decimal, whose text would else be vast.
const mostDecimalSize = 1024

var errLargeDecimal = errors.New("a decimal has too many digits")

func isSmallDecimal(m *message, data []byte) bool {
	scale := m.integer(2, data)
	return len(m.payload(0, data)) <= mostDecimalSize && max(scale, -scale) <= mostDecimalSize
}

func appendDecimal(dst []byte, m *message, data []byte) []byte {
	return value.AppendDecimal(dst, m.payload(0, data), int(m.integer(2, data)))
}

func appendStruct(dst []byte, m *message, data []byte) []byte {
	entry := m.fields[0].message
	dst = append(dst, '{')
	for i, payload := range m.fields[0].items(data) {
		dst = encode.JSONKey(dst, i, string(entry.payload(0, payload)))
		dst = appendDynamic(dst, entry.fields[1].message, entry.payload(1, payload))
	}
	return append(dst, '}')
}

func appendListValue(dst []byte, m *message, data []byte) []byte {
	dst = append(dst, '[')
	for i, payload := range m.fields[0].items(data) {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = appendDynamic(dst, m.fields[0].message, payload)
	}
	return append(dst, ']')
}

// appendDynamic writes a google.protobuf.Value, whose first field stands for null.
func appendDynamic(dst []byte, m *message, data []byte) []byte {
	for _, f := range m.fields[1:] {
		switch payload, ok := f.find(data); {
		case ok && f.message != nil:
			return f.appendValue(dst, payload)
		case ok:
			return f.appendJSON(dst, payload)
		}
	}
	return append(dst, "null"...)
}
