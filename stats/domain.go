package stats

import (
	"iter"
	"math"
	"slices"
)

// A match is a sample row that has a value, belongs to a group and passes a filter.
type match struct {
	place, stratum int32
	weight, value  float64
}

// A domain is the matches of one estimate, in the sample's order.
type domain struct {
	*Sample
	statistic Statistic
	matches   []match
	// unit is what all values are divided by, so that neither sums nor powers overflow.
	unit float64
	// weight estimates the number of rows, and value the statistic.
	weight, value float64
}

// newDomain takes a unit that also suits the given magnitude.
func (s *Sample) newDomain(statistic Statistic, observations []Observation, magnitude float64) *domain {
	d := &domain{Sample: s, statistic: statistic, matches: make([]match, 0, len(observations))}
	for _, o := range observations {
		if math.IsNaN(o.Value) {
			continue
		}
		if statistic == Count {
			o.Value = 1
		}
		row := &s.rows[o.Row]
		d.matches = append(d.matches, match{s.place[o.Row], int32(row.Stratum), row.Weight, o.Value})
		magnitude = max(magnitude, math.Abs(o.Value))
	}
	sortByPlace(d.matches)
	d.unit = unitFor(magnitude)
	for i := range d.matches {
		d.matches[i].value /= d.unit
	}
	d.weight = d.totalWeight()
	d.value = d.weighted()
	if math.IsInf(magnitude, 0) {
		d.value = magnitude
	}
	return d
}

// sortByPlace sorts plain integers, which is several times as fast as comparing matches.
func sortByPlace(matches []match) {
	const few = 12
	if len(matches) <= few {
		slices.SortFunc(matches, func(a, b match) int { return int(a.place - b.place) })
		return
	}
	order := make([]uint64, len(matches))
	for i, m := range matches {
		order[i] = uint64(m.place)<<32 | uint64(i)
	}
	slices.Sort(order)
	unsorted := slices.Clone(matches)
	for i, at := range order {
		matches[i] = unsorted[uint32(at)]
	}
}

func (d *domain) totalWeight() (total float64) {
	for stratum, matches := range d.byStratum() {
		weight := weightOf(matches)
		if rows := float64(d.populations[stratum].Rows); math.Abs(weight-rows) < 1e-9*rows {
			weight = rows
		}
		total += weight
	}
	return total
}

func weightOf(matches []match) (weight float64) {
	for _, m := range matches {
		weight += m.weight
	}
	return weight
}

func (d *domain) weighted() float64 {
	if d.statistic == Count {
		return d.weight / d.unit
	}
	if len(d.matches) == 0 {
		return math.NaN()
	}
	var total, origin float64
	if d.statistic == Mean {
		origin = d.matches[0].value // Equal values then give exactly that mean.
	}
	for _, m := range d.matches {
		total += m.weight * (m.value - origin)
	}
	if d.statistic == Sum {
		return total
	}
	return origin + total/d.weight
}

func (d *domain) byStratum() iter.Seq2[int, []match] {
	return func(yield func(int, []match) bool) {
		for rest := d.matches; len(rest) > 0; {
			count := 1
			for count < len(rest) && rest[count].stratum == rest[0].stratum {
				count++
			}
			if !yield(int(rest[0].stratum), rest[:count]) {
				return
			}
			rest = rest[count:]
		}
	}
}

// influence returns how much one row of the population with the value x moves the estimate.
func (d *domain) influence(x float64) float64 {
	if d.statistic == Mean {
		return (x - d.value) / d.weight
	}
	return x
}

// uncertain drops a stratum's matches that were certain to be drawn, and so add no error.
func uncertain(matches []match) []match {
	for len(matches) > 0 && matches[0].weight == 1 {
		matches = matches[1:]
	}
	return matches
}

// variance is the linearised variance of stratified sampling.
func (d *domain) variance() (variance float64) {
	for stratum, matches := range d.byStratum() {
		switch matches = uncertain(matches); {
		case len(matches) == 0:
		case d.strata[stratum].uncertain() == 1:
			// One row shows no spread. Its own square is the most that the variance can be, on average.
			variance += square(d.contribution(matches[0]))
		case d.draw == Plain || d.populations[stratum].Bands == nil:
			variance += d.simpleVariance(stratum, matches)
		default:
			variance += d.neighbourVariance(stratum, matches)
		}
	}
	return variance
}

func square(x float64) float64 { return x * x }

func (d *domain) contribution(m match) float64 {
	return d.influence(m.value) * math.Sqrt(m.weight*(m.weight-1))
}

// simpleVariance is that of a simple random sample, in which rows that do not match contribute 0.
func (d *domain) simpleVariance(stratum int, matches []match) float64 {
	drawn := float64(d.strata[stratum].uncertain())
	var sum float64
	for _, m := range matches {
		sum += d.contribution(m)
	}
	mean := sum / drawn
	squares := (drawn - float64(len(matches))) * mean * mean
	for _, m := range matches {
		squares += square(d.contribution(m) - mean)
	}
	return squares * drawn / (drawn - 1)
}

// neighbourVariance goes by the differences between rows of neighbouring bands, as for a systematic
// sample. Rows that do not match contribute 0.
func (d *domain) neighbourVariance(stratum int, matches []match) (variance float64) {
	first, end := d.strata[stratum].firstUncertain, d.strata[stratum].end
	// addStep counts the step up to a place. The first and last rows have one neighbour each,
	// so their steps count half as much again.
	addStep := func(place int32, step float64) {
		if place == first || place == end {
			return
		}
		share := 0.5
		if place == first+1 {
			share += 0.25
		}
		if place == end-1 {
			share += 0.25
		}
		variance += share * step * step
	}
	next, previous := first, 0.0
	for _, m := range matches {
		if m.place != next {
			addStep(next, previous)
			previous = 0
		}
		addStep(m.place, d.contribution(m)-previous)
		next, previous = m.place+1, d.contribution(m)
	}
	addStep(next, previous)
	return variance
}
