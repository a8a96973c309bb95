package protobuf

import (
	"bytes"
	"encoding/base64"
	"errors"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	"example.com/strata/internal/base/wire"
	"example.com/strata/internal/testkit"
	"example.com/strata/internal/testkit/wiretest"
)

// fields encodes numbers and values in turn: an int as a varint, and bytes or a string with its length.
func fields(pairs ...any) (data []byte) {
	for i := 0; i < len(pairs); i += 2 {
		number := protowire.Number(pairs[i].(int))
		switch v := pairs[i+1].(type) {
		case int:
			data = protowire.AppendVarint(protowire.AppendTag(data, number, protowire.VarintType), uint64(v))
		case string:
			data = protowire.AppendString(protowire.AppendTag(data, number, protowire.BytesType), v)
		default:
			data = protowire.AppendBytes(protowire.AppendTag(data, number, protowire.BytesType), v.([]byte))
		}
	}
	return data
}

const proto3 = `syntax = "proto3"; `

func tableOf(t testing.TB, schemas ...string) *wire.Table {
	t.Helper()
	var layouts []*wire.Layout
	for _, schema := range schemas {
		layout, err := NewLayout(schema, []int{0})
		testkit.Check(t, err)
		layouts = append(layouts, layout)
	}
	return wire.Join(layouts...)
}

func TestTypesAndTheirTexts(t *testing.T) {
	for _, c := range []struct {
		schema       string
		data         []byte
		columns, row string
	}{
		{
			proto3 + `message M { int32 a = 1; optional int32 b = 2; E c = 3; string d = 4; N e = 5; N f = 6; message N { bool x = 1; } enum E { ZERO = 0; } }`,
			fields(3, 7, 5, "", 99, "unknown"),
			"a integer, b integer, c text, d text, e.x boolean, f.x boolean", "0|∅|7||false|∅",
		},
		{
			`message M { optional int32 a = 1 [default = -3]; optional string b = 2; required float c = 3 [default = inf]; repeated sint32 d = 4; }`,
			fields(4, 1, 4, "\x02\x03"),
			"a integer, b text, c float, d list(item integer)", "-3|∅|+Inf|[-1,1,-2]",
		},
		{
			`edition = "2023"; option features.field_presence = IMPLICIT; message M { int32 a = 1; int32 b = 2 [features.field_presence = EXPLICIT]; }`,
			nil, "a integer, b integer", "0|∅",
		},
		{
			proto3 + `import "confluent/meta.proto"; message M { google.protobuf.Timestamp a = 1; google.protobuf.Duration b = 2; google.type.Date c = 3;
			google.type.TimeOfDay d = 4; confluent.type.Decimal e = 5 [(confluent.field_meta) = { params: [{ key: "scale", value: "2" }] }];
			google.protobuf.Int32Value f = 6; google.protobuf.Int32Value g = 7; google.type.Money h = 8; google.protobuf.Empty i = 9; }`,
			fields(1, fields(1, 60, 2, 5), 2, fields(1, -1, 2, -5), 3, fields(1, 2026, 2, 1, 3, 31), 4, fields(1, 9), 5, fields(1, "\xfb", 3, 2), 6, "", 8, fields(1, "EUR", 2, 3), 9, ""),
			"a timestamptz, b duration, c date, d time, e text, f integer, g integer, h.currency_code text, h.units integer, h.nanos integer, i json",
			"1970-01-01T00:01:00.000000005Z|-1000000005ns|2026-01-31|09:00:00.000000000|-0.05|0|∅|EUR|3|0|{}",
		},
		{ // This is how a registry writes a map that came as a descriptor.
			proto3 + `package p; message M { repeated .p.M.TagsEntry tags = 1; M next = 2; message TagsEntry { option map_entry = true; string key = 1; int32 value = 2; } }`,
			fields(1, fields(1, "a", 2, 1), 1, fields(2, 2), 1, fields(1, "a"), 2, ""),
			"tags map(key text, value integer), next json", `[{"key":"a","value":0},{"key":"","value":2}]|{"tags":[],"next":null}`,
		},
	} {
		columns := tableOf(t, c.schema)
		wiretest.Equal(t, wiretest.Columns(columns), c.columns)
		wiretest.Equal(t, wiretest.Row(t, columns, 0, c.data), c.row)
	}
}

