// Package reserve holds the rows of a state: many times those of a sample, chosen in one pass.
//
// Each row has a luck, which is uniform from 0 to 1, and a chance, which follows the data and never
// any row's luck. The reserve has the rows whose luck is below their chance. A chance can only
// fall, so a reserve shrinks by dropping rows, and two merge by being put together.
package reserve

import (
	"math"

	"example.com/strata/stats"
)

// Rules give each row its chance, which is in proportion to √(1 + d²) within a stratum, as in a tail
// draw. Here d is the row's greatest distance from the mean of an aggregate, in units of its mean |x|.
type Rules struct {
	aggregates int
	shares     []share
	// centres has an entry for each aggregate of each stratum.
	centres []centre
	total   float64
	outlook Outlook
}

// An Outlook says how large a reserve may come to be, which the first rows do not show.
type Outlook struct {
	// All is for all strata together, and Each for any one.
	All, Each float64
}

// A share makes quota/rows the chance of a row at the mean.
type share struct{ quota, rows float64 }

// A centre has the count, the sum and the sum of |x| of one aggregate.
type centre struct{ count, sum, magnitude float64 }

// distance is NaN if x is missing or all values are 0. The conversion stops a processor from fusing
// operations, which would change the last bit.
func (c *centre) distance(x float64) float64 { return math.Abs(float64(x*c.count)-c.sum) / c.magnitude }

func (s share) chance(distance float64) float32 {
	return float32(min(s.quota*math.Sqrt(1+float64(distance*distance))/s.rows, 1))
}

// NewRules returns the rules of no strata.
func NewRules(aggregates int, outlook Outlook) *Rules {
	return &Rules{aggregates: aggregates, outlook: outlook}
}

// newcomerShares is how many even shares of the reserve a stratum has until the rules know it.
const newcomerShares = 4

// newcomerQuota returns the quota of a stratum without a rule, when there are so many of those.
func (r *Rules) newcomerQuota(newcomers int) float64 {
	even := max(r.total, r.outlook.All) / float64(len(r.shares)+newcomers)
	return max(newcomerShares*max(even, LeastRows), r.outlook.Each)
}

// mostScore is about the mean of √(1 + d²) over skewed values. It cannot pass 3.
const mostScore = 1.3

// Add appends the rule of a stratum that is to keep about so many of its rows.
func (r *Rules) Add(kept float64, rows int64, summary func(aggregate int) stats.Summary) {
	spread := 0.0
	for j := range r.aggregates {
		s := summary(j)
		count := float64(s.Count)
		r.centres = append(r.centres, centre{count, s.Mean * count, s.MeanAbs * count})
		spread = max(spread, s.CV())
	}
	score := min(math.Sqrt(1+float64(spread*spread)), mostScore)
	r.shares = append(r.shares, share{max(kept/score, LeastRows), float64(rows)})
	r.total += max(kept, LeastRows)
}

// Total returns about how many rows the rules keep, at most.
func (r *Rules) Total() float64 { return r.total }

// Take returns the rules of some strata, which may repeat.
func (r *Rules) Take(strata []int32) *Rules {
	taken := &Rules{aggregates: r.aggregates, total: r.total, outlook: r.outlook, shares: make([]share, len(strata))}
	taken.centres = make([]centre, 0, len(strata)*r.aggregates)
	for i, stratum := range strata {
		taken.shares[i] = r.shares[stratum]
		taken.centres = append(taken.centres, r.centresOf(stratum)...)
	}
	return taken
}

func (r *Rules) centresOf(stratum int32) []centre {
	return r.centres[int(stratum)*r.aggregates:][:r.aggregates]
}

// chance returns that of one row of a segment.
func (r *Rules) chance(s *Segment, row int) float32 {
	distance := 0.0
	centres := r.centresOf(s.strata[row])
	for j := range centres {
		if d := centres[j].distance(s.values[j][row]); d > distance {
			distance = d
		}
	}
	return r.shares[s.strata[row]].chance(distance)
}
