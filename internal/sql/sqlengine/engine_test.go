//go:build cgo

package sqlengine

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"example.com/strata/internal/sql/sqltext"
	"example.com/strata/internal/testkit"
	"example.com/strata/rows"
)

func newEngine(t *testing.T, options Options) *Engine {
	options.Workers = 2
	if options.MemoryBytes == 0 {
		options.MemoryBytes = 1 << 30
	}
	e, err := New(t.Context(), options)
	testkit.Check(t, err)
	t.Cleanup(e.Close)
	return e
}

// addFile loads a file with that content as the table that its name starts with.
func addFile(t *testing.T, e *Engine, name, content string) {
	source, err := rows.Open(t.Context(), []string{testkit.File(t, name, content)}, rows.Options{})
	testkit.Check(t, err)
	defer source.Close()
	table, _, _ := strings.Cut(name, ".")
	_, _, err = e.AddTable(t.Context(), table, source)
	testkit.Check(t, err)
}

// answer runs a script, and returns its rows with commas between their cells.
func answer(ctx context.Context, e *Engine, script string) (string, error) {
	var lines []string
	for _, statement := range sqltext.Statements(script) {
		result, err := e.Run(ctx, statement, Mode{})
		if err != nil {
			return "", err
		}
		if result == nil {
			continue
		}
		defer result.Close()
		for err = result.Next(); err == nil; err = result.Next() {
			cells := make([]string, len(result.Columns))
			for i := range cells {
				cells[i] = string(result.AppendText(nil, i))
			}
			lines = append(lines, strings.Join(cells, ","))
		}
		if !errors.Is(err, io.EOF) {
			return "", err
		}
	}
	return strings.Join(lines, "\n"), nil
}

func expect(t *testing.T, e *Engine, script, want string) {
	t.Helper()
	if got, err := answer(t.Context(), e, script); got != want || err != nil {
		t.Errorf("%s:\n got %s (%v)\nwant %s", script, got, err, want)
	}
}

func expectRefusal(t *testing.T, e *Engine, script, phrase string) {
	t.Helper()
	if got, err := answer(t.Context(), e, script); err == nil || !strings.Contains(err.Error(), phrase) {
		t.Errorf("%s gives %q (%v), and no error with %q", script, got, err, phrase)
	}
}

func TestACancelledQueryEnds(t *testing.T) {
	e := newEngine(t, Options{})
	for _, delay := range []time.Duration{0, time.Millisecond, 3 * time.Millisecond, 50 * time.Millisecond} {
		cause := errors.New("time is up")
		ctx, stop := context.WithTimeoutCause(t.Context(), delay, cause)
		_, err := answer(ctx, e, "SELECT max(hash(i)) FROM range(1000000000000) r(i)")
		stop()
		if !errors.Is(err, cause) {
			t.Errorf("after %v: %v", delay, err)
		}
	}
	expect(t, e, "SELECT 1", "1")
}

func TestOnlyQueriesRun(t *testing.T) {
	e := newEngine(t, Options{})
	addFile(t, e, "t.csv", "a\n1\n")
	testkit.Check(t, e.Seal(t.Context()))
	expect(t, e, `CREATE TABLE u AS(FROM t); CREATE OR REPLACE VIEW "a view" AS SELECT a + 1 FROM u; FROM "a view"`, "2")
	for _, statement := range []string{"DROP TABLE t", "INSERT INTO t VALUES (2)", "SET threads = 1", "CREATE TABLE v (a INTEGER)"} {
		expectRefusal(t, e, statement, "read-only")
	}
	expectRefusal(t, e, "FROM read_csv("+sqltext.Literal(testkit.File(t, "other.csv", "a\n1\n"))+")", "disabled")
}

func TestAServingEngineActsAsPostgres(t *testing.T) {
	e := newEngine(t, Options{Serving: true})
	addFile(t, e, "t.csv", "a,b\n7,100%\n,1000\n2,x\n")
	for query, want := range map[string]string{
		"SELECT a / 2 FROM public.t ORDER BY a DESC": "\n3\n1", "SELECT sum(a) / count(a) FROM t": "4.5",
		`SELECT b FROM t WHERE b LIKE '100\%'`: "100%", "SELECT b FROM t WHERE b ~ '%'": "100%",
		"SELECT length(1::float8" + strings.Repeat(" || 'x'", 40) + ")": "41",
	} {
		expect(t, e, query, want)
	}
	expectRefusal(t, e, "CREATE TABLE u AS FROM t", "read-only")
	expectRefusal(t, e, "FROM duckdb_settings()", "not available")
}