func TestANumberOutlivesItsName(t *testing.T) {
	columns := tableOf(t, proto3+`message M { int32 a = 1; int32 gone = 2; }`, proto3+`message M { int64 old = 1; string a = 3; }`)
	wiretest.Equal(t, wiretest.Columns(columns), "old integer, gone integer, a text")
	wiretest.Equal(t, wiretest.Row(t, columns, 0, fields(1, 5)), "5|0|∅")
	wiretest.Equal(t, wiretest.Row(t, columns, 1, fields(1, 6, 2, 9)), "6|∅|")
}

func TestIndexesCountTheMessagesThatAreSpelledOut(t *testing.T) {
	const schema = proto3 + `enum E { Z = 0; } message A {} message B { map<string, int32> m = 1; message C { int32 c = 1; } }`
	parsed, err := parseFile(schema)
	testkit.Check(t, err)
	descriptor, err := proto.Marshal(parsed.FileDescriptorProto)
	testkit.Check(t, err)
	for text, indexes := range map[string][]int{schema: {1, 0}, base64.StdEncoding.EncodeToString(descriptor): {1, 1}} {
		layout, err := NewLayout(text, indexes)
		testkit.Check(t, err)
		wiretest.Equal(t, layout.Root.Title, "C")
	}
	_, err = NewLayout(schema, []int{1, 1})
	testkit.Fails(t, err, "no message at the indexes [1 1]")
}

func TestBadSchemas(t *testing.T) {
	for schema, reason := range map[string]string{
		`message M { optional Other a = 1; }`: `the type "Other" is not defined`, `message M { optional group G = 1 {} }`: "groups cannot be read",
		`message M { int32 a = 1; int32 b = 1; }`: "numbers", `message M {`: "syntax error",
	} {
		_, err := NewLayout(schema, []int{0})
		testkit.Fails(t, err, reason)
	}
}

// everything has each way in which fields combine.
const everything = proto3 + `package p;
message M {
  int32 a = 1; sint64 b = 2; uint32 c = 3; fixed32 d = 4; double e = 5; bool f = 6; string g = 7; optional bytes h = 8;
  N n = 9; repeated N ns = 10; repeated sfixed32 numbers = 11; map<int32, N> by = 12; M self = 13;
  oneof choice { N first = 14; string second = 15; N third = 300; }
}
message N { float x = 1; repeated uint64 y = 2; oneof inner { sint32 p = 3; Deep q = 4; } }
message Deep { int64 r = 1; int64 s = 2; }`

func TestBadMessages(t *testing.T) {
	deep := []byte{}
	for range 200 {
		deep = fields(13, deep)
	}
	columns := tableOf(t, everything)
	for reason, data := range map[string][]byte{
		"not UTF-8": fields(7, "\xff"), "the field g is not encoded as its type is": fields(7, 1), "the field numbers is not encoded": fields(11, "abc"),
		"ends within": fields(9, []byte{0x10}), "no valid number": {0, 0}, "nested more than": deep,
	} {
		_, err := wiretest.Read(t, columns, columns.NewChunk(nil), 0, data)
		testkit.Fails(t, err, reason)
	}
}

func reference(t testing.TB) protoreflect.MessageDescriptor {
	parsed, err := parseFile(everything)
	testkit.Check(t, err)
	linked, err := protodesc.NewFile(parsed.FileDescriptorProto, nil)
	testkit.Check(t, err)
	return linked.Messages().Get(0)
}

