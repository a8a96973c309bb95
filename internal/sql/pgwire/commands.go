//go:build cgo

package pgwire

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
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

// A cursor is a result that is fetched in parts. One that is held outlives its transaction.
type cursor struct {
	*sqlengine.Result
	isHeld bool
}

const identifier = `("(?:[^"]|"")+"|\w+)`

var (
	control  = regexp.MustCompile(`(?i)^(SET|RESET|BEGIN|START|COMMIT|END|ROLLBACK|ABORT|SAVEPOINT|RELEASE|DISCARD|DEALLOCATE|CLOSE|DECLARE|FETCH|MOVE|UNLISTEN)\b`)
	declare  = regexp.MustCompile(`(?is)^DECLARE\s+` + identifier + `\s+(?:NO\s+SCROLL\s+)?CURSOR\s+(?:WITHOUT\s+HOLD\s+|(WITH\s+HOLD\s+))?FOR\s+(.*)$`)
	fetch    = regexp.MustCompile(`(?is)^(?:FETCH|MOVE)\s+(?:FORWARD\s+|NEXT\s+)?(?:([1-9]\d*|ALL)\s+)?(?:FROM\s+|IN\s+)?` + identifier + `$`)
	show     = regexp.MustCompile(`(?is)^SHOW\s+(.+)$`)
	lastName = regexp.MustCompile(identifier + `$`)
)

// nameOf reads an identifier as PostgreSQL does.
func nameOf(written string) string {
	if inner, isQuoted := strings.CutPrefix(written, `"`); isQuoted {
		return strings.ReplaceAll(strings.TrimSuffix(inner, `"`), `""`, `"`)
	}
	return strings.ToLower(written)
}

func (s *session) run(ctx context.Context, text string) (*reply, error) {
	if isQuery(text) {
		result, err := s.query(ctx, text)
		if err != nil {
			return nil, err
		}
		return &reply{tag: "SELECT", result: result, left: math.MaxInt64, ownsResult: true}, nil
	}
	words := strings.Fields(strings.ToUpper(text))
	if len(words) == 0 {
		return &reply{}, nil
	}
	name, isAll := nameOf(lastName.FindString(text)), words[len(words)-1] == "ALL"
	done := &reply{tag: words[0]}
	switch words[0] {
	case "BEGIN", "START":
		s.status = 'T'
		return done, s.setIsolation(ctx, isolation, text)
	case "COMMIT", "END", "ROLLBACK", "ABORT":
		if !slices.Contains(words, "TO") { // ROLLBACK TO a savepoint stays in the transaction.
			s.status = 'I'
			s.settle(words[0] == "COMMIT" || words[0] == "END")
		}
	case "SET":
		return done, s.runSet(ctx, text)
	case "RESET":
		return done, s.reset(ctx, settingName(text[len("RESET"):]), false)
	case "DISCARD":
		if isAll {
			done.tag = "DISCARD ALL"
			s.forgetStatements(func(string) bool { return true })
			s.closeCursors(func(string, cursor) bool { return true })
			return done, s.reset(ctx, "all", false)
		}
	case "DEALLOCATE":
		s.forgetStatements(func(other string) bool { return other == name || isAll && other != "" })
		if isAll {
			done.tag = "DEALLOCATE ALL"
		}
	case "CLOSE":
		s.closeCursors(func(other string, _ cursor) bool { return other == name || isAll })
	case "DECLARE":
		return s.declare(ctx, text)
	case "FETCH":
		return s.fetch(text)
	case "MOVE":
		return s.move(text)
	}
	return done, nil
}

var errCursor = &sqlError{"0A000", errors.New("cursors only go forward: DECLARE name CURSOR FOR query, and FETCH or MOVE a count")}

func (s *session) fetch(text string) (*reply, error) {
	parts := fetch.FindStringSubmatch(text)
	if parts == nil {
		return nil, errCursor
	}
	open, isOpen := s.cursors[nameOf(parts[2])]
	if !isOpen {
		return nil, errUnknownName
	}
	left, err := strconv.ParseInt(cmp.Or(parts[1], "1"), 10, 64)
	if err != nil { // The count is ALL, or as good as that.
		left = math.MaxInt64
	}
	return &reply{tag: "FETCH", result: open.Result, left: left}, nil
}

func (s *session) move(text string) (*reply, error) {
	r, err := s.fetch(text)
	for err == nil && r.sent < r.left {
		if err = r.result.Next(); err == nil {
			r.sent++
		}
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	return &reply{tag: fmt.Sprint("MOVE ", r.sent)}, nil
}

func (s *session) declare(ctx context.Context, text string) (*reply, error) {
	parts := declare.FindStringSubmatch(text)
	if parts == nil {
		return nil, errCursor
	}
	name := nameOf(parts[1])
	s.closeCursors(func(other string, _ cursor) bool { return other == name })
	if len(s.cursors) >= maxOpen {
		return nil, errTooMany
	}
	result, err := s.query(ctx, parts[3])
	if err != nil {
		return nil, err
	}
	s.cursors[name] = cursor{result, parts[2] != ""}
	return &reply{tag: "DECLARE CURSOR"}, nil
}

// isQuery is false for a statement that only steers the session.
func isQuery(text string) bool { return text != "" && !control.MatchString(text) }

// engineQuery returns the engine's form of a query.
func (s *session) engineQuery(ctx context.Context, text string, isToRun bool) (string, error) {
	if parts := show.FindStringSubmatch(text); parts != nil && !matches(`(all\s+)?tables`, parts[1]) {
		name, err := properName(settingName(parts[1]))
		return fmt.Sprintf("SELECT %s AS %s", sqltext.Literal(s.settings.current[name]), sqltext.Name(name)), err
	} else if parts != nil {
		return "SELECT table_name AS name FROM information_schema.tables ORDER BY 1", nil
	}
	text, err := s.withSettings(ctx, text, isToRun)
	if err != nil {
		return "", err
	}
	return translate(text)
}
