//go:build cgo

package sqlengine

import (
	"cmp"
	"fmt"
	"strings"

	"example.com/strata/internal/sql/sqltext"
)

const (
	groupedSuffix = "_grouped"
	countColumn   = "_fdw_count"
)

// groupTwins groups each NAME_grouped in a SELECT's FROM by the columns that it goes on to use.
func (r *rewriter) groupTwins(n node) {
	if text(n, "type") != "SELECT_NODE" {
		return
	}
	from := child(n, "from_table")
	walk(from, func(table node) bool {
		name := r.tableName(table)
		base, isTwin := strings.CutSuffix(strings.ToLower(name), groupedSuffix)
		_, columns := r.inputs.withTable(base)
		if !isTwin || columns == nil || len(list(table, "column_name_alias")) > 0 {
			return text(table, "type") == "JOIN"
		}
		uses := func(root any, column string) bool {
			return has(root, func(e node) bool { return strings.EqualFold(columnName(e), column) || text(e, "class") == "STAR" })
		}
		// A filter's columns are not selected, so it goes before the grouping.
		where := r.expression("true")
		if given := child(n, "where_clause"); given != nil && text(from, "type") != "JOIN" && !uses(given, countColumn) {
			where = given
			n["where_clause"] = nil
		}
		var selected []string
		for _, column := range columns {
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
