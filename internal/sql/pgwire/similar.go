//go:build cgo

package pgwire

import (
	"errors"
	"regexp"
	"strings"

	"example.com/strata/internal/sql/sqltext"
)

var errSimilar = &sqlError{"0A000", errors.New("SIMILAR TO takes a pattern, and an ESCAPE of at most one character, only as constants")}

// translateSimilar turns the pattern after SIMILAR TO into the regular expression that DuckDB takes it for.
func translateSimilar(tokens []string, to int) error {
	pattern := neighbour(tokens, to, +1)
	if _, isParameter := parameterNumber(tokenAt(tokens, pattern)); isParameter || tokenAt(tokens, pattern) == "null" {
		return nil
	}
	after := afterCast(tokens, pattern)
	escape := `\`
	if tokenAt(tokens, after) == "escape" {
		given := neighbour(tokens, after, +1)
		if !isString(tokenAt(tokens, given)) {
			return errSimilar
		}
		escape = unquoted(tokens[given])
		end := min(afterCast(tokens, given), len(tokens))
		clear(tokens[after:end])
		tokens[after], after = " ", end
	}
	if !isString(tokenAt(tokens, pattern)) || tokenAt(tokens, after) == "|" || len([]rune(escape)) > 1 {
		return errSimilar
	}
	tokens[pattern] = sqltext.Literal(similarToRegexp(unquoted(tokens[pattern]), escape))
	return nil
}

// afterCast returns the place of the next token, but for a cast to a type of one word.
func afterCast(tokens []string, i int) int {
	if i = neighbour(tokens, i, +1); tokenAt(tokens, i) == "::" {
		return neighbour(tokens, neighbour(tokens, i, +1), +1)
	}
	return i
}

func similarToRegexp(pattern, escape string) string {
	var out strings.Builder
	isEscaped, depth := false, 0
	for _, c := range strings.Split(pattern, "") {
		switch {
		case isEscaped && strings.Contains("dDsSwW", c):
			out.WriteString(`\` + c)
		case isEscaped || c == `\` && c != escape || depth == 0 && c != escape && strings.Contains(".^$", c):
			out.WriteString(regexp.QuoteMeta(c))
		case c == escape:
		case c == "%" && depth == 0:
			out.WriteString(".*")
		case c == "_" && depth == 0:
			out.WriteString(".")
		case c == "[":
			depth++
			out.WriteString(c)
		case c == "]":
			depth = max(depth-1, 0)
			out.WriteString(c)
		default:
			out.WriteString(c)
		}
		isEscaped = !isEscaped && c == escape
	}
	return "(?s)" + out.String()
}
