//go:build cgo

package pgwire

import (
	"slices"
	"testing"

	"github.com/jackc/pgx/v5/pgtype"

	"example.com/strata/internal/sql/sqltext"
)

func TestLiteralsMeanWhatTheyDoInPostgres(t *testing.T) {
	conn := connect(t, serve(t, &Server{}))
	for expression, want := range map[string]string{
		`E'a\\b\'c'`: `a\b'c`, `E'\x41\101'`: "AA", `octet_length(E'\\x00ff'::bytea)`: "2",
		`'a b' = ANY ('{"a b",NULL}'::text[])`: "t", `0.5 = ANY ('{0.5}'::double precision[])`: "t",
		`len('{"2024-01-01 00:00:00"}'::timestamp without time zone[])`: "1",
		"0.00045::numeric": "0.00045", "9007199254740993::numeric": "9007199254740993", "'-9007199254740993'::numeric": "-9007199254740993",
		"CAST(0.00045 AS numeric)": "0.00045", "1.26::numeric(3,1)": "1.3", "'0044-03-15 12:00:00 BC'::timestamp": "0044-03-15 12:00:00 BC",
	} {
		if got := texts(t, conn, "SELECT "+expression); got != want {
			t.Errorf("%s is %s, want %s", expression, got, want)
		}
	}
}

func TestAStringWithoutACastTakesItsColumnsType(t *testing.T) {
	const query = `SELECT count(*) FROM (SELECT encode('ab') AS b, '\x6162' AS s, DATE '0044-03-15 (BC)' AS d)
		WHERE b = E'\\x6162' AND s = E'\\x6162' AND d = '0044-03-15 BC'`
	conn := connect(t, serve(t, &Server{}))
	for _, script := range []string{query, "BEGIN; DECLARE c CURSOR FOR " + query + "; FETCH c"} {
		if got := texts(t, conn, script); got != "1" {
			t.Errorf("%s counts %s", script, got)
		}
	}
}

func FuzzTranslate(f *testing.F) {
	for _, seed := range []string{`E'\\x00'::bytea`, `'{a,"b''"}'::text[]`, "1::numeric", "E'", `'; --\`, "' BC'::date"} {
		f.Add(seed, uint32(pgtype.TextOID))
		f.Add(seed, uint32(pgtype.TextArrayOID))
	}
	s := newSession(&Server{}, nil)
	f.Fuzz(func(t *testing.T, text string, oid uint32) {
		_, _ = translate(text) // It must not panic.
		filled, err := s.fillIn(&statement{text: "SELECT $1; end", parameters: []uint32{oid}}, [][]byte{[]byte(text)}, nil)
		if err != nil {
			t.Fatal(err)
		}
		translated, err := translate(filled)
		if err != nil {
			t.Fatal(err)
		}
		if statements := sqltext.Statements(translated); len(statements) != 2 || !slices.Contains(statements, "end") {
			t.Errorf("the parameter %q leaves its quotes: %q", text, statements)
		}
	})
}
