//go:build cgo

package pgwire

import (
	"context"
	"fmt"
	"math"
	"net"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"example.com/strata/internal/sql/sqlengine"
	"example.com/strata/internal/testkit"
	"example.com/strata/rows"
)

// serve starts a server with the table t on loopback, and returns the way to it.
func serve(t *testing.T, server *Server) string {
	engine, err := sqlengine.New(t.Context(), sqlengine.Options{Workers: 2, MemoryBytes: 1 << 30, Serving: true})
	testkit.Check(t, err)
	t.Cleanup(engine.Close)
	source, err := rows.Open(t.Context(), []string{testkit.File(t, "t.csv", "n,day,ver\n1,2024-01-01,3.1\n2,2024-01-02,3.10\n3,,4\n")}, rows.Options{})
	testkit.Check(t, err)
	defer source.Close()
	_, _, err = engine.AddTable(t.Context(), "t", source)
	testkit.Check(t, err)
	testkit.Check(t, engine.Seal(t.Context()))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.Check(t, err)
	server.Engine = engine
	if server.Timeout == 0 {
		server.Timeout = time.Minute
	}
	ended := make(chan error)
	go func() { ended <- server.Serve(t.Context(), listener) }()
	t.Cleanup(func() { testkit.Check(t, <-ended) })
	return fmt.Sprintf("postgres://any@%s/any?sslmode=disable", listener.Addr())
}

