package stats

import (
	"math"
	"slices"
)

// A combination is the sum, over the rows of some terms, of what each row adds to all of them.
type combination struct {
	sum      *bounder
	terms    []term
	variance float64
	// isUneven says that a row may count in one term and not in another, or that the terms cancel
	// in all drawn rows. Those then do not show what one more row would add.
	isUneven bool
}

func combine(terms []term) *combination {
	// The terms' own units may lie far apart, and so the greatest of them serves all.
	unit, widest := 0.0, terms[0]
	for _, t := range terms {
		unit = max(unit, math.Abs(t.slope)*t.unit)
		if t.scope.weighted > widest.scope.weighted {
			widest = t
		}
	}
	d := &domain{Sample: widest.Sample, statistic: Sum, unit: unit}
	var apart, together float64
	for _, t := range terms {
		d.matches = d.merged(t)
		for _, m := range t.matches {
			apart += math.Abs(t.slope * t.unit / unit * t.influence(m.value))
		}
	}
	for _, m := range d.matches {
		together += math.Abs(m.value)
	}
	d.weight = d.totalWeight()
	c := &combination{sum: &bounder{domain: d, scope: widest.scope, unbalanced: 1}, terms: terms}
	c.isUneven = together <= 1e-9*apart || slices.ContainsFunc(terms, func(t term) bool { return len(t.matches) < len(d.matches) })
	c.variance = c.sum.drawVariance()
	return c
}

// merged returns the matches with a term's added to them, and each row once.
func (d *domain) merged(t term) []match {
	all := make([]match, 0, max(len(d.matches), len(t.matches)))
	rest := d.matches
	for _, m := range t.matches {
		for len(rest) > 0 && rest[0].place <= m.place {
			all, rest = append(all, rest[0]), rest[1:]
		}
		m.value = t.slope * t.unit / d.unit * t.influence(m.value)
		if last := len(all) - 1; last >= 0 && all[last].place == m.place {
			all[last].value += m.value
		} else {
			all = append(all, m)
		}
	}
	return append(all, rest...)
}

func (c *combination) stdErr() float64 { return math.Sqrt(c.variance) * c.sum.unit }

// reach is that of a bounder. The tails that the sample missed are known only for each term.
func (c *combination) reach(sign float64) float64 {
	s := c.sum.stakesOf(sign)
	var typical, tails, lumps float64
	for _, m := range c.sum.matches {
		typical += m.weight * max(sign*m.value, 0)
	}
	typical *= c.sum.missedExcess() / c.sum.weight
	for _, t := range c.terms {
		if t.scope.rows == 0 || t.slope == 0 {
			continue
		}
		scale, side := math.Abs(t.slope)*t.unit/c.sum.unit, sign*math.Copysign(1, t.slope)
		own := *t.bounder
		own.origin = 0
		if c.isUneven {
			typical = max(typical, scale*own.typicalStake(side))
		}
		if own.statistic != Mean && own.weight > 0 {
			own.origin = own.value / own.weight
		}
		left := c.shareLeft(&own, scale)
		scale *= left
		tail, variance := own.tails(side, s.largest/scale)
		if left < 0.7 { // What is left of a far value may lie on either side.
			otherTail, otherVariance := own.tails(-side, s.largest/scale)
			tail, variance = max(tail, otherTail), max(variance, otherVariance)
		}
		tails += scale * tail
		lumps += square(scale) * variance
	}
	return c.sum.unit * c.sum.widen(s, c.variance, max(tails, c.sum.unbalanced*typical), lumps)
}

// shareLeft returns how much of a term's spread the other terms do not cancel.
func (c *combination) shareLeft(own *bounder, scale float64) float64 {
	if c.isUneven || len(c.terms) == 1 {
		return 1
	}
	var alone, together float64
	for _, m := range own.matches {
		alone += m.weight * square(scale*own.effect(1, m.value))
	}
	for _, m := range c.sum.matches {
		together += m.weight * square(m.value)
	}
	if together >= alone {
		return 1
	}
	return math.Sqrt(together / alone)
}

func (d *domain) hasRepeats() bool {
	for i := 1; i < len(d.matches); i++ {
		if d.matches[i].place == d.matches[i-1].place {
			return true
		}
	}
	return false
}

// estimateRepeats takes all matches of a row for one. Pass 1 sets no limit to what an undrawn row adds.
func (b *bounder) estimateRepeats() Estimate {
	value := b.value * b.unit
	if b.scope.rows == 0 {
		return b.estimate()
	}
	c := combine([]term{{b, 1}})
	rows := len(c.sum.matches)
	if b.scope.variable.isTooLongFor(rows) {
		return tooLong(value, rows)
	}
	e := Estimate{Value: value, StdErr: c.stdErr(), Low: value - c.reach(-1), High: value + c.reach(+1), Rows: rows}
	if b.statistic == Count || b.statistic == Sum && b.scope.least >= 0 {
		e.Low = max(e.Low, b.drawnSum()*b.unit)
	}
	if b.statistic == Mean && rows < leastForMean || !(e.High-e.Low > 1e-12*math.Abs(value)) {
		return unknown(value, rows)
	}
	return e
}

// varianceAndReach is for a domain that may have a row more than once.
func (b *bounder) varianceAndReach() (variance float64, reach func(sign float64) float64) {
	if b.hasRepeats() {
		c := combine([]term{{b, 1}})
		return square(c.stdErr() / b.unit), func(sign float64) float64 { return c.reach(sign) / b.unit }
	}
	variance = b.drawVariance()
	return variance, func(sign float64) float64 { return b.reach(sign, variance) }
}
