//go:build cgo

package sqlengine

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/duckdb/duckdb-go/v2"
	"github.com/duckdb/duckdb-go/v2/mapping"

	"example.com/strata/internal/base/value"
	"example.com/strata/internal/sql/sqltext"
)

// The types that the driver has no name for.
const (
	TypeTimeNS        duckdb.Type = 39
	TypeTimestampTZNS duckdb.Type = 42
)

// printedTypes are those whose text Strata writes. DuckDB writes that of all others.
var printedTypes = map[duckdb.Type]string{
	duckdb.TYPE_BOOLEAN: "BOOLEAN", duckdb.TYPE_VARCHAR: "VARCHAR", duckdb.TYPE_BLOB: "BLOB", duckdb.TYPE_FLOAT: "FLOAT", duckdb.TYPE_DOUBLE: "DOUBLE",
	duckdb.TYPE_TINYINT: "TINYINT", duckdb.TYPE_SMALLINT: "SMALLINT", duckdb.TYPE_INTEGER: "INTEGER", duckdb.TYPE_BIGINT: "BIGINT",
	duckdb.TYPE_UTINYINT: "UTINYINT", duckdb.TYPE_USMALLINT: "USMALLINT", duckdb.TYPE_UINTEGER: "UINTEGER", duckdb.TYPE_UBIGINT: "UBIGINT",
	duckdb.TYPE_HUGEINT: "HUGEINT", duckdb.TYPE_UUID: "UUID",
}

// arrowTypes are the further types that Arrow holds without loss.
var arrowTypes = map[duckdb.Type]string{
	duckdb.TYPE_DATE: "DATE", duckdb.TYPE_TIME: "TIME", TypeTimeNS: "TIME_NS", duckdb.TYPE_INTERVAL: "INTERVAL",
	duckdb.TYPE_TIMESTAMP_S: "TIMESTAMP_S", duckdb.TYPE_TIMESTAMP_MS: "TIMESTAMP_MS", duckdb.TYPE_TIMESTAMP: "TIMESTAMP",
	duckdb.TYPE_TIMESTAMP_NS: "TIMESTAMP_NS", duckdb.TYPE_TIMESTAMP_TZ: "TIMESTAMPTZ", TypeTimestampTZNS: "TIMESTAMPTZ_NS",
}

// A delivery is the type in which a result's values leave DuckDB.
type delivery struct {
	// id is the type that the query gives them, and name the one that they leave in.
	id        duckdb.Type
	name      string
	needsCast bool
	// isJSON says that their text is JSON, and hasJSON that they have a part of that type.
	isJSON, hasJSON bool
}

// deliveryOf frees the logical type.
func deliveryOf(logical mapping.LogicalType, asArrow bool) delivery {
	defer mapping.DestroyLogicalType(&logical)
	d := delivery{id: mapping.GetTypeId(logical)}
	part := func(inner mapping.LogicalType) string {
		delivered := deliveryOf(inner, asArrow)
		d.needsCast = d.needsCast || delivered.needsCast
		d.hasJSON = d.hasJSON || delivered.hasJSON
		d.isJSON = true
		return delivered.name
	}
	switch {
	case mapping.LogicalTypeGetAlias(logical) == "JSON":
		return delivery{id: d.id, name: "JSON", isJSON: true, hasJSON: true}
	case d.id == duckdb.TYPE_DECIMAL:
		d.name = fmt.Sprintf("DECIMAL(%d, %d)", mapping.DecimalWidth(logical), mapping.DecimalScale(logical))
	case asArrow && (d.id == duckdb.TYPE_HUGEINT || d.id == duckdb.TYPE_UHUGEINT):
		// The cast refuses a value with more digits than Arrow's type has.
		d.name, d.needsCast = fmt.Sprintf("DECIMAL(%d, 0)", value.MaxPrecision), true
	case printedTypes[d.id] != "":
		d.name = printedTypes[d.id]
	case asArrow && arrowTypes[d.id] != "":
		d.name = arrowTypes[d.id]
	case d.id == duckdb.TYPE_LIST:
		d.name = part(mapping.ListTypeChildType(logical)) + "[]"
	case d.id == duckdb.TYPE_ARRAY:
		d.name = fmt.Sprintf("%s[%d]", part(mapping.ArrayTypeChildType(logical)), mapping.ArrayTypeArraySize(logical))
	case d.id == duckdb.TYPE_MAP:
		d.name = fmt.Sprintf("MAP(%s, %s)", part(mapping.MapTypeKeyType(logical)), part(mapping.MapTypeValueType(logical)))
	case d.id == duckdb.TYPE_STRUCT && mapping.StructTypeChildCount(logical) > 0:
		var fields []string
		for i := range mapping.StructTypeChildCount(logical) {
			name := cmp.Or(mapping.StructTypeChildName(logical, i), fmt.Sprint("element", i+1))
			fields = append(fields, sqltext.Name(name)+" "+part(mapping.StructTypeChildType(logical, i)))
		}
		d.name = "STRUCT(" + strings.Join(fields, ", ") + ")"
	default:
		d.name, d.needsCast = "VARCHAR", true
	}
	return d
}

// convert returns an expression of the values as they are to leave.
func (d delivery) convert(expression string, asArrow bool) string {
	switch {
	case d.hasJSON && d.id != duckdb.TYPE_VARCHAR && !asArrow:
		return "to_json(" + expression + ")" // Otherwise the JSON within would be quoted as a string.
	case d.needsCast:
		return expression + "::" + d.name
	}
	return expression
}
