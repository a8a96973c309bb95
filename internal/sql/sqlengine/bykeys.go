//go:build cgo

package sqlengine

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
)

// ownColumn returns the name of a reference to a column of the sample, or "". A field of a struct
// is none, whatever it is called.
func (e *estimation) ownColumn(n node) string {
	names := list(n, "column_names")
	if len(names) > 2 || len(names) == 2 && !strings.EqualFold(names[0].(string), e.alias) {
		return ""
	}
	return columnName(n)
}

// byKeys reports whether an expression is the same for all rows of a stratum.
func (e *estimation) byKeys(root any) bool {
	return !has(root, func(n node) bool {
		if text(n, "class") == "COLUMN_REF" {
			return !e.isKey(n)
		}
		name := functionName(n)
		return slices.Contains([]string{"SUBQUERY", "STAR", "POSITIONAL_REFERENCE"}, text(n, "class")) ||
			strings.Contains(name, "rand") || strings.Contains(name, "uuid") || name == "nextval"
	})
}

func (e *estimation) isKey(reference node) bool {
	name := e.ownColumn(reference)
	return containsFold(e.sample.design.Spec.Keys, name) || containsFold([]string{"_stratum", "_stratum_rows"}, name)
}

// expanded returns a copy of an expression, with what the select list's aliases stand for.
func (e *estimation) expanded(root node) node {
	copied, _ := clone(root).(node)
	items := e.items
	var expand func(root node, before int)
	expand = func(root node, before int) {
		walk(root, func(n node) bool {
			name := columnName(n)
			if len(list(n, "column_names")) != 1 || containsFold(e.sample.columns, name) {
				return text(n, "class") != "SUBQUERY" && text(n, "class") != "LAMBDA"
			}
			// Of equal aliases the last one counts, and an item sees only those before it.
			for i, item := range slices.Backward(items[:before]) {
				if strings.EqualFold(text(item.(node), "alias"), name) {
					replace(n, item.(node))
					n["alias"] = ""
					expand(n, i)
					break
				}
			}
			return false
		})
	}
	expand(copied, len(items))
	return copied
}

// groups returns what the query groups by, and of that what each of its grouping sets has.
func (e *estimation) groups() (all, always []node) {
	if text(e.query, "aggregate_handling") == "FORCE_AGGREGATES" { // GROUP BY ALL
		for _, item := range e.items {
			if !e.hasAggregate(item.(node)) {
				all = append(all, e.expanded(item.(node)))
				continue
			}
			// Columns beside an aggregate, as in x + sum(y), are grouped by too.
			walk(item, func(n node) bool {
				if columnName(n) != "" {
					all = append(all, e.expanded(n))
				}
				return !e.aggregates[functionName(n)]
			})
		}
		return all, all
	}
	for i, group := range list(e.query, "group_expressions") {
		position, _ := strconv.Atoi(text(child(group.(node), "literal"), "text"))
		if position >= 1 && position <= len(e.items) {
			group = e.items[position-1]
		}
		if position >= 1 && has(e.items, func(n node) bool { return text(n, "class") == "STAR" }) {
			group = node{"class": "STAR"} // A star shifts the positions.
		}
		all = append(all, e.expanded(group.(node)))
		lacks := func(set any) bool { return !slices.Contains(set.([]any), any(json.Number(strconv.Itoa(i)))) }
		if !slices.ContainsFunc(list(e.query, "group_sets"), lacks) {
			always = append(always, all[i])
		}
	}
	return all, always
}

// onKeys returns a condition on the keys alone, which every row passes that passes the given one.
func (e *estimation) onKeys(condition node) node {
	if condition != nil && e.byKeys(condition) {
		return condition
	}
	if text(condition, "class") != "CONJUNCTION" {
		return e.expression("true")
	}
	relaxed := clone(condition).(node)
	for i, part := range list(relaxed, "children") {
		list(relaxed, "children")[i] = e.onKeys(part.(node))
	}
	return relaxed
}
