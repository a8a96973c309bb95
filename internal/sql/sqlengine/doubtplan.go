//go:build cgo

package sqlengine

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
)

// A tracer follows doubts up the operators of a plan. An operator refers to the columns of its
// children by their places, so each is traced to the doubts of its own columns, in order.
type tracer struct {
	tables map[string][]doubts
	// clauses has the columns of each WITH clause, by its number.
	clauses map[int][]doubts
	// refusal is the first doubt on which the answer may depend.
	refusal error
}

// number returns a place or a count, or -1 for DuckDB's mark of none.
func number(value any) int {
	digits, _ := value.(json.Number)
	n, err := strconv.Atoi(string(digits))
	if err != nil {
		return -1
	}
	return n
}

// columnAt takes a place that it does not know for any of the columns.
func columnAt(columns []doubts, place int) doubts {
	if place < 0 || place >= len(columns) {
		return union(columns...)
	}
	return columns[place]
}

// projected applies an operator's list of the columns that it keeps. An empty one keeps all.
func projected(columns []doubts, places []any) (kept []doubts) {
	if len(places) == 0 {
		return columns
	}
	for _, place := range places {
		kept = append(kept, columnAt(columns, number(place)))
	}
	return kept
}

// stacked returns the columns of several inputs that come one below the other.
func stacked(inputs ...[]doubts) []doubts {
	columns := make([]doubts, len(inputs[0]))
	for _, input := range inputs {
		for place := range columns {
			columns[place] = union(columns[place], columnAt(input, place))
		}
	}
	return columns
}

func (t *tracer) trace(operator node) []doubts {
	kind := strings.TrimPrefix(text(operator, "type"), "LOGICAL_")
	switch kind {
	case "MATERIALIZED_CTE":
		return t.traceClause(operator)
	case "RECURSIVE_CTE":
		return t.traceRecursion(operator)
	case "CTE_REF":
		return t.clauses[number(operator["cte_index"])]
	}
	var inputs [][]doubts
	for _, input := range list(operator, "children") {
		inputs = append(inputs, t.trace(input.(node)))
	}
	input := slices.Concat(inputs...)
	if operator["join_type"] != nil {
		return t.traceJoin(operator, inputs[0], inputs[1])
	}
	computed := t.values(list(operator, "expressions"), input)
	t.checkOrders(operator, input)
	switch kind {
	case "GET":
		return t.traceScan(operator, input)
	case "PROJECTION":
		return computed
	case "EXPRESSION_GET":
		return t.traceValues(operator, input)
	case "FILTER":
		return projected(input, list(operator, "projection_map"))
	case "ORDER_BY":
		return projected(input, list(operator, "projections"))
	case "WINDOW", "UNNEST":
		return slices.Concat(input, computed)
	case "AGGREGATE_AND_GROUP_BY":
		groups := t.values(list(operator, "groups"), input)
		t.refuseGrouping(groups...)
		return slices.Concat(groups, computed, make([]doubts, len(list(operator, "grouping_functions"))))
	case "DISTINCT":
		t.refuseGrouping(t.values(list(operator, "distinct_targets"), input)...)
		return input
	case "UNION", "EXCEPT", "INTERSECT":
		if kind != "UNION" || operator["setop_all"] != true {
			t.refuseGrouping(input...)
		}
		return stacked(inputs...)
	case "LIMIT", "SAMPLE", "CROSS_PRODUCT", "POSITIONAL_JOIN":
		return input
	case "PIVOT":
		// Its input has the groups, lists of the aggregates, and a list of the new columns' names.
		pivot := child(operator, "bound_pivot")
		groups := number(pivot["group_count"])
		aggregates := union(input[groups : len(input)-1]...)
		return slices.Concat(input[:groups], slices.Repeat([]doubts{aggregates}, len(list(pivot, "pivot_values"))))
	case "DUMMY_SCAN":
		return make([]doubts, 1)
	case "CHUNK_GET":
		return make([]doubts, len(list(operator, "chunk_types")))
	}
	// Of any other operator it is not known where it puts its columns.
	return slices.Repeat([]doubts{union(slices.Concat(input, computed)...)}, maxUnknownColumns)
}

// maxUnknownColumns is wide enough to overlap whatever is joined to an unknown operator.
const maxUnknownColumns = 1 << 12

