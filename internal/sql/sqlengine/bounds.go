//go:build cgo

package sqlengine

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"example.com/strata/stats"
)

// bounds has what the interval of one aggregate needs beyond the rows of a group.
type bounds struct {
	pool *sample
	// scopes has for each stratum those in which its group may have rows. It is nil for a stratum
	// that a filter on the keys rules out.
	scopes []func() *stats.Scope
	// overall has the strata of all groups.
	overall      func() *stats.Scope
	longTailNote string
}

func (b *bounds) scopeOf(seen []stats.Observation) *stats.Scope {
	for _, o := range seen {
		if scope := b.scopes[b.pool.stratumOf[o.Row]]; scope != nil {
			return scope()
		}
	}
	return b.overall()
}

// newBounds evaluates an aggregate's argument in all rows of the sample, and its filters and groups
// in all strata. It returns nil if the argument has no value outside of the statement.
func (e *estimation) newBounds(a *argument) *bounds {
	variable := e.variableOf(a)
	if variable == nil {
		return nil
	}
	b := &bounds{pool: e.pool, scopes: make([]func() *stats.Scope, len(e.pool.strata)), longTailNote: a.longTailNote()}
	within := func(strata []int, groups stats.Groups) func() *stats.Scope {
		return sync.OnceValue(func() *stats.Scope { return variable.Within(strata).For(groups) })
	}
	groups := e.countGroups()
	groups.AreWhole = e.isByKeys && a.isFilterByKeys
	byGroup := e.strataByGroup(a)
	for _, strata := range byGroup {
		scope := within(strata, groups)
		for _, stratum := range strata {
			b.scopes[stratum] = scope
		}
	}
	b.overall = within(slices.Concat(byGroup...), stats.Groups{})
	return b
}

// variableOf evaluates an argument on the samples themselves if it can, and else on the query's FROM.
func (e *estimation) variableOf(a *argument) *stats.Variable {
	estimator := e.estimator()
	build := func(queries ...string) *stats.Variable {
		columns := e.side(queries...)
		if columns == nil || estimator == nil {
			return nil
		}
		values := slices.Repeat([]float64{math.NaN()}, len(e.pool.stratumOf))
		valueIn := make([]float64, len(e.pool.strata))
		for i, row := range columns[0] {
			values[int(row)], valueIn[e.pool.stratumOf[int(row)]] = columns[1][i], columns[1][i]
		}
		if !a.isKnown || !isPure(asList(a.origins)) {
			return estimator.Variable(values, nil)
		}
		return estimator.Variable(values, func(stratum int) stats.Summary { return a.summaryOf(stratum, valueIn[stratum]) })
	}
	if isPure(asList(a.origins)) {
		// TRY is for the rows that the query's filter leaves out.
		query := e.stacked(func(b, firstRow, _ int) string {
			return fmt.Sprintf("SELECT %s + %d, TRY(%s) FROM %s", rowColumn, firstRow, e.sqlOf(e.numberOf(a, a.origins[b])), e.branches[b].sample.qualified())
		})
		return remembered(e, query, func() *stats.Variable { return build(query) })
	}
	var queries []string
	for _, item := range []string{"TRY(__0)", "__0"} { // TRY refuses subqueries and volatile functions.
		query := e.selectFrom(child(e.query, "from_table"), reference("", rowColumn), e.expression(item, a.number))
		formatted, _ := e.format(e.ctx, node{"node": e.visible.around(query)}) // An empty query fails in its turn.
		queries = append(queries, formatted)
	}
	return build(queries...)
}

// stacked returns the union of a query for each branch.
func (e *estimation) stacked(queryOf func(branch, firstRow, firstStratum int) string) string {
	var queries []string
	var rows, strata int
	for b, branch := range e.branches {
		queries = append(queries, queryOf(b, rows, strata))
		rows += len(branch.sample.stratumOf)
		strata += len(branch.sample.strata)
	}
	return strings.Join(queries, " UNION ALL ")
}

