//go:build cgo

package sqlengine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"example.com/strata/internal/base/table"
)

// A doubt is why a column's inferred type may give an answer that its text does not.
type doubt struct {
	column, reason string
	// isStray says that the column is text for a stray word, and so must not be ordered. Otherwise
	// its type takes some of its texts for one value, and so it must not be grouped or matched.
	isStray bool
}

func (d *doubt) Error() string {
	if d.isStray {
		return fmt.Sprintf("the column %q looks like numbers, but is text since %s; if that marks a missing value, name it with -na, or else decide with -type %[1]s=text",
			d.column, d.reason)
	}
	return fmt.Sprintf("the column %q cannot be grouped or matched, since %s; decide with -type %[1]s=text, or with -type and its type", d.column, d.reason)
}

// doubts has the doubt of each name, in lower case, under which a doubtful column goes.
type doubts map[string]*doubt

func doubtsOf(names []string, types []table.ColumnType) doubts {
	found := doubts{}
	for column, kind := range types {
		if reason := cmp.Or(kind.Stray, kind.Merges); reason != "" {
			found[strings.ToLower(names[column])] = &doubt{names[column], reason, kind.Stray != ""}
		}
	}
	return found
}

// A doubtChecker follows doubtful columns through one statement, by their names. Where it cannot
// tell which column is meant, it takes it for a doubtful one.
type doubtChecker struct {
	*rewriter
	doubts doubts
}

// checkDoubts refuses a statement whose answer depends on a doubt. It returns the doubts of all
// names that the statement can see, and of those that it uses.
func (r *rewriter) checkDoubts(statement node) (seen, named doubts) {
	c := &doubtChecker{r, doubts{}}
	walk(statement, func(n node) bool {
		maps.Copy(c.doubts, r.doubts[strings.ToLower(r.tableName(n))])
		return true
	})
	if len(c.doubts) == 0 {
		return nil, nil
	}
	for known := 0; known < len(c.doubts); {
		known = len(c.doubts)
		r.pass(statement, c.followNames)
	}
	named = doubts{}
	r.pass(statement, func(n node) {
		if d := c.doubts[strings.ToLower(columnName(n))]; d != nil {
			named[d.column] = d
		}
		c.refuse(c.ordered(n), true)
		c.refuse(c.matched(n), false)
	})
	return c.doubts, named
}

func (c *doubtChecker) refuse(expressions []any, isStray bool) {
	for _, d := range c.carriedBy(expressions...) {
		if d.isStray == isStray {
			c.fail("%w", d)
		}
	}
}

// followNames passes doubts on to the names that a node gives to other columns.
func (c *doubtChecker) followNames(n node) {
	give := func(name string, from any) {
		if carried := c.carriedBy(from); name != "" && len(carried) > 0 && c.doubts[strings.ToLower(name)] == nil {
			c.doubts[strings.ToLower(name)] = carried[0]
		}
	}
	give(text(n, "alias"), n)
	// A list of names goes by place: after a table, a subquery or a WITH clause.
	names := slices.Concat(list(n, "column_name_alias"), list(n, "aliases"))
	for place, name := range names {
		give(name.(string), c.itemAt(queryOf(n), place))
	}
	if branches := list(n, "children"); text(n, "type") == "SET_OPERATION_NODE" {
		for place, item := range list(branches[0].(node), "select_list") {
			give(cmp.Or(text(item.(node), "alias"), columnName(item.(node))), c.itemAt(n, place))
		}
	}
}

// queryOf returns the query whose columns a table, a subquery or a WITH clause has.
func queryOf(n node) node {
	for _, query := range []node{child(n, "subquery", "node"), child(n, "query", "node"), child(n, "query_node")} {
		if query != nil {
			return query
		}
	}
	return node{"select_list": []any{star}, "from_table": n}
}

var star = node{"class": "STAR"}

// items returns a query's select list, with a plain star over one table as its columns.
func (c *doubtChecker) items(query node) (items []any) {
	for _, branch := range list(query, "children") {
		items = append(items, c.items(branch.(node))...)
	}
	for _, item := range list(query, "select_list") {
		columns := c.columns[strings.ToLower(c.tableName(child(query, "from_table")))]
		if !isPlainStar(item.(node)) || columns == nil {
			items = append(items, item)
			continue
		}
		for _, column := range columns {
			items = append(items, reference(column))
		}
	}
	return items
}

