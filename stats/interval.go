package stats

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/stat/distuv"
)

// leastForMean is the fewest rows that say enough of their spread for a mean to have an interval.
const leastForMean = 3

// Estimate estimates a statistic over the rows of a group and filter. The observations are the
// sample's rows that match, each once, in any order. For [Count] the variable must be 1 wherever it
// has a value.
//
// The interval allows for three things: the variance of the draw, the skewness of the rows that
// match, and matching rows of a kind that the sample missed. It is therefore asymmetric.
func (s *Scope) Estimate(statistic Statistic, observations []Observation) Estimate {
	d := s.variable.newDomain(statistic, observations, s.variable.magnitude)
	value, count := d.value*d.unit, len(d.matches)
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return unknown(value, count)
	}
	b := &bounder{domain: d, scope: s, unbalanced: 1, rescale: s.variable.unit / d.unit}
	least, greatest, isSure := b.limits()
	if isSure && least == greatest {
		// The weighted value may differ, if the sample happens to hold all rows that have a value.
		least *= d.unit
		return Estimate{Value: value, Low: min(least, value), High: max(least, value), Rows: count}
	}
	if s.variable.isTooLongFor(count) {
		e := unknown(value, count)
		e.LongTail = true
		return e
	}
	if statistic == Mean && count < leastForMean {
		return unknown(value, count)
	}
	if s.groups.AreWhole && s.variable.isComplete && statistic != Mean {
		b.origin = d.value / d.weight
	}
	variance := d.variance()
	if d.reserve != nil {
		balanced := d.balancedVariance(variance)
		b.unbalanced = b.unbalancedShare(balanced, variance)
		variance = balanced
	}
	low := min(max(d.value-b.reach(-1, variance), least), d.value)
	high := max(min(d.value+b.reach(+1, variance), greatest), d.value)
	if high-low <= 1e-12*math.Abs(d.value) {
		return unknown(value, count)
	}
	return Estimate{Value: value, StdErr: math.Sqrt(variance) * d.unit, Low: low * d.unit, High: high * d.unit, Rows: count}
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

// gammaReach is how far the quantile of an exponential variable lies above its mean.
var gammaReach = -math.Log((1-Confidence)/2) - 1

// reach returns how far the truth may lie from the estimate, on the side of the sign.
func (b *bounder) reach(sign, variance float64) float64 {
	var largest, squares, cubes, lost float64
	count := 0
	for stratum, matches := range b.byStratum() {
		matches = uncertain(matches)
		share := float64(len(matches)) / float64(b.strata[stratum].uncertain())
		for _, m := range matches {
			stake := b.effect(sign, m.value) * (m.weight - 1)
			largest = max(largest, stake)
			squares += stake * stake
			cubes += square(stake) * max(stake, 0)
			lost += share * max(-stake, 0)
			count++
		}
	}
	skew := 0.0
	if squares > 0 {
		skew = (Z*Z - 1) / 3 * cubes / squares * min(variance/squares, 1) // the Cornish-Fisher term of a gamma
	}
	tail, lumps := b.missedTail(sign, largest)
	foreignTail, foreignLumps := b.foreignTail(sign, largest)
	tail, lumps = max(tail, foreignTail), max(lumps, foreignLumps)
	// One more row than was drawn might have matched, or one fewer.
	missed := max(tail, b.unbalanced*b.typicalStake(sign), b.unbalanced*lost/float64(max(count, 1)), b.missingStake(sign))
	return skew + missed + math.Sqrt(square(b.quantile(count))*variance+square(gammaReach*missed)+Z*Z*lumps)
}

// missedTail returns the expected effect of undrawn rows that would count for more than the largest
// stake among the matches, and the variance of that. They are taken to match as often as the other
// rows of their stratum, but the more of them a sample should then have drawn, the less so.
func (b *bounder) missedTail(sign, largest float64) (effect, variance float64) {
	missed := missedRows{bounder: b, sign: sign, largest: largest}
	for stratum, matches := range b.byStratum() {
		part := &b.scope.variable.strata[stratum]
		if matches = uncertain(matches); len(matches) > 0 && part.rows > 0 {
			missed.add(part.outline, (weightOf(matches)-float64(len(matches)))/part.rows)
		}
	}
	return missed.remaining()
}

