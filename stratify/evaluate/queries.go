package evaluate

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"example.com/strata/internal/base/parallel"
	"example.com/strata/stats"
)

// A By says what the queries of a family group by.
type By string

const (
	// ByKeys is one of the sample's groupings, one of its keys, or nothing.
	ByKeys By = "keys"
	// ByOther is another column of up to [FewValues] values.
	ByOther By = "other"
	// ByMany is another column with more values.
	ByMany By = "many"
)

// FewValues parts [ByOther] from [ByMany].
const FewValues = 500

// A Family is a kind of query.
type Family struct {
	Statistic stats.Statistic
	// OfAggregate tells the queries on an aggregate from those on any other column.
	OfAggregate bool
	By          By
	Filters     int
}

// A query is one generated GROUP BY, with its exact answers.
type query struct {
	Family
	subject *subject
	// group gives each row's group. If the groups are made of strata, members lists them.
	group   func(row, stratum int) int
	groups  int
	members [][]int
	filters []rangeOrSet
	truths  []truth
	// matches counts the rows of each stratum that pass and have a value.
	matches []int64
}

// A subject is what a query aggregates.
type subject struct {
	name string
	// aggregate is the index of the column among the aggregates, or else -1. Without values it is COUNT(*).
	aggregate int
	values    []float64
	// isCounted makes every value 1.
	isCounted bool
}

func (s *subject) at(row int) float64 {
	if s.values == nil || s.isCounted && !math.IsNaN(s.values[row]) {
		return 1
	}
	return s.values[row]
}

// A truth is a group's exact answer, and the size of the terms that it was rounded from.
type truth struct{ value, magnitude float64 }

// A rangeOrSet is a filter on a column: the ranks that pass.
type rangeOrSet struct {
	*column
	passes []bool
}

func (q *query) passes(row int) bool {
	for _, f := range q.filters {
		if !f.passes[f.ranks[row]] {
			return false
		}
	}
	return true
}

// A generator makes queries at random.
type generator struct {
	*Census
	columns []*column
	random  *rand.Rand
	// subjects are shared among queries, so that a trial prepares each once.
	aggregates, others, counted, countedOthers []*subject
}

func newGenerator(c *Census, columns []*column, seed uint64) *generator {
	g := &generator{Census: c, random: rand.New(rand.NewPCG(seed, 1))}
	g.counted = []*subject{{name: "*", aggregate: -1}}
	for j, a := range c.Spec.Aggregates {
		g.aggregates = append(g.aggregates, &subject{name: a.Column, aggregate: j, values: c.values[j]})
		g.counted = append(g.counted, &subject{name: a.Column, aggregate: j, values: c.values[j], isCounted: true})
	}
	for _, col := range columns {
		if col.count > 1 {
			g.columns = append(g.columns, col)
		}
		if col.count > 1 && col.values != nil {
			g.others = append(g.others, &subject{name: col.name, aggregate: -1, values: col.values})
			g.countedOthers = append(g.countedOthers, &subject{name: col.name, aggregate: -1, values: col.values, isCounted: true})
		}
	}
	return g
}

// queries returns so many of each family that the columns allow.
func (g *generator) queries(each int) (queries []*query) {
	for _, ofAggregate := range []bool{true, false} {
		for _, statistic := range []stats.Statistic{stats.Sum, stats.Count, stats.Mean} {
			for _, by := range []By{ByKeys, ByOther, ByMany} {
				for filters := range 3 {
					for range each {
						if q := g.query(Family{statistic, ofAggregate, by, filters}); q != nil {
							queries = append(queries, q)
						}
					}
				}
			}
		}
	}
	return queries
}

func (g *generator) subjectsOf(f Family) []*subject {
	switch {
	case f.Statistic == stats.Count && f.OfAggregate:
		return g.counted
	case f.Statistic == stats.Count:
		return g.countedOthers
	case f.OfAggregate:
		return g.aggregates
	}
	return g.others
}

