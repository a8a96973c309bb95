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

// translateUncast rewrites the strings that are bytes, times or arrays only by their surroundings, as
// in b = '\x00', for which postgres_fdw writes no cast.
func (s *session) translateUncast(ctx context.Context, query string) string {
	tokens := sqltext.Tokens(query)
	var places []int
	for i, token := range tokens {
		if byteaLiteral.MatchString(token) || eraLiteral.MatchString(token) || strings.HasPrefix(token, "'{") {
			places = append(places, i)
		}
	}
	if len(places) == 0 {
		return query
	}
	for n, found := range s.typesAt(ctx, tokens, places) {
		switch i := places[n]; {
		case found.IsList:
			tokens[i] = arrayLiteral(tokens[i])
		case found.Type == duckdb.TYPE_BLOB && byteaLiteral.MatchString(tokens[i]):
			tokens[i] = fromHex(tokens[i])
		case slices.Contains(eraOIDs, oids[found.Type]):
			tokens[i] = withDuckDBsEra(tokens[i])
		}
	}
	return strings.Join(tokens, "")
}

// typesAt learns the types of some tokens by making them parameters. They are invalid if that fails.
func (s *session) typesAt(ctx context.Context, tokens []string, places []int) []sqlengine.Parameter {
	probe := func(places ...int) []sqlengine.Parameter {
		changed := slices.Clone(tokens)
		for i, token := range changed {
			if _, isParameter := parameterNumber(token); isParameter {
				changed[i] = " NULL"
			}
		}
		for n, i := range places {
			changed[i] = fmt.Sprintf(" $%d ", n+1)
		}
		types, err := s.Engine.ParameterTypes(ctx, strings.Join(changed, ""))
		if err != nil || len(types) != len(places) {
			return make([]sqlengine.Parameter, len(places))
		}
		return types
	}
	const mostProbes = 50
	types := probe(places...)
	for n, i := range places[:min(len(places), mostProbes)] {
		if types[n].Type == duckdb.TYPE_INVALID && len(places) > 1 { // One without a type may leave all without one.
			types[n] = probe(i)[0]
		}
	}
	return types
}

// fromHex turns '\x00' into a call that gives its bytes.
func fromHex(token string) string {
	return " from_hex('" + strings.TrimPrefix(token, `'\x`) + ")"
}
