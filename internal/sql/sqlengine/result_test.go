//go:build cgo

package sqlengine

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"example.com/strata/internal/testkit"
)

const someUUID = "ffffffff-0000-4000-8000-0123456789ab"

// valueCases has expressions, with their text and their JSON if that is not the text as a string.
var valueCases = []struct {
	sql, text, json string
	// isExotic says that Arrow has no such type, or that Strata reads it as another.
	isExotic bool
}{
	{sql: "true", text: "true", json: "true"},
	{sql: "-128::INTEGER", text: "-128", json: "-128"},
	{sql: "18446744073709551615::UBIGINT", text: "18446744073709551615", json: "18446744073709551615"},
	{sql: "-99999999999999999999::HUGEINT", text: "-99999999999999999999", json: "-99999999999999999999", isExotic: true},
	{sql: "99999999999999999999::UHUGEINT", text: "99999999999999999999", isExotic: true},
	{sql: "1234567890123456.70", text: "1234567890123456.70", json: "1234567890123456.70"},
	{sql: "0.1::FLOAT", text: "0.1", json: "0.1"},
	{sql: "1e10", text: "10000000000", json: "10000000000"},
	{sql: "'-inf'::FLOAT", text: "-Inf"},
	{sql: "'nan'::DOUBLE", text: "NaN"},
	{sql: "''", text: ""},
	{sql: `'\xFF'::BLOB`, text: "/w=="},
	{sql: "'" + someUUID + "'::UUID", text: someUUID},
	{sql: "'b'::ENUM('a', 'b')", text: "b", isExotic: true},
	{sql: "'infinity'::DATE", text: "infinity"},
	{sql: "'0044-03-15 (BC)'::DATE", text: "0044-03-15 (BC)"},
	{sql: "'24:00:00'::TIME", text: "24:00:00"},
	{sql: "'01:02:03.123456789'::TIME_NS", text: "01:02:03.123456789"},
	{sql: "'01:02:03+02'::TIMETZ", text: "01:02:03+02", isExotic: true},
	{sql: "'2024-01-01 01:02:03'::TIMESTAMP_S", text: "2024-01-01 01:02:03", isExotic: true},
	{sql: "'2024-01-01 01:02:03.5'::TIMESTAMP_MS", text: "2024-01-01 01:02:03.5", isExotic: true},
	{sql: "'2024-01-01 01:02:03.123456789'::TIMESTAMP_NS", text: "2024-01-01 01:02:03.123456789"},
	{sql: "'2024-01-01 01:00:00+02'::TIMESTAMPTZ", text: "2023-12-31 23:00:00+00"},
	{sql: "'2024-01-01 01:00:00.000000001+02'::TIMESTAMPTZ_NS", text: "2023-12-31 23:00:00.000000001+00"},
	{sql: "INTERVAL '1 month 2 days 0.000001 seconds'", text: "1 month 2 days 00:00:00.000001"},
	{sql: "'101'::BIT", text: "101", isExotic: true},
	{sql: "union_value(x := 1)", text: "1", isExotic: true},
	{sql: `'{"b": 12345678901234567890, "a": 1.0}'::JSON`, text: `{"b": 12345678901234567890, "a": 1.0}`, json: `{"b":12345678901234567890,"a":1.0}`},
	{sql: "[DATE '2024-01-01', NULL]", text: `["2024-01-01",null]`, json: `["2024-01-01",null]`},
	{sql: "[0.1::FLOAT, 'nan']", text: `[0.1,"NaN"]`, json: `[0.1,"NaN"]`},
	{sql: "[1, 2]::INTEGER[2]", text: "[1,2]", json: "[1,2]", isExotic: true},
	{sql: "{z: 1.50, a: TIME '01:02:03', b: 'x'::BLOB}", text: `{"z":1.50,"a":"01:02:03","b":"eA=="}`, json: `{"z":1.50,"a":"01:02:03","b":"eA=="}`},
	{sql: "(1, DATE '2024-01-01')", text: `{"element1":1,"element2":"2024-01-01"}`, json: `{"element1":1,"element2":"2024-01-01"}`, isExotic: true},
	{sql: "MAP {DATE '2024-01-01': [1]}", text: `[{"key":"2024-01-01","value":[1]}]`, json: `[{"key":"2024-01-01","value":[1]}]`},
}

func TestEveryTypeHasItsTextAndItsJSON(t *testing.T) {
	e := newEngine(t, Options{})
	for _, c := range valueCases {
		result, err := e.Run(t.Context(), fmt.Sprintf("SELECT %s, CASE WHEN false THEN %[1]s END, NULL", c.sql), Mode{})
		if err != nil {
			t.Errorf("%s: %v", c.sql, err)
			continue
		}
		testkit.Check(t, result.Next())
		if c.json == "" {
			c.json = `"` + c.text + `"`
		}
		if text, json := string(result.AppendText(nil, 0)), string(result.AppendJSON(nil, 0)); text != c.text || json != c.json {
			t.Errorf("%s is %s and %s, want %s and %s", c.sql, text, json, c.text, c.json)
		}
		if result.IsNull(0) || !result.IsNull(1) || !result.IsNull(2) || string(result.AppendJSON(nil, 1)) != "null" {
			t.Errorf("%s is not told from null", c.sql)
		}
		result.Close()
	}
}

func TestJSONWithinAListIsNotQuoted(t *testing.T) {
	expect(t, newEngine(t, Options{}), `SELECT ['1'::JSON, '"a"'::JSON, NULL]`, `[1,"a",null]`)
}

func TestArrowOutputReadsBackAsTheSameValues(t *testing.T) {
	e := newEngine(t, Options{})
	var items []string
	for i, c := range valueCases {
		items = append(items, fmt.Sprintf("%s AS c%d", c.sql, i))
	}
	result, err := e.Run(t.Context(), "SELECT "+strings.Join(items, ", ")+" FROM range(5000)", Mode{Arrow: true})
	testkit.Check(t, err)
	defer result.Close()
	var stream bytes.Buffer
	testkit.Check(t, result.WriteArrow(&stream))
	addFile(t, e, "t.arrow", stream.String())
	for i, c := range valueCases {
		expect(t, e, fmt.Sprintf("SELECT DISTINCT c%d FROM t", i), c.text)
		if !c.isExotic {
			expect(t, e, fmt.Sprintf("SELECT count(*) FROM t WHERE typeof(c%d) = typeof(%s)", i, c.sql), "5000")
		}
	}
	_, err = e.Run(t.Context(), "SELECT 170141183460469231731687303715884105727", Mode{Arrow: true})
	testkit.Fails(t, err, "DECIMAL(38,0)")
}

// The casts for printing put the query in a subquery.
func TestACastResultKeepsItsOrderAndItsNames(t *testing.T) {
	e := newEngine(t, Options{})
	const count = 300_000
	result, err := e.Run(t.Context(), fmt.Sprintf("SELECT i, DATE '2000-01-01' + (i %% 9)::INTEGER AS i FROM range(%d) r(i) ORDER BY 1 DESC", count), Mode{})
	testkit.Check(t, err)
	defer result.Close()
	if result.Columns[0].Name != "i" || result.Columns[1].Name != "i" {
		t.Errorf("the columns are %v", result.Columns)
	}
	for want := count - 1; want >= 0; want-- {
		testkit.Check(t, result.Next())
		if got := string(result.AppendText(nil, 0)); got != fmt.Sprint(want) {
			t.Fatalf("got %s, want %d", got, want)
		}
	}
}
