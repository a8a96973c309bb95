package evaluate

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"example.com/strata/internal/base/parallel"
	"example.com/strata/stats"
	"example.com/strata/stratify"
)

const (
	// Errors are averaged over so many generated queries of a kind.
	workloadQueries = 30
	// A group counts only where an even sample of its strata would have so many matching rows.
	leastExpected = 10
	// otherKinds counts the fields of [Errors] after OneFilter.
	otherKinds = 3
)

// A Workload is generated queries by the sample's groups, with filters on its other columns. Each
// filter is a random range or set of values that keeps about 10% to 70% of the rows.
type Workload struct {
	census *Census
	// queries has those of each aggregate with one filter, then those of the three other kinds.
	queries [][]*query
	// answerOthers answers those of the other kinds, which few callers need.
	answerOthers sync.Once
}

// Errors are the mean errors of a workload's groups, relative to their mean |x| or their count.
// One is NaN if the input lacks the columns for it, or no group has enough rows.
type Errors struct {
	// OneFilter has those of the average of each aggregate.
	OneFilter []float64
	// TwoFilters is that of the first aggregate's average, and Count that of COUNT(*) under one filter.
	TwoFilters, Count float64
	// Others is that of the unfiltered average of other columns.
	Others float64
}

// NewWorkload reads the other columns of the census's source, and generates the queries.
func NewWorkload(ctx context.Context, c *Census, seed uint64) (*Workload, error) {
	columns, err := c.queryColumns(ctx)
	if err != nil {
		return nil, err
	}
	g, w := newGenerator(c, columns, seed), &Workload{census: c}
	for _, aggregate := range g.aggregates {
		w.queries = append(w.queries, g.workload(stats.Mean, []*subject{aggregate}, 1))
	}
	withOneFilter := slices.Concat(w.queries...)
	w.queries = append(w.queries, g.workload(stats.Mean, g.aggregates[:1], 2), g.workload(stats.Count, g.counted[:1], 1), g.workload(stats.Mean, g.others, 0))
	return w, c.answerAll(ctx, withOneFilter)
}

func (g *generator) workload(statistic stats.Statistic, subjects []*subject, filters int) (queries []*query) {
	if len(subjects) == 0 || len(g.columns) < filters {
		return nil
	}
	count := workloadQueries
	if filters == 0 {
		count = len(subjects)
	}
	for i := range count {
		grouping := g.groupings[i%len(g.groupings)]
		q := &query{Family: Family{Statistic: statistic}, subject: subjects[i%len(subjects)], groups: grouping.Len()}
		q.group = func(_, stratum int) int { return grouping.Of(stratum) }
		g.addFilters(q, filters)
		queries = append(queries, q)
	}
	return queries
}

// filteredTrials is the most samples on which [Workload.Evaluate] tries the filters. Each sample meets many
// filters, so a few samples are enough.
const filteredTrials = 10

// Evaluate is [Census.Evaluate], and also gives [Errors.OneFilter] of the first samples.
func (w *Workload) Evaluate(ctx context.Context, plan, reference *stratify.Plan, uniform bool, trials int, seed uint64) (scores []Score, oneFilter []float64, err error) {
	aggregates := len(w.queries) - otherKinds
	sums, counts := make([]float64, aggregates), make([]float64, aggregates)
	scores, err = w.census.evaluate(ctx, plan, uniform, trials, seed, func(nth uint64, t *trial) {
		if nth < filteredTrials {
			w.addErrors(sums, counts, t, reference)
		}
	})
	floats.Div(sums, counts)
	return scores, sums, err
}

// addErrors answers the queries of as many kinds as there are sums.
func (w *Workload) addErrors(sums, counts []float64, t *trial, reference *stratify.Plan) {
	_ = parallel.ForEach(len(sums), func(kind int) error {
		for _, q := range w.queries[kind] {
			sum, count := t.errorsOf(q, reference)
			sums[kind] += sum
			counts[kind] += count
		}
		return nil
	})
}

// Errors draws as many samples as trials, as [Census.Evaluate] does, and answers the queries from each.
// Which groups count follows from the sizes of a reference plan, so that plans can be compared.
func (w *Workload) Errors(ctx context.Context, plan, reference *stratify.Plan, uniform bool, trials int, seed uint64) (*Errors, error) {
	return w.errorsOver(ctx, reference, trials, func(i uint64) (*trial, error) { return w.census.draw(ctx, plan, uniform, seed+i, false) })
}

func (w *Workload) errorsOver(ctx context.Context, reference *stratify.Plan, trials int, draw func(i uint64) (*trial, error)) (*Errors, error) {
	aggregates := len(w.queries) - otherKinds
	w.answerOthers.Do(func() {
		// They are kept for later calls, so none may be left half done.
		_ = w.census.answerAll(context.WithoutCancel(ctx), slices.Concat(w.queries[aggregates:]...))
	})
	sums, counts := make([]float64, len(w.queries)), make([]float64, len(w.queries))
	for i := range uint64(trials) {
		t, err := draw(i)
		if err = cmp.Or(err, context.Cause(ctx)); err != nil {
			return nil, err
		}
		w.addErrors(sums, counts, t, reference)
	}
	floats.Div(sums, counts)
	rest := sums[aggregates:]
	return &Errors{OneFilter: sums[:aggregates], TwoFilters: rest[0], Count: rest[1], Others: rest[2]}, nil
}

// errorsOf adds up the relative errors of the groups that count. A missed average has none.
func (t *trial) errorsOf(q *query, reference *stratify.Plan) (sum, count float64) {
	totals, weights := make([]float64, q.groups), make([]float64, q.groups)
	for i, row := range t.picked {
		if x := q.subject.at(row); q.passes(row) && !math.IsNaN(x) {
			group := q.group(row, t.rows[i].Stratum)
			totals[group] += t.rows[i].Weight * x
			weights[group] += t.rows[i].Weight
		}
	}
	expected := make([]float64, q.groups)
	for stratum, matches := range q.matches {
		expected[q.group(0, stratum)] += float64(matches) * float64(reference.Sizes[stratum]) / float64(t.Strata[stratum].Rows)
	}
	for group, estimate := range totals {
		if q.Statistic == stats.Mean {
			estimate /= weights[group]
		}
		exact := q.truths[group]
		if relative := math.Abs(estimate-exact.value) / exact.magnitude; expected[group] >= leastExpected && !math.IsNaN(relative) {
			sum += relative
			count++
		}
	}
	return sum, count
}
