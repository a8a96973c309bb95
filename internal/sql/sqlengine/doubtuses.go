//go:build cgo

package sqlengine

import (
	"regexp"
	"slices"
	"strings"
)

var (
	orderingFunctions = regexp.MustCompile(`^(min|max|least|greatest|median|(approx_|reservoir_)?quantile.*|(list|array)_(min|max|median|sort|reverse_sort|grade_up))$`)
	// These order by their second argument, and only carry the first.
	orderingByFunctions = regexp.MustCompile(`^(arg_?(min|max).*|(min|max)_by)$`)
	matchingFunctions   = regexp.MustCompile(`^(approx_count_distinct|approx_top_k|mode|entropy|histogram.*|(list|array)_(distinct|unique|contains|position)|hash|nullif)$`)
	orderingOperators   = regexp.MustCompile(`^COMPARE_(LESS|GREATER|(NOT_)?BETWEEN)`)
)

// compared returns the two sides of a comparison, and its operator.
func (c *doubtChecker) compared(n node) (sides []any, operator string) {
	if text(n, "class") == "SUBQUERY" && n["child"] != nil {
		return append(c.items(child(n, "subquery", "node")), n["child"]), text(n, "comparison_type")
	}
	if strings.HasPrefix(text(n, "type"), "COMPARE_") {
		return operands(n), text(n, "type")
	}
	return nil, ""
}

func orderExpressions(orders []any) (expressions []any) {
	for _, order := range orders {
		expressions = append(expressions, order.(node)["expression"])
	}
	return expressions
}

// ordered returns the expressions whose values a node puts in order.
func (c *doubtChecker) ordered(n node) (found []any) {
	for _, modifier := range list(n, "modifiers") {
		found = append(found, c.resolved(n, orderExpressions(list(modifier.(node), "orders")))...)
	}
	if sides, operator := c.compared(n); orderingOperators.MatchString(operator) {
		found = append(found, sides...)
	}
	name := strings.ToLower(text(n, "function_name"))
	if name == "" {
		return found
	}
	found = append(found, orderExpressions(slices.Concat(list(n, "orders"), list(n, "arg_orders"), list(child(n, "order_bys"), "orders")))...)
	if args := arguments(n); orderingByFunctions.MatchString(name) && len(args) > 1 {
		found = append(found, args[1])
	}
	if orderingFunctions.MatchString(name) {
		found = append(found, operands(n)...)
	}
	return found
}

// matched returns the expressions whose values a node tests for being the same.
func (c *doubtChecker) matched(n node) []any {
	found := slices.Concat(c.resolved(n, list(n, "group_expressions")), list(n, "partitions"))
	isDistinct := text(n, "aggregate_handling") == "FORCE_AGGREGATES" || // GROUP BY ALL
		text(n, "type") == "SET_OPERATION_NODE" && (n["setop_all"] != true || !strings.HasPrefix(text(n, "setop_type"), "UNION"))
	for _, modifier := range list(n, "modifiers") {
		targets := list(modifier.(node), "distinct_on_targets")
		isDistinct = isDistinct || text(modifier.(node), "type") == "DISTINCT_MODIFIER" && len(targets) == 0
		found = append(found, c.resolved(n, targets)...)
	}
	if isDistinct {
		found = append(found, c.items(n)...)
	}
	for _, column := range list(n, "using_columns") {
		found = append(found, reference(column))
	}
	if text(n, "ref_type") == "NATURAL" {
		found = append(found, star)
	}
	if sides, operator := c.compared(n); !orderingOperators.MatchString(operator) {
		found = append(found, sides...)
	}
	if n["distinct"] == true || matchingFunctions.MatchString(strings.ToLower(text(n, "function_name"))) {
		found = append(found, operands(n)...)
	}
	return found
}
