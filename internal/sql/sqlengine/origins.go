//go:build cgo

package sqlengine

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
)

// An origin is an expression in a sample's own columns. These classes stand for its other parts.
const (
	// foreignClass is a value that does not depend on the sample's row, but for its children.
	foreignClass = "FOREIGN"
	// opaqueClass is one that may differ from row to row, and estimatedClass one that rests on estimates.
	opaqueClass    = "OPAQUE"
	estimatedClass = "ESTIMATED"
)

func wrap(class string, children ...node) node {
	return node{"class": class, "children": asList(children)}
}

func hasClass(root any, classes ...string) bool {
	return has(root, func(n node) bool { return slices.Contains(classes, text(n, "class")) })
}

// isPure reports whether an origin can be evaluated on the sample alone.
func isPure(origin any) bool { return !hasClass(origin, foreignClass, opaqueClass, estimatedClass) }

// byKeys reports whether an origin treats all rows of a stratum alike.
func (s *sample) byKeys(origin any) bool {
	return !hasClass(origin, opaqueClass, estimatedClass) && !has(origin, func(n node) bool {
		return columnName(n) != "" && !containsFold(s.keys, columnName(n))
	})
}

var (
	volatileFunctions = []string{"random", "setseed", "uuid", "uuidv4", "uuidv7", "gen_random_uuid", "nextval", "stats"}
	// clockWords are functions, some of which need no brackets, whose values hold for one query only.
	clockWords = []string{
		"now", "today", "age", "ago", "current_date", "current_time", "current_timestamp", "localtime", "localtimestamp",
		"current_localtime", "current_localtimestamp", "get_current_time", "get_current_timestamp", "transaction_timestamp",
	}
)

// origin returns that of an expression in one branch. Its aliases must have been expanded.
func (s *selection) origin(expression node, branch int) node {
	const mostNodes = 2000 // Each subquery may double them.
	origin := cloneNode(expression)
	walk(origin, func(n node) bool {
		with := s.originOfPart(n, branch)
		if with != nil && s.affords(with) {
			replace(n, with)
		}
		delete(n, "alias")
		return with == nil
	})
	count := 0
	if has(origin, func(node) bool { count++; return count > mostNodes }) && !hasClass(origin, estimatedClass) {
		return wrap(opaqueClass)
	}
	return origin
}

func (s *selection) origins(expressions []any, branch int) (all []node) {
	for _, expression := range expressions {
		n, _ := expression.(node)
		all = append(all, s.origin(n, branch))
	}
	return all
}

// originOfPart returns nil for a node that stays as it is, with the origins of its children.
func (s *selection) originOfPart(n node, branch int) node {
	switch class, name := text(n, "class"), functionName(n); {
	case class == "COLUMN_REF":
		c, isField := s.from.find(n)
		if c != nil && !isField && c.origins != nil {
			return c.origins[branch]
		}
		if c == nil && !s.from.isOpen() && containsFold(clockWords, columnName(n)) {
			return wrap(foreignClass)
		}
	case class == "SUBQUERY":
		found := n[findingKey].(*finding)
		if found.level >= bounded {
			return wrap(estimatedClass)
		}
		if found.standsAlone {
			return wrap(foreignClass, s.origin(child(n, "child"), branch))
		}
	case slices.Contains(clockWords, name):
		return wrap(foreignClass, s.origins(asList(arguments(n)), branch)...)
	case !slices.Contains([]string{"STAR", "POSITIONAL_REFERENCE", "LAMBDA"}, class) && !isUnnest(n) && !slices.Contains(volatileFunctions, name):
		return nil
	}
	return wrap(opaqueClass)
}

// expanded returns a copy of an expression, with what the select list's aliases stand for. Some
// clauses prefer an alias to a column, outside of aggregates.
func (s *selection) expanded(root node, prefersAlias bool) node {
	return s.expandedBefore(root, len(s.items), prefersAlias)
}

func (s *selection) expandedBefore(root node, before int, prefersAlias bool) node {
	copied := cloneNode(root)
	if !s.usesSamples || !s.affords(root) {
		return copied
	}
	walkOwn(copied, func(n node) bool {
		if prefersAlias && s.isAggregate(n) {
			replace(n, s.expandedBefore(n, before, false))
			return false
		}
		if len(list(n, "column_names")) != 1 {
			return text(n, "class") != "LAMBDA"
		}
		if c, _ := s.from.find(n); c != nil && !prefersAlias {
			return false
		}
		// Of equal aliases the last one counts, and an item sees only those before it.
		for i, item := range slices.Backward(s.items[:before]) {
			if strings.EqualFold(text(item.(node), "alias"), columnName(n)) {
				replace(n, s.expandedBefore(item.(node), i, false))
				break
			}
		}
		return false
	})
	delete(copied, "alias")
	return copied
}

// itemOf returns what a GROUP BY or ORDER BY means by an expression, which may be a position.
func (s *selection) itemOf(expression node, prefersAlias bool) node {
	position, _ := strconv.Atoi(text(child(expression, "literal"), "text"))
	switch {
	case position < 1 || position > len(s.items):
		return s.expanded(expression, prefersAlias)
	case slices.ContainsFunc(s.items[:position], func(item any) bool { return isSeveral(item.(node)) }):
		return node{"class": "STAR"} // A star shifts the positions.
	}
	return s.expandedBefore(s.items[position-1].(node), position-1, false)
}

func (s *selection) orders() (expressions []any) {
	for _, modifier := range list(s.query, "modifiers") {
		for _, order := range list(modifier.(node), "orders") {
			if expression := child(order.(node), "expression"); text(expression, "class") == "STAR" { // ORDER BY ALL
				expressions = append(expressions, s.items...)
			} else {
				expressions = append(expressions, s.itemOf(expression, true))
			}
		}
	}
	return expressions
}

// groupsOf returns what the query groups by.
func (s *selection) groupsOf() (groups []any) {
	for _, group := range list(s.query, "group_expressions") {
		groups = append(groups, s.itemOf(group.(node), false))
	}
	if !s.groupsByAll() && (!isDistinct(s.query) || s.isAggregating()) {
		return groups
	}
	for i, item := range s.items {
		item := s.expandedBefore(item.(node), i, false)
		if !s.hasAggregate(item) {
			groups = append(groups, item)
			continue
		}
		// Columns beside an aggregate, as in x + sum(y), are grouped by too.
		walkOwn(item, func(n node) bool {
			if columnName(n) != "" {
				groups = append(groups, n)
			}
			return !s.isAggregate(n)
		})
	}
	return groups
}

// isAlwaysGrouped reports whether each of the query's grouping sets has its i-th group.
func (s *selection) isAlwaysGrouped(i int) bool {
	lacks := func(set any) bool { return !slices.Contains(set.([]any), any(json.Number(strconv.Itoa(i)))) }
	return !slices.ContainsFunc(list(s.query, "group_sets"), lacks)
}

// onKeys returns a condition on the keys alone, which every row passes that passes the given one.
// It is nil if there is none.
func (s *sample) onKeys(condition node) node {
	if s.byKeys(condition) && isPure(condition) {
		return condition
	}
	if text(condition, "class") != "CONJUNCTION" {
		return nil
	}
	relaxed := clone(condition).(node)
	parts := list(relaxed, "children")
	for i, part := range parts {
		if parts[i] = s.onKeys(part.(node)); parts[i].(node) == nil {
			parts[i] = constant("BOOLEAN", "true")
		}
	}
	return relaxed
}
