//go:build cgo

package sqlengine

import (
	"encoding/json"
	"strconv"
	"strings"
	"sync"
)

// template returns the tree of a query, with its columns __0, __1... replaced by holes.
func (r *rewriter) template(query string, holes ...node) node {
	statement, err := r.parse(r.ctx, query)
	if err != nil {
		r.fail("%w", err)
		return node{"select_list": []any{node{}}, "from_table": node{"subquery": node{}}}
	}
	return r.fill(child(statement, "node"), holes)
}

func (r *rewriter) fill(tree node, holes []node) node {
	walk(tree, func(n node) bool {
		number, isHole := strings.CutPrefix(columnName(n), "__")
		if i, err := strconv.Atoi(number); isHole && err == nil && i < len(holes) && holes[i] != nil && r.affords(holes[i]) {
			replace(n, holes[i])
			delete(n, "alias")
			return false
		}
		return true
	})
	r.changed = true
	return tree
}

// affords counts the nodes that are copied, which aliases or nesting can double at each step.
func (r *rewriter) affords(tree node) bool {
	const mostNodes = 1_000_000
	walk(tree, func(node) bool {
		r.copied++
		return r.copied <= mostNodes
	})
	if r.copied > mostNodes {
		r.fail("the query is too deeply nested to be rewritten")
	}
	return r.copied <= mostNodes
}

// patterns has the trees of the templates that are constants of this package.
var patterns sync.Map

// pattern is template for a query whose text never comes from a user.
func (r *rewriter) pattern(query string, holes ...node) node {
	tree, isKnown := patterns.Load(query)
	if !isKnown {
		if tree = r.template(query); r.err == nil {
			patterns.Store(query, tree)
		}
	}
	return r.fill(clone(tree).(node), holes)
}

func (r *rewriter) expression(text string, holes ...node) node {
	return list(r.pattern("SELECT "+text, holes...), "select_list")[0].(node)
}

func (r *rewriter) selectFrom(table node, items ...node) node {
	query := r.pattern("SELECT 1")
	query["from_table"], query["select_list"] = table, asList(items)
	return query
}

func (r *rewriter) subqueryTable(query node) node {
	table := child(r.pattern("FROM (SELECT 1)"), "from_table")
	child(table, "subquery")["node"] = query
	return table
}

// sqlOf returns the text of an expression.
func (r *rewriter) sqlOf(expression node) string {
	statement := node{"node": r.pattern("SELECT __0", expression)}
	walk(statement, func(n node) bool {
		delete(n, "query_location")
		delete(n, "query_location_length")
		return true
	})
	key, _ := json.Marshal(statement) // Formatting it fails in the same cases.
	return strings.TrimPrefix(recall(&r.spellings, string(key), func() string {
		query, err := r.format(r.ctx, statement)
		if err != nil {
			r.fail("%w", err)
		}
		return query
	}), "SELECT ")
}

// reference returns one to a column. The table may be empty.
func reference(table, name string) node {
	names := []any{table, name}
	if table == "" {
		names = names[1:]
	}
	return node{"class": "COLUMN_REF", "type": "COLUMN_REF", "column_names": names}
}

func constant(kind, text string) node {
	return node{"class": "CONSTANT", "type": "VALUE_CONSTANT", "literal": node{"kind": kind, "text": text}}
}

func integer(n int) node       { return constant("INTEGER", strconv.Itoa(n)) }
func literal(text string) node { return constant("STRING", text) }

// withArguments returns a call, with its filter or its window, of another function.
func withArguments(call node, name string, args ...node) node {
	changed := clone(call).(node)
	changed["function_name"], changed["qualified_name"] = name, node{"path": []any{name}}
	given := []any{}
	for _, argument := range args {
		given = append(given, node{"name": "", "expression": clone(argument)})
	}
	changed["arguments"] = given
	return changed
}

func addItem(query node, name string, value node) {
	item, _ := clone(value).(node)
	if item != nil {
		item["alias"] = name
	}
	query["select_list"] = append(list(query, "select_list"), item)
}