// foreignTail is missedTail if the matches are as common in all strata of the scope. A stratum with
// far larger values than the others can decide a group's total with rows that the sample missed.
func (b *bounder) foreignTail(sign, largest float64) (effect, variance float64) {
	missed := missedRows{bounder: b, sign: sign, largest: largest}
	if s := b.scope; s.rows > 0 {
		missed.add(s.outline, s.groups.foreignShare()*(b.weight-float64(len(b.matches)))/s.rows)
	}
	return missed.remaining()
}

// missedRows adds up the undrawn rows that would count for more than the largest stake.
type missedRows struct {
	*bounder
	sign, largest          float64
	hits, effect, variance float64
}

// add takes the rows of an outline, of which a share matches.
func (m *missedRows) add(rows outline, share float64) {
	share = min(max(share, 0), 1)
	for _, k := range rows {
		influence := m.bounder.effect(m.sign, k.value*m.rescale)
		if influence*k.excess() > m.largest*(1+1e-9) {
			m.hits += share * k.hits
			m.effect += share * k.rows * influence
			m.variance += share * k.rows * influence * influence
		}
	}
}

// remaining goes by the posterior mean of a rate that has a gamma prior and showed no hit.
func (m *missedRows) remaining() (effect, variance float64) {
	const priorShape = 1.5
	share := priorShape / (priorShape + m.hits)
	return m.effect * share, m.variance * share
}

// typicalStake returns the effect of one more match, from any stratum in scope. Its value is like
// those of the matches, and the fewer they are, the more like those of the scope.
func (b *bounder) typicalStake(sign float64) float64 {
	s := b.scope
	count := float64(len(b.matches))
	foreign := s.groups.foreignShare()
	if count == 0 {
		foreign = 1
	}
	excess := foreign*s.weighted/s.rows + (1-foreign)*(weightOf(b.matches)-count)/max(count, 1)
	var scopeSum, scopeRows float64
	for _, k := range s.outline {
		scopeSum += k.rows * max(b.effect(sign, k.value*b.rescale), 0)
		scopeRows += k.rows
	}
	var sum, weight float64
	if scopeRows > 0 {
		sum, weight = excess*scopeSum/scopeRows, excess
	}
	for _, m := range b.matches {
		sum += m.weight * max(b.effect(sign, m.value), 0)
		weight += m.weight
	}
	if weight == 0 {
		return excess * max(sign/b.unit, 0)
	}
	if b.statistic == Mean {
		excess *= b.weight / (b.weight + excess) // The match would add to the divisor too.
	}
	return excess * sum / weight
}

// missingStake allows for undrawn rows without a value, where no row of the whole sample lacks one.
func (b *bounder) missingStake(sign float64) float64 {
	return max(-sign*b.origin, 0) * b.weight / float64(len(b.rows))
}

// quantile returns the half-width of an interval in standard errors, which come from so many rows.
func (b *bounder) quantile(rows int) float64 {
	freedom := max(rows-1, 1)
	switch b.statistic {
	case Count:
		if b.reserve == nil {
			return Z
		}
		freedom = halfSamples
	case Sum:
		freedom = max(freedom, 2) // Much of its variance is that of the count, which needs no estimate.
	}
	if b.reserve != nil {
		freedom = min(freedom, halfSamples)
	}
	table := studentQuantiles()
	return table[min(freedom, len(table)-1)]
}

var studentQuantiles = sync.OnceValue(func() (table [256]float64) {
	for freedom := 1; freedom < len(table); freedom++ {
		table[freedom] = distuv.StudentsT{Sigma: 1, Nu: float64(freedom)}.Quantile((1 + Confidence) / 2)
	}
	return table
})
