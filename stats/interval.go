package stats

import "math"

// leastForMean is the fewest rows that say enough of their spread for a mean to have an interval.
const leastForMean = 3

// Estimate estimates a statistic over the rows of a group and filter. The observations are the
// sample's rows that match, each once, in any order. For [Count] the variable must be 1 wherever it
// has a value.
//
// The interval allows for three things: the variance of the draw, the skewness of the rows that
// match, and matching rows of a kind that the sample missed. It is therefore asymmetric.
func (s *Scope) Estimate(statistic Statistic, observations []Observation) Estimate {
	return s.bounderOf(statistic, observations).estimate()
}

func (s *Scope) bounderOf(statistic Statistic, observations []Observation) *bounder {
	d := s.variable.newDomain(statistic, observations, s.variable.magnitude)
	return &bounder{domain: d, scope: s, unbalanced: 1, rescale: s.variable.unit / d.unit}
}

func (b *bounder) estimate() Estimate {
	s := b.scope
	value, count := b.value*b.unit, len(b.matches)
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return unknown(value, count)
	}
	least, greatest, isSure := b.limits()
	if isSure && least == greatest {
		// The weighted value may differ, if the sample happens to hold all rows that have a value.
		least *= b.unit
		return Estimate{Value: value, Low: min(least, value), High: max(least, value), Rows: count}
	}
	if s.variable.isTooLongFor(count) {
		return tooLong(value, count)
	}
	if b.statistic == Mean && count < leastForMean {
		return unknown(value, count)
	}
	if s.groups.AreWhole && s.variable.isComplete && b.statistic != Mean {
		b.origin = b.value / b.weight
	}
	variance := b.drawVariance()
	low := min(max(b.value-b.reach(-1, variance), least), b.value)
	high := max(min(b.value+b.reach(+1, variance), greatest), b.value)
	if high-low <= 1e-12*math.Abs(b.value) {
		return unknown(value, count)
	}
	return Estimate{Value: value, StdErr: math.Sqrt(variance) * b.unit, Low: low * b.unit, High: high * b.unit, Rows: count}
}

func tooLong(value float64, rows int) Estimate {
	e := unknown(value, rows)
	e.LongTail = true
	return e
}

// drawVariance also notes how much the draw's balance leaves to luck.
func (b *bounder) drawVariance() float64 {
	variance := b.variance()
	if b.reserve == nil {
		return variance
	}
	balanced := b.balancedVariance(variance)
	b.unbalanced = b.unbalancedShare(balanced, variance)
	return balanced
}

// isTooLongFor is Cochran's rule, for what goes beyond the skewness that the interval allows for.
func (v *Variable) isTooLongFor(rows int) bool {
	const allowedFor, rowsPerSquare = 4, 50
	return v.skewness > allowedFor && float64(rows) < rowsPerSquare*square(v.skewness-allowedFor)
}

// A bounder finds the interval of one domain.
type bounder struct {
	*domain
	scope *Scope
	// rescale turns the scope's unit into the domain's.
	rescale float64
	// origin is the mean if all rows are known to count. A row that the sample missed then takes the
	// place of another, and adds only the difference.
	origin float64
	// unbalanced is the share of one more or one fewer match that balancing leaves to luck.
	unbalanced float64
	// isSquared says that the domain has squared distances from the centre, and the scope plain values.
	isSquared bool
	centre    float64
}

// fromScope turns a value of the scope into one of the domain.
func (b *bounder) fromScope(x float64) float64 {
	if b.isSquared {
		x = square(x - b.centre)
	}
	return x * b.rescale
}

// effect returns how much an undrawn row moves the truth toward the side of the sign.
func (b *bounder) effect(sign, x float64) float64 { return sign * b.influence(x-b.origin) }

// limits returns the range that the answer lies in, and whether that is sure. Without pass 1, a
// sum's undrawn values are only taken to have a sign that the sample shows.
func (b *bounder) limits() (least, greatest float64, isSure bool) {
	s := b.scope
	if s.rows == 0 && b.statistic == Mean {
		return b.drawnMean(), b.drawnMean(), true
	}
	if b.statistic == Mean {
		if !s.variable.isMeasured {
			return math.Inf(-1), math.Inf(1), false
		}
		least, greatest = s.least*b.rescale, s.greatest*b.rescale
		for _, m := range b.matches {
			least, greatest = min(least, m.value), max(greatest, m.value)
		}
		return least, greatest, true
	}
	drawn := b.drawnSum()
	switch {
	case s.variable.isMeasured || s.rows == 0:
		return drawn + s.negative*b.rescale, drawn + s.positive*b.rescale, true
	case b.statistic == Count:
		return drawn, drawn + s.rows/b.unit, true
	case s.least >= 0:
		return drawn, math.Inf(1), false
	case s.greatest <= 0:
		return math.Inf(-1), drawn, false
	}
	return math.Inf(-1), math.Inf(1), false
}

func (b *bounder) drawnSum() (sum float64) {
	for _, m := range b.matches {
		sum += m.value
	}
	return sum
}

func (b *bounder) drawnMean() float64 {
	if b.weight == float64(len(b.matches)) {
		return b.value
	}
	return b.drawnSum() / float64(len(b.matches))
}
