//go:build cgo

package sqlengine

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// routes turn a table $t with the columns id and x into another such, whose x has the same values.
var routes = []string{
	"FROM $t",
	"SELECT id, y AS x FROM (SELECT x AS y, id FROM $t)",
	"SELECT q AS id, p AS x FROM (SELECT x, id FROM $t) r(p, q)",
	"WITH c(q, p) AS (SELECT id, x FROM $t) SELECT q AS id, p AS x FROM c",
	"WITH c AS MATERIALIZED (FROM $t) SELECT a.id, b.x FROM c a JOIN c b USING (id)",
	"SELECT id, COLUMNS('^x') FROM $t",
	"SELECT * RENAME (y AS x) FROM (SELECT id, x AS y FROM $t)",
	"SELECT #1 AS id, #2 AS x FROM (SELECT id, x FROM $t)",
	"SELECT r.id, r.x FROM (SELECT r FROM $t r)",
	"SELECT id, [x][1] AS x FROM $t",
	"SELECT id, {a: x}.a AS x FROM $t",
	"SELECT id, MAP {1: x}[1] AS x FROM $t",
	"SELECT id, list_transform([x], lambda e: e)[1] AS x FROM $t",
	"SELECT id, list_transform([1], lambda e: x)[1] AS x FROM $t",
	"SELECT id, unnest([x]) AS x FROM $t",
	"SELECT id, u.y AS x FROM $t, unnest([x]) u(y)",
	"SELECT id, coalesce(x, NULL) AS x FROM $t",
	"SELECT id, CASE WHEN id >= 0 THEN x END AS x FROM $t",
	"SELECT id, if(id < 0, NULL, x) AS x FROM $t",
	"SELECT id, any_value(x) AS x FROM $t GROUP BY ALL",
	"SELECT id, arg_max(x, id) AS x FROM $t GROUP BY id",
	"SELECT id, list(x)[1] AS x FROM $t GROUP BY ROLLUP (id) HAVING grouping(id) = 0",
	"SELECT id, first_value(x) OVER (PARTITION BY id) AS x FROM $t",
	"SELECT id, lag(x, 0) OVER (ORDER BY id) AS x FROM $t",
	"SELECT id, (SELECT a.x) AS x FROM $t a",
	"SELECT id, (SELECT x FROM $t b WHERE b.id = r.id) AS x FROM ids r",
	"SELECT id, l.y AS x FROM $t a, LATERAL (SELECT a.x AS y) l",
	"SELECT id, x FROM ids LEFT JOIN $t USING (id)",
	"SELECT id, x FROM ids ASOF JOIN $t USING (id)",
	"SELECT a.id, x FROM ids JOIN $t a ON ids.id = a.id OR ids.id + a.id < 0",
	"SELECT id, x FROM $t SEMI JOIN ids USING (id)",
	"SELECT id, x FROM $t WHERE id IN (FROM ids)",
	"SELECT id, x FROM $t a WHERE EXISTS (FROM ids WHERE ids.id >= a.id)",
	"SELECT a.id, x FROM ids POSITIONAL JOIN $t a",
	"SELECT 0 AS id, NULL AS x WHERE false UNION ALL SELECT id, x FROM $t",
	"SELECT 0 AS id WHERE false UNION ALL BY NAME SELECT x, id FROM $t",
	"SELECT DISTINCT ON (id) id, x FROM $t",
	"SELECT id, x FROM $t ORDER BY id LIMIT 100",
	"SELECT id, x FROM $t USING SAMPLE 100 ROWS",
	"SELECT id, y AS x FROM (SELECT id, x FROM $t) UNPIVOT (y FOR name IN (x))",
	"SELECT id, k AS x FROM (SELECT id, x, 'k' AS name FROM $t) PIVOT (first(x) FOR name IN ('k'))",
	"SELECT id, k AS x FROM (SELECT id, x, 'k' AS name FROM $t) PIVOT (first(x) FOR name IN ('" + strings.Join(strings.Split("abcdefghijklmnopqrstuvwxyz", ""), "', '") + "'))",
	"WITH RECURSIVE c(n, id, a, b) AS (SELECT 0, id, x, CASE WHEN false THEN x END FROM $t UNION ALL SELECT 1, id, b, a FROM c WHERE n = 0) SELECT id, b AS x FROM c WHERE n = 1",
}

