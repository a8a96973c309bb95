//go:build cgo

package sqlengine

import (
	"fmt"
	"slices"
	"strings"

	"example.com/strata/stats"
)

// boundCalls has the side of the interval that each of these functions gives.
var boundCalls = map[string]int{"lower_bound": -1, "upper_bound": +1}

var (
	binaryOperations = map[string]stats.Operation{
		"+": stats.Add, "-": stats.Subtract, "*": stats.Multiply, "/": stats.Divide, "//": stats.Divide,
		"^": stats.Power, "**": stats.Power, "pow": stats.Power, "power": stats.Power,
	}
	unaryOperations = map[string]stats.Operation{"sqrt": stats.SquareRoot, "ln": stats.Logarithm, "exp": stats.Exponential, "abs": stats.Absolute}
	// roundings rise with their first argument, and stay near it.
	roundings = []string{"round", "round_even", "floor", "ceil", "ceiling", "trunc", "round_to_even_"}
	// shiftingWindows give the value of another row.
	shiftingWindows = []string{"lag", "lead", "first_value", "last_value", "nth_value"}
)

func (a accuracy) figureOrCertain() node {
	if a.level == bounded {
		return a.figure
	}
	return integer(certainFigure)
}

// isUncertain reports whether any of some expressions depends on an estimate.
func (s *selection) isUncertain(root any) bool { return s.levelWithin(root) >= bounded }

func (s *selection) levelWithin(root any) (worst level) {
	walk(root, func(n node) bool {
		if n["class"] == nil {
			return true
		}
		worst = max(worst, s.accuracyOf(n).level)
		return false
	})
	return worst
}

// accuracyOf takes an expression whose aliases have been expanded. Its figure is there only if the
// statement wants bounds.
func (s *selection) accuracyOf(n node) accuracy {
	if !s.usesSamples || !s.affords(n) {
		return accuracy{}
	}
	class, name, args := text(n, "class"), functionName(n), arguments(n)
	_, isBinary := binaryOperations[name]
	_, isUnary := unaryOperations[name]
	switch {
	case class == "COLUMN_REF":
		return s.accuracyOfColumn(n)
	case class == "STAR":
		return anyOf(s.from.columns).accuracy
	case class == "SUBQUERY":
		return s.accuracyOfSubquery(n)
	case class == "WINDOW":
		return s.accuracyOfWindow(n)
	case class == "CASE":
		return s.accuracyOfCase(n)
	case s.isAggregate(n):
		return s.accuracyOfAggregate(n)
	case boundCalls[name] != 0:
		return accuracy{}
	case rounded(n) != nil:
		return s.accuracyOf(rounded(n))
	case name == "nullif" && len(args) == 2 && !s.isUncertain(args[1]):
		return s.accuracyOf(args[0])
	case text(n, "type") == "OPERATOR_COALESCE" && !s.isUncertain(list(n, "children")[1:]):
		// Where the estimate is NULL so is its figure, and the other value gets no bounds.
		return s.accuracyOf(list(n, "children")[0].(node))
	case isBinary && len(args) == 2:
		return s.accuracyOfOperation(binaryOperations[name], args[0], args[1])
	case isBinary && len(args) == 1:
		return s.accuracyOfOperation(binaryOperations[name], integer(0), args[0])
	case isUnary && len(args) == 1:
		return s.accuracyOfOperation(unaryOperations[name], args[0], integer(0))
	}
	return unfollowed(s.levelWithin(partsOf(n)))
}

// unfollowed is the accuracy of a function, that no figure follows, of values of some level.
func unfollowed(worst level) accuracy {
	if worst >= bounded {
		return accuracy{level: unbounded}
	}
	return accuracy{}
}

// rounded returns the operand of a cast or a rounding, or nil.
func rounded(n node) node {
	if args := arguments(n); len(args) > 0 && slices.Contains(roundings, functionName(n)) {
		return args[0]
	}
	if text(n, "class") == "CAST" {
		return child(n, "child")
	}
	return nil
}

