//go:build cgo

package sqlengine

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"example.com/strata/internal/sql/sqltext"
)

// A view is one that reads a sample. Its query takes its place in each statement, so that weights
// and figures pass through it.
type view struct {
	name  string
	query node
}

func (r *rewriter) inlineView(table node, v *view) *relation {
	if slices.Contains(r.openViews, v) {
		r.fail("the view %s refers to itself", v.name)
		return unknownRelation(false)
	}
	r.openViews = append(r.openViews, v)
	defer func() { r.openViews = r.openViews[:len(r.openViews)-1] }()
	subquery := r.subqueryTable(v.query)
	subquery["alias"], subquery["column_name_alias"], subquery["sample"] = aliasOf(table), table["column_name_alias"], table["sample"]
	replace(table, subquery)
	query := child(table, "subquery", "node")
	result := r.query(query, &scope{})
	if r.mode.Intervals {
		r.addBounds(query, result)
	}
	r.export(query, result)
	return result
}

// createView reports false for a view that reads no sample, which DuckDB can keep by itself.
func (e *Engine) createView(ctx context.Context, c creation, mode Mode) (isOurs bool, err error) {
	r := e.newRewriter(ctx, Mode{})
	defer r.finish()
	statement := r.prepare(c.query)
	if r.err != nil || !r.usesSamples {
		return false, r.err
	}
	name := strings.Trim(c.name, `"`)
	// DuckDB still has the name, so that it lists it and refuses it to others.
	refusal := sqltext.Literal(fmt.Sprintf("the view %s reads a sample, and so must be named without a schema", name))
	if err := e.exec(ctx, "CREATE %sVIEW %s AS SELECT NULL AS estimates WHERE error(%s)", c.orReplace, c.name, refusal); err != nil {
		return true, explain(ctx, err)
	}
	e.views[strings.ToLower(name)] = &view{name, child(statement, "node")}
	result, err := e.Describe(ctx, "FROM "+c.name+" LIMIT 0", mode)
	if err == nil {
		result.Close()
	}
	return true, err
}
