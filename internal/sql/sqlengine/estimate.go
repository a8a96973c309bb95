//go:build cgo

package sqlengine

import (
	"slices"
	"strings"

	"example.com/strata/stats"
)

// An estimation is the aggregating of a sample's rows by one SELECT.
type estimation struct {
	*selection
	branches []branch
	// pool has the rows and the strata of all branches.
	pool *sample
	// groups has the origins of what the query groups by, for each branch.
	groups [][]node
	// isByKeys says that each group is all the rows of some strata.
	isByKeys bool
	// isCircular says that estimates decide which rows count, so that no bounds would hold.
	isCircular bool
	// answers has those of its aggregates, by their text.
	answers map[string]*standIn
}

// A standIn is the expression that answers one aggregate.
type standIn struct {
	value node
	accuracy
}

func (s *selection) newEstimation(branches []branch) *estimation {
	e := &estimation{selection: s, branches: branches, pool: poolOf(branches), isByKeys: true, answers: map[string]*standIn{}}
	groups := s.groupsOf()
	for b, branch := range branches {
		e.groups = append(e.groups, s.origins(groups, b))
		deciding := asList(slices.Concat(e.groups[b], branch.conditions))
		e.isByKeys = e.isByKeys && branch.sample.byKeys(deciding)
		e.isCircular = e.isCircular || hasClass(deciding, estimatedClass)
	}
	if !e.isByKeys && !s.hasAggregate(clauses(s.query)) {
		s.fail("the sample %s lacks most values of columns other than its keys, and so cannot list the DISTINCT ones; add an aggregate to list those that it has, or use %[1]s%s", e.pool.name, rowsSuffix)
	}
	s.traits.lacksRows = !e.isByKeys && len(groups) > 0
	s.traits.isCut = e.isCircular
	return e
}

var (
	synonyms = map[string]string{
		"mean": "avg", "favg": "avg", "fsum": "sum", "kahan_sum": "sum", "sumkahan": "sum",
		"variance": "var_samp", "quantile": "quantile_disc", "approx_quantile": "quantile_cont",
	}
	deviations = map[string]string{"stddev": "var_samp", "stddev_samp": "var_samp", "stddev_pop": "var_pop"}
	statistics = map[string]stats.Statistic{"sum": stats.Sum, "avg": stats.Mean, "count": stats.Count, "count_star": stats.Count}
	divisors   = map[string]stats.Divisor{"var_samp": stats.OfSample, "var_pop": stats.OfPopulation}
	// repeatBlind aggregates give the same for a value however often it comes.
	repeatBlind = []string{"min", "max", "any_value", "bool_and", "bool_or", "approx_count_distinct"}
)

// standardise writes an aggregate in terms of the few that are estimated.
func (s *selection) standardise(n node) bool {
	name, args := functionName(n), arguments(n)
	orders := list(child(n, "order_bys"), "orders")
	switch {
	case synonyms[name] != "":
		replace(n, withArguments(n, synonyms[name], args...))
		return s.standardise(n)
	case deviations[name] != "":
		replace(n, s.expression("sqrt(__0)", withArguments(n, deviations[name], args...)))
	case (name == "count_if" || name == "countif") && len(args) == 1 && n["distinct"] != true:
		if filter := child(n, "filter"); filter != nil {
			args[0] = s.expression("__0 AND __1", args[0], filter)
		}
		replace(n, s.expression("count(*) FILTER (__0)", args[0]))
	case name == "count" && len(args) == 1 && isPlainStar(args[0]) && args[0]["columns"] != true:
		replace(n, withArguments(n, "count_star"))
	case name == "median" && len(args) == 1:
		replace(n, withArguments(n, "quantile_cont", args[0], s.expression("0.5")))
	case strings.HasPrefix(name, "quantile_") && len(args) == 1 && len(orders) == 1 && text(orders[0].(node), "type") != "DESCENDING":
		child(n, "order_bys")["orders"] = []any{} // It was written with WITHIN GROUP.
		ordered := child(orders[0].(node), "expression")
		if functionName(ordered) == "continuous_" {
			ordered = arguments(ordered)[0]
		}
		replace(n, withArguments(n, name, ordered, args[0]))
		return s.standardise(n)
	case strings.HasPrefix(name, "quantile_") && len(args) == 2 && functionName(args[1]) == "list_value":
		var each []node
		for _, share := range arguments(args[1]) {
			each = append(each, withArguments(n, name, args[0], share))
		}
		replace(n, withArguments(args[1], "list_value", each...))
	}
	return true
}

