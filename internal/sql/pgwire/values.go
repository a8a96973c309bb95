//go:build cgo

package pgwire

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/duckdb/duckdb-go/v2"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgtype"

	"example.com/strata/internal/sql/sqlengine"
	"example.com/strata/internal/sql/sqltext"
)

var oids = map[string]uint32{
	"BOOLEAN": pgtype.BoolOID, "TINYINT": pgtype.Int2OID, "SMALLINT": pgtype.Int2OID, "INTEGER": pgtype.Int4OID, "BIGINT": pgtype.Int8OID,
	"UTINYINT": pgtype.Int2OID, "USMALLINT": pgtype.Int4OID, "UINTEGER": pgtype.Int8OID,
	"UBIGINT": pgtype.NumericOID, "HUGEINT": pgtype.NumericOID, "DECIMAL": pgtype.NumericOID, "FLOAT": pgtype.Float4OID, "DOUBLE": pgtype.Float8OID,
	"BLOB": pgtype.ByteaOID, "DATE": pgtype.DateOID, "TIMESTAMP": pgtype.TimestampOID, "TIMESTAMPTZ": pgtype.TimestamptzOID,
}

func oidOf(kind string) uint32 {
	if name, _, _ := strings.Cut(kind, "("); oids[name] != 0 && !strings.HasSuffix(kind, "]") {
		return oids[name]
	}
	return pgtype.TextOID
}

// formatOf reads a list of formats, which has none for all text, and one for all alike.
func formatOf(formats []int16, i int) int16 {
	if len(formats) == 0 {
		return pgtype.TextFormatCode
	}
	return formats[min(i, len(formats)-1)]
}

func (s *session) describeRows(result *sqlengine.Result, formats []int16) {
	if result == nil {
		s.backend.Send(&pgproto3.NoData{})
		return
	}
	description := &pgproto3.RowDescription{}
	for i, name := range result.Names {
		description.Fields = append(description.Fields, pgproto3.FieldDescription{
			Name: []byte(name), DataTypeOID: oidOf(result.Types[i]), DataTypeSize: -1, TypeModifier: -1, Format: formatOf(formats, i),
		})
	}
	s.backend.Send(description)
}

// send sends a reply's rows, or most of them if that is not 0.
func (s *session) send(ctx context.Context, r *reply, formats []int16, most int64) error {
	if r.result == nil && r.tag == "" {
		s.backend.Send(&pgproto3.EmptyQueryResponse{})
		return nil
	} else if r.result == nil {
		s.backend.Send(&pgproto3.CommandComplete{CommandTag: []byte(r.tag)})
		return nil
	}
	values, row := make([]driver.Value, len(r.result.Names)), &pgproto3.DataRow{Values: make([][]byte, len(r.result.Names))}
	types := make([]uint32, len(values))
	for i, kind := range r.result.Types {
		types[i] = oidOf(kind)
	}
	for count := int64(0); r.left > 0; count, r.left, r.sent = count+1, r.left-1, r.sent+1 {
		if count == most && most > 0 {
			s.backend.Send(&pgproto3.PortalSuspended{})
			return nil
		}
		err := r.result.Next(values)
		if errors.Is(err, io.EOF) {
			break
		}
		for i := 0; i < len(values) && err == nil; i++ {
			row.Values[i], err = s.encode(row.Values[i], values[i], r.result.Types[i], types[i], formatOf(formats, i))
		}
		if err != nil {
			return err
		}
		if s.backend.Send(row); count%512 == 511 {
			if err := errors.Join(s.backend.Flush(), context.Cause(ctx)); err != nil {
				return err
			}
		}
	}
	s.backend.Send(&pgproto3.CommandComplete{CommandTag: fmt.Appendf(nil, "%s %d", r.tag, r.sent)})
	return nil
}

func (s *session) encode(buffer []byte, value any, kind string, oid uint32, format int16) ([]byte, error) {
	if buffer = buffer[:0]; buffer == nil {
		buffer = []byte{} // nil would be null
	}
	switch number, _ := value.(float64); {
	case value == nil:
		return nil, nil
	case oid == pgtype.TextOID:
		return append(buffer, sqlengine.Text(value, kind)...), nil
	case math.IsInf(number, 0) && format == pgtype.TextFormatCode:
		return append(buffer, strings.Replace(strings.TrimPrefix(fmt.Sprint(number), "+"), "Inf", "Infinity", 1)...), nil
	case oid == pgtype.NumericOID:
		var numeric pgtype.Numeric
		if err := numeric.Scan(sqlengine.Text(value, kind)); err != nil {
			return nil, err
		}
		value = numeric
	}
	return s.types.Encode(oid, format, value, buffer)
}

func parameterNumber(token string) (int, bool) {
	digits, isDollar := strings.CutPrefix(token, "$")
	number, err := strconv.ParseUint(digits, 10, 16)
	return int(number), isDollar && err == nil && number > 0
}

var parameterOIDs = map[duckdb.Type]uint32{
	duckdb.TYPE_BOOLEAN: pgtype.BoolOID, duckdb.TYPE_INTEGER: pgtype.Int4OID, duckdb.TYPE_BIGINT: pgtype.Int8OID, duckdb.TYPE_HUGEINT: pgtype.Int8OID,
	duckdb.TYPE_DOUBLE: pgtype.Float8OID, duckdb.TYPE_DECIMAL: pgtype.Float8OID, duckdb.TYPE_BLOB: pgtype.ByteaOID,
	duckdb.TYPE_DATE: pgtype.DateOID, duckdb.TYPE_TIMESTAMP: pgtype.TimestampOID,
}

// typeParameters gives the parameters that the client left untyped the types of their surroundings.
func (s *session) typeParameters(ctx context.Context, prepared *statement) error {
	for _, token := range sqltext.Tokens(prepared.text) {
		for number, ok := parameterNumber(token); ok && len(prepared.parameters) < number; {
			prepared.parameters = append(prepared.parameters, 0)
		}
	}
	if query, isQuery := asQuery(prepared.text); isQuery && slices.Contains(prepared.parameters, 0) {
		types, err := s.Engine.ParameterTypes(ctx, query)
		for i, kind := range types[:min(len(types), len(prepared.parameters))] {
			prepared.parameters[i] = cmp.Or(prepared.parameters[i], parameterOIDs[kind])
		}
		return err
	}
	return nil
}

// fillIn writes the parameters into the statement, as quoted literals.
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
		value, literal := values[number-1], "NULL"
		kind, typed := s.types.TypeForOID(prepared.parameters[number-1])
		if typed = typed && kind.OID != pgtype.UnknownOID; typed && value != nil && formatOf(formats, number-1) == pgtype.BinaryFormatCode {
			decoded, err := kind.Codec.DecodeValue(s.types, kind.OID, pgtype.BinaryFormatCode, value)
			if err == nil {
				value, err = s.types.Encode(kind.OID, pgtype.TextFormatCode, decoded, []byte{})
			}
			if err != nil {
				return "", err
			}
		}
		if value != nil {
			literal = sqltext.Literal(string(value))
		}
		if typed {
			name, isArray := strings.CutPrefix(kind.Name, "_")
			literal += "::" + name
			if isArray {
				literal += "[]"
			}
		}
		// The space keeps it from joining an E or a quote before it.
		tokens[i] = " " + literal
	}
	return strings.Join(tokens, ""), nil
}
