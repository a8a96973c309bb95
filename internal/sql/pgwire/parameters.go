//go:build cgo

package pgwire

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/duckdb/duckdb-go/v2"
	"github.com/jackc/pgx/v5/pgtype"

	"example.com/strata/internal/sql/sqlengine"
	"example.com/strata/internal/sql/sqltext"
)

func parameterNumber(token string) (int, bool) {
	digits, isDollar := strings.CutPrefix(token, "$")
	number, err := strconv.ParseUint(digits, 10, 16)
	return int(number), isDollar && err == nil && number > 0
}

// parameterOID returns 0 for a parameter that is best given as untyped text.
func parameterOID(kind duckdb.Type) uint32 {
	if kind == duckdb.TYPE_TIMESTAMP_NS || kind == sqlengine.TypeTimestampTZNS || kind == sqlengine.TypeTimeNS {
		return 0 // PostgreSQL's types would cut it to microseconds.
	}
	return oids[kind]
}

// typeParameters gives the parameters that the client left untyped the types of their surroundings.
func (s *session) typeParameters(ctx context.Context, prepared *statement) error {
	for _, token := range sqltext.Tokens(prepared.text) {
		number, ok := parameterNumber(token)
		for ok && len(prepared.parameters) < number {
			prepared.parameters = append(prepared.parameters, 0)
		}
	}
	if query, isQuery := asQuery(prepared.text); isQuery && slices.Contains(prepared.parameters, 0) {
		types, err := s.Engine.ParameterTypes(ctx, query)
		for i, kind := range types[:min(len(types), len(prepared.parameters))] {
			prepared.parameters[i] = cmp.Or(prepared.parameters[i], parameterOID(kind))
		}
		return err
	}
	return nil
}

// fillIn writes the parameters into the statement, as literals.
func (s *session) fillIn(prepared *statement, values [][]byte, formats []int16) (string, error) {
	if len(values) != len(prepared.parameters) {
		return "", &sqlError{"08P01", fmt.Errorf("the statement takes %d parameters, not %d", len(prepared.parameters), len(values))}
	}
	tokens := sqltext.Tokens(prepared.text)
	for i, token := range tokens {
		number, ok := parameterNumber(token)
		if !ok {
			continue
		}
		literal, err := s.literal(values[number-1], prepared.parameters[number-1], formatOf(formats, number-1))
		if err != nil {
			return "", err
		}
		// The space keeps it from joining an E or a quote before it.
		tokens[i] = " " + literal
	}
	return strings.Join(tokens, ""), nil
}

var plainDecimal = regexp.MustCompile(`^-?\d+(\.\d+)?$`)

// literal returns a parameter as SQL. A nil value is null.
func (s *session) literal(value []byte, oid uint32, format int16) (literal string, err error) {
	kind, isTyped := s.types.TypeForOID(oid)
	isTyped = isTyped && oid != pgtype.UnknownOID
	if isTyped && value != nil && format == pgtype.BinaryFormatCode {
		if value, err = s.recode(value, oid, pgtype.BinaryFormatCode, pgtype.TextFormatCode); err != nil {
			return "", err
		}
	}
	if oid == pgtype.NumericOID && plainDecimal.Match(value) {
		return "(" + string(value) + ")", nil // A cast to numeric would round it to a double.
	}
	literal = "NULL"
	if value != nil {
		literal = sqltext.Literal(string(value))
	}
	if !isTyped {
		return literal, nil
	}
	if element, isArray := strings.CutPrefix(kind.Name, "_"); isArray {
		return literal + "::" + element + "[]", nil
	}
	return literal + "::" + kind.Name, nil
}
