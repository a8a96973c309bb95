//go:build cgo

package sqlengine

import (
	"slices"
	"strings"
)

var tableFunctions = []string{"range", "generate_series", "unnest", "json_each", "json_tree"}

// guard keeps clients from what DuckDB's own locks leave open: its settings, and its tools.
func (r *rewriter) guard(n node) {
	name, table := functionName(n), strings.ToLower(text(n, "table_name"))
	switch {
	case text(n, "type") == "TABLE_FUNCTION" && !slices.Contains(tableFunctions, functionName(child(n, "function"))):
		r.fail("the function %s is not available to clients", functionName(child(n, "function")))
	case slices.Contains([]string{"current_setting", "getenv", "getvariable", "json_serialize_plan", "write_log", "sleep_ms"}, name):
		r.fail("the function %s is not available to clients", name)
	case r.columns[table] == nil && (strings.HasPrefix(table, "duckdb_") || strings.HasPrefix(table, "pragma_") || table == "pg_settings"):
		r.fail("the table %s is not available to clients", table)
	}
}

var likeFunctions = map[string]string{"~~": "like_escape", "!~~": "not_like_escape", "~~*": "ilike_escape", "!~~*": "not_ilike_escape"}

// actAsPostgres mends the operators that DuckDB also has, with another meaning.
func (r *rewriter) actAsPostgres(statement node, query string) {
	var calls []node
	walk(statement, func(n node) bool {
		calls = append(calls, n)
		return true
	})
	// Innermost first, since a replacement copies its arguments.
	for _, n := range slices.Backward(calls) {
		switch name, args := functionName(n), arguments(n); {
		case likeFunctions[name] != "":
			replace(n, r.expression(likeFunctions[name]+`(__0, __1, '\')`, args...))
		case name == "regexp_full_match" && len(args) == 2 && !strings.Contains(strings.ToLower(query), name):
			replace(n, r.expression("regexp_matches(__0, __1)", args...)) // it was written as ~
		case (name == "/" || name == "//") && has(n, func(e node) bool { return functionName(e) == "sum" }):
			replace(args[0], r.expression("CAST(__0 AS DOUBLE)", args[0])) // there, a sum of bigints is no integer
		}
	}
}