func (s *selection) accuracyOfColumn(reference node) accuracy {
	c, isField := s.from.find(reference)
	switch {
	case c == nil:
		return anyOf(slices.DeleteFunc(slices.Clone(s.from.columns), func(c column) bool { return c.name != "" && c.name != unnamed })).accuracy
	case isField || c.level == bounded && s.query != nil && len(list(s.query, "group_sets")) > 0 && !s.isInAggregate:
		return unfollowed(c.level) // A group has no one figure.
	case c.level == bounded && s.groupsByAll() && !s.isInAggregate:
		return unfollowed(c.level)
	}
	return accuracy{c.level, cloneNode(c.figure)}
}

func (s *selection) accuracyOfSubquery(n node) accuracy {
	found := n[findingKey].(*finding)
	seesEstimate := !found.standsAlone && has(n["subquery"], func(inner node) bool {
		return columnName(inner) != "" && s.accuracyOfColumn(inner).level >= bounded
	})
	if seesEstimate || s.isUncertain(n["child"]) {
		return accuracy{level: unbounded}
	}
	return accuracy{found.level, cloneNode(found.figure)}
}

func (s *selection) accuracyOfOperation(operation stats.Operation, a, b node) accuracy {
	first, second := s.accuracyOf(a), s.accuracyOf(b)
	result := accuracy{level: max(first.level, second.level)}
	if result.level == bounded && s.wantsBounds {
		result.figure = s.expression(applyFunction+"(__0, __1, __2::BIGINT, TRY_CAST(__3 AS DOUBLE), __4::BIGINT, TRY_CAST(__5 AS DOUBLE))",
			s.ledgerNumber(), integer(int(operation)), first.figureOrCertain(), a, second.figureOrCertain(), b)
	}
	return result
}

// accuracyOfCase gives the bounds of the branch that the estimates choose, if that is an estimate.
func (s *selection) accuracyOfCase(n node) accuracy {
	figure := clone(n).(node)
	var worst level
	isChoiceUncertain := slices.ContainsFunc(list(n, "case_checks"), func(check any) bool { return s.isUncertain(check.(node)["when_expr"]) })
	follow := func(parent node, key string) {
		branch := s.accuracyOf(child(parent, key))
		worst = max(worst, branch.level)
		if parent[key] = branch.figureOrCertain(); isChoiceUncertain && branch.level != bounded {
			parent[key] = integer(unknownFigure)
		}
	}
	for _, check := range list(figure, "case_checks") {
		follow(check.(node), "then_expr")
	}
	follow(figure, "else_expr")
	if isChoiceUncertain && worst < bounded {
		return accuracy{level: unbounded}
	}
	if worst != bounded || !s.wantsBounds {
		return accuracy{level: worst}
	}
	return accuracy{bounded, figure}
}

func (s *selection) accuracyOfAggregate(call node) accuracy {
	if s.estimation != nil {
		return s.estimation.accuracyOf(call)
	}
	if name := functionName(call); s.from.lacksRows && (strings.HasPrefix(name, "count") || name == "avg" || name == "median") {
		s.note("a count or an average of groups is only of those that have a row in the sample; for the number of all, use strata sketch")
	}
	inner := *s
	inner.isInAggregate = true
	result := inner.accuracyOfTotal(call, s.traits.isCut)
	if result.level == plain && s.from.lacksRows {
		return accuracy{level: unbounded}
	}
	if result.level == plain && s.from.isOfWhole {
		return accuracy{level: exact}
	}
	return result
}

