package stratify

import (
	"context"
	"math"
	"math/rand/v2"
	"sort"

	"example.com/strata/stats"
)

// CoverageRows is the fewest matching sample rows for which filtered intervals are judged.
const CoverageRows = 30

// A Score is how repeated samples did on one aggregate, over the groups of all groupings.
// Errors are those of a group's average, relative to its mean |x|.
type Score struct {
	// MeanError is the mean absolute error, and WorstError the mean of each sample's worst.
	MeanError, WorstError float64
	// Missed is the share of groups of which a sample had no value. They have no error.
	Missed float64
	// Coverage is the share of intervals that held the true average, and Width how many times
	// wider they were than 95% coverage needs. Both are NaN if there was no interval to judge.
	Coverage, Width float64
}

// Evaluate draws as many samples as trials by the plan, and scores each aggregate against the
// exact answers. If uniform is set, it ignores the strata and draws as many rows from all.
func (c *Census) Evaluate(ctx context.Context, plan *Plan, uniform bool, trials int, seed uint64) ([]Score, error) {
	t := &trial{Census: c, random: newRandom(seed), taken: make([]uint64, len(c.matches)/64+1), groupings: c.Groupings()}
	scorers, populations := make([]scorer, len(c.values)), c.Populations()
	for j := range scorers {
		scorers[j].truths = c.truths(t.groupings, j)
	}
	for _, g := range t.groupings {
		t.members = append(t.members, g.members())
	}
	for range trials {
		if err := ctx.Err(); err != nil {
			return nil, context.Cause(ctx)
		}
		t.picked, t.rows, t.estimator = t.picked[:0], t.rows[:0], nil
		if uniform {
			t.pick(0, len(c.matches), plan.Rows(), 1)
		} else {
			t.pickByPlan(plan)
			var err error
			if t.estimator, err = stats.NewSample(plan.Budget.Draw, populations, t.rows); err != nil {
				return nil, err
			}
		}
		for j := range scorers {
			t.score(&scorers[j], j)
		}
	}
	scores := make([]Score, len(scorers))
	for j := range scorers {
		scores[j] = scorers[j].result(trials)
	}
	return scores, nil
}

// truths returns the exact summary of the matching rows of each group of each grouping.
func (c *Census) truths(groupings []*Grouping, j int) (truths [][]stats.Summary) {
	var strata stats.Moments
	strata.Extend(len(c.Strata))
	var values []float64
	var ids []int32
	for i := range c.Strata {
		for row, end := c.cellStart[c.firstCell[i]], c.cellStart[c.firstCell[i+1]]; row < end; row++ {
			if c.matches[row] {
				values, ids = append(values, c.values[j][row]), append(ids, int32(i))
			}
			if len(values) == 1024 || row == end-1 {
				strata.Add(ids, values)
				values, ids = values[:0], ids[:0]
			}
		}
	}
	for _, g := range groupings {
		into, all := make([]int32, len(c.Strata)), make([]int32, g.Len())
		for i := range into {
			into[i], all[g.Of(i)] = int32(g.Of(i)), int32(g.Of(i))
		}
		var groups stats.Moments
		groups.Extend(g.Len())
		groups.Merge(&strata, into)
		summaries := make([]stats.Summary, g.Len())
		for group, summary := range groups.Summaries(all) {
			summaries[group] = summary
		}
		truths = append(truths, summaries)
	}
	return truths
}

// A trial is one sample of a census.
type trial struct {
	*Census
	groupings []*Grouping
	members   [][][]int
	random    *rand.Rand
	taken     []uint64

	picked    []int
	rows      []stats.Row
	estimator *stats.Sample
}

func (t *trial) pickByPlan(plan *Plan) {
	plan.eachQuota(t.random, func(stratum int, quotas []quota) {
		for i, q := range quotas {
			cell, next := t.firstCell[stratum]+i, t.firstCell[stratum]+i+1
			if plan.Budget.Draw == stats.Plain {
				next = t.firstCell[stratum+1]
			}
			t.pick(t.cellStart[cell], t.cellStart[next], q.rows, q.weight)
		}
	})
}

