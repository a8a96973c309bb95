package stats

import "math"

// A Figure is an estimate that knows the rows that it rests on, so that arithmetic on figures can
// allow for the errors that they share.
type Figure struct {
	Estimate
	// terms is its linear approximation. It is nil if there is none, as for a quantile.
	terms []term
	// isCurved says that the approximation is not exact.
	isCurved bool
}

// A term is a multiple of a sum, a count or a mean.
type term struct {
	*bounder
	slope float64
}

// Certain returns the figure of a number without error.
func Certain(value float64) Figure { return Figure{Estimate: certain(value, 0)} }

// Unknown returns the figure of a number whose error is not known.
func Unknown(value float64) Figure { return Figure{Estimate: unknown(value, 0)} }

// Figure is [Scope.Estimate] for use in arithmetic. A row may be observed more than once, as after a join.
func (s *Scope) Figure(statistic Statistic, observations []Observation) Figure {
	b := s.bounderOf(statistic, observations)
	f := Figure{terms: []term{{b, 1}}}
	if b.hasRepeats() {
		f.Estimate = b.estimateRepeats()
	} else {
		f.Estimate = b.estimate()
	}
	return f
}

// At moves a figure to a value that differs from its own by something certain, such as rounding.
func (f Figure) At(value float64) Figure {
	if f.isCertain() {
		f.Estimate = certain(value, f.Rows)
		return f
	}
	if shift := value - f.Value; math.Abs(shift) > 1e-10*math.Abs(value) {
		f.Low, f.High = f.Low+shift, f.High+shift
	}
	f.Value, f.Low, f.High = value, min(f.Low, value), max(f.High, value)
	return f
}

func (f *Figure) isCertain() bool { return f.Low == f.High }

// Total returns the sum of the figures of some groups, whose rows all lie in the scope. It also
// allows for groups that the sample lacks. Its error is known only if the figures are the same
// multiple of sums, or of counts, of the scope's variable.
func (s *Scope) Total(figures []Figure) Figure {
	var observations []Observation
	var value float64
	for _, f := range figures {
		if len(f.terms) != 1 || f.isCurved {
			return Unknown(math.NaN())
		}
		t, first := f.terms[0], figures[0].terms[0]
		if t.statistic == Mean || t.scope.variable != s.variable || t.statistic != first.statistic || t.slope != first.slope {
			return Unknown(math.NaN())
		}
		value += f.Value
		for _, m := range t.matches {
			observations = append(observations, Observation{Row: int(t.order[m.place]), Value: m.value * t.unit})
		}
	}
	first := figures[0].terms[0]
	return Apply(Multiply, s.Figure(first.statistic, observations), Certain(first.slope)).At(value)
}

// An Operation is a function of one or two numbers.
type Operation int

// The operations. Those from SquareRoot on pass over their second operand.
const (
	Add Operation = iota
	Subtract
	Multiply
	Divide
	Power
	SquareRoot
	Logarithm
	Exponential
	Absolute
)

// at returns the result, and its derivatives by the two operands.
func (o Operation) at(a, b float64) (value, byA, byB float64) {
	switch o {
	case Add:
		return a + b, 1, 1
	case Subtract:
		return a - b, 1, -1
	case Multiply:
		return a * b, b, a
	case Divide:
		return a / b, 1 / b, -a / b / b
	case Power:
		return math.Pow(a, b), b * math.Pow(a, b-1), math.Pow(a, b) * math.Log(a)
	case SquareRoot:
		return math.Sqrt(a), 0.5 / math.Sqrt(a), 0
	case Logarithm:
		return math.Log(a), 1 / a, 0
	case Exponential:
		return math.Exp(a), math.Exp(a), 0
	}
	return math.Abs(a), math.Copysign(1, a), 0
}

// hull returns the least and the greatest result for any operands within their intervals, or NaN.
func (o Operation) hull(a, b *Figure) (least, greatest float64) {
	if o == Divide && b.Low <= 0 && b.High >= 0 || o == Power && a.Low < 0 {
		return math.NaN(), math.NaN()
	}
	least, greatest = math.Inf(1), math.Inf(-1)
	for _, x := range [...]float64{a.Low, a.High} {
		for _, y := range [...]float64{b.Low, b.High} {
			corner, _, _ := o.at(x, y)
			least, greatest = min(least, corner), max(greatest, corner)
		}
	}
	if o == Absolute && a.Low < 0 && a.High > 0 {
		least = 0
	}
	return least, greatest
}

// Apply returns the result of an operation. Its interval is that of the operands' bounds, narrowed
// by the linear approximation where both are uncertain and rest on one sample.
func Apply(o Operation, a, b Figure) Figure {
	value, byA, byB := o.at(a.Value, b.Value)
	f := Figure{Estimate: unknown(value, a.Rows+b.Rows)}
	f.LongTail = a.LongTail || b.LongTail
	aVaries, bVaries := a.terms != nil || !a.isCertain(), b.terms != nil || !b.isCertain()
	isLinear := o <= Subtract || o == Multiply && (!aVaries || !bVaries) || o == Divide && !bVaries
	f.isCurved = a.isCurved || b.isCurved || !isLinear
	if aVaries == (a.terms != nil) && bVaries == (b.terms != nil) {
		f.terms = appendScaled(appendScaled(nil, a.terms, byA), b.terms, byB)
	}
	least, greatest := o.hull(&a, &b)
	if !a.Known() || !b.Known() || math.IsNaN(least) || math.IsInf(greatest-least, 0) {
		return f
	}
	f.Low, f.High = least, greatest
	f.StdErr = math.Abs(byA)*a.StdErr + math.Abs(byB)*b.StdErr
	if a.isCertain() || b.isCertain() || !isWorthCombining(f.terms, min(a.Rows, b.Rows)) {
		return f
	}
	c := combine(f.terms)
	f.StdErr = c.stdErr()
	f.Low = value - narrowed(value-least, c.reach(-1), a.reach(-byA)+b.reach(-byB))
	f.High = value + narrowed(greatest-value, c.reach(+1), a.reach(byA)+b.reach(byB))
	return f
}

func appendScaled(dst, terms []term, factor float64) []term {
	for _, t := range terms {
		dst = append(dst, term{t.bounder, t.slope * factor})
	}
	return dst
}

// reach returns how much a multiple of the figure may exceed its value.
func (f *Figure) reach(factor float64) float64 {
	return max(factor*(f.High-f.Value), factor*(f.Low-f.Value))
}

// narrowed returns the reach of the linear approximation, given also that of the hull, and what
// the hull's would be if the operation were linear. The less the errors cancel, the more of the
// operation's curvature counts.
func narrowed(hull, linear, linearHull float64) float64 {
	if !(linear < linearHull) {
		return hull
	}
	return min(hull, linear*math.Pow(max(hull/linearHull, 1), linear/linearHull))
}

// isWorthCombining is false beside a far larger operand, such as a total for each of many groups.
// That adds little to the hull, and would take time in proportion to all its rows.
func isWorthCombining(terms []term, fewerRows int) bool {
	const leastRows, mostTimes = 5, 12
	rows := 0
	for _, t := range terms {
		if t.Sample != terms[0].Sample {
			return false
		}
		rows += len(t.matches)
	}
	return terms != nil && rows >= leastRows*len(terms) && rows <= mostTimes*max(fewerRows, 100)
}