func reference(column any) node { return node{"class": "COLUMN_REF", "column_names": []any{column}} }

func isPlainStar(n node) bool {
	return text(n, "class") == "STAR" && n["expr"] == nil && len(list(n, "exclude_list"))+len(list(n, "qualified_exclude_list")) == 0
}

// itemAt returns the expressions that may give a query's column at a place.
func (c *doubtChecker) itemAt(query node, place int) (found []any) {
	if branches := list(query, "children"); branches != nil {
		for _, branch := range branches {
			found = append(found, c.itemAt(branch.(node), place)...)
		}
		return found
	}
	items := c.items(query)
	items = items[:min(place+1, len(items))]
	if slices.ContainsFunc(items, func(item any) bool { return text(item.(node), "class") == "STAR" }) {
		return items
	}
	return items[min(place, len(items)):]
}

// resolved replaces the numbers in a GROUP BY or an ORDER BY, and ALL, by what they stand for.
func (c *doubtChecker) resolved(query node, expressions []any) (found []any) {
	for _, expression := range expressions {
		place, err := strconv.Atoi(text(child(expression.(node), "literal"), "text"))
		switch {
		case err == nil && place > 0:
			found = append(found, c.itemAt(query, place-1)...)
		case text(expression.(node), "class") == "STAR":
			found = append(found, c.items(query)...)
		default:
			found = append(found, expression)
		}
	}
	return found
}

// passingFunctions give back the values of an argument, or text that sorts as badly.
var passingFunctions = []string{
	"coalesce", "ifnull", "nullif", "if", "first", "last", "any_value", "arbitrary", "lag", "lead", "first_value", "last_value", "nth_value",
	"min", "max", "arg_min", "arg_max", "min_by", "max_by", "least", "greatest", "list", "array_agg", "list_value", "unnest", "row", "struct_pack",
	"trim", "ltrim", "rtrim", "lower", "upper", "replace", "regexp_replace", "concat", "||",
}

// carriedBy returns the doubts of the columns whose values some expressions have.
func (c *doubtChecker) carriedBy(expressions ...any) (found []*doubt) {
	for _, expression := range expressions {
		if several, ok := expression.([]any); ok {
			found = append(found, c.carriedBy(several...)...)
			continue
		}
		n, _ := expression.(node)
		switch text(n, "class") {
		case "COLUMN_REF":
			if d := c.doubts[strings.ToLower(columnName(n))]; d != nil {
				found = append(found, d)
			}
		case "STAR", "POSITIONAL_REFERENCE":
			for _, name := range slices.Sorted(maps.Keys(c.doubts)) {
				found = append(found, c.doubts[name])
			}
		case "SUBQUERY":
			if text(n, "subquery_type") == "SCALAR" {
				found = append(found, c.carriedBy(c.items(child(n, "subquery", "node")))...)
			}
		case "CASE":
			for _, check := range list(n, "case_checks") {
				found = append(found, c.carriedBy(check.(node)["then_expr"])...)
			}
			found = append(found, c.carriedBy(n["else_expr"])...)
		case "CAST":
			// A cast to another type than text says what the user takes the column for.
			if slices.Contains([]string{"VARCHAR", "TEXT", "STRING"}, strings.ToUpper(text(child(n, "type_expr"), "type_name"))) {
				found = append(found, c.carriedBy(n["child"])...)
			}
		case "FUNCTION", "WINDOW", "OPERATOR":
			if text(n, "type") == "OPERATOR_COALESCE" || slices.Contains(passingFunctions, strings.ToLower(text(n, "function_name"))) {
				found = append(found, c.carriedBy(operands(n))...)
			}
		}
	}
	return found
}

func operands(n node) []any {
	found := slices.Concat(list(n, "children"), []any{n["left"], n["right"], n["input"], n["lower"], n["upper"], n["child"]})
	for _, argument := range arguments(n) {
		found = append(found, argument)
	}
	return found
}