// accuracyOfTotal takes an aggregate or a window over estimates. Only a sum of them is one too.
func (s *selection) accuracyOfTotal(call node, isCut bool) accuracy {
	args := arguments(call)
	if isCut || s.isUncertain(partsBesideArguments(call)) {
		return accuracy{level: unbounded}
	}
	if !strings.EqualFold(text(call, "function_name"), "sum") || call["distinct"] == true || len(args) != 1 {
		return unfollowed(s.levelWithin(call["arguments"]))
	}
	result := s.accuracyOf(args[0])
	if result.level == bounded && s.wantsBounds {
		member := s.expression("CASE WHEN __0 IS NOT NULL THEN coalesce(__1, __2) END::BIGINT", args[0], result.figure, integer(unknownFigure))
		result.figure = withArguments(call, totalFunction, s.ledgerNumber(), member)
	}
	return result
}

func (s *selection) accuracyOfWindow(window node) accuracy {
	name, args := strings.ToLower(text(window, "function_name")), arguments(window)
	if !slices.Contains(shiftingWindows, name) || len(args) == 0 {
		if name != "sum" && !s.isUncertain(partsOf(window)) {
			return accuracy{}
		}
		return s.accuracyOfTotal(window, s.traits.isCut)
	}
	if s.isUncertain([]any{partsBesideArguments(window), asList(args[1:])}) {
		return accuracy{level: unbounded}
	}
	result := s.accuracyOf(args[0])
	if result.level == bounded && s.wantsBounds {
		// Without its third argument, the default, a row that has no neighbour has no figure.
		result.figure = withArguments(window, name, slices.Concat([]node{result.figure}, args[1:min(len(args), 2)])...)
	}
	return result
}

func partsBesideArguments(call node) []any {
	return []any{call["filter"], call["filter_expr"], call["partitions"], call["orders"], call["start_expr"], call["end_expr"]}
}

// bound returns one end of a value's interval. A rounding of the value applies to that too.
func (r *rewriter) bound(value node, a accuracy, side int) node {
	result := clone(value).(node)
	if a.level != bounded {
		return result
	}
	inner := result
	for rounded(inner) != nil {
		inner = rounded(inner)
	}
	replace(inner, r.expression(boundFunction+"(__0, __1::BIGINT, TRY_CAST(__2 AS DOUBLE), __3)", r.ledgerNumber(), a.figure, inner, integer(side)))
	return result
}

func (s *selection) replaceBoundCalls(root any, prefersAlias bool) {
	walkOwn(root, func(n node) bool {
		side, args := boundCalls[functionName(n)], arguments(n)
		if side == 0 || len(args) != 1 {
			return true
		}
		s.replaceBoundCalls(args[0], prefersAlias)
		value := s.expanded(args[0], prefersAlias)
		s.replaceBoundCalls(value, false)
		a := s.accuracyOf(value)
		if a.level == unbounded {
			s.fail("%s", noBounds(s.sqlOf(args[0])))
		}
		replace(n, s.bound(value, a, side))
		s.changed = true
		return false
	})
}

func noBounds(what string) string {
	return fmt.Sprintf("%s depends on estimates, but has no bounds: those pass only through arithmetic, rounding, CASE, lag, lead, and sums over groups that no estimate has chosen", what)
}

// addBounds adds those of each estimate that a query selects.
func (r *rewriter) addBounds(query node, result *relation) {
	selected := *result
	for _, c := range selected.columns {
		if c.level == unbounded && (c.name == "" || c.name == unnamed) {
			r.note(noBounds("a column of the result"))
		} else if c.level == unbounded {
			r.note(noBounds(c.name))
		}
		if twin, _ := selected.find(reference("", c.name+"_low")); c.level == plain || c.level == unbounded || c.value == nil || twin != nil {
			continue
		}
		if c.name == unnamed {
			c.name = "estimate"
		}
		addItem(query, c.name+"_low", r.bound(c.value, c.accuracy, -1))
		addItem(query, c.name+"_high", r.bound(c.value, c.accuracy, +1))
		result.columns = append(result.columns, column{name: c.name + "_low"}, column{name: c.name + "_high"})
		r.changed = true
	}
}
