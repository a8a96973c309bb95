package avro_test

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"example.com/strata/internal/base/value"
	"example.com/strata/internal/base/wire"
	"example.com/strata/internal/testkit"
	"example.com/strata/internal/testkit/wiretest"
	"example.com/strata/rows/avro"
)

var (
	record  = wiretest.Record
	encoded = wiretest.Avro
)

func logical(base, name string) string {
	return fmt.Sprintf("{'type':'%s','logicalType':'%s'}", base, name)
}

var cases = []struct {
	schema       string
	data         []byte
	columns, row string
}{
	{`"string"`, encoded("a"), "value text", "a"},
	{
		record("R", "a 'null'", "b 'boolean'", "c 'float'", "d 'bytes'", "e ['null','string']", "f ['long','null']"),
		encoded([]byte{1}, float32(0.1), "\xff", 1, "", 1),
		"a null, b boolean, c float, d binary, e text, f integer", "∅|true|0.1|/w==||∅",
	},
	{
		record("R", "a "+logical("int", "date"), "b "+logical("long", "timestamp-nanos"), "c "+logical("long", "local-timestamp-millis"),
			"d "+logical("int", "time-millis"), "e "+logical("string", "date"), "f {'type':'fixed','name':'U','size':16,'logicalType':'uuid'}",
			"g {'type':'fixed','name':'D','size':12,'logicalType':'duration'}"),
		encoded(-1, -1, 1500, 61001, "x", bytes.Repeat([]byte{0xab}, 16), []byte{1, 0, 0, 0, 2, 0, 0, 0, 3, 0, 0, 0}),
		"a date, b timestamptz, c timestamp, d time, e text, f uuid, g interval",
		"1969-12-31|1969-12-31T23:59:59.999999999Z|1970-01-01T00:00:01.5|00:01:01.001|x|abababab-abab-abab-abab-abababababab|1 months 2 days 3000000 ns",
	},
	{
		record("R", "a {'type':'bytes','logicalType':'decimal','precision':4,'scale':2}", "b {'type':'bytes','logicalType':'decimal','precision':30}",
			"c {'type':'bytes','logicalType':'decimal','precision':2,'scale':3}", "d {'type':'bytes','logicalType':'decimal','precision':99,'scale':1}"),
		encoded("\xfb", "\xff\x00\x00\x00\x00\x00\x00\x00\x00", "a", "\x0f"),
		"a decimal(4,2), b decimal(30,0), c binary, d text", "-0.05|-18446744073709551616|YQ==|1.5",
	},
	{ // The branches of a union share columns.
		record("R", "n ['null','int','double']", "t ['int','string']", "e ["+record("Paid", "id 'int'", "sum 'double'")+","+record("Lost", "id 'long'")+"]"),
		encoded(1, 7, 0, 8, 1, 9),
		"n float, t text, e.id integer, e.sum float, e._type text", "7|8|9|∅|Lost",
	},
	{
		record("R", "l {'type':'array','items':['null','boolean','string']}", "m {'type':'map','values':["+record("A", "x 'int'")+","+record("B", "y 'int'")+"]}"),
		encoded(-2, 3, 0, 1, []byte{1}, 1, 2, "s", 0, 1, "k", 1, 5, 0),
		"l list(item text), m map(key text, value struct(x integer, _type text, y integer))", `[null,"true","s"]|[{"key":"k","value":{"x":null,"_type":"B","y":5}}]`,
	},
	{ // A record within itself is JSON.
		record("a.Tree", "v 'int'", "next ['null','Tree']", "kids {'type':'array','items':'a.Tree'}", "mark "+record("Mark")),
		encoded(1, 1, 2, 0, 0, 1, 3, 0, 0, 0),
		"v integer, next json, kids list(item json), mark json",
		`1|{"v":2,"next":null,"kids":[],"mark":{}}|["{\"v\":3,\"next\":null,\"kids\":[],\"mark\":{}}"]|{}`,
	},
	{
		record("R", "l {'type':'array','items':'double'}", "e {'type':'enum','name':'E','symbols':['A','B'],'size':'any'}", "again {'type':'E'}"),
		encoded(2, math.NaN(), 1e21, 0, 1, 0),
		"l list(item float), e text, again text", `["NaN",1e+21]|B|A`,
	},
}

func tableOf(t *testing.T, schema string, references ...string) *wire.Table {
	t.Helper()
	layout, err := avro.NewLayout(schema, references...)
	testkit.Check(t, err)
	return wire.Join(layout)
}

func TestTypesAndTheirTexts(t *testing.T) {
	for _, c := range cases {
		columns := tableOf(t, c.schema)
		wiretest.Equal(t, wiretest.Columns(columns), c.columns)
		wiretest.Equal(t, wiretest.Row(t, columns, 0, c.data), c.row)
		for size := range len(c.data) {
			if _, err := wiretest.Read(t, columns, columns.NewChunk(nil), 0, c.data[:size]); err == nil {
				t.Errorf("%d bytes pass for %s", size, c.row)
			}
		}
	}
}

