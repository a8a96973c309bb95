//go:build cgo

package sqlengine

import (
	"fmt"
	"slices"
	"strings"

	"example.com/strata/internal/base/value"
	"example.com/strata/internal/sql/sqltext"
)

var (
	plainTypes = map[value.Kind]string{
		value.Text: "VARCHAR", value.Boolean: "BOOLEAN", value.Date: "DATE", value.Duration: "INTERVAL", value.Interval: "INTERVAL",
		value.Binary: "BLOB", value.UUID: "UUID", value.JSON: "JSON", value.Null: "INTEGER",
	}
	integerTypes = map[int]string{8: "TINYINT", 16: "SMALLINT", 32: "INTEGER", 64: "BIGINT"}
	floatTypes   = map[int]string{32: "FLOAT", 64: "DOUBLE"}
)

// sqlType returns the type that DuckDB's own reader gives a column.
func sqlType(t *value.Type) string {
	switch t.Kind {
	case value.Integer:
		if t.Unsigned {
			return "U" + integerTypes[t.Bits]
		}
		return integerTypes[t.Bits]
	case value.Float:
		return floatTypes[t.Bits]
	case value.Decimal:
		return fmt.Sprintf("DECIMAL(%d, %d)", t.Precision, t.Scale)
	case value.Time, value.Timestamp:
		name := strings.ToUpper(string(t.Kind))
		if t.Zone != "" {
			name += "TZ"
		}
		if t.Scale == value.Nanos && (t.Zone == "" || t.Kind == value.Timestamp) {
			name += "_NS"
		}
		return name
	case value.List:
		return sqlType(t.Item()) + "[]"
	case value.Map:
		return fmt.Sprintf("MAP(%s, %s)", sqlType(&t.Fields[0].Type), sqlType(&t.Fields[1].Type))
	case value.Struct:
		return structType(t.Fields)
	}
	return plainTypes[t.Kind]
}

func structType(fields []value.Field) string {
	var definitions []string
	for _, field := range fields {
		definitions = append(definitions, sqltext.Name(field.Name)+" "+sqlType(&field.Type))
	}
	return "STRUCT(" + strings.Join(definitions, ", ") + ")"
}

// loadable makes doubles of the decimals that are too long for DuckDB, as its own reader does.
func loadable(t value.Type) value.Type {
	if t.Kind == value.Decimal && t.Precision > value.MaxPrecision {
		return value.Float64Type
	}
	t.Fields = slices.Clone(t.Fields)
	for i := range t.Fields {
		t.Fields[i].Type = loadable(t.Fields[i].Type)
	}
	return t
}
