package stats

import "math"

// unseenTails returns the variance that bands beyond the least and the greatest matching value
// would add. A sample that misses a long tail is both off and sure of itself; the bands know
// that the tail is there, though not whether it passes the filter.
func (d *domain) unseenTails() (below, above float64) {
	var quotas Quotas
	d.eachStratum(func(stratum int, observations []Observation) {
		p := &d.populations[stratum]
		if p.Bands == nil || d.sizes[stratum] == p.Rows {
			return
		}
		quotas.Share(p, d.draw, d.sizes[stratum])
		least, greatest := uint64(math.MaxUint64), uint64(0)
		for _, o := range observations {
			if d.rank[o.Row] >= 0 {
				band := BandOf(o.Value, p.Bands.Shift)
				least, greatest = min(least, band), max(greatest, band)
			}
		}
		if least > greatest {
			return
		}
		var low, high, drawnBelow, drawnBetween, drawnAbove float64
		for i, c := range quotas.Cells {
			weight, influence := quotas.Weight(i), d.influence(c.middle*p.Values.MeanAbs)
			drawn, variance := float64(c.Count)/weight, float64(c.Count)*(weight-1)*influence*influence
			switch {
			case c.ID == MissingBand:
			case c.ID < least:
				drawnBelow, low = drawnBelow+drawn, low+variance
			case c.ID > greatest:
				drawnAbove, high = drawnAbove+drawn, high+variance
			default:
				drawnBetween += drawn
			}
		}
		matches := float64(len(observations))
		below += low * tailMatchRate(matches, drawnBetween, drawnBelow)
		above += high * tailMatchRate(matches, drawnBetween, drawnAbove)
	})
	return below, above
}

// tailMatchRate guesses what share of a tail passes the filter: as much as in the range seen,
// unless so many rows were drawn from the tail without a match that the filter must exclude it.
func tailMatchRate(matches, drawnInRange, drawnInTail float64) float64 {
	const implausible = 0.01
	rate := min(matches/(drawnInRange+1), matches/(matches+1))
	return rate * min(1, math.Pow(1-rate, drawnInTail)/implausible)
}
