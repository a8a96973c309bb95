//go:build cgo

package sqlengine

import (
	"testing"

	"example.com/strata/internal/sql/sqltext"
	"example.com/strata/internal/testkit"
)

func TestColumnsAreLeftOutOnlyWhereNoQueryCouldTell(t *testing.T) {
	loadFor := func(script string) *Engine {
		e := newEngine(t, Options{})
		for _, statement := range sqltext.Statements(script) {
			testkit.Check(t, e.Check(t.Context(), statement))
		}
		addFile(t, e, "t.csv", "a,B,c\n1,2,3\n1,5,6\n")
		addFile(t, e, "u.csv", "z,c,a\n0,3,1\n")
		return e
	}
	expect(t, loadFor("SELECT sum(b) FROM t"), "FROM t", "2\n5")
	whole := loadFor("")
	for _, script := range []string{
		"SELECT count(*) FROM t", "SELECT sum(b) FROM t", "SELECT t.c FROM t JOIN u USING (c)", "SELECT count(*) FROM t NATURAL JOIN u", "SELECT t FROM t",
		"SELECT x FROM t AS x", "SELECT #3 FROM t", "SELECT q FROM t AS x(p, q)", "SELECT max(COLUMNS('B|c')) FROM t", "SELECT count(*) FROM (SELECT DISTINCT * FROM t)",
		"SELECT count(*) FROM t UNPIVOT (v FOR k IN (a))", "SELECT count(*) FROM t PIVOT (sum(b) FOR a IN (1))", "SELECT count(*) FROM query('SELECT DISTINCT c FROM t')",
		"SELECT count(*) FROM information_schema.columns WHERE table_name = 't'", "SELECT count(*) FROM duckdb_columns WHERE table_name = 't'",
		"SELECT a, _fdw_count FROM t_grouped WHERE c > 3", "CREATE VIEW v AS SELECT c AS d FROM t; SELECT sum(d) FROM v",
		"SELECT n FROM u, within('SELECT count(*) AS n FROM (SELECT DISTINCT * FROM t)', [z])",
	} {
		want, err := answer(t.Context(), whole, script)
		testkit.Check(t, err)
		expect(t, loadFor(script), script, want)
	}
}
