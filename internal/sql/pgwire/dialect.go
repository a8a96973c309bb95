//go:build cgo

package pgwire

import (
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"

	"example.com/strata/internal/sql/sqltext"
)

var escapes = strings.NewReplacer(`\\`, `\`, `\'`, `''`, `''`, `''`, `\n`, "\n", `\t`, "\t", `\r`, "\r")

// translate rewrites the literals and casts that DuckDB would read otherwise than PostgreSQL.
func translate(query string) string {
	tokens := sqltext.Tokens(query)
	at := func(i int) string {
		if i < 0 || i >= len(tokens) {
			return ""
		}
		return strings.ToLower(tokens[i])
	}
	for i, token := range tokens {
		if strings.HasPrefix(at(i), "e'") {
			token = "'" + escapes.Replace(token[2:len(token)-1]) + "'"
			tokens[i] = token
		}
		isCast := strings.HasPrefix(token, "'") && len(token) > 1 && at(i+1) == "::"
		switch {
		case isCast && at(i+2) == "bytea" && strings.HasPrefix(token, `'\x`):
			tokens[i] = "from_hex('" + token[3:] + ")"
		case isCast && strings.HasPrefix(token, "'{") && slices.Contains([]string{at(i + 3), at(i + 5)}, "["):
			tokens[i] = arrayLiteral(token)
		case at(i) == "numeric" && at(i+1) != "(" && (at(i-1) == "::" || at(i-2) == "as" && at(i+1) == ")"):
			// DuckDB's bare numeric has three decimals. A whole constant stays exact.
			if tokens[i] = "DOUBLE"; at(i-1) == "::" && strings.Trim(at(i-2), "0123456789") == "" {
				tokens[i] = "DECIMAL(38, 0)"
			}
		}
	}
	return strings.Join(tokens, "")
}

// arrayLiteral turns '{a,b}' into (['a', 'b']).
func arrayLiteral(token string) string {
	var elements []*string
	if pgtype.NewMap().Scan(pgtype.TextArrayOID, pgtype.TextFormatCode, []byte(strings.ReplaceAll(token[1:len(token)-1], "''", "'")), &elements) != nil {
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