// traceScan takes the columns of a table function, such as unnest, to have its arguments' values.
func (t *tracer) traceScan(scan node, input []doubts) (columns []doubts) {
	source := child(scan, "function_data")
	stored := t.tables[tableKey(text(source, "schema"), text(source, "table"))]
	passed := list(scan, "projected_input")
	arguments := union(input[:max(len(input)-len(passed), 0)]...)
	for _, column := range list(scan, "column_indexes") {
		if place := number(column.(node)["index"]); place >= 0 && place < len(stored) {
			columns = append(columns, stored[place])
		} else {
			columns = append(columns, arguments)
		}
	}
	if len(columns) == 0 {
		columns = make([]doubts, 1) // A scan of no column gives the row's number.
	}
	columns = projected(columns, list(scan, "projection_ids"))
	if len(passed) > 0 {
		columns = append(columns, projected(input, passed)...)
	}
	return columns
}

func (t *tracer) traceValues(operator node, input []doubts) []doubts {
	var rows [][]doubts
	for _, row := range list(operator, "expressions") {
		rows = append(rows, t.values(row.([]any), input))
	}
	return stacked(rows...)
}

func (t *tracer) traceJoin(join node, left, right []doubts) []doubts {
	both := slices.Concat(left, right)
	t.values(append(list(join, "expressions"), join["condition"], join["predicate"]), both)
	for _, item := range list(join, "conditions") {
		condition := item.(node)
		if condition["right"] == nil {
			t.value(child(condition, "left"), both)
			continue
		}
		sides := union(t.value(child(condition, "left"), left), t.value(child(condition, "right"), right))
		comparison := text(condition, "comparison")
		if comparison != "COMPARE_NOT_DISTINCT_FROM" || !slices.ContainsFunc(sides, func(d doubt) bool { return d.isOuter }) {
			t.checkComparison(comparison, sides)
		}
	}
	left = projected(left, list(join, "left_projection_map"))
	right = projected(right, list(join, "right_projection_map"))
	switch text(join, "join_type") {
	case "SEMI", "ANTI":
		return left
	case "RIGHT_SEMI", "RIGHT_ANTI":
		return right
	case "MARK":
		return append(slices.Clip(left), nil)
	}
	return slices.Concat(left, right)
}

// DuckDB plans a correlated subquery with two WITH clauses of its own: one of the outer rows, and
// within that one of their distinct values.
const (
	outerRowsClause   = "__duckdb_delim_"
	outerValuesClause = "__duckdb_delim_dedup_"
)

func (t *tracer) traceClause(clause node) []doubts {
	definition, query := list(clause, "children")[0].(node), list(clause, "children")[1].(node)
	name, index := text(clause, "ctename"), number(clause["table_index"])
	if strings.HasPrefix(name, outerValuesClause) {
		before := t.refusal
		t.clauses[index] = markedOuter(t.trace(definition), true)
		t.refusal = before
		return t.trace(query)
	}
	t.clauses[index] = t.trace(definition)
	if strings.HasPrefix(name, outerRowsClause) {
		return unmarkedBeyond(t.trace(query), t.clauses[index])
	}
	return t.trace(query)
}

func markedOuter(columns []doubts, isOuter bool) (marked []doubts) {
	for _, column := range columns {
		column = slices.Clone(column)
		for i := range column {
			column[i].isOuter = isOuter
		}
		marked = append(marked, column)
	}
	return marked
}

// unmarkedBeyond ends a correlated subquery. The outer rows come first in its result, and keep
// their marks, which are of subqueries further out.
func unmarkedBeyond(columns, outerRows []doubts) []doubts {
	kept := min(len(outerRows), len(columns))
	return slices.Concat(columns[:kept], markedOuter(columns[kept:], false))
}

// traceRecursion repeats the step until no doubt reaches a further column.
func (t *tracer) traceRecursion(clause node) []doubts {
	start, step := list(clause, "children")[0].(node), list(clause, "children")[1].(node)
	columns := t.trace(start)
	for known := -1; known < len(slices.Concat(columns...)); {
		known = len(slices.Concat(columns...))
		t.clauses[number(clause["table_index"])] = columns
		columns = stacked(columns, t.trace(step))
	}
	if keys := list(clause, "key_targets"); len(keys) > 0 {
		t.refuseGrouping(t.values(keys, columns)...)
	} else if clause["union_all"] != true {
		t.refuseGrouping(columns...)
	}
	return columns
}
