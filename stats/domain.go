package stats

import (
	"cmp"
	"math"
	"slices"
)

// A domain is the observations of one estimate, by stratum and rank.
type domain struct {
	*Sample
	statistic    Statistic
	observations []Observation
	weight       float64
	value        float64
}

func (s *Sample) newDomain(statistic Statistic, observations []Observation) *domain {
	d := &domain{Sample: s, statistic: statistic}
	d.observations = slices.DeleteFunc(slices.Clone(observations), func(o Observation) bool { return math.IsNaN(o.Value) })
	slices.SortFunc(d.observations, func(a, b Observation) int {
		return cmp.Or(cmp.Compare(s.rows[a.Row].Stratum, s.rows[b.Row].Stratum), cmp.Compare(s.rank[a.Row], s.rank[b.Row]), cmp.Compare(a.Row, b.Row))
	})
	var total, origin float64
	if statistic == Mean && len(d.observations) > 0 {
		origin = d.observations[0].Value // so that equal values give exactly that mean
	}
	d.eachStratum(func(stratum int, observations []Observation) {
		weight := 0.0
		for _, o := range observations {
			weight += s.rows[o.Row].Weight
			total += s.rows[o.Row].Weight * (o.Value - origin)
		}
		if rows := float64(s.populations[stratum].Rows); math.Abs(weight-rows) < 1e-9*rows {
			weight = rows
		}
		d.weight += weight
	})
	switch {
	case statistic == Count:
		d.value = d.weight
	case len(d.observations) == 0:
		d.value = math.NaN()
	case statistic == Sum:
		d.value = total
	default:
		d.value = origin + total/d.weight
	}
	return d
}

func (d *domain) eachStratum(visit func(stratum int, observations []Observation)) {
	for rest := d.observations; len(rest) > 0; {
		stratum, count := d.rows[rest[0].Row].Stratum, 1
		for count < len(rest) && d.rows[rest[count].Row].Stratum == stratum {
			count++
		}
		visit(stratum, rest[:count])
		rest = rest[count:]
	}
}

// influence returns how much one row of the population with the value x moves the estimate.
func (d *domain) influence(x float64) float64 {
	switch d.statistic {
	case Count:
		return 1
	case Mean:
		return (x - d.value) / d.weight
	}
	return x
}

func (d *domain) unknown() Estimate {
	return Estimate{d.value, math.NaN(), math.NaN(), math.NaN(), len(d.observations)}
}

// uncertain drops a stratum's observations that were certain to be drawn, and so add no error.
func (d *domain) uncertain(observations []Observation) []Observation {
	for len(observations) > 0 && d.rank[observations[0].Row] < 0 {
		observations = observations[1:]
	}
	return observations
}

func (d *domain) stratumVariance(stratum int, observations []Observation) float64 {
	ranked := int(d.ranked[stratum])
	if observations = d.uncertain(observations); len(observations) == 0 {
		return 0
	}
	if ranked < 2 {
		return math.NaN()
	}
	contribution := func(o Observation) float64 {
		weight := d.rows[o.Row].Weight
		return d.influence(o.Value) * math.Sqrt(weight*(weight-1))
	}
	if d.draw == Plain || d.populations[stratum].Bands == nil {
		var sum, squares float64
		for _, o := range observations {
			sum += contribution(o)
		}
		mean := sum / float64(ranked)
		for _, o := range observations {
			squares += (contribution(o) - mean) * (contribution(o) - mean)
		}
		squares += float64(ranked-len(observations)) * mean * mean
		return squares * float64(ranked) / float64(ranked-1)
	}
	// Rows that do not match contribute 0. The first and last rows have one neighbour each,
	// so their differences count half as much again.
	variance := 0.0
	addStep := func(upperRank int, step float64) {
		if upperRank > 0 && upperRank < ranked {
			share := 0.5
			if upperRank == 1 {
				share += 0.25
			}
			if upperRank == ranked-1 {
				share += 0.25
			}
			variance += share * step * step
		}
	}
	previousRank, previous := -1, 0.0
	for _, o := range observations {
		rank := int(d.rank[o.Row])
		if rank != previousRank+1 {
			addStep(previousRank+1, previous)
			previous = 0
		}
		addStep(rank, contribution(o)-previous)
		previousRank, previous = rank, contribution(o)
	}
	addStep(previousRank+1, previous)
	return variance
}