// pick draws count rows from a range without replacement, by Floyd's method.
func (t *trial) pick(from, to int, count int64, weight float64) {
	first := len(t.picked)
	for last := to - int(count); last < to; last++ {
		row := from + t.random.IntN(last-from+1)
		if t.taken[row/64]>>(row%64)&1 != 0 {
			row = last
		}
		t.taken[row/64] |= 1 << (row % 64)
		stratum := sort.Search(len(t.Strata), func(i int) bool { return t.cellStart[t.firstCell[i+1]] > row })
		t.picked, t.rows = append(t.picked, row), append(t.rows, stats.Row{Stratum: stratum, Weight: weight, Banded: t.values[0][row]})
	}
	for _, row := range t.picked[first:] {
		t.taken[row/64] = 0
	}
}

func (t *trial) score(s *scorer, j int) {
	worst := 0.0
	for q, g := range t.groupings {
		observations := make([][]stats.Observation, g.Len())
		for i, row := range t.picked {
			if value, group := t.values[j][row], g.Of(t.rows[i].Stratum); t.matches[row] && !math.IsNaN(value) {
				observations[group] = append(observations[group], stats.Observation{Row: i, Value: value})
			}
		}
		for group, truth := range s.truths[q] {
			if truth.Count == 0 {
				continue
			}
			e := t.estimate(j, t.members[q][group], observations[group])
			worst = max(worst, s.add(e, truth, t.Filter == nil || e.Rows >= CoverageRows))
		}
	}
	s.worst += worst
}

func (t *trial) estimate(j int, strata []int, observations []stats.Observation) stats.Estimate {
	switch {
	case t.estimator == nil:
		total := 0.0
		for _, o := range observations {
			total += o.Value
		}
		return stats.Estimate{Value: total / float64(len(observations)), StdErr: math.NaN(), Rows: len(observations)}
	case t.Filter == nil:
		return t.estimator.EstimateStrata(stats.Mean, ColumnKind(j), strata, observations)
	}
	return t.estimator.Estimate(stats.Mean, ColumnKind(j), observations)
}

// reachSteps is the resolution at which an error is compared with its interval.
const reachSteps = 200

type scorer struct {
	truths                 [][]stats.Summary
	errors, worst          float64
	groups, missed, judged int
	// reaches counts intervals by how far the truth lay toward their end, in steps.
	reaches [5 * reachSteps]int
}

// add returns the estimate's error.
func (s *scorer) add(e stats.Estimate, truth stats.Summary, judge bool) float64 {
	if s.groups++; e.Rows == 0 {
		s.missed++
		return 0
	}
	gap := truth.Mean - e.Value
	if math.Abs(gap) <= 1e-12*truth.MeanAbs {
		gap = 0
	}
	// An exact answer with no interval around it says nothing of the intervals.
	if judge && e.Known() && (gap != 0 || e.High > e.Low) {
		reach := max(gap/(e.High-e.Value), -gap/(e.Value-e.Low))
		s.reaches[int(min(reach*reachSteps, float64(len(s.reaches)-1)))]++
		s.judged++
	}
	if gap == 0 {
		return 0
	}
	s.errors += math.Abs(gap) / truth.MeanAbs
	return math.Abs(gap) / truth.MeanAbs
}

func (s *scorer) result(trials int) Score {
	score := Score{s.errors / float64(s.groups-s.missed), s.worst / float64(trials), float64(s.missed) / float64(s.groups), math.NaN(), math.NaN()}
	within := 0
	for step, count := range s.reaches {
		within += count
		if share := float64(within) / float64(s.judged); step == reachSteps-1 {
			score.Coverage = share
		}
		if math.IsNaN(score.Width) && s.judged > 0 && float64(within) >= stats.Confidence*float64(s.judged) {
			score.Width = reachSteps / float64(step+1)
		}
	}
	return score
}
