//go:build cgo

package sqlengine

import (
	"math"
	"slices"
	"strings"

	"example.com/strata/stats"
	"example.com/strata/stratify"
)

// An argument is what an aggregate is of, and what is known of that.
type argument struct {
	// number is the argument as a DOUBLE, with NaN for a missing value. For a count it is 1.
	number node
	text   string
	// isByKeys says that it is the same in all rows of a stratum.
	isByKeys, isColumn bool
	// Only one of the sample's aggregates has summaries, and its values in the sample.
	summaries func(stratum int) stats.Summary
	values    []float64
}

// isKnown reports that the design has the argument's sum and count in each stratum.
func (a *argument) isKnown() bool { return a.isByKeys || a.summaries != nil }

func (e *estimation) argumentOf(statistic stats.Statistic, args []node) *argument {
	if len(args) == 0 {
		return &argument{number: e.expression("1"), isByKeys: true, values: slices.Repeat([]float64{1}, len(e.sample.strata))}
	}
	given := e.expanded(args[0])
	a := &argument{text: e.sqlOf(args[0]), isByKeys: e.byKeys(given), isColumn: e.ownColumn(given) != ""}
	j := slices.IndexFunc(e.sample.design.Spec.Aggregates, func(aggregate stratify.Aggregate) bool {
		return strings.EqualFold(aggregate.Column, e.ownColumn(given))
	})
	const asNumber = "coalesce(CAST(+(__0) AS DOUBLE), 'NaN'::DOUBLE)"
	switch {
	case statistic != stats.Count:
		a.number = e.expression(asNumber, args...)
	case j >= 0:
		// Pass 1 took a NaN for a missing value, and so must the count.
		a.number = e.expression("CASE WHEN isnan(coalesce(TRY_CAST(__0 AS DOUBLE), 'NaN'::DOUBLE)) THEN 'NaN'::DOUBLE ELSE 1 END", args...)
	default:
		a.number = e.expression("CASE WHEN __0 IS NULL THEN 'NaN'::DOUBLE ELSE 1 END", args...)
	}
	if j < 0 || a.isByKeys {
		return a
	}
	a.summaries, a.values = e.sample.design.Summaries(j), e.sample.values[j]
	if statistic == stats.Count {
		a.summaries, a.values = e.sample.design.Counts(j), onesFor(a.values)
	}
	return a
}

func onesFor(values []float64) []float64 {
	ones := slices.Clone(values)
	for i, x := range ones {
		if !math.IsNaN(x) {
			ones[i] = 1
		}
	}
	return ones
}
