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
		if observations = d.uncertain(observations); len(observations) == 0 {
			return
		}
		least, greatest := observations[0], observations[len(observations)-1]
		var low, high float64
		for i, c := range quotas.Cells {
			influence := d.influence(c.middle * p.Values.MeanAbs)
			switch variance := float64(c.Count) * (quotas.Weight(i) - 1) * influence * influence; {
			case c.ID < BandOf(least.Value, p.Bands.Shift):
				low += variance
			case c.ID > BandOf(greatest.Value, p.Bands.Shift) && c.ID != MissingBand:
				high += variance
			}
		}
		first, last := d.rank[least.Row], d.rank[greatest.Row]
		rate := float64(len(observations)) / float64(last-first+2)
		below += low * tailMatchRate(rate, first)
		above += high * tailMatchRate(rate, d.ranked[stratum]-1-last)
	})
	return below, above
}

// tailMatchRate guesses what share of a tail passes the filter: as much as in the range seen,
// unless so many rows were drawn from the tail without a match that the filter must exclude it.
func tailMatchRate(rate float64, drawnInTail int32) float64 {
	const implausible = 0.01
	return rate * min(1, math.Pow(1-rate, float64(drawnInTail))/implausible)
}