var (
	orderings = []string{
		"SELECT max(x) FROM $t", "SELECT id FROM $t ORDER BY x", "SELECT x, id FROM $t ORDER BY 1 LIMIT 1", "SELECT x FROM $t ORDER BY ALL",
		"SELECT min(COLUMNS(*)) FROM $t", "SELECT arg_min(id, x) FROM $t", "SELECT list(id ORDER BY x) FROM $t", "SELECT rank() OVER (ORDER BY x) FROM $t",
		"SELECT max(x) OVER () FROM $t", "SELECT count(*) FILTER (x > '50') FROM $t", "SELECT id FROM $t WHERE x BETWEEN '1' AND '50'",
		"SELECT count(*) FROM $t a JOIN $t b ON a.x < b.x", "SELECT id FROM $t WHERE x >= ALL (SELECT x FROM $t)", "SELECT list_max(list(x)) FROM $t",
		"SELECT list_sort(list(x)) FROM $t", "SELECT greatest(x, '5') FROM $t", "SELECT quantile_disc(x, 0.5) FROM $t", "SELECT max(r) FROM (SELECT x FROM $t) r",
		"SELECT list_filter(list(x), lambda e: e > '5') FROM $t", "SELECT max(x::VARCHAR) FROM $t",
	}
	matchings = []string{
		"SELECT count(*) FROM $t GROUP BY x", "SELECT x, count(*) FROM $t GROUP BY ALL", "SELECT x, count(*) FROM $t GROUP BY CUBE (1)", "SELECT count(DISTINCT x) FROM $t",
		"SELECT DISTINCT * EXCLUDE (id) FROM $t", "SELECT DISTINCT ON (x) id FROM $t", "SELECT x FROM $t UNION SELECT x FROM $t", "SELECT x FROM $t EXCEPT ALL SELECT 3.1",
		"SELECT count(*) FROM $t a JOIN $t b USING (x)", "SELECT count(*) FROM $t NATURAL JOIN (SELECT x FROM $t)", "SELECT count(*) OVER (PARTITION BY x) FROM $t",
		"SELECT id FROM $t WHERE x = '3.10'", "SELECT id FROM $t WHERE x IN ('3.1', '4')", "SELECT 1 WHERE 3.1 IN (SELECT x FROM $t)", "SELECT mode(x) FROM $t",
		"SELECT CASE x WHEN '3.1' THEN 1 END FROM $t", "SELECT list_distinct(list(x)) FROM $t", "SELECT count(DISTINCT r) FROM (SELECT x FROM $t) r",
		"SELECT x || '' FROM $t", "SELECT concat(x, '') FROM $t", "SELECT id FROM $t a WHERE EXISTS (FROM $t b WHERE a.x = b.x AND a.id <> b.id)", "SELECT nullif(x, '3.1') FROM $t",
	}
	harmless = []string{
		"FROM $t ORDER BY id", "SELECT count(x) AS x FROM $t ORDER BY x", "SELECT id FROM $t WHERE x IS NULL", "SELECT DISTINCT * EXCLUDE (x) FROM $t ORDER BY ALL",
		"SELECT try_cast(x AS INTEGER) AS x FROM $t GROUP BY 1 ORDER BY x", "SELECT id, any_value(x) FROM $t GROUP BY ALL ORDER BY id",
		"SELECT DISTINCT ids.x FROM $t JOIN (SELECT id, id AS x FROM ids) ids USING (id) ORDER BY 1", "SELECT x FROM $t UNION ALL SELECT x FROM $t",
		"SELECT (SELECT count(*) FROM ids WHERE ids.id > 1 OR a.x IS NULL) FROM $t a", "SELECT id, 'nan'::DOUBLE FROM $t", "SELECT count(*) FROM $t",
	}
)

// doubtfulTables loads t, whose columns stray, merged and plain come in some order among others.
func doubtfulTables(t *testing.T, random *rand.Rand) *Engine {
	columns := [][]string{
		{"id", "0", "1", "2", "3", "4"}, {"other", "a", "b", "c", "d", "e"}, {"plain", "3.1", "3.2", "3.1", "100", "9"},
		{"stray", "9", "100", []string{"-", "n.a.", "unknown"}[random.IntN(3)], "25", fmt.Sprint(random.IntN(1000))},
		{"merged", "3.1", "3.10", "3.9", "3.10", fmt.Sprint(random.IntN(1000))},
	}
	random.Shuffle(len(columns), func(i, j int) { columns[i], columns[j] = columns[j], columns[i] })
	var lines []string
	for row := range columns[0] {
		var cells []string
		for _, column := range columns {
			cells = append(cells, column[row])
		}
		lines = append(lines, strings.Join(cells, ","))
	}
	e := newEngine(t, Options{})
	addFile(t, e, "t.csv", strings.Join(lines, "\n"))
	expect(t, e, "CREATE TABLE ids AS SELECT id FROM t", "")
	return e
}

