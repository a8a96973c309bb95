package stats

import "math"

// halfSamples is the number of bits in [Row.Halves].
const halfSamples = 16

// NewBalancedSample is [NewSample] for a [Balanced] draw. Reserve says how many rows a stratum's
// reserve had for each of the sample.
func NewBalancedSample(populations []Population, rows []Row, reserve func(stratum int) float64) (*Sample, error) {
	s, err := NewSample(Balanced, populations, rows)
	if err == nil {
		s.reserve = reserve
	}
	return s, err
}

// balancedVariance is that of the thinning, which the half-samples imitate, and that of drawing the
// reserve. A tail draw of the sample itself would have the given variance.
func (d *domain) balancedVariance(ofTail float64) float64 {
	var ofHalves, all, ofReserve float64
	for stratum, matches := range d.byStratum() {
		// Strata are halved apart, so their squares add, and give a steadier result than their sums would.
		var gaps [halfSamples]float64
		for _, m := range uncertain(matches) {
			contribution := d.contribution(m)
			halves := d.rows[d.order[m.place]].Halves
			signed := [2]float64{-contribution, contribution}
			for half := range gaps {
				gaps[half] += signed[halves>>half&1]
			}
			all += square(contribution)
			ofReserve += square(d.influence(m.value)*m.weight) * max(1/d.reserve(stratum)-1/m.weight, 0)
		}
		for _, gap := range gaps {
			ofHalves += gap * gap / halfSamples
		}
	}
	if all == 0 {
		return 0
	}
	// What luck decides adds up over the halvings to the variance of one more. What balancing decides
	// goes with the weight of a row, which was a half, a quarter and so on: a third in all.
	lucky := 1.0
	if ofHalves < ofTail {
		lucky = ofHalves / ofTail
	}
	return ofHalves*(1+2*lucky)/3 + ofTail*ofReserve/all
}

// unbalancedShare follows the ratio of the two errors. Strata without a match gain nothing by balance.
func (b *bounder) unbalancedShare(balanced, ofTail float64) float64 {
	if !(balanced < ofTail) {
		return 1
	}
	seen := 0.0
	for stratum := range b.byStratum() {
		seen += b.scope.variable.strata[stratum].weighted
	}
	return max(math.Sqrt(balanced/ofTail), 1-seen/b.scope.weighted)
}
