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

// parameterOID returns 0 for a parameter whose type is not known.
func (s *session) parameterOID(p sqlengine.Parameter) uint32 {
	if !p.IsList {
		return oids[p.Type]
	}
	element, _ := s.types.TypeForOID(cmp.Or(oids[p.Type], pgtype.TextOID))
	array, _ := s.types.TypeForName("_" + element.Name)
	return array.OID
}

// typeParameters gives the parameters that the client left untyped the types of their surroundings.
func (s *session) typeParameters(ctx context.Context, prepared *statement) error {
	for _, token := range sqltext.Tokens(prepared.text) {
		number, ok := parameterNumber(token)
		for ok && len(prepared.parameters) < number {
			prepared.parameters = append(prepared.parameters, 0)
		}
	}
	text := prepared.text
	if parts := declare.FindStringSubmatch(text); parts != nil {
		text = parts[3]
	}
	if !isQuery(text) || !slices.Contains(prepared.parameters, 0) {
		return nil
	}
	text, err := s.engineQuery(ctx, text, false)
	if err != nil {
		return err
	}
	tokens := sqltext.Tokens(text)
	var places, numbers []int
	var isElement []bool
	for i, token := range tokens {
		number, ok := parameterNumber(token)
		// DuckDB takes an oid for a bigint, and asyncpg could then never look a type up.
		if ok && tokenAt(tokens, i+1) == "::" && tokenAt(tokens, i+2) == "oid" && tokenAt(tokens, i+3) == "[" {
			prepared.parameters[number-1] = cmp.Or(prepared.parameters[number-1], pgtype.OIDArrayOID)
		}
		if ok && prepared.parameters[number-1] != 0 {
			tokens[i], _ = s.literal(nil, prepared.parameters[number-1], pgtype.TextFormatCode) // NULL cannot fail.
		} else if ok {
			places, numbers, isElement = append(places, i), append(numbers, number), append(isElement, dropQuantifier(tokens, i))
		}
	}
	var found []sqlengine.Parameter
	_, err = s.await(ctx, func() (*sqlengine.Result, error) {
		found = s.typesAt(ctx, tokens, places)
		return nil, nil
	})
	for i := 0; i < len(numbers) && err == nil; i++ {
		found[i].IsList = found[i].IsList || isElement[i]
		prepared.parameters[numbers[i]-1] = cmp.Or(prepared.parameters[numbers[i]-1], s.parameterOID(found[i]))
		if kind := found[i].Type; !found[i].IsList && (kind == duckdb.TYPE_TIMESTAMP_NS || kind == sqlengine.TypeTimestampTZNS || kind == sqlengine.TypeTimeNS) {
			prepared.inNanoseconds = append(prepared.inNanoseconds, numbers[i])
		}
	}
	return err
}

// dropQuantifier turns x = ANY($1) into x = ($1), whose type DuckDB can tell, and reports whether it did.
func dropQuantifier(tokens []string, i int) bool {
	if !isQuantified(tokens, i) {
		return false
	}
	tokens[neighbour(tokens, neighbour(tokens, i, -1), -1)] = " "
	return true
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
		oid, format := prepared.parameters[number-1], formatOf(formats, number-1)
		if format == pgtype.TextFormatCode && slices.Contains(prepared.inNanoseconds, number) {
			oid = 0 // PostgreSQL's type would cut it to microseconds.
		}
		literal, err := s.literal(values[number-1], oid, format)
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
	array, isArray := kind.Codec.(*pgtype.ArrayCodec)
	if !isArray {
		return literal + "::" + kind.Name, nil
	}
	elements, isList := arrayElements(string(value))
	if !isList || len(elements) == 0 {
		return literal + "::" + array.ElementType.Name + "[]", nil
	}
	literals := make([]string, len(elements))
	for i, element := range elements {
		literals[i], _ = s.literal(element, array.ElementType.OID, pgtype.TextFormatCode) // Only the binary format can fail.
	}
	return "([" + strings.Join(literals, ", ") + "])", nil
}
