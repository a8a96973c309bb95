//go:build cgo

package pgwire

import (
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"

	"example.com/strata/internal/sql/sqltext"
)

// translate rewrites the literals and casts that DuckDB would read otherwise than PostgreSQL.
func translate(query string) string {
	tokens := sqltext.Tokens(query)
	for i, token := range tokens {
		near := func(offset int) string {
			if i+offset < 0 || i+offset >= len(tokens) {
				return ""
			}
			return strings.ToLower(tokens[i+offset])
		}
		token = withoutEscapes(token)
		isCastString := strings.HasPrefix(token, "'") && near(1) == "::"
		isBareNumeric := near(0) == "numeric" && near(1) != "("
		switch {
		case isCastString && near(2) == "bytea" && strings.HasPrefix(token, `'\x`):
			token = fromHex(token)
		case isCastString && strings.HasPrefix(token, "'{") && isArrayType(near):
			token = arrayLiteral(token)
		case isCastString && slices.Contains(timeTypes, near(2)):
			token = withDuckDBsEra(token)
		case isBareNumeric && near(-1) == "::" && wholeNumber.MatchString(near(-2)):
			token = "DECIMAL(38, 0)"
		case isBareNumeric && (near(-1) == "::" || near(-2) == "as" && near(1) == ")"):
			token = "DOUBLE" // DuckDB's bare numeric has three decimals.
		}
		tokens[i] = token
	}
	return strings.Join(tokens, "")
}

var (
	wholeNumber = regexp.MustCompile(`^'?-?\d+'?$`)
	timeTypes   = []string{"date", "timestamp", "timestamptz"}
	// plainEscapes matches a string whose escapes are all among those that PostgreSQL writes.
	plainEscapes = regexp.MustCompile(`^[eE]'(?:[^'\\]|''|\\[\\'ntr])*'$`)
	escapes      = strings.NewReplacer(`\\`, `\`, `\'`, `''`, `''`, `''`, `\n`, "\n", `\t`, "\t", `\r`, "\r")
)

// withoutEscapes turns E'a\\b' into 'a\b'. It leaves rarer escapes to DuckDB.
func withoutEscapes(token string) string {
	if !plainEscapes.MatchString(token) {
		return token
	}
	return "'" + escapes.Replace(token[len("E'"):len(token)-1]) + "'"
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

// arrayLiteral turns '{a,b}' into (['a', 'b']).
func arrayLiteral(token string) string {
	var elements []*string
	text := strings.ReplaceAll(token[1:len(token)-1], "''", "'")
	if pgtype.NewMap().Scan(pgtype.TextArrayOID, pgtype.TextFormatCode, []byte(text), &elements) != nil {
		return token
	}
	literals := slices.Repeat([]string{"NULL"}, len(elements))
	for i, element := range elements {
		if element != nil {
			literals[i] = sqltext.Literal(*element)
		}
	}
	return "([" + strings.Join(literals, ", ") + "])"
}