func (e *estimation) accuracyOf(call node) accuracy {
	a := e.answerTo(call)
	return accuracy{a.level, cloneNode(a.figure)}
}

// replaceAggregates ends the estimation.
func (e *estimation) replaceAggregates(parts []any) {
	walk(parts, func(n node) bool {
		switch {
		case text(n, "class") == "SUBQUERY":
			e.refuseOuterAggregates(n)
			e.replaceAggregates([]any{n["child"]})
			return false
		case functionName(n) == estimateFunction:
			return false
		case !e.isAggregate(n):
			return true
		}
		replace(n, e.answerTo(n).value)
		return false
	})
	isExact := e.isByKeys
	for _, a := range e.answers {
		isExact = isExact && a.level == exact
	}
	if where := child(e.query, "where_clause"); isExact && where != nil {
		e.query["where_clause"] = e.expression(leadsColumn+" AND __0", where)
	} else if isExact {
		e.query["where_clause"] = reference("", leadsColumn)
	}
}

// refuseOuterAggregates finds an aggregate in a subquery that is of our columns, which makes it one of this query's.
func (e *estimation) refuseOuterAggregates(subquery node) {
	if found, isKnown := subquery[findingKey].(*finding); !isKnown || found.standsAlone {
		return
	}
	isOurs := func(n node) bool {
		c, _ := e.from.find(n)
		return c != nil
	}
	isOuter := func(n node) bool {
		isInner := has(n, func(part node) bool { return columnName(part) == weightColumn || columnName(part) == rowColumn })
		return e.isAggregate(n) && !isInner && has(n, isOurs)
	}
	if has(subquery["subquery"], isOuter) {
		e.fail("beside estimates from %s, a subquery cannot aggregate columns that have the names of its own; put the estimates in a WITH clause first", e.pool.name)
	}
}

func (e *estimation) answerTo(call node) *standIn {
	call = e.expanded(call, false)
	written := e.sqlOf(call)
	if e.answers[written] == nil {
		e.answers[written] = e.newAnswer(call, strings.ReplaceAll(written, "count_star()", "count(*)"))
	}
	return e.answers[written]
}

func (e *estimation) newAnswer(call node, label string) *standIn {
	name, args := functionName(call), arguments(call)
	a := e.argumentOf(call)
	_, isStatistic := statistics[name]
	_, isVariance := divisors[name]
	isExact := e.isByKeys && a.isFilterByKeys && a.isKnown
	switch isDistinct := call["distinct"] == true; {
	case isExact && a.isByKeys && len(args) == 1 && (isDistinct || slices.Contains(repeatBlind, name)):
		return &standIn{call, accuracy{level: exact}}
	case isDistinct || name == "approx_count_distinct":
		e.fail("a sample cannot estimate over DISTINCT values, since most are not in it; count them with strata sketch -theta or -hll, or with theta_sketch_int64 on the full table")
	case isExact && len(args) <= 1 && (isStatistic || isVariance || name == "min" || name == "max"):
		return e.exactAnswer(call, a, label)
	case name == "min" || name == "max":
		e.fail("a sample knows %s only of an -aggr column by the keys, since the extreme row is seldom in it; use strata sketch -kll for the true one, or %s%s for the sample's own", strings.ToUpper(name), e.pool.name, rowsSuffix)
	case isStatistic && len(args) <= 1:
		return e.weightedAnswer(call, a, label)
	case isVariance && len(args) == 1:
		return e.varianceAnswer(call, a, label)
	case strings.HasPrefix(name, "quantile_"):
		return e.quantileAnswer(call, a, label)
	default:
		e.fail("a sample estimates sums, counts, averages, variances and quantiles, not %s; use %s%s and weigh by _weight", name, e.pool.name, rowsSuffix)
	}
	return &standIn{value: integer(0)}
}
