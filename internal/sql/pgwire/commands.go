//go:build cgo

package pgwire

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"example.com/strata/internal/sql/sqlengine"
	"example.com/strata/internal/sql/sqltext"
)

// A reply is what a statement gives: a tag, and perhaps rows.
type reply struct {
	tag    string
	result *sqlengine.Result
	// left is how many more rows it may send, and sent how many it has.
	left, sent int64
	ownsResult bool
}

func (r *reply) close() {
	if r != nil && r.ownsResult {
		r.result.Close()
	}
}

var (
	control = regexp.MustCompile(`(?i)^(SET|RESET|BEGIN|START|COMMIT|END|ROLLBACK|ABORT|SAVEPOINT|RELEASE|DISCARD|DEALLOCATE|CLOSE|DECLARE|FETCH)\b`)
	declare = regexp.MustCompile(`(?is)^DECLARE\s+("[^"]+"|\w+)\s+(?:NO\s+SCROLL\s+)?CURSOR\s+(?:WITHOUT\s+HOLD\s+)?FOR\s+(.*)$`)
	fetch   = regexp.MustCompile(`(?is)^FETCH\s+(?:FORWARD\s+|NEXT\s+)?(?:(\d+|ALL)\s+)?(?:FROM\s+|IN\s+)?("[^"]+"|\w+)$`)
	show    = regexp.MustCompile(`(?i)^SHOW\s+(\w+)$`)
)

func fetchedCursor(text string) string {
	if parts := fetch.FindStringSubmatch(text); parts != nil {
		return strings.Trim(parts[2], `"`)
	}
	return ""
}

func (s *session) run(ctx context.Context, text string) (*reply, error) {
	if query, isQuery := asQuery(text); isQuery {
		result, err := s.Engine.Run(ctx, query, s.mode)
		if err != nil {
			return nil, err
		}
		return &reply{tag: "SELECT", result: result, left: math.MaxInt64, ownsResult: true}, nil
	}
	words := append(strings.Fields(strings.ToUpper(text)), "")
	name := strings.Trim(text[strings.LastIndexAny(text, " \t\n")+1:], `"`)
	switch words[0] {
	case "BEGIN", "START":
		s.status = 'T'
	case "COMMIT", "END", "ROLLBACK", "ABORT":
		if !strings.Contains(strings.Join(words, " "), " TO ") {
			s.status = 'I'
		}
	case "SET":
		// Settings have no effect. This one gives postgres_fdw away, whatever name it uses.
		s.mode.NoEstimates = s.mode.NoEstimates || text == "SET search_path = pg_catalog"
	case "DEALLOCATE":
		delete(s.statements, name)
	case "CLOSE":
		s.closeCursor(name)
	case "DECLARE":
		return s.declare(ctx, text)
	case "FETCH":
		cursor := s.cursors[fetchedCursor(text)]
		if cursor == nil {
			return nil, errUnknownName
		}
		count := fetch.FindStringSubmatch(text)[1]
		left, _ := strconv.ParseInt(cmp.Or(count, "1"), 10, 64)
		if strings.EqualFold(count, "ALL") {
			left = math.MaxInt64
		}
		return &reply{tag: "FETCH", result: cursor, left: left}, nil
	}
	return &reply{tag: words[0]}, nil
}

func (s *session) declare(ctx context.Context, text string) (*reply, error) {
	parts := declare.FindStringSubmatch(text)
	if parts == nil {
		return nil, &sqlError{"0A000", errors.New("cursors only go forward, within one transaction: DECLARE name CURSOR FOR query")}
	}
	result, err := s.Engine.Run(ctx, translate(parts[2]), s.mode)
	if err != nil {
		return nil, err
	}
	name := strings.Trim(parts[1], `"`)
	s.closeCursor(name)
	s.cursors[name] = result
	return &reply{tag: "DECLARE CURSOR"}, nil
}

// catalogQueries answers what postgres_fdw and psql ask of PostgreSQL's catalogue. Text has the
// collation C, since it is compared here byte by byte.
var catalogQueries = []struct{ sign, answer string }{
	{"SELECT 1 FROM pg_catalog.pg_namespace WHERE nspname = 'public'", "SELECT 1"},
	{"SELECT 1 FROM pg_catalog.pg_namespace WHERE nspname", "SELECT 1 WHERE false"},
	{"format_type(atttypid, atttypmod)", `SELECT table_name, column_name,
		` + postgresTypes + `,
		false, NULL::VARCHAR, NULL::VARCHAR, if(data_type = 'VARCHAR', 'C', NULL), if(data_type = 'VARCHAR', 'pg_catalog', NULL)
		FROM information_schema.columns WHERE table_schema = 'main' ORDER BY table_name, ordinal_position`},
	{"SELECT pg_catalog.pg_relation_size(", "SELECT 1000"},
	{"SELECT reltuples, relkind FROM pg_catalog.pg_class", "SELECT -1, 'v'"},
	{"pg_catalog.pg_get_userbyid(c.relowner)", `SELECT 'public' AS "Schema", table_name AS "Name", 'table' AS "Type", 'strata' AS "Owner"
		FROM information_schema.tables WHERE table_schema = 'main' ORDER BY 2`},
}

// asQuery returns the engine's query for a statement, unless that only steers the session.
func asQuery(text string) (query string, isQuery bool) {
	if text == "" || control.FindString(text) != "" {
		return "", false
	}
	if parts := show.FindStringSubmatch(text); parts != nil && parameters[parts[1]] != "" {
		return fmt.Sprintf("SELECT %s AS %s", sqltext.Literal(parameters[parts[1]]), parts[1]), true
	}
	for _, known := range catalogQueries {
		if strings.Contains(text, known.sign) {
			return known.answer, true
		}
	}
	return translate(text), true
}

// postgresTypes gives the type of PostgreSQL that reads the text of each of DuckDB's.
const postgresTypes = `CASE
	WHEN regexp_matches(data_type, '^(STRUCT|MAP|JSON)|\]$') THEN 'json'
	WHEN data_type IN ('TINYINT', 'UTINYINT', 'SMALLINT') THEN 'smallint'
	WHEN data_type IN ('USMALLINT', 'INTEGER') THEN 'integer'
	WHEN data_type IN ('UINTEGER', 'BIGINT') THEN 'bigint'
	WHEN data_type IN ('UBIGINT', 'HUGEINT') THEN 'numeric'
	WHEN starts_with(data_type, 'DECIMAL') THEN replace(data_type, 'DECIMAL', 'numeric')
	WHEN data_type = 'FLOAT' THEN 'real'
	WHEN data_type = 'DOUBLE' THEN 'double precision'
	WHEN data_type = 'BLOB' THEN 'bytea'
	WHEN data_type IN ('BOOLEAN', 'DATE', 'TIME', 'TIMESTAMP', 'TIMESTAMP WITH TIME ZONE', 'UUID', 'INTERVAL') THEN lower(data_type)
	ELSE 'text' END`
