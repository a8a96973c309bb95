//go:build cgo

package sql_test

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/strata/internal/cli/clitest"
	"example.com/strata/internal/command/sample"
	"example.com/strata/internal/testkit"
)

func isNear(a, b string) bool {
	return a == b || math.Abs(numberOf(a)-numberOf(b)) <= 1e-9*math.Abs(numberOf(b))
}

// layers each give all rows of the table #, with the same columns. Names are swapped on the way.
var layers = []string{
	"(SELECT * FROM #)",
	"(WITH c AS (FROM #) SELECT q.* FROM c q ORDER BY age)",
	"(WITH s AS (FROM #) FROM s)",
	"(SELECT a AS shop, b AS channel, c AS amount, d AS fee, e AS age FROM (SELECT shop, channel, amount, fee, age FROM #) r(a, b, c, d, e))",
	"(SELECT channel AS shop, shop AS channel, fee AS amount, amount AS fee, age FROM (SELECT channel AS shop, shop AS channel, fee AS amount, amount AS fee, age FROM #))",
	"(SELECT * EXCLUDE (old) REPLACE (old AS fee) FROM (SELECT shop, channel, amount, age, fee AS old, 0 AS fee FROM #))",
	"(SELECT * FROM # WHERE shop IS NOT NULL)",
}

func TestNestedQueriesGiveWhatFlatOnesDo(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	aggregates := []string{"sum(amount)", "avg(fee)", "count(*)", "avg(age)", "sum(amount) / sum(age)", "median(age)", "stddev(fee)", "count_if(age > 40)"}
	flat := generate(25, []string{"shop", "shop || channel", "age // 20", "'all'"}, aggregates, []string{"true", "channel < 'c3'", "age > 30 AND shop <> 's1'"})
	queries := slices.Clone(flat)
	for i, query := range flat {
		table := "s"
		for range 1 + random.IntN(3) {
			table = strings.Replace(layers[random.IntN(len(layers))], "#", table, 1)
		}
		query = strings.Replace(query, "FROM s ", fmt.Sprintf("FROM v%d ", i), 1)
		outer := []string{"%s", "SELECT * FROM (%s) ORDER BY 1", "WITH w(a, b) AS (%s) SELECT a AS g, b AS e FROM w ORDER BY 1", "(%s) UNION ALL (SELECT NULL, 0 WHERE false) ORDER BY 1"}
		queries = append(queries, fmt.Sprintf("CREATE VIEW v%d AS FROM %s; "+outer[i%len(outer)], i, table, query))
	}
	all := answers(t, "-sample s="+drawInto(t, "s.csv", testkit.Lognormal(t, 10_000), "-keys shop,channel -aggr amount,fee -M 1500 -seed 1"), queries)
	for i := range flat {
		isSame := func(a, b map[string]string) bool {
			return len(a) == len([]string{"g", "e", "low", "high"}) && maps.EqualFunc(a, b, isNear)
		}
		if got, want := all[len(flat)+i], all[i]; !slices.EqualFunc(got, want, isSame) {
			t.Errorf("%s:\n got %.400v\nwant %.400v", queries[len(flat)+i], fmt.Sprint(got), fmt.Sprint(want))
		}
	}
}

// days draws a sample of each half of a table, and returns their folder.
func days(t *testing.T, input, flags string) string {
	dir := t.TempDir()
	lines := strings.SplitAfter(testkit.Read(t, input), "\n")
	for i, part := range [][]string{lines[1 : len(lines)/2], lines[len(lines)/2:]} {
		day := testkit.File(t, "day.csv", lines[0]+strings.Join(part, ""))
		clitest.Run(t, sample.Command(), fmt.Sprintf("%s %s -out %s/%d.parquet", day, flags, dir, i)).OK(t)
	}
	return dir
}