// hasOneEntryAtMost keeps out the order of a map's entries, which is not defined.
func hasOneEntryAtMost(m protoreflect.Message) bool {
	by, self := m.Descriptor().Fields().ByName("by"), m.Descriptor().Fields().ByName("self")
	return m.Get(by).Map().Len() <= 1 && (!m.Has(self) || hasOneEntryAtMost(m.Get(self).Message()))
}

// Fields that repeat, merge or undo each other give the row of the message that Google's library
// makes of them, whatever came before in the chunk.
func FuzzMessagesAgainstGoogles(f *testing.F) {
	descriptor, columns := reference(f), tableOf(f, everything)
	message := dynamicpb.NewMessage(descriptor)
	testkit.Check(f, prototext.Unmarshal([]byte(`a: -1 b: -2 c: 3 d: 4 e: 0.5 f: true g: "ü" h: "" n { x: 0.1 y: [1, 2] q { r: 1 } } ns { p: -1 } numbers: [-1]
		by { key: 1 value { x: 1 } } self { second: "s" } third { y: 1 }`), message))
	full, err := proto.Marshal(message)
	testkit.Check(f, err)
	f.Add(full, slices.Concat(full, fields(14, fields(4, fields(1, 1)), 9, fields(4, fields(2, 2), 2, 3))))
	f.Add(fields(15, "x"), fields(14, fields(2, 1, 3, 1), 15, "undo", 14, fields(4, ""), 14, fields(2, 2), 1, 1<<40))
	f.Add(fields(14, ""), fields(300, fields(3, 1), 300, fields(4, fields(1, 1), 3, 2, 4, fields(2, 1))))
	f.Fuzz(func(t *testing.T, before, data []byte) {
		chunk := columns.NewChunk([]int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 17, 18, 19, 22})
		_, _ = wiretest.Read(t, columns, chunk, 0, before)
		got, err := wiretest.Read(t, columns, chunk, 0, data)
		message := dynamicpb.NewMessage(descriptor)
		theirErr := proto.UnmarshalOptions{DiscardUnknown: true}.Unmarshal(data, message)
		if err != nil && strings.Contains(err.Error(), "is not encoded") || errors.Is(err, wire.ErrTooDeep) {
			return
		}
		if (err == nil) != (theirErr == nil) {
			t.Fatalf("ours: %v; Google's: %v", err, theirErr)
		}
		if err != nil || !hasOneEntryAtMost(message) {
			return
		}
		plain, err := proto.Marshal(message)
		testkit.Check(t, err)
		want, err := wiretest.Read(t, columns, columns.NewChunk(nil), 0, plain)
		testkit.Check(t, err)
		wiretest.Equal(t, strings.Join(got, "|"), strings.Join(want, "|"))
	})
}

// No schema and no message may cause a panic.
func FuzzSchemas(f *testing.F) {
	parsed, _ := parseFile(everything)
	descriptor, _ := proto.Marshal(parsed.FileDescriptorProto)
	f.Add([]byte(everything), fields(12, fields(2, ""), 13, ""))
	f.Add(descriptor, fields(12, fields(2, ""), 13, ""))
	f.Add([]byte(proto3+`message M { google.protobuf.Value a = 1; repeated confluent.type.Decimal b = 2; google.protobuf.Timestamp c = 3; }`),
		fields(1, fields(5, fields(1, fields(1, "k", 2, fields(6, fields(1, ""))))), 2, fields(1, "\x01", 3, -2), 3, fields(1, 1)))
	f.Fuzz(func(t *testing.T, schema, data []byte) {
		text := string(schema)
		if !bytes.HasPrefix(schema, []byte("syntax")) {
			text = base64.StdEncoding.EncodeToString(schema)
		}
		if layout, err := NewLayout(text, []int{0}); err == nil {
			columns := wire.Join(layout)
			_, _ = wiretest.Read(t, columns, columns.NewChunk(nil), 0, data)
		}
	})
}
