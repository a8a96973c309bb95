//go:build system

package test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/strata/internal/testkit"
)

// serveSQL starts strata-sql, and returns its port.
func serveSQL(t *testing.T, flags string) string {
	server := start(t, "strata-sql -listen :0 %s", flags)
	t.Cleanup(func() {
		_ = server.Process.Signal(os.Interrupt)
		server.wait().OK(t)
	})
	return server.notes.await(t, `on 127\.0\.0\.1:(\d+)`)
}

func psql(t *testing.T, port, script string) testkit.Result {
	p := prepare(t, "psql", "-XAtq", "-v", "ON_ERROR_STOP=1", "-h", "127.0.0.1", "-U", "postgres", "-p", port)
	p.Stdin = strings.NewReader(script)
	return p.start().wait()
}

func sampleFlag(t *testing.T) string {
	path := t.TempDir() + "/s.csv"
	run(t, "strata sample %s -keys Gender -aggr Number -M 100 -out %s", population, path).OK(t)
	return " -sample s=" + path
}

var corpus = []string{
	"SELECT k, count(*), sum(n), min(x), max(note) FROM T GROUP BY k",
	"SELECT k, round(avg(n), 6), count(x), count(DISTINCT n) FROM T WHERE n > 3 AND x IS NOT NULL GROUP BY k HAVING count(*) > 2",
	"SELECT n / 4, n % 4, count(*) FROM T GROUP BY 1, 2",
	"SELECT k, round(sum(n) / count(*), 6)::float8, round(sum(x)::numeric, 3)::float8 FROM T GROUP BY k",
	"SELECT count(*) FROM T WHERE n / 2 = 3 OR n::numeric / 8 = 0.625 OR n / 2::numeric = -1.5",
	"SELECT count(*) FROM T WHERE (x / 100)::numeric > 0.0504",
	`SELECT note FROM T WHERE note LIKE '100\%' OR note LIKE 'a\\b' OR note ILIKE 'X\_%'`,
	`SELECT count(*) FROM T WHERE note NOT LIKE '%\_%' AND note ~ 'b' AND note !~ '^q'`,
	"SELECT count(*) FROM T WHERE k IN ('a', 'B', 'it''s', 'with space') OR n = ANY ('{1,2}') OR x = ANY ('{0.5,NULL}'::float8[])",
	"SELECT count(*) FROM T WHERE k NOT IN ('a', 'b') AND k > 'B' AND note IS DISTINCT FROM 'x_y'",
	"SELECT string_agg(coalesce(k, '-'), '') FROM (SELECT k FROM T ORDER BY k DESC, id LIMIT 150) z",
	"SELECT k, n, count(*) FROM T GROUP BY ROLLUP (k, n)",
	"SELECT a.k, count(*) FROM T a JOIN T b ON a.id = b.n GROUP BY 1",
	"SELECT count(*) FILTER (WHERE n > 0), sum(CASE WHEN x > 5 THEN 1 ELSE 0 END), max(length(note)), min(abs(n)) FROM T",
	"SELECT id, x, note FROM T WHERE n = (SELECT max(n) FROM T)",
	"SELECT count(*) FROM T WHERE false",
}

func TestPostgresForeignTables(t *testing.T) {
	const port = "19432"
	random, text := rand.New(rand.NewPCG(1, 1)), "id,k,n,x,note\n"
	pick := func(words ...string) string { return words[random.IntN(len(words))] }
	for id := range 1000 {
		text += fmt.Sprintf("%d,%s,%d,%s,%s\n", id, pick("a", "b", "B", "é", "it's", "with space", ""), random.IntN(30)-8,
			pick("", "0.5", fmt.Sprintf("%.2f", 10*random.Float64()), "5.045"), pick("100%", "1000", `a\b`, "x_y", "xzy", "qb", ""))
	}
	path, saved := testkit.File(t, "t.csv", text), t.TempDir()+"/saved"
	run(t, "strata sketch %s -keys k -theta n -out %s", path, saved).OK(t)
	remote := serveSQL(t, "-table t="+path+" -table sketches="+saved+sampleFlag(t))
	shell(t, root, "scripts/postgres start "+port).OK(t)
	t.Cleanup(func() { shell(t, root, "scripts/postgres stop "+port).OK(t) })
	psql(t, port, fmt.Sprintf(`CREATE EXTENSION postgres_fdw;
		CREATE SERVER strata FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host '127.0.0.1', port '%s', fdw_tuple_cost '1');
		CREATE USER MAPPING FOR postgres SERVER strata;
		IMPORT FOREIGN SCHEMA public FROM SERVER strata INTO public;
		CREATE TABLE copy (id bigint, k text, n bigint, x float8, note text);
		\copy copy FROM '%s' CSV HEADER
		ANALYZE t;`, remote, path)).OK(t)

	plan := psql(t, port, "EXPLAIN VERBOSE SELECT k, count(*) FROM t WHERE n > 3 GROUP BY k").OK(t).Out
	testkit.Contains(t, plan, "Remote SQL: SELECT k, count(*) FROM public.t WHERE ((n > 3)) GROUP BY 1")
	on := func(table, sql string) string {
		return strings.Join(sorted(psql(t, port, strings.ReplaceAll(sql, " T", " "+table)+";").OK(t).Lines()), "\n")
	}
	for _, sql := range corpus {
		sql = strings.ReplaceAll(sql, "THEN", "then")
		if got, want := on("t", sql), on("copy", sql); got != want {
			t.Errorf("%s:\n got %.300s\nwant %.300s", sql, got, want)
		}
	}
	for twin, plain := range map[string]string{
		"SELECT k, _fdw_count FROM T":                                            "SELECT k, count(*) FROM T GROUP BY k",
		"SELECT k, n, sum(_fdw_count) FROM T WHERE x > 1 GROUP BY ROLLUP (k, n)": "SELECT k, n, count(*) FROM T WHERE x > 1 GROUP BY ROLLUP (k, n)",
		"SELECT sum(_fdw_count) FROM T WHERE md5(note) < 'a' AND random() < 2":   "SELECT count(*) FROM T WHERE md5(note) < 'a'",
	} {
		if got, want := on("t_grouped", twin), on("copy", plain); got != want {
			t.Errorf("%s:\n got %.300s\nwant %.300s", twin, got, want)
		}
	}
	if got := on("", `SELECT round(sum(_weight)), (SELECT count(*) FROM sketches WHERE theta_n > '\x01'::bytea), to_regclass('s') FROM s_rows`); got != "70080|7|" {
		t.Errorf("got %q", got)
	}
	psql(t, port, "CREATE FOREIGN TABLE s (\"Number\" bigint) SERVER strata; SELECT count(*) FROM s;").Refused(t, 3, "s_rows")
	psql(t, port, "DELETE FROM t;").Refused(t, 3, "read-only")
}

