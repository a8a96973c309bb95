//go:build cgo

package sqlengine

import (
	"regexp"
	"slices"
	"strings"
)

var (
	orderingOperators = regexp.MustCompile(`^COMPARE_(LESS|GREATER|(NOT_)?BETWEEN)`)
	orderingFunctions = regexp.MustCompile(`^(min|max|least|greatest|median|(approx_|reservoir_)?quantile.*|(list|array)_(sort|reverse_sort|grade_up)|grade_up|create_sort_key)$`)
	// These order by their second argument, and only give back the first.
	orderingByFunctions = regexp.MustCompile(`^(arg_?(min|max).*|(min|max)_by)$`)
	matchingFunctions   = regexp.MustCompile(`^(approx_count_distinct|approx_top_k|mode|entropy|histogram.*|hash|map_from_entries|` +
		`(list_|array_)?(distinct|unique|contains|has.*|position|indexof|intersect)|&&|@>|<@|(theta|hll|tuple)_sketch_.*|bloom_filter_.*)$`)
	// These apply to a list the aggregate that their second argument names.
	listAggregates = regexp.MustCompile(`^((list|array)_aggr(egate)?|aggregate)$`)
	// These give back the values of an argument. Others of numbers and times compute new ones, and
	// so show that the user takes the column for what it was inferred to be.
	passingFunctions  = regexp.MustCompile(`^(first|last|any_value|arbitrary|lag|lead|(first|last|nth)_value|fill|min|max|least|greatest|quantile_disc|constant_or_null|__cast)$`)
	spellingFunctions = regexp.MustCompile(`^(__cast|concat)$`)
	// The order of these functions' text is not that of their arguments, or is that of numbers.
	reorderingFunctions = regexp.MustCompile(`^(md5|sha1|sha256|typeof|lpad|left|right)$`)
)

// refuse notes the first doubt of one kind.
func (t *tracer) refuse(found doubts, isStray bool) {
	for _, d := range found {
		if d.isStray == isStray && t.refusal == nil {
			t.refusal = d
		}
	}
}

func (t *tracer) refuseOrdering(found doubts) { t.refuse(found, true) }
func (t *tracer) refuseMatching(found doubts) { t.refuse(found, false) }

func (t *tracer) refuseGrouping(columns ...doubts) {
	t.refuseMatching(slices.DeleteFunc(union(columns...), func(d doubt) bool { return d.isOuter }))
}

func (t *tracer) checkComparison(operator string, sides doubts) {
	if orderingOperators.MatchString(operator) {
		t.refuseOrdering(sides)
	} else {
		t.refuseMatching(sides)
	}
}

// checkOrders looks at each ORDER BY of an operator, an aggregate or a window.
func (t *tracer) checkOrders(n node, input []doubts) {
	orders := slices.Concat(list(n, "orders"), list(n, "arg_orders"), list(child(n, "order_bys"), "orders"), list(child(n, "order_by"), "orders"))
	for _, order := range orders {
		t.refuseOrdering(t.value(child(order.(node), "expression"), input))
	}
}

func (t *tracer) values(expressions []any, input []doubts) []doubts {
	columns := make([]doubts, len(expressions))
	for i, expression := range expressions {
		n, _ := expression.(node)
		columns[i] = t.value(n, input)
	}
	return columns
}

// value checks what an expression does with doubtful values, and returns the doubts of its own.
func (t *tracer) value(n node, input []doubts) doubts {
	switch text(n, "type") {
	case "", "VALUE_CONSTANT", "LAMBDA":
		return nil
	case "BOUND_REF":
		return columnAt(input, number(n["index"]))
	case "BOUND_COLUMN_REF":
		return columnAt(input, number(child(n, "binding")["column_index"]))
	case "BOUND_UNNEST":
		return t.value(child(n, "child"), input)
	case "CASE_EXPR":
		return t.valueOfCase(n, input)
	}
	operands := t.values(slices.Concat(list(n, "children"), []any{n["child"], n["left"], n["right"], n["input"], n["lower"], n["upper"]}), input)
	t.values([]any{n["filter"], n["start_expr"], n["end_expr"]}, input)
	t.checkOrders(n, input)
	t.refuseGrouping(t.values(list(n, "partitions"), input)...)
	for _, operand := range list(n, "children") {
		if body := child(operand.(node), "lambda_expr"); body != nil {
			// A lambda numbers its parameters by itself, and each may be any of the operands.
			operands = append(operands, t.value(body, []doubts{union(operands...)}))
		}
	}
	return t.valueOfCall(n, operands)
}

func (t *tracer) valueOfCase(n node, input []doubts) doubts {
	found := t.value(child(n, "else_expr"), input)
	for _, check := range list(n, "case_checks") {
		t.value(child(check.(node), "when_expr"), input)
		found = union(found, t.value(child(check.(node), "then_expr"), input))
	}
	return found
}

// calledName returns the name of the function that a bound expression applies.
func calledName(n node) string {
	name := strings.TrimPrefix(text(n, "type"), "WINDOW_")
	if path := list(child(n, "qname"), "path"); len(path) > 0 {
		name = path[len(path)-1].(string)
	}
	if operands := list(n, "children"); listAggregates.MatchString(name) && len(operands) > 1 {
		name = text(child(operands[1].(node), "value"), "value")
	}
	return strings.ToLower(name)
}

func (t *tracer) valueOfCall(n node, operands []doubts) (kept doubts) {
	name, all := calledName(n), union(operands...)
	if len(all) == 0 {
		return nil
	}
	switch operator := text(n, "type"); {
	case strings.HasPrefix(operator, "COMPARE_"):
		t.checkComparison(operator, all)
	case orderingByFunctions.MatchString(name):
		t.refuseOrdering(operands[1])
		all, name = operands[0], "first"
	case orderingFunctions.MatchString(name):
		t.refuseOrdering(all)
	case name == "map":
		t.refuseMatching(operands[0])
	case matchingFunctions.MatchString(name):
		t.refuseMatching(all)
	}
	if n["aggregate_type"] == "DISTINCT" || n["distinct"] == true {
		t.refuseMatching(all)
	}
	result := child(n, "return_type")
	if spellingFunctions.MatchString(name) && text(result, "id") == "VARCHAR" {
		t.refuseMatching(all) // The text would not be the one that was written.
	}
	passesValues := passingFunctions.MatchString(name) || text(n, "expression_class") == "BOUND_OPERATOR" || takesOrGivesNested(n)
	keepsStrays := holds(result, "VARCHAR") && !reorderingFunctions.MatchString(name)
	keepsMerges := passesValues && (holds(result, "DOUBLE") || holds(result, "TIMESTAMP"))
	for _, d := range all {
		if d.isStray && keepsStrays || !d.isStray && keepsMerges {
			kept = append(kept, d)
		}
	}
	return kept
}

// holds reports whether a type, or one within it, has a name that starts so.
func holds(kind node, name string) bool {
	return has(kind, func(n node) bool { return strings.HasPrefix(text(n, "id"), name) })
}

func takesOrGivesNested(call node) bool {
	types := []any{call["return_type"]}
	for _, operand := range list(call, "children") {
		types = append(types, operand.(node)["return_type"])
	}
	return has(types, func(n node) bool { return n["child_type"] != nil || n["child_types"] != nil })
}