func TestReferencesBuildOnEachOther(t *testing.T) {
	columns := tableOf(t, `["x.Person"]`, record("x.Place", "city 'string'"), record("x.Person", "home 'Place'", "work ['null','x.Place']"))
	wiretest.Equal(t, wiretest.Columns(columns), "home.city text, work.city text")
	wiretest.Equal(t, wiretest.Row(t, columns, 0, encoded(0, "Bonn", 0)), "Bonn|∅")
}

func TestBadRecords(t *testing.T) {
	for _, c := range []struct {
		kind, reason string
		data         []byte
	}{
		{"'int'", "out of the range", encoded(1 << 31)},
		{"'boolean'", "out of the range", []byte{2}},
		{logical("int", "time-millis"), "out of the range", encoded(-1)},
		{"{'type':'enum','name':'E','symbols':['A']}", "out of the range", encoded(1)},
		{"['null','int']", "no such branch", encoded(-1)},
		{"'string'", "not UTF-8", encoded("\xff")},
		{"'string'", "ends within", encoded(-1)},
		{"{'type':'array','items':'null'}", "wrong size", encoded(1<<60, 0)},
		{"{'type':'array','items':'int'}", "wrong size", encoded(-1, 2, 5, 0)},
		{"['null','R']", "nested more than", append(bytes.Repeat(encoded(1), 300), 0)},
		{"'R'", "nested more than", nil},
	} {
		columns := tableOf(t, record("R", "a "+c.kind))
		_, err := wiretest.Read(t, columns, columns.NewChunk(nil), 0, c.data)
		testkit.Fails(t, err, c.reason)
	}
}

func TestBadSchemas(t *testing.T) {
	doubling := "'int'"
	for level := range 40 {
		doubling = record(fmt.Sprint("T", level), "a "+doubling, "b "+strings.Replace(fmt.Sprintf("'T%d'", level-1), "T-1", "int", 1))
	}
	for schema, reason := range map[string]string{
		record("R", "a 'Other'"): `the type "Other" is not defined`, `{"type":"fixed","name":"F"}`: "not well defined",
		`[["int"]]`: "a union has a union", `syntax = "proto3";`: "is not a type", doubling: "more than 100000 fields",
	} {
		_, err := avro.NewLayout(schema)
		testkit.Fails(t, err, reason)
	}
}

// Whatever passes the walk can be written, alone and beside another schema.
func FuzzRecords(f *testing.F) {
	for i, c := range cases {
		f.Add(c.schema, c.data, uint8(i))
	}
	f.Add(record("R", "l {'type':'map','values':"+record("A", "x 'int','default':1")+"},'default':{'k':{}}", "q 'bytes','aliases':['e'],'default':'ÿ'"), encoded(0, ""), uint8(1))
	f.Fuzz(func(t *testing.T, schema string, data []byte, other uint8) {
		layout, err := avro.NewLayout(schema)
		if err != nil {
			return
		}
		c := cases[int(other)%len(cases)]
		beside, _ := avro.NewLayout(c.schema)
		columns := wire.Join(beside, layout)
		chunk := columns.NewChunk(nil)
		_, _ = wiretest.Read(t, columns, chunk, 1, data)
		if _, err := wiretest.Read(t, columns, chunk, 0, c.data); err != nil {
			t.Fatal(err)
		}
	})
}

func TestAColumnHasADefaultOnlyIfAllEarlierRecordsShareIt(t *testing.T) {
	const plain, unit = "n 'int'", "unit 'string','default':'EUR'"
	inner := func(fields ...string) string { return "in " + record("In", fields...) }
	optional := func(fields ...string) string { return "in ['null'," + record("In", fields...) + "]" }
	for _, c := range []struct {
		schemas      []string
		column, want string
	}{
		{[]string{record("R", plain), record("R", plain, unit)}, "unit", "EUR"},
		{[]string{record("R", plain), record("R", plain, unit)}, "n", "none"},
		{[]string{record("R", plain), record("R", plain, "unit 'string'")}, "unit", "none"},
		{[]string{record("R", inner(plain)), record("R", inner(plain, unit))}, "in.unit", "EUR"},
		{[]string{record("R", optional(plain)), record("R", optional(plain, unit))}, "in.unit", "none"},
		{[]string{record("R", plain), record("S", plain), record("R", plain, unit)}, "unit", "none"},
		{[]string{record("R", plain), record("S", plain)}, wire.TitleName, "R"},
	} {
		var layouts []*wire.Layout
		for _, schema := range c.schemas {
			layout, err := avro.NewLayout(schema)
			testkit.Check(t, err)
			layouts = append(layouts, layout)
		}
		columns, got := wire.Join(layouts...), "none"
		if text, ok := columns.Default(slices.IndexFunc(columns.Fields, func(f value.Field) bool { return f.Name == c.column })); ok {
			got = string(text)
		}
		if got != c.want {
			t.Errorf("%s of %v has the default %s, want %s", c.column, c.schemas, got, c.want)
		}
	}
}
