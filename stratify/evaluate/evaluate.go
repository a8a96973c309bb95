package evaluate

import (
	"context"
	"math"

	"example.com/strata/stats"
	"example.com/strata/stratify"
)

// CoverageRows is the fewest matching sample rows for which filtered intervals are judged.
const CoverageRows = 30

// Evaluate draws as many samples as trials by the plan, with the seeds from seed on, and scores
// each aggregate against the exact answers. If uniform is set, it ignores the strata and draws as
// many rows from all.
func (c *Census) Evaluate(ctx context.Context, plan *stratify.Plan, uniform bool, trials int, seed uint64) ([]Score, error) {
	scorers := make([]scorer, len(c.values))
	var members [][][]int
	for _, g := range c.groupings {
		members = append(members, g.Members())
	}
	for i := range uint64(trials) {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		t, err := c.draw(plan, uniform, seed+i)
		if err != nil {
			return nil, err
		}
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
			e := t.estimate(j, members[q][group], observations[group])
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
		return t.estimator.EstimateStrata(stats.Mean, stratify.ColumnKind(j), strata, observations)
	}
	return t.estimator.Estimate(stats.Mean, stratify.ColumnKind(j), observations)
}