func connect(t *testing.T, address string) *pgx.Conn {
	conn, err := pgx.Connect(t.Context(), address)
	testkit.Check(t, err)
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

// texts returns the rows of the last statement of a script, as the simple protocol sends them.
func texts(t *testing.T, conn *pgx.Conn, script string) string {
	t.Helper()
	results, err := conn.PgConn().Exec(t.Context(), script).ReadAll()
	if err != nil {
		t.Fatalf("%s: %v", script, err)
	}
	var lines []string
	for _, row := range results[len(results)-1].Rows {
		lines = append(lines, strings.Trim(fmt.Sprintf("%s", row), "[]"))
	}
	return strings.Join(lines, "\n")
}

func numeric(t *testing.T, text string) (n pgtype.Numeric) {
	testkit.Check(t, n.Scan(text))
	return n
}

func TestEveryTypeGoesOutAndComesBackAsAParameter(t *testing.T) {
	conn := connect(t, serve(t, &Server{}))
	moment := time.Date(2024, 1, 2, 3, 4, 5, 0, time.UTC)
	for _, c := range []struct {
		sql, text string
		value     any
	}{
		{"false", "f", false},
		{"255::UTINYINT", "255", int16(255)},
		{"4294967295::UINTEGER", "4294967295", int64(4294967295)},
		{"18446744073709551615::UBIGINT", "18446744073709551615", numeric(t, "18446744073709551615")},
		{"-1234567890123456.79", "-1234567890123456.79", numeric(t, "-1234567890123456.79")},
		{"0.1::REAL", "0.1", float32(0.1)},
		{"'-inf'::REAL", "-Infinity", float32(math.Inf(-1))},
		{"'inf'::DOUBLE", "Infinity", math.Inf(1)},
		{"''::VARCHAR", "", ""},
		{`'\x00ff'::bytea`, `\x00ff`, []byte{0, 255}},
		{"'00000000-0000-0000-0000-000000000001'::UUID", "00000000-0000-0000-0000-000000000001", [16]byte{15: 1}},
		{"'0044-03-15 BC'::date", "0044-03-15 BC", time.Date(-43, 3, 15, 0, 0, 0, 0, time.UTC)},
		{"'infinity'::DATE", "infinity", pgtype.Infinity},
		{"'00:00:01.5'::TIME", "00:00:01.5", pgtype.Time{Microseconds: 1_500_000, Valid: true}},
		{"'2024-01-02 03:04:05'::TIMESTAMP_S", "2024-01-02 03:04:05", moment},
		{"'2024-01-02 03:04:05.5'::TIMESTAMP_NS", "2024-01-02 03:04:05.5", moment.Add(time.Second / 2)},
		{"'2024-01-02 04:04:05+01'::TIMESTAMPTZ", "2024-01-02 03:04:05+00", moment.Local()},
		{"INTERVAL '14 months -3 days 1 second'", "1 year 2 mons -3 days 00:00:01", pgtype.Interval{Months: 14, Days: -3, Microseconds: 1e6, Valid: true}},
		{"{a: [DATE '2024-01-01']}", `{"a":["2024-01-01"]}`, map[string]any{"a": []any{"2024-01-01"}}},
	} {
		if got := texts(t, conn, "SELECT "+c.sql); got != c.text {
			t.Errorf("%s has the text %s, want %s", c.sql, got, c.text)
		}
		var got, null any
		err := conn.QueryRow(t.Context(), fmt.Sprintf("SELECT %s, CASE WHEN false THEN %[1]s END", c.sql)).Scan(&got, &null)
		if err != nil || !reflect.DeepEqual(got, c.value) || null != nil {
			t.Errorf("%s comes as %#v and %v (%v), want %#v", c.sql, got, null, err, c.value)
		}
		if _, isNested := c.value.(map[string]any); isNested {
			continue
		}
		if c.value == pgtype.Infinity {
			c.value = pgtype.Date{InfinityModifier: pgtype.Infinity, Valid: true}
		}
		var isSame bool
		if err := conn.QueryRow(t.Context(), "SELECT v = $1 FROM (SELECT "+c.sql+" AS v)", c.value).Scan(&isSame); err != nil || !isSame {
			t.Errorf("%s differs from its value as a parameter (%v)", c.sql, err)
		}
	}
}

func TestANumericParameterIsNotRounded(t *testing.T) {
	var isSame bool
	err := connect(t, serve(t, &Server{})).QueryRow(t.Context(), "SELECT 1234567890123456.79 = $1", numeric(t, "1234567890123456.78")).Scan(&isSame)
	if err != nil || isSame {
		t.Errorf("got %v, %v", isSame, err)
	}
}

func TestCursorsGoForwardWithinATransaction(t *testing.T) {
	conn := connect(t, serve(t, &Server{}))
	texts(t, conn, "BEGIN; DECLARE c CURSOR FOR SELECT i FROM range(3000) r(i) ORDER BY i; FETCH 2047 FROM c")
	if got := texts(t, conn, "FETCH 2 FROM c"); got != "2047\n2048" {
		t.Errorf("got %q", got)
	}
	if got := texts(t, conn, "FETCH ALL FROM c; FETCH c"); got != "" {
		t.Errorf("after the end comes %q", got)
	}
	_, err := conn.Exec(t.Context(), "COMMIT; ")
	testkit.Check(t, err)
	_, err = conn.Exec(t.Context(), "FETCH c")
	testkit.Fails(t, err, "no such")
}

func TestASessionOutlivesItsErrors(t *testing.T) {
	conn := connect(t, serve(t, &Server{Timeout: time.Second}))
	for sql, want := range map[string]string{
		"DELETE FROM t": "25006", "SELECT DISTINCT ver FROM t": "-type ver=text", "SELECT nope FROM t": "nope",
		"SELECT max(hash(i)) FROM range(1000000000000) r(i)": "-timeout",
	} {
		var got any
		testkit.Fails(t, conn.QueryRow(t.Context(), sql).Scan(&got), want)
	}
	if got := texts(t, conn, "SELECT count(*) FROM public.t WHERE day > '2024-01-01'::date"); got != "1" {
		t.Errorf("got %q", got)
	}
}

func TestImportedColumnsHavePostgresTypes(t *testing.T) {
	got := texts(t, connect(t, serve(t, &Server{})), "SELECT relname, attname, format_type(atttypid, atttypmod) FROM pg_class c JOIN pg_attribute ON attrelid = c.oid")
	testkit.Contains(t, got, "t n bigint", "t day date", "t ver double precision")
}

func TestAPasswordIsChecked(t *testing.T) {
	address := serve(t, &Server{Password: "right"})
	_, err := pgx.Connect(t.Context(), address+"&password=wrong")
	testkit.Fails(t, err, "authentication failed")
	testkit.Check(t, connect(t, address+"&password=right").Ping(t.Context()))
}
