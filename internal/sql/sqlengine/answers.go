//go:build cgo

package sqlengine

import (
	"math"
	"slices"
	"strconv"

	"example.com/strata/stats"
)

// ask returns an aggregate that gives the observations of each group to a function. A row that
// fails the filter is observed without a value.
func (e *estimation) ask(call, number node, compute func([]stats.Observation) (float64, error)) node {
	if filter := child(call, "filter"); filter != nil {
		number = e.expression("CASE WHEN __0 THEN __1 END", filter, number)
	}
	return e.expression(estimateFunction+"(__0, "+rowColumn+", coalesce(__1, 'NaN'::DOUBLE))", e.newQuestion(compute), number)
}

// macros has those that estimates use. Weights that add up to a whole number may miss it by a
// rounding, which floor would make much of.
// The lambda spares DuckDB the binding of the estimate for each use.
const macros = `CREATE MACRO strata_tidy(estimate, label) AS list_transform([estimate], lambda x:
	CASE WHEN NOT isfinite(x) THEN ` + overflowFunction + `(label, x) WHEN abs(x - round(x)) <= 1e-12 * abs(x) THEN round(x) ELSE x END)[1]`

// weightedAnswer leaves the arithmetic to DuckDB. A mean scales the weights down by a power of two,
// so that it is right even where the sum overflows.
func (e *estimation) weightedAnswer(call node, a *argument, label string) *standIn {
	const scaled = "(" + weightColumn + " / 1125899906842624::DOUBLE)"
	total := func(term string) node {
		sum := e.expression("sum("+term+")", a.number)
		sum["filter"] = call["filter"]
		return sum
	}
	statistic := statistics[functionName(call)]
	value := total("__0 * " + weightColumn)
	switch statistic {
	case stats.Count:
		value = e.expression("coalesce(__0, 0)", value)
	case stats.Mean:
		value = e.expression("__0 / __1", total("__0 * "+scaled), total("CASE WHEN __0 IS NOT NULL THEN "+scaled+" END"))
	}
	return e.withFigure(e.expression("strata_tidy(__0, __1)", value, literal(label)), call, a, func(scope *stats.Scope, seen []stats.Observation) stats.Figure {
		return scope.Figure(statistic, seen)
	})
}

func (e *estimation) varianceAnswer(call node, a *argument, label string) *standIn {
	divisor, estimator := divisors[functionName(call)], e.estimator()
	value := e.ask(call, a.number, func(seen []stats.Observation) (float64, error) {
		return finite(estimator.Variance(divisor, seen), label)
	})
	return e.withFigure(value, call, a, func(scope *stats.Scope, seen []stats.Observation) stats.Figure {
		return stats.Figure{Estimate: scope.Variance(divisor, seen)}
	})
}

func (e *estimation) quantileAnswer(call node, a *argument, label string) *standIn {
	rank, estimator := stats.Rank{Share: -1, IsDiscrete: functionName(call) == "quantile_disc"}, e.estimator()
	if args := arguments(call); len(args) == 2 && len(list(child(call, "order_bys"), "orders")) == 0 {
		for text(args[1], "class") == "CAST" {
			args[1] = child(args[1], "child")
		}
		if share, err := strconv.ParseFloat(text(child(args[1], "literal"), "text"), 64); err == nil {
			rank.Share = share
		} else if text(child(args[1], "literal"), "kind") == "NULL_LITERAL" || text(args[1], "class") == "PARAMETER" {
			return &standIn{e.expression("avg(__0::DOUBLE) * NULL", args[1]), accuracy{bounded, integer(unknownFigure)}} // It is only being described.
		}
	}
	if !(rank.Share > 0 && rank.Share < 1) {
		e.fail("on a sample, a quantile takes a plain number above 0 and below 1, in ascending order; %s does not", label)
	}
	value := e.ask(call, a.number, func(seen []stats.Observation) (float64, error) {
		return finite(estimator.Quantile(rank, seen), label)
	})
	return e.withFigure(value, call, a, func(scope *stats.Scope, seen []stats.Observation) stats.Figure {
		return stats.Figure{Estimate: scope.Quantile(rank, seen)}
	})
}

func (e *estimation) estimator() *stats.Sample {
	estimator, err := e.pool.estimator()
	if err != nil {
		e.fail("%w", err)
	}
	return estimator
}

// withFigure adds to an estimate what its bounds need, if the statement wants any.
func (e *estimation) withFigure(value, call node, a *argument, figureOf func(*stats.Scope, []stats.Observation) stats.Figure) *standIn {
	if e.isCircular || a.isCircular {
		return &standIn{value, accuracy{level: unbounded}}
	}
	result := &standIn{value, accuracy{bounded, integer(unknownFigure)}}
	if !e.wantsBounds || e.err != nil || e.isDescribing {
		return result
	}
	b, book := e.newBounds(a), e.ledger
	if b == nil {
		e.note(a.text + " depends on an outer query, and so its bounds are NULL")
		return result
	}
	result.figure = e.ask(call, a.number, func(seen []stats.Observation) (float64, error) {
		f := figureOf(b.scopeOf(seen), seen)
		if f.LongTail {
			book.note(b.longTailNote)
		}
		return float64(book.add(f, b)), nil
	})
	return result
}

// exactAnswer finds a group's strata from its rows, since every stratum has some in the sample.
func (e *estimation) exactAnswer(call node, a *argument, label string) *standIn {
	name := functionName(call)
	question := e.newQuestion(func(seen []stats.Observation) (float64, error) {
		slices.SortFunc(seen, func(a, b stats.Observation) int { return a.Row - b.Row })
		summaries := make([]stats.Summary, len(seen))
		for i, o := range seen {
			summaries[i] = a.summaryOf(int(e.pool.stratumOf[o.Row]), o.Value)
		}
		return finite(fromSummaries(name, summaries), label)
	})
	value := e.expression(estimateFunction+"(__0, CASE WHEN "+leadsColumn+" THEN "+rowColumn+" END, coalesce(__1, 'NaN'::DOUBLE))", question, a.number)
	value["filter"] = call["filter"]
	if statistics[name] == stats.Count {
		value = e.expression("coalesce(__0, 0)", value)
	}
	return &standIn{value, accuracy{level: exact}}
}

func fromSummaries(aggregate string, summaries []stats.Summary) float64 {
	if divisor, isVariance := divisors[aggregate]; isVariance {
		return stats.ExactVariance(divisor, summaries)
	}
	if statistic, isStatistic := statistics[aggregate]; isStatistic {
		places := make([]int, len(summaries))
		for i := range places {
			places[i] = i
		}
		return stats.Exact(statistic, places, func(i int) stats.Summary { return summaries[i] }).Value
	}
	extreme := math.NaN()
	for _, s := range summaries {
		if s.Count > 0 && aggregate == "min" && !(extreme <= s.Min) {
			extreme = s.Min
		} else if s.Count > 0 && aggregate == "max" && !(extreme >= s.Max) {
			extreme = s.Max
		}
	}
	return extreme
}