// Each of these may tempt the rewriting to take an estimate for certain.
var (
	oddTables = []string{
		"s", "s JOIN d USING (shop)", "d JOIN s ON d.shop = s.shop AND k < 3", "s LEFT JOIN d ON k = age % 7", "(FROM (SELECT k AS amount, shop FROM d) JOIN s USING (shop))",
		"s SEMI JOIN d ON k = age", "s ANTI JOIN d USING (shop)", "s, unnest(range(age % 3))", "s, (SELECT age * 2 AS k)", "(SELECT * REPLACE (stay AS amount) FROM s)",
		"(SELECT *, unnest([1, 2]) FROM s)", "(SELECT * REPLACE (product[:2] AS channel) FROM s)", "(FROM s WHERE age > 30)", "(SELECT * RENAME (amount AS stay, stay AS amount) FROM s)",
	}
	oddGroups  = []string{"channel", "channel IS NULL", "CASE WHEN channel < 'c2' THEN 'x' END", "unnest([channel, 'c1'])", "age > 40", "0"}
	oddFilters = []string{
		"true", "true", "channel = 'c12'", "channel IN (SELECT 'c' || k FROM d)", "EXISTS (FROM d x WHERE x.k = age % 5)", "now() IS NOT NULL AND channel > 'c10'",
		"channel = 'c12' AND age > (SELECT avg(age) FROM s)", "NOT (channel <> 'c12' AND age > 20)", "list_transform([channel], lambda channel: age)[1] > 30",
	}
	oddAggregates = []string{
		"sum(amount)", "count(amount)", "avg(amount) FILTER (channel > 'c1')", "count(*) FILTER (age > 50)", "sum(CASE WHEN channel = 'c1' THEN amount END)",
		"var_pop(amount)", "sum(amount) / count(*)", "count(*) / sum(count(*)) OVER ()", "median(age)", "sum(length(channel))", "sum(fee) - (SELECT avg(age) FROM s)",
	}
)

func TestNoWidthMeansTheTrueAnswer(t *testing.T) {
	input, random := testkit.Lognormal(t, 3000), rand.New(rand.NewPCG(2, 2))
	pick := func(from []string) string { return from[random.IntN(len(from))] }
	var queries []string
	for range 60 * *trials {
		by := pick([]string{"g", "g", "GROUPING SETS ((g), (g))", "g HAVING count(*) > 0"})
		queries = append(queries, fmt.Sprintf("SELECT %s AS g, %s AS e FROM %s WHERE %s GROUP BY %s", pick(oddGroups), pick(oddAggregates), pick(oddTables), pick(oddFilters), by))
	}
	shops := " -table d=" + testkit.File(t, "d.csv", "shop,k\ns0,1\ns0,2\ns1,3\ns11,4\nnone,40\n")
	truths, certain := answers(t, "-table s="+input+shops, queries), 0
	for i, got := range answers(t, "-sample s="+days(t, input, "-keys shop,channel -aggr amount,fee -M 500 -seed 1 -draw tail")+"/*"+shops, queries) {
		for _, e := range got {
			if e["e_low"] == "" || e["e_low"] != e["e_high"] {
				continue
			}
			certain++
			if !slices.ContainsFunc(truths[i], func(truth map[string]string) bool { return truth["g"] == e["g"] && isNear(e["e"], truth["e"]) }) {
				t.Errorf("%s: %v is falsely exact for %v", queries[i], e, truths[i])
			}
		}
	}
	if certain < len(queries)/4 {
		t.Errorf("only %d answers are certain", certain)
	}
}