func (g *generator) query(f Family) *query {
	subjects := g.subjectsOf(f)
	if len(subjects) == 0 || len(g.columns) < f.Filters {
		return nil
	}
	q := &query{Family: f, subject: subjects[g.random.IntN(len(subjects))]}
	if f.By == ByKeys {
		g.groupByKeys(q)
	} else if !g.groupByOther(q) {
		return nil
	}
	g.addFilters(q, f.Filters)
	return q
}

func (g *generator) addFilters(q *query, count int) {
	for _, i := range g.random.Perm(len(g.columns))[:count] {
		q.filters = append(q.filters, g.filterOn(g.columns[i]))
	}
}

func (g *generator) groupByKeys(q *query) {
	// Each grouping is as likely as each key alone, and as no key.
	pick := g.random.IntN(len(g.groupings) + len(g.Spec.Keys) + 1)
	groupOf := make([]int, len(g.Strata))
	ids := map[string]int{}
	for stratum := range g.Strata {
		switch key := pick - len(g.groupings); {
		case key < 0:
			groupOf[stratum] = g.groupings[pick].Of(stratum)
		case key < len(g.Spec.Keys):
			text := g.Strata[stratum].Key.Values()[key]
			if _, isKnown := ids[text]; !isKnown {
				ids[text] = len(ids)
			}
			groupOf[stratum] = ids[text]
		}
	}
	q.groups = slices.Max(groupOf) + 1
	q.members = make([][]int, q.groups)
	for stratum, group := range groupOf {
		q.members[group] = append(q.members[group], stratum)
	}
	q.group = func(_, stratum int) int { return groupOf[stratum] }
}

func (g *generator) groupByOther(q *query) bool {
	fitting := slices.DeleteFunc(slices.Clone(g.columns), func(c *column) bool {
		return c.name == q.subject.name || (c.count > FewValues) != (q.By == ByMany)
	})
	if len(fitting) == 0 {
		return false
	}
	col := fitting[g.random.IntN(len(fitting))]
	q.groups = col.count
	q.group = func(row, _ int) int { return int(col.ranks[row]) }
	return true
}

// filterOn takes values until they hold 10% to 70% of the rows: a set if they are a few texts, or else a range.
func (g *generator) filterOn(col *column) rangeOrSet {
	const maxListed = 128
	counts := col.counts
	order := g.random.Perm(col.count)
	if col.values != nil || col.count > maxListed {
		slices.Sort(order)
	}
	wanted := int((0.1 + 0.6*g.random.Float64()) * float64(len(col.ranks)))
	skipped := g.random.IntN(len(col.ranks) - wanted)
	f := rangeOrSet{col, make([]bool, col.count)}
	before := 0
	for _, rank := range order {
		f.passes[rank] = before+counts[rank] > skipped && before <= skipped+wanted
		before += counts[rank]
	}
	return f
}

func (c *Census) answerAll(ctx context.Context, queries []*query) error {
	return parallel.ForEach(len(queries), func(i int) error {
		c.answer(queries[i])
		return context.Cause(ctx)
	})
}

// answer computes the query from all rows. It shares no code with the estimates.
func (c *Census) answer(q *query) {
	counts := make([]float64, q.groups)
	q.matches = make([]int64, len(c.Strata))
	q.truths = make([]truth, q.groups)
	for stratum := range c.Strata {
		for row, end := c.rowsOf(stratum); row < end; row++ {
			if x := q.subject.at(row); q.passes(row) && !math.IsNaN(x) {
				group := q.group(row, stratum)
				counts[group]++
				q.matches[stratum]++
				q.truths[group].value += x
				q.truths[group].magnitude += math.Abs(x)
			}
		}
	}
	for group, count := range counts {
		if q.Statistic == stats.Mean {
			q.truths[group].value /= count
			q.truths[group].magnitude /= count
		}
	}
}
