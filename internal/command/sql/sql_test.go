//go:build cgo

package sql

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"example.com/strata/internal/cli"
	"example.com/strata/internal/cli/clitest"
	"example.com/strata/internal/command/csvload"
	"example.com/strata/internal/command/pass1"
	"example.com/strata/internal/command/pass2"
	"example.com/strata/internal/command/sample"
	"example.com/strata/internal/command/sketch"
	"example.com/strata/internal/kafkatest"
	"example.com/strata/internal/testkit"
	"example.com/strata/rows"
	"example.com/strata/stats"
	"example.com/strata/stratify"
)

var population = filepath.Join(testkit.Root(), "testdata", "population.csv")

func query(t *testing.T, flags, sql string) testkit.Result {
	return clitest.Run(t, Command(), "-format csv "+flags, sql)
}

func expect(t *testing.T, flags, sql, want string) {
	t.Helper()
	if _, got, _ := strings.Cut(query(t, flags, sql).OK(t).Out, "\n"); strings.TrimSpace(got) != want {
		t.Errorf("%s:\n got %s\nwant %s", sql, got, want)
	}
}

func TestTablesMeanWhatTheyDoInPass1(t *testing.T) {
	flags := "-na -9 -type zip=text -table t=" + testkit.File(t, "in.csv", "Title\n\nzip;price;n;note\n0870;1.234,5;1;a rather long note\n870;NA;-9;\n0870;€2;3;x\n")
	expect(t, flags, "SELECT zip, sum(price), sum(n), max(note), count(note) FROM t GROUP BY 1 ORDER BY 1", "0870,1236.5,4,x,2\n870,,,,0")
	expect(t, flags, "CREATE TABLE u AS SELECT * FROM t WHERE note <> ';'; SELECT min(note) FROM u", "a rather long note")
	expect(t, flags, "SELECT zip, _fdw_count FROM t_grouped WHERE n > 0", "0870,2")
	testkit.Contains(t, clitest.Run(t, Command(), "-format json "+flags, "SELECT zip, price, [n] AS l FROM t LIMIT 1").OK(t).Out, `{"zip":"0870","price":1234.5,"l":[1]}`)
}

func TestColumnsAreLeftOutOnlyWhereNoQueryCouldTell(t *testing.T) {
	flags := "-table t=" + testkit.File(t, "t.csv", "a,B,c\n1,2,3\n1,5,6\n") + " -table u=" + testkit.File(t, "u.csv", "z,c,a\n0,3,1\n")
	for _, sql := range []string{
		"SELECT count(*) FROM t", "SELECT sum(b) FROM t", "SELECT t.c FROM t JOIN u USING (c)", "SELECT count(*) FROM t NATURAL JOIN u", "SELECT t FROM t",
		"SELECT x FROM t AS x", "SELECT #3 FROM t", "SELECT q FROM t AS x(p, q)", "SELECT max(COLUMNS('B|c')) FROM t", "SELECT count(*) FROM (SELECT DISTINCT * FROM t)",
		"SELECT count(*) FROM t UNPIVOT (v FOR k IN (a))", "SELECT count(*) FROM t PIVOT (sum(b) FOR a IN (1))", "SELECT count(*) FROM query('SELECT DISTINCT c FROM t')",
		"SELECT count(*) FROM information_schema.columns WHERE table_name = 't'", "SELECT count(*) FROM duckdb_columns WHERE table_name = 't'",
		"SELECT a, _fdw_count FROM t_grouped WHERE c > 3", "CREATE VIEW v AS SELECT c AS d FROM t; SELECT sum(d) FROM v",
		"SELECT n FROM u, within('SELECT count(*) AS n FROM (SELECT DISTINCT * FROM t)', [z])",
	} {
		const seesAll = "CREATE VIEW everything AS SELECT * FROM u; "
		if got, want := query(t, flags, sql).OK(t).Out, query(t, flags, seesAll+sql).OK(t).Out; got != want {
			t.Errorf("%s:\n got %s\nwant %s", sql, got, want)
		}
	}
}