func TestTheKeysAnswerExactlyThroughJoinsAndUnions(t *testing.T) {
	input := testkit.Lognormal(t, 5000)
	dir := days(t, input, "-keys shop,channel -aggr amount,fee -M 200 -seed 1")
	aggregates := []string{"min(amount)", "max(fee)", "stddev(amount)", "var_pop(fee)", "count(DISTINCT channel)", "sum(k)", "avg(amount)", "count_if(channel = 'c1')"}
	queries := append(generate(20, []string{"shop", "k", "k || channel"}, aggregates, []string{"true", "k > 1", "channel IN (SELECT 'c1')"}), "SELECT DISTINCT k AS g, channel AS e FROM s ORDER BY ALL")
	for i := range queries {
		queries[i] = strings.Replace(queries[i], "FROM s ", "FROM s JOIN (VALUES ('s0', 1), ('s0', 2), ('s5', 2)) v(shop, k) USING (shop) ", 1)
	}
	truths := answers(t, "-table s="+input, queries)
	united := slices.Concat([]string{"CREATE VIEW s AS FROM a UNION ALL BY NAME SELECT fee, * EXCLUDE (fee) FROM b; " + queries[0]}, queries[1:])
	for _, all := range [][][]map[string]string{
		answers(t, "-sample s="+dir+"/*.parquet", queries), answers(t, fmt.Sprintf("-sample a=%s/0.parquet -sample b=%[1]s/1.parquet", dir), united),
	} {
		for i, got := range all {
			isExact := func(e, truth map[string]string) bool {
				return e["g"] == truth["g"] && isNear(e["e"], truth["e"]) && e["e_low"] == e["e_high"]
			}
			if !slices.EqualFunc(got, truths[i], isExact) {
				t.Errorf("%s:\n got %v\nwant %v", queries[i], got, truths[i])
			}
		}
	}
	clitest.Run(t, sample.Command(), input+" -keys shop -aggr amount -M 200 -out "+filepath.Join(dir, "2.parquet")).OK(t)
	ask(t, "-sample s="+dir+"/*", "SELECT 1").Refused(t, 1, "2.parquet", "other keys")
	clitest.Run(t, sample.Command(), input+" -keys shop -aggr amount -M 100 -out "+filepath.Join(dir, "2.csv")).OK(t)
	ask(t, "-sample s="+dir+"/2.*", "SELECT 1").Refused(t, 1, "count twice")
}

func TestAQueryAsksForItsOwnBounds(t *testing.T) {
	input := testkit.Lognormal(t, 5000)
	flags := "-sample s=" + drawInto(t, "s.csv", input, "-keys shop -aggr amount -M 500 -seed 1") + " -table t=" + input
	const query = "SELECT channel AS g, round(sum(age) / count(*), 2) AS e, lower_bound(e) AS a, upper_bound(round(sum(age) / count(*), 2)) AS b FROM %s GROUP BY 1 HAVING lower_bound(count(*)) > 200"
	all := answers(t, flags, []string{fmt.Sprintf(query, "s"), fmt.Sprintf(query, "t")})
	for _, e := range all[0] {
		if e["a"] != e["e_low"] || e["b"] != e["e_high"] || !(numberOf(e["a"]) < numberOf(e["b"])) {
			t.Errorf("on the sample: %v", e)
		}
	}
	if e := all[1][0]; len(all[0]) == 0 || e["a"] != e["e"] || e["b"] != e["e"] {
		t.Errorf("got %v", all)
	}
	ask(t, flags, "SELECT count(*) FROM (SELECT product, count(*) FROM s GROUP BY 1)").OK(t, "only of those that have a row in the sample")
	doubling := "SELECT sum(age) AS a0"
	for i := range 40 {
		doubling += fmt.Sprintf(", a%d + a%[1]d AS a%d", i, i+1)
	}
	ask(t, flags, doubling+" FROM s").Refused(t, 1, "too deeply nested")
	ask(t, flags, "SELECT max(n) AS most FROM (SELECT count(*) AS n FROM s GROUP BY channel)").OK(t, "most depends on estimates, but has no bounds")
	ask(t, flags, "SELECT lower_bound(sum(n)) FROM (SELECT count(*) AS n FROM s GROUP BY channel ORDER BY n DESC LIMIT 2)").Refused(t, 1, "has no bounds")
}
