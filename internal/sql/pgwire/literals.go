//go:build cgo

package pgwire

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/duckdb/duckdb-go/v2"

	"example.com/strata/internal/sql/sqlengine"
	"example.com/strata/internal/sql/sqltext"
)

var (
	byteaLiteral = regexp.MustCompile(`^'\\x[[:xdigit:]]*'$`)
	eraLiteral   = regexp.MustCompile(`^'\d+-\d+-\d+[^']* BC'$`)
	eraOIDs      = []uint32{oids[duckdb.TYPE_DATE], oids[duckdb.TYPE_TIMESTAMP], oids[duckdb.TYPE_TIMESTAMP_TZ]}
)

// query runs a query that has been translated.
func (s *session) query(ctx context.Context, query string) (*sqlengine.Result, error) {
	return s.Engine.Run(ctx, s.translateUncast(ctx, query), s.mode)
}

// translateUncast rewrites the strings that are bytes or times only by their surroundings, as in
// b = '\x00', for which postgres_fdw writes no cast.
func (s *session) translateUncast(ctx context.Context, query string) string {
	tokens := sqltext.Tokens(query)
	var places []int
	for i, token := range tokens {
		if byteaLiteral.MatchString(token) || eraLiteral.MatchString(token) {
			places = append(places, i)
		}
	}
	if len(places) == 0 {
		return query
	}
	types := s.typesAt(ctx, tokens, places...)
	for n, i := range places {
		if types[n] == duckdb.TYPE_INVALID { // One string without a type may leave all without one.
			types[n] = s.typesAt(ctx, tokens, i)[0]
		}
		switch {
		case types[n] == duckdb.TYPE_BLOB && byteaLiteral.MatchString(tokens[i]):
			tokens[i] = fromHex(tokens[i])
		case slices.Contains(eraOIDs, oids[types[n]]):
			tokens[i] = withDuckDBsEra(tokens[i])
		}
	}
	return strings.Join(tokens, "")
}

// typesAt learns the types of some tokens by making them parameters. They are invalid if that fails.
func (s *session) typesAt(ctx context.Context, tokens []string, places ...int) []duckdb.Type {
	probe := slices.Clone(tokens)
	for n, i := range places {
		probe[i] = fmt.Sprintf(" $%d ", n+1)
	}
	types, err := s.Engine.ParameterTypes(ctx, strings.Join(probe, ""))
	if err != nil || len(types) != len(places) {
		return make([]duckdb.Type, len(places))
	}
	return types
}

// fromHex turns '\x00' into a call that gives its bytes.
func fromHex(token string) string {
	return " from_hex('" + strings.TrimPrefix(token, `'\x`) + ")"
}
