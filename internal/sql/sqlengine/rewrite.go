//go:build cgo

package sqlengine

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"example.com/strata/internal/sql/sqltext"
)

// A rewriter changes one statement's tree. After its first error it does nothing more.
type rewriter struct {
	*Engine
	ctx  context.Context
	mode Mode
	text string
	root node
	// asked has the numbers of its questions to samples.
	asked []int64
	// local has the names of the statement's WITH clauses, which hide tables.
	local   []string
	changed bool
	err     error
}

// rewrite returns a query as DuckDB is to run it, and the numbers of its questions for [Engine.finish].
func (e *Engine) rewrite(ctx context.Context, query string, mode Mode) (string, []int64, error) {
	statement, err := e.parse(ctx, query)
	if err != nil {
		return "", nil, err
	}
	r := &rewriter{Engine: e, ctx: ctx, mode: mode, text: query, root: child(statement, "node")}
	r.pass(statement, r.expandWithin)
	r.pass(statement, r.normalise)
	if e.options.Serving {
		r.pass(statement, r.guard)
	}
	r.pass(statement, r.groupTwins)
	r.pass(statement, r.estimate)
	r.pass(statement, r.refuseLeftovers)
	if e.options.Serving {
		r.actAsPostgres(statement, query)
	}
	if r.err == nil && r.changed {
		query, r.err = e.format(ctx, statement)
	}
	if r.err != nil {
		e.questions.remove(r.asked)
		return "", nil, r.err
	}
	return query, r.asked, nil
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

// normalise notes the names of WITH clauses, and brings names and calls into one form.
func (r *rewriter) normalise(n node) {
	for _, entry := range list(child(n, "cte_map"), "map") {
		r.local = append(r.local, text(entry.(node), "key"))
	}
	r.dropPrefix(n)
	// DuckDB's C interface gives sorted aggregates one state where it promises one for each row.
	name := functionName(n)
	isSketch := strings.Contains(name, "_sketch_") || strings.HasPrefix(name, "bloom_filter_")
	if order := child(n, "order_bys"); isSketch && len(list(order, "orders")) > 0 {
		order["orders"] = []any{}
		r.changed = true
	}
}

// dropPrefix drops what BigQuery and PostgreSQL put before our names.
func (r *rewriter) dropPrefix(n node) {
	qualified := child(n, "qualified_name")
	path := list(qualified, "path")
	if len(path) < 2 {
		return
	}
	var parts []string
	for _, part := range path[:len(path)-1] {
		parts = append(parts, strings.ToLower(part.(string)))
	}
	prefix := strings.Join(parts, ".")
	isBuiltIn := prefix == "pg_catalog" && functionName(n) != ""
	if prefix != "bqutil.fn" && prefix != "public" && !isBuiltIn {
		return
	}
	qualified["path"] = path[len(path)-1:]
	for _, key := range []string{"schema", "catalog", "schema_name", "catalog_name"} {
		if n[key] != nil {
			n[key] = ""
		}
	}
	r.changed = true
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
