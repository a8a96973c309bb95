//go:build cgo

package sqlengine

import (
	"fmt"
	"slices"
	"strings"

	"example.com/strata/stats"
)

// An argument is what an aggregate is of, and what is known of that.
type argument struct {
	// number is the argument as a DOUBLE, with NULL for a missing value. For a count it is 1.
	number node
	text   string
	// origins, filters and aggregates have an entry for each branch. The last is the place of the
	// argument among the sample's aggregates, or -1.
	origins, filters []node
	aggregates       []int
	// isByKeys says that it is the same in all rows of a stratum, and isKnown that the design has
	// its summary in each.
	isByKeys, isKnown, isFilterByKeys bool
	isCount, isCircular               bool
	pool                              *sample
}

func (e *estimation) argumentOf(call node) *argument {
	given := integer(1)
	if args := arguments(call); len(args) > 0 {
		given = args[0]
	}
	a := &argument{text: e.sqlOf(given), isByKeys: true, isKnown: true, isFilterByKeys: true, isCount: statistics[functionName(call)] == stats.Count, pool: e.pool}
	for b, branch := range e.branches {
		origin, filter := e.origin(given, b), e.origin(child(call, "filter"), b)
		isByKeys, j := branch.sample.byKeys(origin), -1
		if !isByKeys && columnName(origin) != "" {
			j = slices.IndexFunc(branch.sample.aggregates, func(name string) bool { return strings.EqualFold(name, columnName(origin)) })
		}
		a.origins, a.filters, a.aggregates = append(a.origins, origin), append(a.filters, filter), append(a.aggregates, j)
		a.isByKeys, a.isKnown = a.isByKeys && isByKeys, a.isKnown && (isByKeys || j >= 0)
		a.isFilterByKeys = a.isFilterByKeys && branch.sample.byKeys(filter)
		a.isCircular = a.isCircular || hasClass([]any{origin, filter}, estimatedClass)
	}
	a.number = e.numberOf(a, given)
	return a
}

func (e *estimation) numberOf(a *argument, given node) node {
	switch {
	case !a.isCount:
		return e.expression("nullif(CAST(+(__0) AS DOUBLE), 'NaN'::DOUBLE)", given)
	case text(child(given, "literal"), "kind") == "INTEGER":
		return e.expression("1::DOUBLE")
	case slices.Max(a.aggregates) >= 0:
		// Pass 1 took a NaN for a missing value, and so must the count.
		return e.expression("CASE WHEN NOT isnan(TRY_CAST(__0 AS DOUBLE)) THEN 1::DOUBLE END", given)
	}
	return e.expression("CASE WHEN __0 IS NOT NULL THEN 1::DOUBLE END", given)
}

// summaryOf returns what the design has of a known argument, given its value in any row of the stratum.
func (a *argument) summaryOf(stratum int, value float64) stats.Summary {
	known, j := a.pool.strata[stratum], a.aggregates[a.pool.memberOf(stratum)]
	switch {
	case j < 0:
		return stats.Constant(value, known.Rows)
	case a.isCount:
		return stats.Constant(1, known.Aggregate(j).Count)
	}
	return known.Aggregate(j)
}

func (a *argument) longTailNote() string {
	cure := "name it in -aggr"
	if columnName(a.origins[0]) == "" {
		cure = "make it a column and name that in -aggr"
	}
	return fmt.Sprintf("%s has too long a tail for the rows of some groups, and so their bounds are NULL; %s when you draw the sample, or use a larger -M", a.text, cure)
}
