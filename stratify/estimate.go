package stratify

import (
	"example.com/strata/internal/base/parallel"
	"example.com/strata/stats"
)

// Estimator returns what estimates aggregates from the sample's rows, given their values of
// the first aggregate.
func (s *Sample) Estimator(first []float64) (*stats.Sample, error) {
	drawn := make([]stats.Row, len(s.Rows))
	for i, row := range s.Rows {
		drawn[i] = stats.Row{Stratum: row.Stratum, Weight: row.Weight, Banded: first[i]}
		if s.halves != nil {
			drawn[i].Halves = s.halves[i]
		}
	}
	return s.EstimatorOf(drawn)
}

// EstimatorOf returns what estimates aggregates from rows that were drawn by the plan.
func (p *Plan) EstimatorOf(drawn []stats.Row) (*stats.Sample, error) {
	if p.Budget.Draw == stats.Balanced {
		return stats.NewBalancedSample(p.Populations(), drawn, p.reserveOf)
	}
	return stats.NewSample(p.Budget.Draw, p.Populations(), drawn)
}

// Populations returns what the stats package needs to know of each stratum.
func (s *Statistics) Populations() []stats.Population {
	populations := make([]stats.Population, len(s.Strata))
	for c := range s.Strata {
		populations[c] = s.Strata[c].Population
	}
	return populations
}

// Summaries returns what pass 1 found of the j-th aggregate in a stratum, for [stats.Sample.Variable].
func (s *Statistics) Summaries(j int) func(stratum int) stats.Summary {
	return func(stratum int) stats.Summary { return s.Strata[stratum].Aggregate(j) }
}

// Counts is [Statistics.Summaries] for a count of the j-th aggregate, to which each value is 1.
func (s *Statistics) Counts(j int) func(stratum int) stats.Summary {
	return func(stratum int) stats.Summary { return stats.Constant(1, s.Strata[stratum].Aggregate(j).Count) }
}

// GroupMeans gives the weighted mean of the j-th aggregate in each group, from its values in the
// sample. A group of which the sample has no value gets NaN.
func (s *Sample) GroupMeans(estimator *stats.Sample, values []float64, g *Grouping, j int) []stats.Estimate {
	observations := make([][]stats.Observation, g.Len())
	for i, row := range s.Rows {
		observations[g.Of(row.Stratum)] = append(observations[g.Of(row.Stratum)], stats.Observation{Row: i, Value: values[i]})
	}
	var variable *stats.Variable
	if j > 0 {
		variable = estimator.Variable(values, s.Summaries(j))
	}
	estimates, members := make([]stats.Estimate, g.Len()), g.Members()
	parallel.Ranges(g.Len(), func(from, to int) {
		for group := from; group < to; group++ {
			if j == 0 {
				estimates[group] = estimator.EstimateStrata(stats.Mean, stats.BandedColumn, members[group], observations[group])
			} else {
				estimates[group] = variable.Within(members[group]).For(stats.Groups{AreWhole: true}).Estimate(stats.Mean, observations[group])
			}
		}
	})
	return estimates
}

// Members lists the strata of each group.
func (g *Grouping) Members() [][]int {
	members := make([][]int, g.Len())
	for c := range g.Statistics.Strata {
		members[g.Of(c)] = append(members[g.Of(c)], c)
	}
	return members
}
