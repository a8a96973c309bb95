//go:build cgo

package sqlengine

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"example.com/strata/internal/testkit"
)

func TestBigQuerysCases(t *testing.T) {
	var reference struct {
		Cases []struct {
			Function, Want string
			LgK            int `json:"lg_k"`
			K              int
			Rows, Args     []json.RawMessage
		}
	}
	testkit.ReadJSON(t, testkit.Outside(t, "reference/bigquery_sketches.json"), &reference)
	e := newEngine(t, Options{})
	for _, c := range reference.Cases {
		var values []string
		for _, row := range append(c.Rows, c.Args...) {
			value := strings.ReplaceAll(strings.Trim(string(row), "[]"), `"`, "'")
			if strings.HasPrefix(value, "'") && !strings.HasSuffix(c.Function, "bytes") {
				value = "from_base64(" + value + ")"
			}
			values = append(values, value)
		}
		arguments := map[bool]string{false: "a", true: "a, b"}[c.Function == "tuple_sketch_int64"]
		sql := fmt.Sprintf("SELECT bqutil.fn.%s(%s) FROM (VALUES (%s)) v(%s)", c.Function,
			strings.TrimSuffix(fmt.Sprint(arguments, ", ", c.LgK+c.K), ", 0"), strings.Join(values, "), ("), arguments)
		if c.Args != nil {
			sql = fmt.Sprintf("SELECT %s(%s)", c.Function, strings.Join(values, ", "))
		}
		expect(t, e, sql, c.Want)
	}
}

func TestSketchFunctions(t *testing.T) {
	e := newEngine(t, Options{MemoryBytes: 300 << 20})
	const numbers = " FROM range(1, 101) r(i)"
	expect(t, e, `SELECT tuple_sketch_extract_summary(s).value_avg, tuple_sketch_extract_sum(s), tuple_sketch_extract_count(s), kll_sketch_quantile(k, 0.5), round(hll_sketch_extract(h))
		FROM (SELECT tuple_sketch_int64(i % 10, i, 0) s, kll_sketch_float64(i / 2, -1) k, hll_sketch_int64(i, 12 ORDER BY i) h`+numbers+")", "505,5050,10,25,100")
	expect(t, e, `SELECT tdigest_sketch_quantile(tdigest_sketch_merge(s, 0), 0.5), tdigest_sketch_quantile(tdigest_sketch_merge(s, 0), 0.99)
		FROM (SELECT tdigest_sketch_float64(i, 0) s`+numbers+" GROUP BY i % 7)", "50,99")
	expect(t, e, "SELECT theta_sketch_extract(theta_sketch_int64(i, 12) OVER (ROWS 2 PRECEDING)), theta_sketch_extract(theta_sketch_int64(i, 12) OVER ())"+numbers+" ORDER BY i DESC LIMIT 1", "3,100")
	expect(t, e, "SELECT theta_sketch_int64(nullif(i, i), 12) IS NULL, theta_sketch_extract(theta_sketch_int64(DISTINCT i % 7, 12))"+numbers, "true,7")
	for sql, want := range map[string]string{
		"SELECT theta_sketch_extract('junk'::BLOB)": "not a whole theta", "SELECT kll_sketch_merge(theta_sketch_int64(1, 12), 8)": "aggregate",
		"SELECT kll_sketch_merge(s, 200) FROM (SELECT theta_sketch_int64(1, 12) s)": "kind theta", "SELECT kll_sketch_quantile(kll_sketch_int64(1, 8), 2)": "from 0 to 1",
		"SELECT count(b) FROM (SELECT bloom_filter_int64(i, 10000000, 0.01) b" + numbers + " GROUP BY i)": "-max-memory",
	} {
		expectRefusal(t, e, sql, want)
	}
}
