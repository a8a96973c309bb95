//go:build cgo

package sql

import (
	"fmt"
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
		var allYears []float64
		for i, row := range drawn.Rows {
			year, _ := strconv.ParseFloat(string(row.Text[:4]), 64)
			allYears = append(allYears, year)
			if strings.Contains(string(row.Text), "Female") {
				women, years = append(women, stats.Observation{Row: i, Value: values[0][i]}), append(years, stats.Observation{Row: i, Value: year})
			}
		}
		byKey := stats.Exact(stats.Mean, []int{1}, statistics.Summaries(0))
		for sql, want := range map[string]stats.Estimate{
			`SELECT avg(Number) e, "District.Name" d FROM s GROUP BY d HAVING d = 'Eixample' AND count(*) > 5000`: byKey,
			`SELECT avg(number) e FROM s WHERE "District.Name" = 'Eixample'`:                                      byKey,
			`SELECT sum(z.Number) e FROM s z GROUP BY Gender ORDER BY Gender LIMIT 1`:                             estimator.Estimate(stats.Sum, stats.BandedColumn, women),
			`SELECT count(*) FILTER (Gender = 'Female') e FROM s`:                                                 estimator.Estimate(stats.Count, stats.EveryRow, women),
			`SELECT avg(Year) e FROM s WHERE Gender = 'Female'`:                                                   estimator.Variable(allYears, nil).Within(nil).Estimate(stats.Mean, years),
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
		"SELECT count(DISTINCT Age) FROM s": "-theta", "SELECT max(Year) FROM s": "-kll", "SELECT mode(Number) FROM s": "not mode",
		"SELECT * FROM s": "s_rows", "SELECT sum(Number) OVER () FROM s": "window", "SELECT sum(Number) FROM (FROM s LIMIT 5)": "LIMIT",
		"SELECT DISTINCT Age FROM s": "DISTINCT", "SELECT count(*) FROM range(3) r(i) LEFT JOIN s ON i = Number": "partner", "SELECT 1 IN (SELECT Number FROM s)": "subquery",
		"SELECT count(*) FROM (FROM s UNION ALL FROM s)": "disjoint", "SELECT count(*) FROM (FROM s UNION ALL FROM s_rows)": "other samples", "SELECT count(*) FROM (FROM s UNION FROM s)": "without ALL",
		"FROM s PIVOT (sum(Number) FOR Year IN (2013))": "PIVOT", "SELECT strata_total(1, 1)": "not for queries", "SELECT quantile_cont(Number, 1) FROM s": "below 1",
		"SELECT sum(a.Number) FROM s a, s b": "two samples", "SELECT count(*), geomean(Number) FROM s": "not geomean",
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

func TestAnotherAddressNeedsAPasswordAndTLS(t *testing.T) {
	clitest.Run(t, Command(), "-listen 0.0.0.0:0").Refused(t, cli.WrongUsage, "-listen-cert", "STRATA_SQL_PASSWORD")
}

func TestABadQueryIsRefusedBeforeAnyInputIsRead(t *testing.T) {
	query(t, "-table orders=/nowhere.jsonl", "SELECT * FROM orders, within('selec 1', lineitems)").Refused(t, cli.Failed, "in query 1 of within")
}

func TestEachFormatTellsEmptyTextFromNull(t *testing.T) {
	const sql = "SELECT '' AS a, NULL AS b, 1.50 AS c, [DATE '2024-01-01'] AS d"
	for format, want := range map[string]string{
		"csv":  `"",,1.50,"[""2024-01-01""]"`,
		"json": `{"a":"","b":null,"c":1.50,"d":["2024-01-01"]}`,
	} {
		testkit.Contains(t, clitest.Run(t, Command(), "-format "+format, sql).OK(t).Out, want)
	}
	testkit.Contains(t, clitest.Run(t, Command(), "", sql).OK(t).Out, "NULL", "1.50", `["2024-01-01"]`)
	stream := testkit.File(t, "out.arrow", clitest.Run(t, Command(), "-format arrow", sql).OK(t).Out)
	expect(t, "-table t="+stream, "SELECT a = '', b IS NULL, typeof(c), typeof(d) FROM t", `true,true,"DECIMAL(3,2)",DATE[]`)
}

func TestAnArrowStreamHoldsOneResult(t *testing.T) {
	clitest.Run(t, Command(), "-format arrow", "SELECT 1; SELECT 2").Refused(t, cli.WrongUsage, "one query")
	clitest.Run(t, Command(), "-format arrow", "CREATE VIEW v AS SELECT 1; FROM v").OK(t)
}
