package wire_test

import (
	"bytes"
	"testing"

	"example.com/strata/internal/base/wire"
	"example.com/strata/internal/testkit"
	"example.com/strata/internal/testkit/wiretest"
	"example.com/strata/rows/avro"
)

var (
	record  = wiretest.Record
	encoded = wiretest.Avro
)

func listOf(item string) string { return "{'type':'array','items':" + item + "}" }

const (
	cents = "{'type':'bytes','logicalType':'decimal','precision':4,'scale':2}"
	mills = "{'type':'bytes','logicalType':'decimal','precision':4,'scale':3}"
)

func TestSchemasEvolve(t *testing.T) {
	type version struct {
		schema string
		data   []byte
		row    string
	}
	for name, c := range map[string]struct {
		columns  string
		versions []version
	}{
		"fields come, move and go": {"a integer, b text, c text, d integer", []version{
			{record("R", "a 'int'", "b 'string'"), encoded(1, "x"), "1|x|EUR|∅"},
			{record("R", "c 'string','default':'EUR'", "d 'int'", "a 'long'"), encoded("USD", 4, 1<<40), "1099511627776|∅|USD|4"},
		}},
		"a default holds only within a record that is there": {"p.a integer, p.b integer, q.x date, q.y list(item integer)", []version{
			{record("R", "p ['null',"+record("P", "a 'int'")+"]"), encoded(1, 5), "5|6|1970-01-02|[3]"},
			{record("R", "p ['null',"+record("P", "a 'int'")+"]"), encoded(0), "∅|∅|1970-01-02|[3]"},
			{record("R", "p ['null',"+record("P", "a 'int'", "b 'int','default':6")+"]",
				"q "+record("Q", "x {'type':'int','logicalType':'date'}", "y "+listOf("'int'")+",'default':[3]")+",'default':{'x':1}"), encoded(0, 0, 0), "∅|∅|1970-01-01|[]"},
		}},
		"a default that does not fit is none": {"a integer, b integer", []version{
			{record("R", "a 'int'"), encoded(1), "1|∅"},
			{record("R", "a 'int'", "b 'int','default':'none'"), encoded(1, 2), "1|2"},
		}},
		"aliases rename, in either order": {"b integer, d integer", []version{
			{record("R", "a 'int'", "d 'int','aliases':['c']"), encoded(1, 2), "1|2"},
			{record("R", "b 'int','aliases':['a']", "c 'int'"), encoded(3, 4), "3|4"},
		}},
		"one value has one text": {"a decimal(5,3), b float, c binary, d text, e decimal(12,2)", []version{
			{record("R", "a "+cents, "b "+cents, "c 'string'", "d 'int'", "e 'int'"), encoded("\x0a", "\x0a", "x", 7, 3), "0.100|0.1|eA==|7|3.00"},
			{record("R", "a "+mills, "b 'double'", "c 'bytes'", "d "+listOf("'int'"), "e "+cents), encoded("\x64", 0.1, "x", 0, "\x01\x2c"), "0.100|0.1|eA==|[]|3.00"},
		}},
		"the items of a list evolve": {"l list(item struct(b text, m decimal(5,3), n integer))", []version{
			{record("R", "l "+listOf(record("I", "a 'int'", "m "+cents))), encoded(1, 1, "\x01", 0), `[{"b":"1","m":0.010,"n":9}]`},
			{record("R", "l "+listOf(record("I", "n 'int','default':9", "b 'string','aliases':['a']", "m "+mills))), encoded(1, 2, "x", "\x01", 0), `[{"b":"x","m":0.001,"n":2}]`},
		}},
		"a field becomes a union or a record": {"a text, b integer, b.x integer", []version{
			{record("R", "a ['null','string']", "b 'int'"), encoded(1, "x", 1), "x|1|∅"},
			{record("R", "a ['null','string','int']", "b "+record("B", "x 'int'")), encoded(2, 5, 2), "5|∅|2"},
		}},
		"records of several types lend no defaults": {"id integer, sum integer, _type text", []version{
			{record("Paid", "id 'int'", "sum 'int','default':0"), encoded(1, 5), "1|5|Paid"},
			{record("Lost", "id 'int'"), encoded(2), "2|∅|Lost"},
		}},
	} {
		t.Run(name, func(t *testing.T) {
			var layouts []*wire.Layout
			for _, v := range c.versions {
				layout, err := avro.NewLayout(v.schema)
				testkit.Check(t, err)
				layouts = append(layouts, layout)
			}
			columns := wire.Join(layouts...)
			wiretest.Equal(t, wiretest.Columns(columns), c.columns)
			for i, v := range c.versions {
				wiretest.Equal(t, wiretest.Row(t, columns, i, v.data), v.row)
			}
		})
	}
}

func TestTheQuickWaysAgreeWithThePlainOnes(t *testing.T) {
	for high := range 24 {
		data := make([]byte, 24)
		data[high] = 0x80
		for size := range 17 {
			if got := wire.EndsInASCII(data, size); got != (high < len(data)-size) {
				t.Errorf("with byte %d high, the last %d give %v", high, size, got)
			}
		}
		want := high + 1
		if want > 8 {
			want = 0
		}
		if got := wire.VarintSize(append(bytes.Repeat([]byte{0xff}, high), make([]byte, 8)...)); got != want {
			t.Errorf("a varint of %d bytes has %d", high+1, got)
		}
	}
}
