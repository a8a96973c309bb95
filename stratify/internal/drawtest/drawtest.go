// Package drawtest makes random draws for the tests of the reservoir and the shortlist.
package drawtest

import (
	"math"
	"math/rand/v2"
	"slices"

	"example.com/strata/stats"
	"example.com/strata/stratify/internal/bands"
	"example.com/strata/stratify/internal/reservoir"
)

// Populations returns what pass 1 would find of rows in the strata 0 to count-1.
func Populations(input []reservoir.Candidate, count, bandLimit int) []stats.Population {
	ids, values := make([]int32, len(input)), make([]float64, len(input))
	for i, c := range input {
		ids[i], values[i] = int32(c.Stratum), c.Value
	}
	var moments stats.Moments
	moments.Extend(count)
	moments.Add(ids, values)
	counters := make([]bands.Counter, count)
	bands.Add(counters, ids, values, nil, bandLimit)
	populations := make([]stats.Population, count)
	for id := range populations {
		for _, summary := range moments.Summaries([]int32{int32(id)}) {
			populations[id] = stats.Population{Rows: moments.Rows(id), Values: summary, Bands: counters[id].Bands(bandLimit)}
		}
	}
	return populations
}

// Value returns a skewed number with either sign, which is at times missing.
func Value(random *rand.Rand) float64 {
	if random.IntN(15) == 0 {
		return math.NaN()
	}
	return math.Round(100*math.Exp(random.NormFloat64())) - 40
}

// Plan returns a plan that takes up to so many rows from each stratum.
func Plan(random *rand.Rand, draw stats.Draw, populations []stats.Population, most int64) *reservoir.Plan {
	plan := &reservoir.Plan{Draw: draw, Population: func(c int) *stats.Population { return &populations[c] }}
	for _, population := range populations {
		plan.Sizes = append(plan.Sizes, 1+random.Int64N(min(most, population.Rows)))
	}
	return plan
}

// SameRows compares two samples, but for their text.
func SameRows(a, b []reservoir.Row) bool {
	return slices.EqualFunc(a, b, func(a, b reservoir.Row) bool {
		return a.Stratum == b.Stratum && a.Position == b.Position && a.Weight == b.Weight
	})
}