func TestEstimatesEqualTheStatsPackages(t *testing.T) {
	files, err := rows.Open(t.Context(), []string{population}, rows.Options{})
	testkit.Check(t, err)
	defer files.Close()
	statistics, err := stratify.Measure(t.Context(), files, stratify.Spec{Keys: []string{"District.Name"}, Aggregates: []stratify.Aggregate{{Column: "Number"}}}, stratify.Run{})
	testkit.Check(t, err)
	for draw, name := range map[stats.Draw]string{stats.Spread: "s.csv", stats.Tail: "s.parquet", stats.Plain: "s.jsonl"} {
		path := filepath.Join(t.TempDir(), name)
		clitest.Run(t, sample.Command(), fmt.Sprintf("%s -keys District.Name -aggr Number -M 900 -seed 3 -draw %s -out %s", population, draw, path)).OK(t)
		plan, err := statistics.Plan(stratify.Budget{Rows: 900, Draw: draw})
		testkit.Check(t, err)
		drawn, err := plan.Draw(t.Context(), files, 3, stratify.Run{})
		testkit.Check(t, err)
		values, err := drawn.Values(t.Context())
		testkit.Check(t, err)
		estimator, err := drawn.Estimator(values[0])
		testkit.Check(t, err)
		var women, years []stats.Observation
		for i, row := range drawn.Rows {
			if year, _ := strconv.ParseFloat(string(row.Text[:4]), 64); strings.Contains(string(row.Text), "Female") {
				women, years = append(women, stats.Observation{Row: i, Value: values[0][i]}), append(years, stats.Observation{Row: i, Value: year})
			}
		}
		byKey := drawn.GroupMeans(estimator, values[0], statistics.Groupings()[0], 0)[1]
		for sql, want := range map[string]stats.Estimate{
			`SELECT avg(Number) e, "District.Name" d FROM s GROUP BY d HAVING d = 'Eixample' AND count(*) > 5000`: byKey,
			`SELECT avg(number) e FROM s WHERE "District.Name" = 'Eixample'`:                                      byKey,
			`SELECT sum(z.Number) e FROM s z GROUP BY Gender ORDER BY Gender LIMIT 1`:                             estimator.Estimate(stats.Sum, stats.BandedColumn, women),
			`SELECT count(*) FILTER (Gender = 'Female') e FROM s`:                                                 estimator.Estimate(stats.Count, stats.EveryRow, women),
			`SELECT avg(Year) e FROM s WHERE Gender = 'Female'`:                                                   estimator.Estimate(stats.Mean, stats.OtherColumn, years),
		} {
			got := testkit.Records(t, query(t, "-intervals -sample s="+path, sql).OK(t).Out)[0]
			for column, value := range map[string]float64{"e": want.Value, "e_low": want.Low, "e_high": want.High} {
				number, _ := strconv.ParseFloat(got[column], 64)
				testkit.Near(t, fmt.Sprint(draw, " ", sql, ": ", column), number, value, 1e-12)
			}
		}
	}
}

func TestWhatASampleCannotEstimateIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "s.csv")
	clitest.Run(t, sample.Command(), population+" -keys Gender -aggr Number -M 100 -fold-keys -out "+path).OK(t)
	flags := "-sample s=" + path
	expect(t, flags, "WITH e AS (SELECT Gender, count(*) n FROM s GROUP BY ALL) SELECT sum(n), (SELECT count(*) FROM s_rows), (SELECT count(*) FROM s WHERE false) FROM e", "70080,100,0")
	testkit.Contains(t, query(t, flags, "SELECT count(*), round(avg(Number)) FROM s").OK(t).Out, "count(*),")
	for sql, want := range map[string]string{
		"SELECT count(DISTINCT Age) FROM s": "-theta", "SELECT max(Number) FROM s": "-kll", "SELECT median(Number) FROM s": "not median",
		"SELECT * FROM s": "s_rows", "SELECT sum(Number) OVER () FROM s": "needs SUM", "SELECT sum(Number) FROM (FROM s)": "needs SUM",
		"SELECT sum(a.Number) FROM s a, s b": "one table", "SELECT count(*), geomean(Number) FROM s": "not geomean",
		"SELECT count(*), (SELECT sum(s.Number)) FROM s": "subquery", "SELECT count(*) FROM s USING SAMPLE 5": "sampled again",
		"SELECT count(*) FROM query('FROM s')": "does not exist", "DROP VIEW s_rows": "read-only", "FROM read_csv('" + path + "')": "disabled",
	} {
		query(t, flags, sql).Refused(t, cli.Failed, want)
	}
	text := testkit.Read(t, path)
	edited := testkit.File(t, "s.csv", text[:strings.LastIndex(text[:len(text)-1], "\n")])
	query(t, "-sample s="+edited, "SELECT 1").Refused(t, cli.Failed, "design.json")
	testkit.Check(t, os.Rename(path+".design.json", edited+".design.json"))
	query(t, "-sample s="+edited, "SELECT 1").Refused(t, cli.Failed, "does not fit its design")
}

