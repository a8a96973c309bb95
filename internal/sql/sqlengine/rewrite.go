//go:build cgo

package sqlengine

import (
	"context"
	"fmt"
	"strings"

	"example.com/strata/internal/sql/sqltext"
)

// A rewriter changes one statement's tree. After its first error it does nothing more.
type rewriter struct {
	*Engine
	ctx    context.Context
	mode   Mode
	inputs inputs
	// usesSamples and wantsBounds spare other statements the work. isDescribing says that this one will not run.
	usesSamples, wantsBounds, isDescribing bool
	// weighsWhole says that a sample of all rows needs its weights too, to stand beside others.
	weighsWhole bool
	aggregates  map[string]bool
	// local has the names of the statement's WITH clauses, which hide tables.
	local     []string
	openViews []*view
	// carriers counts the hidden columns of figures, and copied the nodes that have been.
	carriers, copied int

	ledger     *ledger
	ledgerNode node
	registered []int64
	changed    bool
	err        error
}

// newRewriter returns one that must be finished, once its statement has run.
func (e *Engine) newRewriter(ctx context.Context, mode Mode) *rewriter {
	return &rewriter{Engine: e, ctx: ctx, mode: mode, inputs: e.borrow(mode.Snapshot), ledger: &ledger{}}
}

// finish frees what the statement needed, and passes on its notes.
func (r *rewriter) finish() {
	r.registry.remove(r.registered)
	r.giveBack(r.inputs...)
	for _, note := range r.ledger.notes {
		if r.mode.Note != nil && !r.isDescribing && r.err == nil {
			r.mode.Note(note)
		}
	}
}

func (r *rewriter) note(text string) { r.ledger.note(text) }

// prepare parses a query, and makes the changes that have nothing to do with samples.
func (r *rewriter) prepare(query string) (statement node) {
	if statement, r.err = r.parse(r.ctx, query); r.err != nil {
		return nil
	}
	r.pass(statement, r.expandWithin)
	r.pass(statement, r.normalise)
	if r.options.Serving {
		r.pass(statement, r.guard)
		r.pass(statement, r.nameAsPostgres)
		r.actAsPostgres(statement)
	}
	r.pass(statement, r.groupTwins)
	r.usesSamples = r.mentionsSample(statement, func(*sample) bool { return true })
	if r.usesSamples && r.err == nil {
		r.aggregates, r.err = r.Engine.aggregates()
	}
	return statement
}

// rewrite returns a query as DuckDB is to run it.
func (r *rewriter) rewrite(query string) (string, error) {
	statement := r.prepare(query)
	if r.err != nil {
		return "", r.err
	}
	asksForBounds := func(n node) bool { return boundCalls[functionName(n)] != 0 }
	r.wantsBounds = r.mode.Intervals || has(statement, asksForBounds)
	for _, v := range r.views {
		r.wantsBounds = r.wantsBounds || has(v.query, asksForBounds)
	}
	root := child(statement, "node")
	result := r.query(root, nil)
	if result.isWeighted() {
		r.fail("a query on the sample %s needs SUM, COUNT, AVG or another aggregate; its rows are in %[1]s%s", result.branches[0].sample.name, rowsSuffix)
	}
	if r.mode.Intervals && r.err == nil {
		r.addBounds(root, result)
	}
	if r.err == nil && r.changed {
		query, r.err = r.format(r.ctx, statement)
	}
	return query, r.err
}

func (r *rewriter) isAggregate(n node) bool {
	return r.aggregates[functionName(n)] && !strings.HasPrefix(functionName(n), ownPrefix)
}

func (r *rewriter) hasAggregate(root any) bool { return hasOwn(root, r.isAggregate) }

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

// normalise notes the names of WITH clauses, and brings names and calls into one form.
func (r *rewriter) normalise(n node) {
	for _, entry := range list(child(n, "cte_map"), "map") {
		r.local = append(r.local, text(entry.(node), "key"))
	}
	r.dropPrefix(n)
	// DuckDB's C interface gives sorted aggregates one state where it promises one for each row.
	name := functionName(n)
	if strings.HasPrefix(strings.ToLower(text(n, "function_name")), ownPrefix) {
		r.fail("the function %s is not for queries to call", text(n, "function_name"))
	}
	isSketch := strings.Contains(name, "_sketch_") || strings.HasPrefix(name, "bloom_filter_")
	if order := child(n, "order_bys"); isSketch && len(list(order, "orders")) > 0 {
		order["orders"] = []any{}
		r.changed = true
	}
}

// dropPrefix drops what BigQuery and PostgreSQL put before our names.
func (r *rewriter) dropPrefix(n node) {
	if names := list(n, "column_names"); len(names) > 2 && containsFold([]string{"pg_catalog", "information_schema", "public"}, names[0].(string)) {
		n["column_names"], r.changed = names[1:], true
	}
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
