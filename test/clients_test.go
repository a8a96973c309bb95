//go:build system

package test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"example.com/strata/internal/testkit"
)

// serveShops starts a server with the table t and its sample s, as the programs in clients expect them.
func serveShops(t *testing.T) string {
	text := "shop,n,x,day\n"
	for n := range 300 {
		text += fmt.Sprintf("%c,%d,%.1f,2024-01-%02d\n", 'a'+n%3, n, float64(n)/2, 1+n%10)
	}
	table, sample := testkit.File(t, "t.csv", text), t.TempDir()+"/s.csv"
	run(t, "strata sample %s -keys shop -aggr n -M 30 -out %s", table, sample).OK(t)
	return serveSQL(t, "-table t="+table+" -sample s="+sample)
}

func TestPostgresDrivers(t *testing.T) {
	port := serveShops(t)
	for _, driver := range []string{"sqlalchemy", "psycopg", "asyncpg"} {
		t.Run(driver, func(t *testing.T) { run(t, "%s clients/drivers.py %s %s", python, port, driver).OK(t) })
	}
	t.Run("psql", func(t *testing.T) {
		got := psql(t, port, "\\d s\n\\d+ t\n\\l\n\\dt+\n\\dn").OK(t).Out
		testkit.Contains(t, got, "shop|text|||\nn|bigint|||\nx|double precision|||\nday|date|||", "strata|strata|UTF8", "public|s|table", "A sample", "public|strata")
	})
	t.Run("JDBC", func(t *testing.T) {
		cache, err := os.UserCacheDir()
		testkit.Check(t, err)
		jars := filepath.Join(cache, "strata", "jdbc-42.7.8-hikari-6.3.0")
		shell(t, root, ". scripts/maven.sh; fetch_jars '"+jars+"' org.postgresql:postgresql:42.7.8 com.zaxxer:HikariCP:6.3.0").OK(t)
		got := prepare(t, "java", "-Duser.timezone=Asia/Tokyo", "-cp", jars+"/*", "clients/Pool.java", port).start().wait().OK(t).Out
		testkit.Contains(t, got, "valid true 2 public", "public]", "catalogs [strata]", "tables [s, TABLE, t, TABLE]", "keys []",
			"columns [shop, text, 12, 1, n, int8, -5, 2, x, float8, 8, 3, day, date, 91, 4]", strings.Repeat("rows [b, 2, 2024-01-02]\n", 7), "estimate 44850 sum", "zone [2024-01-02]")
	})
}

func TestPostgresGivesTheSameForGeneratedExpressions(t *testing.T) {
	const port = "19433"
	shell(t, root, "scripts/postgres start "+port).OK(t)
	t.Cleanup(func() { shell(t, root, "scripts/postgres stop "+port).OK(t) })
	if result := run(t, "%s clients/expressions.py %s %s 10", python, port, serveSQL(t, "")); result.Status != 0 {
		t.Error(result.Out, result.Notes)
	}
}

func TestPostgresClientsCannotExhaustTheServer(t *testing.T) {
	server := start(t, "strata-sql -listen :0 -max-memory 100 -timeout 1m")
	defer func() {
		_ = server.Process.Signal(os.Interrupt)
		server.wait().OK(t)
	}()
	conn, err := pgx.Connect(t.Context(), "host=127.0.0.1 user=any port="+server.notes.await(t, `on 127\.0\.0\.1:(\d+)`))
	testkit.Check(t, err)
	for _, query := range []string{
		"SELECT len(range(300000000))", "SELECT len(repeat('x', 2000000000))", "SELECT len(printf('%2000000000d', 1))", "FROM range(3000000000)",
		"SELECT max(repeat('x', 200000 + i::int) || repeat('y', 200000 + i::int)) FROM range(4000) r(i)",
		"SELECT " + strings.Repeat("nullif(", 40) + "1" + strings.Repeat(", 2)", 40),
		"WITH RECURSIVE a(s) AS (SELECT 'xx' UNION ALL SELECT s || s FROM a) SELECT max(len(s)) FROM a",
	} {
		_, err := conn.Exec(t.Context(), query)
		testkit.Fails(t, err, "-max-memory")
	}
	var count int64
	testkit.Check(t, conn.QueryRow(t.Context(), "SELECT len(range(1000000))").Scan(&count))
	peak := regexp.MustCompile(`VmHWM:\s*(\d+)`).FindStringSubmatch(testkit.Read(t, fmt.Sprintf("/proc/%d/status", server.Process.Pid)))[1]
	if kibibytes, _ := strconv.Atoi(peak); kibibytes > 600<<10 {
		t.Errorf("the server grew to %d MiB", kibibytes>>10)
	}
}
