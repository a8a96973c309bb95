//go:build cgo

package pgwire

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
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
		result, err := s.query(ctx, query)
		if err != nil {
			return nil, err
		}
		return &reply{tag: "SELECT", result: result, left: math.MaxInt64, ownsResult: true}, nil
	}
	words := strings.Fields(strings.ToUpper(text))
	if len(words) == 0 {
		return &reply{}, nil
	}
	lastWord := text[strings.LastIndexAny(text, " \t\n")+1:]
	name := strings.Trim(lastWord, `"`)
	switch words[0] {
	case "BEGIN", "START":
		s.status = 'T'
	case "COMMIT", "END", "ROLLBACK", "ABORT":
		if !slices.Contains(words, "TO") { // ROLLBACK TO a savepoint stays in the transaction.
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
		return s.fetch(text)
	}
	return &reply{tag: words[0]}, nil
}

func (s *session) fetch(text string) (*reply, error) {
	parts := fetch.FindStringSubmatch(text)
	cursor := s.cursors[fetchedCursor(text)]
	if parts == nil || cursor == nil {
		return nil, errUnknownName
	}
	left, err := strconv.ParseInt(cmp.Or(parts[1], "1"), 10, 64)
	if err != nil { // The count is ALL, or as good as that.
		left = math.MaxInt64
	}
	return &reply{tag: "FETCH", result: cursor, left: left}, nil
}

func (s *session) declare(ctx context.Context, text string) (*reply, error) {
	parts := declare.FindStringSubmatch(text)
	if parts == nil {
		return nil, &sqlError{"0A000", errors.New("cursors only go forward, within one transaction: DECLARE name CURSOR FOR query")}
	}
	result, err := s.query(ctx, translate(parts[2]))
	if err != nil {
		return nil, err
	}
	name := strings.Trim(parts[1], `"`)
	s.closeCursor(name)
	s.cursors[name] = result
	return &reply{tag: "DECLARE CURSOR"}, nil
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