func TestTopicsAndSavedSketches(t *testing.T) {
	t.Setenv("STRATA_IP", kafkatest.NewFake(t).Address)
	saved := filepath.Join(t.TempDir(), "saved")
	clitest.Run(t, csvload.Command(), population+" -topic input-topic-job1").OK(t)
	clitest.Run(t, pass1.Command(), "-keys Gender -aggr Number").OK(t)
	clitest.Run(t, pass2.Command(), "-M 50").OK(t)
	clitest.Run(t, sketch.Command(), "-topic input-topic-job1 -keys Year -theta Age -bloom Age -capacity 99 -out "+saved).OK(t)
	expect(t, "-topic t=input-topic-job1 -sample s=output-topic-job2 -table k="+saved, `SELECT (SELECT count(*) FROM t), (SELECT count(*) FROM s),
		theta_sketch_extract(theta_sketch_union(theta_Age, 12)), theta_sketch_union(theta_Age, 12) = (SELECT theta_sketch_bytes(Age, 12) FROM t),
		bloom_filter_contains(bloom_filter_union(bloom_Age), '0-4'), bloom_filter_contains(bloom_filter_union(bloom_Age), 'x') FROM k`, "70080,70080,20,true,true,false")
}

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
		expect(t, "", sql, c.Want)
	}
}

func TestSketchFunctions(t *testing.T) {
	const numbers = " FROM range(1, 101) r(i)"
	expect(t, "", `SELECT tuple_sketch_extract_summary(s).value_avg, tuple_sketch_extract_sum(s), tuple_sketch_extract_count(s), kll_sketch_quantile(k, 0.5), round(hll_sketch_extract(h))
		FROM (SELECT tuple_sketch_int64(i % 10, i, 0) s, kll_sketch_float64(i / 2, -1) k, hll_sketch_int64(i, 12 ORDER BY i) h`+numbers+")", "505,5050,10,25,100")
	expect(t, "", "SELECT theta_sketch_extract(theta_sketch_int64(i, 12) OVER (ROWS 2 PRECEDING)), theta_sketch_extract(theta_sketch_int64(i, 12) OVER ())"+numbers+" ORDER BY i DESC LIMIT 1", "3,100")
	expect(t, "", "SELECT theta_sketch_int64(nullif(i, i), 12) IS NULL, theta_sketch_extract(theta_sketch_int64(DISTINCT i % 7, 12))"+numbers, "true,7")
	for sql, want := range map[string]string{
		"SELECT theta_sketch_extract('junk'::BLOB)": "not a whole theta", "SELECT kll_sketch_merge(theta_sketch_int64(1, 12), 8)": "aggregate",
		"SELECT kll_sketch_merge(s, 200) FROM (SELECT theta_sketch_int64(1, 12) s)": "kind theta", "SELECT kll_sketch_quantile(kll_sketch_int64(1, 8), 2)": "from 0 to 1",
		"SELECT count(b) FROM (SELECT bloom_filter_int64(i, 10000000, 0.01) b" + numbers + " GROUP BY i)": "-max-memory",
	} {
		query(t, "-max-memory 300", sql).Refused(t, cli.Failed, want)
	}
}

func TestWithinEqualsFlattenAndJoin(t *testing.T) {
	random, orders := rand.New(rand.NewPCG(1, 1)), `{"id":-1,"lineitems":null,"tags":[3,4]}`+"\n"+`{"id":-2}`+"\n"
	for id := range 300 {
		var items []string
		for range random.IntN(5) {
			items = append(items, fmt.Sprintf(`{"product_id":%d,"qty":%d}`, random.IntN(6), random.IntN(3)))
		}
		orders += fmt.Sprintf(`{"id":%d,"lineitems":[%s]}`+"\n", id, strings.Join(items, ","))
	}
	flags := "-table orders=" + testkit.File(t, "orders.jsonl", orders)
	got := query(t, flags, `SELECT p1, p2, count(*) FROM orders, within('select t1.product_id p1, t2.product_id p2 from t1, t2 where t1.product_id < t2.product_id', lineitems, lineitems) GROUP BY p1, p2 ORDER BY ALL`).OK(t)
	want := query(t, flags, `WITH f AS (SELECT id, unnest(lineitems).product_id p FROM orders) SELECT a.p p1, b.p p2, count(*) FROM f a JOIN f b ON a.id = b.id AND a.p < b.p GROUP BY ALL ORDER BY ALL`).OK(t)
	if got.Out != want.Out || len(got.Lines()) != 16 {
		t.Errorf("got\n%swant\n%s", got.Out, want.Out)
	}
	expect(t, flags, `SELECT id, w.* FROM orders, within(['select value * 2 v from t1', 'select count(*) n, sum(v) from temp1'], tags) w WHERE id < 0 ORDER BY id`, "-2,0,\n-1,2,14")
	query(t, "-table orders=/nowhere.jsonl", "SELECT * FROM orders, within('selec 1', lineitems)").Refused(t, cli.Failed, "in query 1 of within")
	query(t, flags, "SELECT * FROM orders, within('select nope from t1', lineitems)").Refused(t, cli.Failed, "nope")
}

func TestAnotherAddressNeedsAPasswordAndTLS(t *testing.T) {
	clitest.Run(t, Command(), "-listen 0.0.0.0:0").Refused(t, cli.WrongUsage, "-listen-cert", "STRATA_SQL_PASSWORD")
}
