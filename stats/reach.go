package stats

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/stat/distuv"
)

// gammaReach is how far the quantile of an exponential variable lies above its mean.
var gammaReach = -math.Log((1-Confidence)/2) - 1

// reach returns how far the truth may lie from the estimate, on the side of the sign.
func (b *bounder) reach(sign, variance float64) float64 {
	s := b.stakesOf(sign)
	tail, lumps := b.tails(sign, s.largest)
	return b.widen(s, variance, max(tail, b.unbalanced*b.typicalStake(sign), b.missingStake(sign)), lumps)
}

// stakes describes what the undrawn rows behind each match add on one side.
type stakes struct {
	largest, squares, cubes, lost float64
	count                         int
}

func (b *bounder) stakesOf(sign float64) (s stakes) {
	for stratum, matches := range b.byStratum() {
		matches = uncertain(matches)
		share := float64(len(matches)) / float64(b.strata[stratum].uncertain())
		for _, m := range matches {
			stake := b.effect(sign, m.value) * (m.weight - 1)
			s.squares += stake * stake
			if stake > 0 {
				s.largest = max(s.largest, stake)
				s.cubes += square(stake) * stake
			} else {
				s.lost -= share * stake
			}
		}
		s.count += len(matches)
	}
	return s
}

// widen adds to the half-width that the variance calls for the skewness, and the effect of missed rows.
func (b *bounder) widen(s stakes, variance, missed, lumps float64) float64 {
	skew := 0.0
	if s.squares > 0 {
		skew = (Z*Z - 1) / 3 * s.cubes / s.squares * min(variance/s.squares, 1) // the Cornish-Fisher term of a gamma
	}
	// One more row than was drawn might have matched, or one fewer.
	missed = max(missed, b.unbalanced*s.lost/float64(max(s.count, 1)))
	return skew + missed + math.Sqrt(square(b.quantile(s.count))*variance+square(gammaReach*missed)+Z*Z*lumps)
}

// tails returns the greater of the two reckonings of what the sample missed.
func (b *bounder) tails(sign, largest float64) (effect, variance float64) {
	tail, lumps := b.missedTail(sign, largest)
	foreignTail, foreignLumps := b.foreignTail(sign, largest)
	return max(tail, foreignTail), max(lumps, foreignLumps)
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
	// This runs for every stratum of every group, and so keeps divisions out of its loop.
	neutral, slope := m.neutral()
	slope *= m.sign
	least := m.largest * (1 + 1e-9)
	for i := range rows {
		k := &rows[i]
		if m.sign > 0 {
			k = &rows[len(rows)-1-i]
		}
		influence := slope * (m.fromScope(k.value) - neutral)
		if influence <= 0 && !m.isSquared {
			break // The others lie further on the wrong side.
		}
		if influence*k.rows > least*k.hits {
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
	excess := b.missedExcess()
	var scopeSum, scopeRows float64
	neutral, slope := b.neutral()
	for _, k := range s.outline {
		if effect := sign * slope * (b.fromScope(k.value) - neutral); effect > 0 {
			scopeSum += k.rows * effect
		}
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

// neutral returns the value that has no effect, and how fast the effect grows from there.
func (b *bounder) neutral() (value, slope float64) {
	if b.statistic == Mean {
		return b.origin + b.value, 1 / b.weight
	}
	return b.origin, 1
}

// missedExcess is how many undrawn rows one more match would stand for.
func (b *bounder) missedExcess() float64 {
	s := b.scope
	count := float64(len(b.matches))
	foreign := s.groups.foreignShare()
	if count == 0 {
		foreign = 1
	}
	return foreign*s.weighted/s.rows + (1-foreign)*(weightOf(b.matches)-count)/max(count, 1)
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
