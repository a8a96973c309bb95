//go:build cgo

package pgwire

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"strings"

	"github.com/duckdb/duckdb-go/v2"
	"github.com/jackc/pgx/v5/pgtype"

	"example.com/strata/internal/sql/sqlengine"
)

var oids = map[duckdb.Type]uint32{
	duckdb.TYPE_BOOLEAN: pgtype.BoolOID, duckdb.TYPE_BLOB: pgtype.ByteaOID, duckdb.TYPE_UUID: pgtype.UUIDOID,
	duckdb.TYPE_TINYINT: pgtype.Int2OID, duckdb.TYPE_SMALLINT: pgtype.Int2OID, duckdb.TYPE_INTEGER: pgtype.Int4OID, duckdb.TYPE_BIGINT: pgtype.Int8OID,
	duckdb.TYPE_UTINYINT: pgtype.Int2OID, duckdb.TYPE_USMALLINT: pgtype.Int4OID, duckdb.TYPE_UINTEGER: pgtype.Int8OID,
	duckdb.TYPE_UBIGINT: pgtype.NumericOID, duckdb.TYPE_HUGEINT: pgtype.NumericOID, duckdb.TYPE_UHUGEINT: pgtype.NumericOID, duckdb.TYPE_DECIMAL: pgtype.NumericOID,
	duckdb.TYPE_FLOAT: pgtype.Float4OID, duckdb.TYPE_DOUBLE: pgtype.Float8OID,
	duckdb.TYPE_DATE: pgtype.DateOID, duckdb.TYPE_TIME: pgtype.TimeOID, sqlengine.TypeTimeNS: pgtype.TimeOID, duckdb.TYPE_INTERVAL: pgtype.IntervalOID,
	duckdb.TYPE_TIMESTAMP_S: pgtype.TimestampOID, duckdb.TYPE_TIMESTAMP_MS: pgtype.TimestampOID,
	duckdb.TYPE_TIMESTAMP: pgtype.TimestampOID, duckdb.TYPE_TIMESTAMP_NS: pgtype.TimestampOID,
	duckdb.TYPE_TIMESTAMP_TZ: pgtype.TimestamptzOID, sqlengine.TypeTimestampTZNS: pgtype.TimestamptzOID,
}

func oidOf(column sqlengine.Column) uint32 {
	if column.IsJSON {
		return pgtype.JSONOID
	}
	return cmp.Or(oids[column.Type], pgtype.TextOID)
}

var floatWords = map[string]string{"+Inf": "Infinity", "-Inf": "-Infinity"}

// postgresText turns the engine's text of a value into PostgreSQL's. It may overwrite it.
func postgresText(text []byte, oid uint32) ([]byte, error) {
	switch oid {
	case pgtype.BoolOID:
		return text[:len("t")], nil
	case pgtype.Float4OID, pgtype.Float8OID:
		if word, ok := floatWords[string(text)]; ok {
			return append(text[:0], word...), nil
		}
	case pgtype.ByteaOID:
		data, err := base64.StdEncoding.AppendDecode(nil, text)
		return hex.AppendEncode(append(text[:0], `\x`...), data), err
	case pgtype.IntervalOID:
		return bytes.Replace(text, []byte("month"), []byte("mon"), 1), nil
	case pgtype.DateOID, pgtype.TimestampOID, pgtype.TimestamptzOID:
		if bytes.Contains(text, []byte(" (BC)")) {
			return []byte(strings.Replace(string(text), " (BC)", "", 1) + " BC"), nil
		}
	}
	return text, nil
}

// recode turns a value of a known type from one of the protocol's formats into the other.
func (s *session) recode(data []byte, oid uint32, from, to int16) ([]byte, error) {
	kind, _ := s.types.TypeForOID(oid)
	decoded, err := kind.Codec.DecodeValue(s.types, oid, from, data)
	if err != nil {
		return nil, err
	}
	if infinity, ok := decoded.(pgtype.InfinityModifier); ok {
		decoded = map[uint32]any{ // The codecs give a value that they do not take.
			pgtype.DateOID:        pgtype.Date{InfinityModifier: infinity, Valid: true},
			pgtype.TimestampOID:   pgtype.Timestamp{InfinityModifier: infinity, Valid: true},
			pgtype.TimestamptzOID: pgtype.Timestamptz{InfinityModifier: infinity, Valid: true},
		}[oid]
	}
	return s.types.Encode(oid, to, decoded, []byte{})
}
