package evaluate

import (
	"context"
	"math"

	"example.com/strata/stats"
	"example.com/strata/stratify"
)

// Evaluate draws as many samples as trials by the plan, with the seeds from seed on, and scores
// each aggregate against the exact answers. If uniform is set, it ignores the strata and draws as
// many rows from all.
func (c *Census) Evaluate(ctx context.Context, plan *stratify.Plan, uniform bool, trials int, seed uint64) ([]Score, error) {
	return c.evaluate(ctx, plan, uniform, trials, seed, func(uint64, *trial) {})
}

// evaluate also shows each sample to another judge.
func (c *Census) evaluate(ctx context.Context, plan *stratify.Plan, uniform bool, trials int, seed uint64, also func(nth uint64, t *trial)) ([]Score, error) {
	scorers := make([]scorer, len(c.values))
	var members [][][]int
	for _, g := range c.groupings {
		members = append(members, g.Members())
	}
	for i := range uint64(trials) {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		t, err := c.draw(ctx, plan, uniform, seed+i, true)
		if err != nil {
			return nil, err
		}
		also(i, t)
		for j := range scorers {
			t.score(&scorers[j], j, members)
		}
	}
	scores := make([]Score, len(scorers))
	for j := range scorers {
		scores[j] = scorers[j].result(trials)
	}
	return scores, nil
}

func (t *trial) score(s *scorer, j int, members [][][]int) {
	worst := 0.0
	var variable *stats.Variable
	if t.estimator != nil && (j > 0 || t.Filter != nil) {
		variable = t.variable(&subject{aggregate: j, values: t.values[j]})
	}
	for q, g := range t.groupings {
		observations := make([][]stats.Observation, g.Len())
		for i, row := range t.picked {
			if value, group := t.values[j][row], g.Of(t.rows[i].Stratum); t.matches[row] && !math.IsNaN(value) {
				observations[group] = append(observations[group], stats.Observation{Row: i, Value: value})
			}
		}
		for group, truth := range t.truths[j][q] {
			if truth.Count == 0 {
				continue
			}
			e := t.estimate(variable, members[q][group], observations[group])
			worst = max(worst, s.add(e, truth))
		}
	}
	s.worst += worst
}

// estimate gives the weighted mean. Without a variable, its error is the one that the bands predict.
func (t *trial) estimate(variable *stats.Variable, strata []int, observations []stats.Observation) stats.Estimate {
	switch {
	case t.estimator == nil:
		total := 0.0
		for _, o := range observations {
			total += o.Value
		}
		return stats.Estimate{Value: total / float64(len(observations)), Low: math.NaN(), Rows: len(observations)}
	case variable == nil:
		return t.estimator.EstimateStrata(stats.Mean, stats.BandedColumn, strata, observations)
	}
	return variable.Within(strata).For(stats.Groups{AreWhole: t.Filter == nil}).Estimate(stats.Mean, observations)
}
