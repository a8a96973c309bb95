//go:build cgo

package sqlengine

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
)

// A node is a part of DuckDB's syntax tree, as JSON.
type node = map[string]any

func child(n node, path ...string) node {
	for _, key := range path {
		n, _ = n[key].(node)
	}
	return n
}

func text(n node, key string) string {
	value, _ := n[key].(string)
	return value
}

func list(n node, key string) []any {
	values, _ := n[key].([]any)
	return values
}

func arguments(function node) (expressions []node) {
	for _, argument := range list(function, "arguments") {
		expressions = append(expressions, child(argument.(node), "expression"))
	}
	return expressions
}

// functionName returns the name of a call, or "" for any other node.
func functionName(n node) string {
	if text(n, "class") != "FUNCTION" {
		return ""
	}
	return strings.ToLower(text(n, "function_name"))
}

// columnName returns the last part of a column reference, or "" for any other node.
func columnName(n node) string {
	if names := list(n, "column_names"); text(n, "class") == "COLUMN_REF" {
		return names[len(names)-1].(string)
	}
	return ""
}

func containsFold(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

// walk visits every node under root, parents first, and goes below one only if visit says so.
func walk(root any, visit func(node) bool) {
	switch value := root.(type) {
	case []any:
		for _, item := range value {
			walk(item, visit)
		}
	case node:
		if value != nil && visit(value) {
			// Most members are plain values, and are not worth sorting.
			keys := make([]string, 0, 8)
			for key, member := range value {
				switch member.(type) {
				case node, []any:
					keys = append(keys, key)
				}
			}
			slices.Sort(keys)
			for _, key := range keys {
				walk(value[key], visit)
			}
		}
	}
}

func has(root any, test func(node) bool) (found bool) {
	walk(root, func(n node) bool {
		found = found || test(n)
		return !found
	})
	return found
}

// walkOwn is walk for the expressions of one query, without those of its subqueries.
func walkOwn(root any, visit func(node) bool) {
	walk(root, func(n node) bool { return !strings.HasSuffix(text(n, "type"), "_NODE") && visit(n) })
}

func hasOwn(root any, test func(node) bool) (found bool) {
	walkOwn(root, func(n node) bool {
		found = found || test(n)
		return !found
	})
	return found
}

func partsOf(n node) (parts []any) {
	for _, key := range slices.Sorted(maps.Keys(n)) {
		parts = append(parts, n[key])
	}
	return parts
}

func asList(nodes []node) []any {
	items := make([]any, len(nodes))
	for i, n := range nodes {
		items[i] = n
	}
	return items
}

func cloneNode(n node) node {
	copied, _ := clone(n).(node)
	return copied
}

func clone(root any) any {
	switch value := root.(type) {
	case []any:
		copied := make([]any, len(value))
		for i, item := range value {
			copied[i] = clone(item)
		}
		return copied
	case node:
		if value == nil {
			return nil
		}
		copied := node{}
		for key, item := range value {
			copied[key] = clone(item)
		}
		return copied
	}
	return root
}

// replace makes n a copy of with, but for its alias.
func replace(n, with node) {
	alias, copied := text(n, "alias"), clone(with).(node)
	clear(n)
	maps.Copy(n, copied)
	if alias != "" {
		n["alias"] = alias
	}
}

// parse returns the tree of one SELECT.
func (e *Engine) parse(ctx context.Context, query string) (node, error) {
	var serialized string
	if err := e.parser.QueryRowContext(ctx, query).Scan(&serialized); err != nil {
		return nil, explain(ctx, err)
	}
	var parsed struct {
		Statements []node
		Type       string `json:"error_type"`
		Message    string `json:"error_message"`
	}
	if err := decodeTree(serialized, &parsed); err != nil {
		return nil, err
	}
	switch {
	case parsed.Type == "parser":
		return nil, errors.New(parsed.Message)
	case len(parsed.Statements) != 1 || has(parsed.Statements[0], changesData):
		return nil, ErrReadOnly
	}
	return parsed.Statements[0], nil
}

// decodeTree keeps the digits of numbers, which may not fit a float.
func decodeTree(serialized string, into any) error {
	decoder := json.NewDecoder(strings.NewReader(serialized))
	decoder.UseNumber()
	return decoder.Decode(into)
}

// ErrReadOnly refuses a statement that is not a query.
var ErrReadOnly = errors.New("the tables are read-only: only one SELECT at a time can be run, without EXPLAIN, and a PIVOT must list its values with IN (...)")

// changesData finds an INSERT or the like within a WITH clause.
func changesData(n node) bool {
	kind := text(n, "type")
	return strings.HasSuffix(kind, "_NODE") && !slices.Contains([]string{"SELECT_NODE", "SET_OPERATION_NODE", "RECURSIVE_CTE_NODE", "CTE_NODE"}, kind)
}

func (e *Engine) format(ctx context.Context, statement node) (query string, err error) {
	serialized, err := json.Marshal(node{"error": false, "statements": []any{statement}})
	if err == nil {
		err = e.formatter.QueryRowContext(ctx, string(serialized)).Scan(&query)
	}
	return query, err
}
