//go:build cgo

package sqlengine

import (
	"fmt"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"example.com/strata/internal/testkit"
	"example.com/strata/rows"
)

func TestJSONArraysKeepTheirValues(t *testing.T) {
	e := newEngine(t, Options{})
	for i, c := range []struct{ arrays, kind string }{
		{"[1,-2] [9007199254740993]", "BIGINT[]"},
		{"[18446744073709551615,1] [9223372036854775808]", "HUGEINT[]"},
		{"[9007199254740993] [0.5]", "VARCHAR"},
		{"[123456789012345678901234567890] [1]", "VARCHAR"},
		{"[0.12345678901234568] [2]", "DOUBLE[]"},
		{`[{"id":9007199254740993,"price":0.5}]`, "STRUCT(id BIGINT, price DOUBLE)[]"},
		{`[{"UBIGINT":1,"NULL":null}]`, `STRUCT(UBIGINT BIGINT, "NULL" VARCHAR)[]`},
	} {
		var lines string
		for list := range strings.FieldsSeq(c.arrays) {
			lines += `{"v":` + list + "}\n"
		}
		addFile(t, e, fmt.Sprintf("t%d.jsonl", i), lines)
		expect(t, e, fmt.Sprint("SELECT v FROM t", i), strings.ReplaceAll(c.arrays, " ", "\n"))
		expect(t, e, fmt.Sprint("SELECT DISTINCT typeof(v) FROM t", i), c.kind)
	}
}

func TestNamesThatDifferInCaseAreNumbered(t *testing.T) {
	const query = "SELECT a_2, A_1, b FROM t"
	e := newEngine(t, Options{})
	testkit.Check(t, e.Check(t.Context(), query))
	addFile(t, e, "t.csv", "A,a,B\n1,2,3\n")
	expect(t, e, query, "2,1,3")
	expectRefusal(t, e, "SELECT a FROM t", "not found")
}

func TestADurationIsNeverCut(t *testing.T) {
	e := newEngine(t, Options{})
	add := func(name, nanoseconds string) error {
		schema := arrow.NewSchema([]arrow.Field{{Name: "d", Type: arrow.FixedWidthTypes.Duration_ns, Nullable: true}}, nil)
		record, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(`[{"d":`+nanoseconds+`}]`))
		testkit.Check(t, err)
		source, err := rows.FromRecords(record)
		testkit.Check(t, err)
		_, _, err = e.AddTable(t.Context(), name, source)
		return err
	}
	testkit.Check(t, add("whole", "2000"))
	expect(t, e, "FROM whole", "00:00:00.000002")
	testkit.Fails(t, add("finer", "2001"), "-type d=text")
}
