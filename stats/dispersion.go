package stats

import "math"

// A Divisor says whether a variance is SQL's var_samp, or its var_pop.
type Divisor int

// The divisors: the number of values less one, or that number.
const (
	OfSample Divisor = iota
	OfPopulation
)

// ExactVariance returns the variance of all values that some summaries describe, or NaN.
func ExactVariance(divisor Divisor, summaries []Summary) float64 {
	var count, mean, squares float64
	for _, s := range summaries {
		if s.Count == 0 {
			continue
		}
		added, gap := float64(s.Count), s.Mean-mean
		squares += added * square(s.StdDev)
		if count > 0 {
			squares += square(gap) * count * added / (count + added)
		}
		count += added
		mean += gap * (added / count)
	}
	if divisor == OfSample {
		count--
	}
	if count <= 0 {
		return math.NaN()
	}
	return squares / count
}

// Variance estimates the variance of the rows that match. It is NaN if one row stands for several.
func (s *Sample) Variance(divisor Divisor, observations []Observation) float64 {
	d := s.newDomain(Mean, observations, 0)
	return s.Value(Mean, d.squaredDistances(1)) * d.varianceFactor(divisor)
}

// squaredDistances returns those of a mean's matches from it, measured in a unit.
func (d *domain) squaredDistances(unit float64) []Observation {
	squares := make([]Observation, len(d.matches))
	for i, m := range d.matches {
		squares[i] = Observation{Row: int(d.order[m.place]), Value: square((m.value - d.value) * (d.unit / unit))}
	}
	return squares
}

// varianceFactor makes up for the mean having come from the same rows.
func (d *domain) varianceFactor(divisor Divisor) float64 {
	var pairs, before float64
	for _, m := range d.matches {
		pairs += 2 * m.weight * before
		before += m.weight
	}
	switch {
	case divisor == OfPopulation && before == 1:
		return 1
	case pairs == 0:
		return math.NaN()
	case divisor == OfPopulation:
		return before * (before - 1) / pairs
	}
	return before * before / pairs
}

// Variance is [Sample.Variance] with an interval, which is that of the mean squared distance.
func (s *Scope) Variance(divisor Divisor, observations []Observation) Estimate {
	const leastRows = 10
	v := s.variable
	mean := v.newDomain(Mean, observations, v.magnitude)
	d := v.newDomain(Mean, mean.squaredDistances(v.unit), 1)
	factor := mean.varianceFactor(divisor) * d.unit * v.unit * v.unit
	value, count := d.value*factor, len(d.matches)
	switch {
	case math.IsNaN(value) || math.IsInf(value, 0):
		return unknown(value, count)
	case s.rows == 0 && d.weight == float64(count):
		return certain(value, count)
	case v.isTooLongForSquares(count):
		return tooLong(value, count)
	case count < leastRows || s.rows == 0:
		return unknown(value, count)
	}
	b := &bounder{domain: d, scope: s, unbalanced: 1, rescale: 1 / d.unit, isSquared: true, centre: mean.value * mean.unit / v.unit}
	variance, reach := b.varianceAndReach()
	low, high := max(d.value-reach(-1), 0), d.value+reach(+1)
	if !(high-low > 1e-12*d.value) {
		return unknown(value, count)
	}
	return Estimate{Value: value, StdErr: math.Sqrt(variance) * factor, Low: low * factor, High: high * factor, Rows: count}
}

// isTooLongForSquares is stricter than the rule for sums, since a variance lies mostly in the tail.
func (v *Variable) isTooLongForSquares(rows int) bool {
	const timesAsMany = 20
	return v.isTooLongFor(rows / timesAsMany)
}
