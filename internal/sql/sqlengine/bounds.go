//go:build cgo

package sqlengine

import (
	"database/sql"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"example.com/strata/internal/sql/sqltext"
	"example.com/strata/stats"
)

// bounds has what the interval of one aggregate needs beyond the rows of a group.
type bounds struct {
	sample *sample
	// scopes has for each stratum those in which its group may have rows. It is nil for a stratum
	// that a filter on the keys rules out.
	scopes     []func() *stats.Scope
	everywhere func() *stats.Scope

	hasLongTail atomic.Bool
	note        string
}

func (b *bounds) estimate(statistic stats.Statistic, observations []stats.Observation) stats.Estimate {
	if b.everywhere == nil {
		return b.sample.estimator.Estimate(statistic, stats.OtherColumn, observations)
	}
	scope := b.scopes[b.sample.strata[observations[0].Row]]
	if scope == nil {
		scope = b.everywhere
	}
	estimate := scope().Estimate(statistic, observations)
	if estimate.LongTail {
		b.hasLongTail.Store(true)
	}
	return estimate
}

// newBounds evaluates an aggregate's argument in all rows of the sample, and its filters and groups
// in all strata. Either may be impossible outside the query, as with a WITH clause's table; the
// intervals then go by the group's rows alone, or by all strata.
func (e *estimation) newBounds(a *argument, filter node) *bounds {
	s := e.sample
	b := &bounds{sample: s, scopes: make([]func() *stats.Scope, len(s.design.Strata)), note: a.longTailNote()}
	values := e.valuesOf(a)
	if values == nil {
		return b
	}
	summaries := a.summaries
	if a.isByKeys {
		valueIn := make([]float64, len(s.design.Strata))
		for row, stratum := range s.strata {
			valueIn[stratum] = values[row]
		}
		summaries = func(stratum int) stats.Summary {
			return stats.Constant(valueIn[stratum], s.design.Strata[stratum].Rows)
		}
	}
	variable := s.estimator.Variable(values, summaries)
	byGroup := e.strataByGroup(filter)
	groups := e.countGroups()
	groups.AreWhole = e.whole && e.byKeys(filter)
	within := func(strata []int) func() *stats.Scope {
		return sync.OnceValue(func() *stats.Scope { return variable.Within(strata).For(groups) })
	}
	b.everywhere = within(nil)
	for _, strata := range byGroup {
		scope := within(strata)
		for _, stratum := range strata {
			b.scopes[stratum] = scope
		}
	}
	return b
}

func (a *argument) longTailNote() string {
	cure := "name it in -aggr"
	if !a.isColumn {
		cure = "make it a column and name that in -aggr"
	}
	return fmt.Sprintf("%s has too long a tail for the rows of some groups, and so their bounds are NULL; %s when you draw the sample, or use a larger -M", a.text, cure)
}

// side runs a query beside the user's, and reports whether that worked.
func (e *estimation) side(query string, holes []node, scan func(*sql.Rows) error) bool {
	statement := node{"node": e.template(query, holes...)}
	if e.options.Serving {
		e.actAsPostgres(statement, e.text)
	}
	formatted, err := e.format(e.ctx, statement)
	if err != nil || e.err != nil {
		return false
	}
	result, err := e.db.QueryContext(e.ctx, formatted)
	if err != nil {
		return false
	}
	defer result.Close()
	for result.Next() {
		if scan(result) != nil {
			return false
		}
	}
	return result.Err() == nil
}

func (e *estimation) table() string {
	return fmt.Sprintf("strata.%s AS %s", sqltext.Name(e.sample.name), sqltext.Name(e.alias))
}

// valuesOf has NaN where the argument fails, since the query's filter may leave those rows out.
func (e *estimation) valuesOf(a *argument) []float64 {
	if a.values != nil {
		return a.values
	}
	values := make([]float64, 0, len(e.sample.strata))
	scan := func(result *sql.Rows) error {
		var x sql.NullFloat64
		err := result.Scan(&x)
		if !x.Valid {
			x.Float64 = math.NaN()
		}
		values = append(values, x.Float64)
		return err
	}
	// TRY refuses subqueries and volatile functions.
	for _, selected := range []string{"TRY(__0)", "__0"} {
		values = values[:0]
		if e.side(fmt.Sprintf("SELECT %s FROM %s ORDER BY %s", selected, e.table(), rowColumn), []node{e.expanded(a.number)}, scan) {
			return values
		}
	}
	return nil
}

// strataByGroup lists the strata that the filters allow, by their values of the key expressions
// that the query groups by.
func (e *estimation) strataByGroup(filter node) map[int64][]int {
	keys := slices.DeleteFunc(slices.Clone(e.alwaysGroups), func(group node) bool { return !e.byKeys(group) })
	order, holes := listOf(keys, e.onKeys(e.where), e.onKeys(filter))
	query := fmt.Sprintf("SELECT DISTINCT _stratum - 1, dense_rank() OVER (ORDER BY %s) FROM %s WHERE __0 AND __1", order, e.table())
	groups := map[int64][]int{}
	isKnown := e.side(query, holes, func(result *sql.Rows) error {
		var stratum int
		var group int64
		err := result.Scan(&stratum, &group)
		groups[group] = append(groups[group], stratum)
		return err
	})
	if !isKnown {
		return nil
	}
	for _, strata := range groups {
		slices.Sort(strata)
	}
	return groups
}

// listOf returns a template's list of some expressions, which is never empty, and its holes after the given ones.
func listOf(expressions []node, holes ...node) (string, []node) {
	items := []string{"NULL::INTEGER"}
	for _, expression := range expressions {
		expression = clone(expression).(node)
		expression["alias"] = ""
		items = append(items, fmt.Sprintf("__%d", len(holes)))
		holes = append(holes, expression)
	}
	return strings.Join(items, ", "), holes
}

// countGroups finds how often groups of other columns cross strata.
func (e *estimation) countGroups() (groups stats.Groups) {
	if !slices.ContainsFunc(e.alwaysGroups, func(group node) bool { return !e.byKeys(group) }) {
		return groups
	}
	by, holes := listOf(e.alwaysGroups)
	query := fmt.Sprintf(`SELECT count(*), count(*) FILTER (crosses)
		FROM (SELECT min(_stratum) < max(_stratum) AS crosses FROM %s GROUP BY %s HAVING count(*) > 1)`, e.table(), by)
	if !e.side(query, holes, func(result *sql.Rows) error { return result.Scan(&groups.Repeated, &groups.Crossing) }) {
		return stats.Groups{}
	}
	return groups
}