func over(table, query string) string { return strings.ReplaceAll(query, "$t", table) }

func TestDoubtsFollowAColumnByEveryRoute(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	e := doubtfulTables(t, random)
	some := func(choices []string) string { return choices[random.IntN(len(choices))] }
	for i, route := range routes {
		second := some(routes)
		reach := func(column string) string {
			return "(" + over("("+over("(SELECT id, "+column+" AS x FROM t)", route)+")", second) + ")"
		}
		// Each use comes up at least once, and works on a column without doubts.
		ordering, matching := orderings[i%len(orderings)], matchings[i%len(matchings)]
		expectRefusal(t, e, over(reach("stray"), ordering), "-type stray=text")
		expectRefusal(t, e, over(reach("merged"), matching), "-type merged=text")
		for _, query := range []string{
			over(reach("plain"), ordering), over(reach("plain"), matching), over(reach("stray"), some(harmless)), over(reach("merged"), some(harmless)),
		} {
			if _, err := answer(t.Context(), e, query); err != nil {
				t.Errorf("%s: %v", query, err)
			}
		}
	}
}

func TestDoubtsOutliveAStatement(t *testing.T) {
	e := doubtfulTables(t, rand.New(rand.NewPCG(3, 4)))
	for _, kind := range []string{"TABLE", "VIEW"} {
		expect(t, e, fmt.Sprintf("CREATE %s a_%[1]s AS SELECT id AS stray, stray AS s, merged AS m FROM t", kind), "")
		expect(t, e, "SELECT max(stray) FROM a_"+kind, "4")
		expectRefusal(t, e, "SELECT max(s) FROM main.a_"+kind, "-type stray=text")
		expectRefusal(t, e, "CREATE TABLE b AS SELECT DISTINCT m FROM a_"+kind, "-type merged=text")
		expect(t, e, fmt.Sprintf("CREATE OR REPLACE %s a_%[1]s AS SELECT 1 AS a, 'x' AS s; SELECT max(s) FROM a_%[1]s", kind), "x")
	}
}

func TestADoubtBarsOnlyTheUseThatItAffects(t *testing.T) {
	e := doubtfulTables(t, rand.New(rand.NewPCG(5, 6)))
	for query, want := range map[string]string{
		"SELECT count(DISTINCT stray) FROM t WHERE id < 4": "4", "SELECT id FROM t WHERE stray = '100'": "1",
		"SELECT max(try_cast(stray AS INTEGER)) FROM t WHERE id < 4": "100", "SELECT max(merged), count(*) FILTER (merged > 3.5) FROM t WHERE id < 4": "3.9,1",
		"SELECT round(merged), count(*) FROM t WHERE id < 4 GROUP BY 1 ORDER BY 1": "3,3\n4,1", "SELECT other FROM t_grouped WHERE id = 1": "b",
		"SELECT (SELECT count(*) FROM t b WHERE b.merged > a.merged AND id < 4) FROM t a WHERE id = 0": "1",
		"SELECT theta_sketch_extract(theta_sketch_int64(id, 12)) FROM t":                               "5",
	} {
		expect(t, e, query, want)
	}
	for query, want := range map[string]string{
		"SELECT sum(stray) FROM t": "-type stray=text", "SELECT id FROM t WHERE stray > 50": "-type stray=text", "SELECT stray::INTEGER FROM t": "-type stray=text",
		"SELECT max(trim(stray)) FROM t": "-type stray=text", "FROM query('SELECT max(stray) FROM t')": "-type stray=text", "SUMMARIZE t": "-type",
		"SELECT merged, _fdw_count FROM t_grouped": "-type merged=text", "SELECT n FROM t, within('SELECT max(value) AS n FROM t1', [stray])": "-type stray=text",
	} {
		expectRefusal(t, e, query, want)
	}
}
