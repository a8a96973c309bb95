//go:build cgo

package pgwire

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/jackc/pgx/v5/pgtype"

	"example.com/strata/internal/sql/sqltext"
)

// translate rewrites the literals and casts that DuckDB would read otherwise than PostgreSQL.
func translate(query string) (string, error) {
	tokens := sqltext.Tokens(query)
	for i, token := range tokens {
		tokens[i] = withoutEscapes(token)
	}
	for i, token := range tokens {
		near := func(offset int) string { return tokenAt(tokens, i+offset) }
		isCastString := isString(token) && near(1) == "::"
		isType := near(-1) == "::" || near(-2) == "as" && (near(1) == ")" || near(1) == "(")
		switch {
		case near(0) == "to" && tokenAt(tokens, neighbour(tokens, i, -1)) == "similar":
			if err := translateSimilar(tokens, i); err != nil {
				return "", err
			}
		case near(0) == "pg_catalog" && near(1) == "." && (near(-1) == "::" || near(2) == "default"):
			token, tokens[i+1] = "", ""
			if near(2) == "default" {
				tokens[i+2] = `"C"`
			}
		case isCastString && near(2) == "bytea" && strings.HasPrefix(token, `'\x`):
			token = fromHex(token)
		case isCastString && strings.HasPrefix(token, "'{") && isArrayType(near), strings.HasPrefix(token, "'{") && isQuantified(tokens, i):
			token = arrayLiteral(token)
		case isCastString && slices.Contains(timeTypes, near(2)):
			if near(2) == "date" && !slices.Contains([]string{"timestamptz", "zone"}, tokenAt(tokens, neighbour(tokens, i, -1))) {
				token = zonedDate.ReplaceAllString(token, "$1$2")
			}
			token = withDuckDBsEra(token)
		case isType && near(0) == "float" && near(1) != "(":
			token = "DOUBLE"
		case isType && slices.Contains([]string{"char", "character", "bpchar"}, near(0)) && near(1) == "(":
			return "", &sqlError{"0A000", errors.New("text is never padded here; cast to varchar(n), or use rpad")}
		case near(0) == "regexp_matches" && near(1) == "(":
			return "", &sqlError{"0A000", errors.New("regexp_matches would not give PostgreSQL's rows; use ~, or regexp_extract")}
		}
		tokens[i] = token
	}
	return strings.Join(tokens, ""), nil
}

// tokenAt returns a token in lower case, or "" beyond the ends.
func tokenAt(tokens []string, i int) string {
	if i < 0 || i >= len(tokens) {
		return ""
	}
	return strings.ToLower(tokens[i])
}

// neighbour returns the place of the next token in a direction that is not blank.
func neighbour(tokens []string, i, step int) int {
	for i += step; i >= 0 && i < len(tokens) && strings.TrimSpace(tokens[i]) == ""; {
		i += step
	}
	return i
}

func isString(token string) bool { return len(token) >= 2 && token[0] == '\'' }

// isQuantified reports whether a token is all that is in the brackets of ANY or ALL.
func isQuantified(tokens []string, i int) bool {
	bracket := neighbour(tokens, i, -1)
	isAlone := tokenAt(tokens, bracket) == "(" && tokenAt(tokens, neighbour(tokens, i, +1)) == ")"
	return isAlone && slices.Contains([]string{"any", "all", "some"}, tokenAt(tokens, neighbour(tokens, bracket, -1)))
}

var (
	timeTypes = []string{"date", "timestamp", "timestamptz"}
	// zonedDate matches a date with an offset, as JDBC sends it.
	zonedDate = regexp.MustCompile(`^('\d+-\d\d-\d\d) [+-]\d\d[\d:]*((?: BC)?')$`)
	escape    = regexp.MustCompile(`(?s)''|\\(?:[0-7]{1,3}|x[[:xdigit:]]{1,2}|u[dD][89abAB][[:xdigit:]]{2}\\u[[:xdigit:]]{4}|u[[:xdigit:]]{4}|U[[:xdigit:]]{8}|.)`)
	letters   = map[string]string{"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t"}
)

// withoutEscapes turns E'a\\b' into 'a\b'. It leaves a string that is not closed to DuckDB.
func withoutEscapes(token string) string {
	if len(token) < len("E''") || !strings.EqualFold(token[:2], "E'") || !strings.HasSuffix(escape.ReplaceAllString(token[2:], ""), "'") {
		return token
	}
	return sqltext.Literal(escape.ReplaceAllStringFunc(token[2:len(token)-1], unescaped))
}

func unescaped(sequence string) string {
	number := func(digits string, base int) uint64 {
		n, _ := strconv.ParseUint(digits, base, 32) // The pattern has checked them.
		return n
	}
	switch code := sequence[1:]; {
	case code[0] >= '0' && code[0] <= '7':
		return string([]byte{byte(number(code, 8))})
	case len(code) == 1 || code[0] >= utf8.RuneSelf:
		return cmp.Or(letters[code], code)
	case code[0] == 'x':
		return string([]byte{byte(number(code[1:], 16))})
	case strings.Contains(code, `\`):
		return string(utf16.DecodeRune(rune(number(code[1:5], 16)), rune(number(code[7:], 16))))
	default:
		return string(rune(number(code[1:], 16)))
	}
}

// isArrayType looks for a bracket after the type of a cast, whose name may have up to four words.
func isArrayType(near func(offset int) string) bool {
	const lastPlace = 9
	for offset := 3; offset <= lastPlace; offset += 2 {
		if near(offset) != " " {
			return near(offset) == "["
		}
	}
	return false
}

// withDuckDBsEra turns '0044-03-15 12:00:00 BC' into '0044-03-15 (BC) 12:00:00'. DuckDB would
// take PostgreSQL's form for a year after Christ.
func withDuckDBsEra(token string) string {
	moment, isBC := strings.CutSuffix(token, " BC'")
	if !isBC {
		return token
	}
	date, clock, _ := strings.Cut(moment, " ")
	return strings.TrimSpace(date+" (BC) "+clock) + "'"
}

// arrayElements reads an array of one dimension. An element is nil for null.
func arrayElements(text string) (elements [][]byte, ok bool) {
	var array pgtype.Array[pgtype.Text]
	if pgtype.NewMap().Scan(pgtype.TextArrayOID, pgtype.TextFormatCode, []byte(text), &array) != nil || len(array.Dims) > 1 {
		return nil, false
	}
	elements = make([][]byte, len(array.Elements))
	for i, element := range array.Elements {
		if element.Valid {
			elements[i] = append([]byte{}, element.String...)
		}
	}
	return elements, true
}

// arrayLiteral turns '{a,b}' into (['a', 'b']).
func arrayLiteral(token string) string {
	elements, ok := arrayElements(unquoted(token))
	if !ok {
		return token
	}
	literals := slices.Repeat([]string{"NULL"}, len(elements))
	for i, element := range elements {
		if element != nil {
			literals[i] = sqltext.Literal(string(element))
		}
	}
	return "([" + strings.Join(literals, ", ") + "])"
}