// side runs queries beside the user's until one works, and returns its columns, or nil.
func (e *estimation) side(queries ...string) [][]float64 {
	for _, query := range queries {
		if columns, err := e.numbers(e.ctx, query, e.mode.TimeZone); err == nil {
			return columns
		}
	}
	return nil
}

// remembered keeps the last few results that depend only on the sample, for later statements.
func remembered[T comparable](e *estimation, query string, compute func() T) T {
	return recall(&e.pool.memo, e.mode.TimeZone+" "+query, compute)
}

// groupsWhere returns, for each branch, a select list of the groups that every grouping set has and
// whose origins all pass a test. It also returns a list of their names, which is never empty.
func (e *estimation) groupsWhere(test func(s *sample, origin node) bool) (items []string, names string) {
	items, names = make([]string, len(e.branches)), "NULL::INTEGER"
	for i := range e.groups[0] {
		passes := e.isAlwaysGrouped(i)
		for b, branch := range e.branches {
			passes = passes && isPure(e.groups[b][i]) && test(branch.sample, e.groups[b][i])
		}
		if !passes {
			continue
		}
		names += fmt.Sprint(", g", i)
		for b := range items {
			items[b] += fmt.Sprintf(", %s AS g%d", e.sqlOf(e.groups[b][i]), i)
		}
	}
	return items, names
}

// strataByGroup lists the strata that the filters allow, by their values of the key expressions
// that the query groups by. It returns nil if that cannot be told.
func (e *estimation) strataByGroup(a *argument) (groups [][]int) {
	items, names := e.groupsWhere(func(s *sample, origin node) bool { return s.byKeys(origin) })
	leaders := e.stacked(func(b, _, firstStratum int) string {
		s, where := e.branches[b].sample, leadsColumn
		for _, condition := range append(slices.Clip(e.branches[b].conditions), a.filters[b]) {
			if relaxed := s.onKeys(condition); relaxed != nil {
				where += " AND (" + e.sqlOf(relaxed) + ")"
			}
		}
		return fmt.Sprintf("SELECT _stratum - 1 + %d AS stratum%s FROM %s WHERE %s", firstStratum, items[b], s.qualified(), where)
	})
	query := fmt.Sprintf("SELECT stratum, min(stratum) OVER (PARTITION BY %s) FROM (%s)", names, leaders)
	found := remembered(e, query, func() *[][]int {
		columns := e.side(query)
		if columns == nil {
			return nil
		}
		byFirst := make([][]int, len(e.pool.strata))
		for i, stratum := range columns[0] {
			first := int(columns[1][i])
			byFirst[first] = append(byFirst[first], int(stratum))
		}
		for _, strata := range byFirst {
			slices.Sort(strata)
		}
		return new(slices.DeleteFunc(byFirst, func(strata []int) bool { return strata == nil }))
	})
	if found == nil {
		return nil
	}
	return *found
}

// countGroups finds how often groups of other columns cross strata.
func (e *estimation) countGroups() stats.Groups {
	if _, others := e.groupsWhere(func(s *sample, origin node) bool { return !s.byKeys(origin) }); !strings.Contains(others, ",") {
		return stats.Groups{}
	}
	items, names := e.groupsWhere(func(*sample, node) bool { return true })
	rows := e.stacked(func(b, _, firstStratum int) string {
		return fmt.Sprintf("SELECT _stratum + %d AS stratum%s FROM %s", firstStratum, items[b], e.branches[b].sample.qualified())
	})
	query := fmt.Sprintf(`SELECT count(*), count(*) FILTER (crosses)
		FROM (SELECT min(stratum) < max(stratum) AS crosses FROM (%s) GROUP BY %s HAVING count(*) > 1)`, rows, names)
	return remembered(e, query, func() (groups stats.Groups) {
		if counts := e.side(query); counts != nil {
			groups.Repeated, groups.Crossing = int(counts[0][0]), int(counts[1][0])
		}
		return groups
	})
}
