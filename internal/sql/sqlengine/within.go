//go:build cgo

package sqlengine

import (
	"errors"
	"fmt"
	"strings"
)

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