const psycopgClient = `
import psycopg, sys
with psycopg.connect(host="127.0.0.1", port=sys.argv[1], user="any") as db:
    for binary in False, True:
        print(db.execute("SELECT count(*), %s, sum(Year) > %s FROM t WHERE Gender = %s AND Year = ANY(%s)", ["it's", 1.5, "Male", [2013, 2014]], binary=binary).fetchall())
`

func TestPostgresClients(t *testing.T) {
	port := serveSQL(t, "-timeout 2s -table t="+population+sampleFlag(t))
	testkit.Contains(t, psql(t, port, "\\dt\nSELECT count(*) FROM s;").OK(t).Out, "public|s_rows|table", "public|t_grouped|table", "70080")
	if got := run(t, "%s %s %s", python, testkit.File(t, "client.py", psycopgClient), port).OK(t).Out; got != strings.Repeat("[(14016, \"it's\", True)]\n", 2) {
		t.Errorf("psycopg gets %s", got)
	}
	conn, err := pgx.Connect(t.Context(), "host=127.0.0.1 user=any port="+port)
	testkit.Check(t, err)
	var count, total int64
	var mean float64
	testkit.Check(t, conn.QueryRow(t.Context(), "SELECT count(*), sum(Year), avg(Year) FROM t WHERE Gender = $1 AND Year > $2", "Male", 2016).Scan(&count, &total, &mean))
	if count != 7008 || total != 7008*2017 || mean != 2017 {
		t.Errorf("pgx gets %d, %d, %v", count, total, mean)
	}
	const endless = "SELECT count(*) FROM t a, t b, t c WHERE hash(a.Number, b.Number, c.Number) = 1"
	for sql, want := range map[string]string{
		"FROM read_text('" + population + "')": "not available", "FROM '" + population + "'": "disabled", "SELECT current_setting('threads')": "not available",
		"FROM duckdb_settings()": "not available", "LOAD httpfs": "read-only", "CREATE TABLE x AS SELECT 1": "read-only", "DROP TABLE t": "read-only",
		"COPY t TO '" + t.TempDir() + "/x'": "read-only", "SELECT theta_sketch_extract('x'::bytea)": "theta", endless: "-timeout",
	} {
		_, err := conn.Exec(t.Context(), sql)
		testkit.Fails(t, err, want)
	}
	time.AfterFunc(300*time.Millisecond, func() { _ = conn.PgConn().CancelRequest(context.Background()) })
	_, err = conn.Exec(t.Context(), endless)
	testkit.Fails(t, err, "user request")
	testkit.Check(t, conn.Ping(t.Context()))
	testkit.Check(t, conn.Close(t.Context()))
}

func TestPostgresPasswordAndTLS(t *testing.T) {
	dir := t.TempDir()
	shell(t, dir, "openssl req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=x -addext subjectAltName=IP:127.0.0.1").OK(t)
	t.Setenv("STRATA_SQL_PASSWORD", secret)
	address := "host=127.0.0.1 user=any port=" + serveSQL(t, "-listen-cert "+dir+"/cert -listen-key "+dir+"/key")
	_, err := pgx.Connect(t.Context(), address+" sslmode=disable password="+secret)
	testkit.Fails(t, err, "needs TLS")
	_, err = pgx.Connect(t.Context(), address+" sslmode=require password=wrong")
	testkit.Fails(t, err, "authentication failed")
	conn, err := pgx.Connect(t.Context(), address+" sslmode=verify-full sslrootcert="+dir+"/cert password="+secret)
	testkit.Check(t, err)
	testkit.Check(t, conn.Close(t.Context()))
}
