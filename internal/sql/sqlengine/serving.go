//go:build cgo

package sqlengine

import (
	"cmp"
	"slices"
	"strings"
)

var tableFunctions = []string{"range", "generate_series", "unnest", "json_each", "json_tree"}

// guard keeps clients from what DuckDB's own locks leave open: its settings, and its tools.
func (r *rewriter) guard(n node) {
	name, table := functionName(n), strings.ToLower(text(n, "table_name"))
	own, _ := r.inputs.withTable(table)
	switch {
	case text(n, "type") == "TABLE_FUNCTION" && !slices.Contains(tableFunctions, functionName(child(n, "function"))):
		r.fail("the function %s is not available to clients", functionName(child(n, "function")))
	case slices.Contains([]string{"current_setting", "getenv", "getvariable", "json_serialize_plan", "write_log", "sleep_ms", "pg_sleep"}, name):
		r.fail("the function %s is not available to clients", name)
	case own == nil && (strings.HasPrefix(table, "duckdb_") || strings.HasPrefix(table, "pragma_") || table == "pg_settings"):
		r.fail("the table %s is not available to clients", table)
	case table != "" && strings.HasPrefix(strings.ToLower(text(n, "schema_name")), ownPrefix):
		r.fail("the schema %s is not available to clients", text(n, "schema_name"))
	}
}

// nameAsPostgres names the selected expressions, such as a call by its function.
func (r *rewriter) nameAsPostgres(n node) {
	for _, item := range list(n, "select_list") {
		item := item.(node)
		if text(item, "alias") != "" || columnName(item) != "" || isSeveral(item) {
			continue
		}
		inner := item
		for text(inner, "class") == "CAST" {
			inner = child(inner, "child")
		}
		name := strings.ToLower(text(inner, "function_name"))
		switch {
		case name == "count_star":
			name = "count"
		case text(inner, "type") == "OPERATOR_COALESCE":
			name = "coalesce"
		case text(inner, "class") == "CASE":
			name = "case"
		case name == "" || inner["is_operator"] == true:
			name = cmp.Or(columnName(inner), "?column?")
		}
		item["alias"], r.changed = name, true
	}
}
