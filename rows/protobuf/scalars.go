package protobuf

import (
	"encoding/base64"
	"encoding/binary"
	"math"
	"strconv"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"

	"example.com/strata/internal/base/encode"
	"example.com/strata/internal/base/value"
)

var (
	int32Type  = value.Type{Kind: value.Integer, Bits: 32}
	uint32Type = value.Type{Kind: value.Integer, Bits: 32, Unsigned: true}
	uint64Type = value.Type{Kind: value.Integer, Bits: 64, Unsigned: true}
	jsonType   = value.Type{Kind: value.JSON}
)

var scalars = [...]struct {
	wireType protowire.Type
	value.Type
}{
	protoreflect.BoolKind:     {protowire.VarintType, value.Type{Kind: value.Boolean}},
	protoreflect.EnumKind:     {protowire.VarintType, value.TextType},
	protoreflect.Int32Kind:    {protowire.VarintType, int32Type},
	protoreflect.Sint32Kind:   {protowire.VarintType, int32Type},
	protoreflect.Uint32Kind:   {protowire.VarintType, uint32Type},
	protoreflect.Int64Kind:    {protowire.VarintType, value.Int64Type},
	protoreflect.Sint64Kind:   {protowire.VarintType, value.Int64Type},
	protoreflect.Uint64Kind:   {protowire.VarintType, uint64Type},
	protoreflect.Sfixed32Kind: {protowire.Fixed32Type, int32Type},
	protoreflect.Fixed32Kind:  {protowire.Fixed32Type, uint32Type},
	protoreflect.FloatKind:    {protowire.Fixed32Type, value.Type{Kind: value.Float, Bits: 32}},
	protoreflect.Sfixed64Kind: {protowire.Fixed64Type, value.Int64Type},
	protoreflect.Fixed64Kind:  {protowire.Fixed64Type, uint64Type},
	protoreflect.DoubleKind:   {protowire.Fixed64Type, value.Float64Type},
	protoreflect.StringKind:   {protowire.BytesType, value.TextType},
	protoreflect.BytesKind:    {protowire.BytesType, value.Type{Kind: value.Binary}},
	protoreflect.MessageKind:  {protowire.BytesType, jsonType},
}

// bits returns the number in a payload, which is empty for zero. A signed one is to be read as an int64.
func (f *field) bits(payload []byte) (bits uint64) {
	switch {
	case len(payload) == 0:
	case f.wireType == protowire.Fixed64Type:
		bits = binary.LittleEndian.Uint64(payload)
	case f.wireType == protowire.Fixed32Type:
		bits = uint64(binary.LittleEndian.Uint32(payload))
	default:
		bits, _ = protowire.ConsumeVarint(payload)
	}
	switch f.kind {
	case protoreflect.Int32Kind, protoreflect.Sfixed32Kind, protoreflect.EnumKind:
		return uint64(int32(bits))
	case protoreflect.Uint32Kind:
		return bits & math.MaxUint32
	case protoreflect.Sint32Kind:
		return uint64(protowire.DecodeZigZag(bits & math.MaxUint32))
	case protoreflect.Sint64Kind:
		return uint64(protowire.DecodeZigZag(bits))
	}
	return bits
}

// appendScalar appends the text of a payload that is no message. An enum's value without a name is its number.
func (f *field) appendScalar(dst, payload []byte) []byte {
	switch f.kind {
	case protoreflect.StringKind:
		return append(dst, payload...)
	case protoreflect.BytesKind:
		return base64.StdEncoding.AppendEncode(dst, payload)
	}
	bits := f.bits(payload)
	switch f.kind {
	case protoreflect.BoolKind:
		return strconv.AppendBool(dst, bits != 0)
	case protoreflect.FloatKind:
		return encode.Float(dst, float64(math.Float32frombits(uint32(bits))), 32)
	case protoreflect.DoubleKind:
		return encode.Float(dst, math.Float64frombits(bits), 64)
	case protoreflect.Uint64Kind, protoreflect.Fixed64Kind:
		return strconv.AppendUint(dst, bits, 10)
	case protoreflect.EnumKind:
		if symbol, ok := f.symbols[int32(bits)]; ok {
			return append(dst, symbol...)
		}
	}
	return strconv.AppendInt(dst, int64(bits), 10)
}

// floatReader returns what gives the number of a payload, or nil if its text has to. A float of 32
// bits stands for its shortest text.
func (f *field) floatReader() func(payload []byte) float64 {
	switch t := scalars[f.kind]; {
	case f.kind == protoreflect.DoubleKind:
		return func(payload []byte) float64 { return math.Float64frombits(f.bits(payload)) }
	case t.Kind == value.Integer && t.Unsigned:
		return func(payload []byte) float64 { return float64(f.bits(payload)) }
	case t.Kind == value.Integer:
		return func(payload []byte) float64 { return float64(int64(f.bits(payload))) }
	}
	return nil
}

// setUnset gives a field the value that it has where it is left out: its declared default, or
// zero if Protobuf cannot tell that from no value.
func (f *field) setUnset(d *descriptorpb.FieldDescriptorProto, isImplicit bool) {
	t := &scalars[f.kind].Type
	text, isDeclared := declaredDefault(d)
	switch {
	case f.isRepeated:
		f.unset = []byte("[]")
		return
	case f.message != nil || !isDeclared && !isImplicit:
		return
	case !isDeclared:
		f.unset = f.appendScalar(nil, nil)
	case t.Kind == value.Float:
		x, _ := strconv.ParseFloat(text, t.Bits) // The registry has checked it.
		f.unset = encode.Float(nil, x, t.Bits)
	case t.Kind == value.Integer && t.Unsigned:
		number, _ := strconv.ParseUint(text, 10, t.Bits)
		f.unset = strconv.AppendUint(nil, number, 10)
	case t.Kind == value.Integer:
		number, _ := strconv.ParseInt(text, 10, t.Bits)
		f.unset = strconv.AppendInt(nil, number, 10)
	case t.Kind == value.Boolean:
		f.unset = strconv.AppendBool(nil, text == "true")
	case t.Kind == value.Binary:
		f.unset = f.appendScalar(nil, []byte(text))
	default:
		f.unset = []byte(strings.ToValidUTF8(text, "\uFFFD"))
	}
	f.unset = value.ToJSON(f.unset, 0, t)
}
