//go:build cgo

package sqlengine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/strata/internal/sqltext"
)

const (
	groupedSuffix = "_grouped"
	countColumn   = "_fdw_count"
)

// A rewriter changes one statement's tree. After its first error it does nothing more.
type rewriter struct {
	*Engine
	ctx  context.Context
	mode Mode
	root node
	// local has the names of the statement's WITH clauses, which hide tables.
	local   []string
	changed bool
	err     error
}

func (e *Engine) rewrite(ctx context.Context, query string, mode Mode) (string, error) {
	statement, err := e.parse(ctx, query)
	if err != nil {
		return "", err
	}
	r := &rewriter{Engine: e, ctx: ctx, mode: mode, root: child(statement, "node")}
	r.pass(statement, r.expandWithin)
	r.pass(statement, r.normalise)
	if e.options.Serving {
		r.pass(statement, r.guard)
	}
	r.pass(statement, r.estimate)
	r.pass(statement, r.groupTwins)
	r.pass(statement, r.refuseLeftovers)
	if e.options.Serving {
		r.actAsPostgres(statement, query)
	}
	if r.err != nil || !r.changed {
		return query, r.err
	}
	return e.format(ctx, statement)
}

func (r *rewriter) pass(statement node, visit func(node)) {
	walk(statement, func(n node) bool {
		if r.err == nil {
			visit(n)
		}
		return r.err == nil
	})
}

func (r *rewriter) fail(format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf(format, args...)
	}
}

// template returns the tree of a query, with its columns __0, __1... replaced by holes.
func (r *rewriter) template(query string, holes ...node) node {
	statement, err := r.parse(r.ctx, query)
	if err != nil {
		r.fail("%w", err)
		return node{"select_list": []any{node{}}, "from_table": node{}}
	}
	walk(statement, func(n node) bool {
		number, isHole := strings.CutPrefix(columnName(n), "__")
		if i, err := strconv.Atoi(number); isHole && err == nil && i < len(holes) {
			replace(n, holes[i])
			return false
		}
		return true
	})
	r.changed = true
	return child(statement, "node")
}

func (r *rewriter) expression(text string, holes ...node) node {
	return list(r.template("SELECT "+text, holes...), "select_list")[0].(node)
}

// normalise drops the prefixes that BigQuery and PostgreSQL put before our names.
func (r *rewriter) normalise(n node) {
	for _, entry := range list(child(n, "cte_map"), "map") {
		r.local = append(r.local, text(entry.(node), "key"))
	}
	qualified := child(n, "qualified_name")
	if path := list(qualified, "path"); len(path) > 1 {
		if prefix := strings.ToLower(fmt.Sprint(path[:len(path)-1])); prefix == "[bqutil fn]" || prefix == "[public]" || prefix == "[pg_catalog]" && functionName(n) != "" {
			qualified["path"], r.changed = path[len(path)-1:], true
			for _, key := range []string{"schema", "catalog", "schema_name", "catalog_name"} {
				if n[key] != nil {
					n[key] = ""
				}
			}
		}
	}
	// DuckDB's C interface gives sorted aggregates one state where it promises one for each row.
	if name := functionName(n); (strings.Contains(name, "_sketch_") || strings.HasPrefix(name, "bloom_filter_")) && len(list(child(n, "order_bys"), "orders")) > 0 {
		child(n, "order_bys")["orders"], r.changed = []any{}, true
	}
}

// tableName returns the name of a reference to one of our tables, or "".
func (r *rewriter) tableName(n node) string {
	if name := text(n, "table_name"); text(n, "type") == "BASE_TABLE" && text(n, "schema_name") == "" && !containsFold(r.local, name) {
		return name
	}
	return ""
}

// substitute puts a subquery in a table's place, under the same name.
func (r *rewriter) substitute(table node, name, query string, holes ...node) {
	columnAliases := table["column_name_alias"]
	replace(table, child(r.template(fmt.Sprintf("FROM (%s) AS %s", query, sqltext.Name(name)), holes...), "from_table"))
	table["column_name_alias"] = columnAliases
}

var errWithin = errors.New("within takes a query or a list of queries, written out as strings, and then at least one array")

// expandWithin makes within(sql, arrays...) a subquery, which DuckDB joins laterally.
func (r *rewriter) expandWithin(n node) {
	call := child(n, "function")
	if text(n, "type") != "TABLE_FUNCTION" || functionName(call) != "within" {
		return
	}
	args := arguments(call)
	if len(args) < 2 {
		r.err = errWithin
		return
	}
	queries := args[:1]
	if functionName(args[0]) == "list_value" && len(arguments(args[0])) > 0 {
		queries = arguments(args[0])
	}
	var steps []string
	for i := range args[1:] {
		steps = append(steps, fmt.Sprintf("t%d AS (SELECT unnest(__%d, max_depth := 2) AS value)", i+1, i))
	}
	for i, query := range queries {
		literal := child(query, "literal")
		if text(literal, "kind") != "STRING" {
			r.err = errWithin
			return
		}
		statement, err := r.parse(r.ctx, text(literal, "text"))
		var inner string
		if err == nil {
			inner, err = r.format(r.ctx, statement)
		}
		if err != nil {
			r.fail("in query %d of within: %w", i+1, err)
			return
		}
		steps = append(steps, fmt.Sprintf("temp%d AS (%s)", i+1, inner))
	}
	r.substitute(n, "within", fmt.Sprintf("WITH %s SELECT * FROM temp%d", strings.Join(steps, ", "), len(queries)), args[1:]...)
}

// groupTwins groups each NAME_grouped in a SELECT's FROM by the columns that it goes on to use.
func (r *rewriter) groupTwins(n node) {
	if text(n, "type") != "SELECT_NODE" {
		return
	}
	from := child(n, "from_table")
	walk(from, func(table node) bool {
		name := r.tableName(table)
		base, isTwin := strings.CutSuffix(strings.ToLower(name), groupedSuffix)
		if !isTwin || r.columns[base] == nil || len(list(table, "column_name_alias")) > 0 {
			return text(table, "type") == "JOIN"
		}
		uses := func(root any, column string) bool {
			return has(root, func(e node) bool { return strings.EqualFold(columnName(e), column) || text(e, "class") == "STAR" })
		}
		// A filter's columns are not selected, so it goes before the grouping.
		where := r.expression("true")
		if given := child(n, "where_clause"); given != nil && text(from, "type") != "JOIN" && !uses(given, countColumn) {
			where, n["where_clause"] = given, nil
		}
		var selected []string
		for _, column := range r.columns[base] {
			if uses(n, column) || len(list(from, "using_columns")) > 0 || text(from, "ref_type") == "NATURAL" {
				selected = append(selected, sqltext.Name(column))
			}
		}
		alias := sqltext.Name(cmp.Or(text(table, "alias"), name))
		r.substitute(table, name, fmt.Sprintf("SELECT %s FROM %s AS %s WHERE __0 GROUP BY ALL HAVING count(*) > 0",
			strings.Join(append(selected, "count(*) AS "+countColumn), ", "), sqltext.Name(base), alias), where)
		return false
	})
}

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
