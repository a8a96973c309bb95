package stats

// Join returns one sample of the disjoint populations of several. It has their strata, and their
// rows, one sample after the other. Balance counts only if all of them have it.
func Join(samples ...*Sample) *Sample {
	if len(samples) == 1 {
		return samples[0]
	}
	joined := &Sample{draw: Spread}
	var reserves []float64
	for _, s := range samples {
		firstRow, firstStratum := int32(len(joined.rows)), len(joined.strata)
		for i, row := range s.rows {
			row.Stratum += firstStratum
			joined.rows = append(joined.rows, row)
			joined.order = append(joined.order, firstRow+s.order[i])
			joined.place = append(joined.place, firstRow+s.place[i])
		}
		for stratum, at := range s.strata {
			joined.strata = append(joined.strata, stratumRows{firstRow + at.first, firstRow + at.firstUncertain, firstRow + at.end})
			if s.reserve != nil {
				reserves = append(reserves, s.reserve(stratum))
			}
			population := s.populations[stratum]
			if s.draw == Plain {
				population.Bands = nil // Its draw made no use of them.
			}
			joined.populations = append(joined.populations, population)
		}
	}
	if len(reserves) == len(joined.strata) {
		joined.reserve = func(stratum int) float64 { return reserves[stratum] }
	}
	return joined
}
