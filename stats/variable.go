package stats

import (
	"math"
	"slices"

	"example.com/strata/internal/base/parallel"
)

// A Variable is a column or an expression, as all rows of a sample show it. The rows that match a
// query may be few and lack its tail; the whole sample, and pass 1, know more of that.
type Variable struct {
	*Sample
	// magnitude is the largest |value|, and unit what the strata's values are divided by.
	magnitude, unit float64
	// isMeasured says that pass 1 summarised the variable, so that its limits are certain.
	isMeasured bool
	// skewness is that of the whole sample. It is 0 for a measured variable, whose tails are known.
	skewness float64
	// isComplete says that every row of the sample has a value.
	isComplete bool
	strata     []undrawnPart
}

// An undrawnPart describes the values of the rows that were not drawn from some strata.
type undrawnPart struct {
	outline outline
	// rows is how many of them have a value, or may have one. weighted sums their excess weights.
	rows, weighted float64
	// Their values lie between least and greatest, and any sum of them between the two totals.
	least, greatest    float64
	negative, positive float64
}

func emptyPart() undrawnPart { return undrawnPart{least: math.Inf(1), greatest: math.Inf(-1)} }

// Variable prepares estimates of a column that has one value for each row of the sample. If pass 1
// measured the column, summary gives what it found in a stratum; otherwise it is nil.
func (s *Sample) Variable(values []float64, summary func(stratum int) Summary) *Variable {
	v := &Variable{Sample: s, isMeasured: summary != nil, strata: make([]undrawnPart, len(s.strata))}
	// An infinite value makes its own group's estimate infinite, and says nothing of the others.
	values = slices.Clone(values)
	for i, x := range values {
		if math.IsInf(x, 0) {
			values[i] = math.NaN()
		} else if !math.IsNaN(x) {
			v.magnitude = max(v.magnitude, math.Abs(x))
		}
	}
	var known []Summary
	if v.isMeasured {
		known = make([]Summary, len(s.strata))
	}
	for stratum := range known {
		known[stratum] = summary(stratum)
		v.magnitude = max(v.magnitude, -known[stratum].Min, known[stratum].Max)
	}
	v.isComplete = !slices.ContainsFunc(values, math.IsNaN)
	v.unit = unitFor(v.magnitude)
	for i := range values {
		values[i] /= v.unit
	}
	_ = parallel.ForEach(len(s.strata), func(stratum int) error {
		switch {
		case s.undrawn(stratum) == 0:
			v.strata[stratum] = emptyPart()
		case v.isMeasured:
			v.strata[stratum] = v.measuredPart(stratum, values, known[stratum].in(v.unit))
		default:
			v.strata[stratum] = v.sampledPart(stratum, values)
		}
		return nil
	})
	if !v.isMeasured {
		v.skewness = s.skewnessOf(values)
	}
	return v
}

// Ones returns the variable that is 1 in every row. Its sum counts them.
func (s *Sample) Ones() *Variable {
	return s.Variable(slices.Repeat([]float64{1}, len(s.rows)), func(stratum int) Summary {
		return Constant(1, s.populations[stratum].Rows)
	})
}

// Constant returns the summary of rows that all have the same value, which may be missing.
func Constant(value float64, rows int64) Summary {
	if math.IsNaN(value) || rows == 0 {
		return Summary{}
	}
	return Summary{Count: rows, Sum: value * float64(rows), Mean: value, MeanAbs: math.Abs(value), Min: value, Max: value}
}

// in returns the summary of the values divided by a unit.
func (s Summary) in(unit float64) Summary {
	return Summary{Count: s.Count, Mean: s.Mean / unit, MeanAbs: s.MeanAbs / unit, StdDev: s.StdDev / unit, Min: s.Min / unit, Max: s.Max / unit}
}

// knotsOf returns a knot for each drawn row that stands for undrawn ones with a value.
func (v *Variable) knotsOf(stratum int, values []float64) []knot {
	const missed = 4 // Room for those of missedKnots.
	knots := make([]knot, 0, len(v.rowsOf(stratum))+missed)
	for _, row := range v.rowsOf(stratum) {
		if weight := v.rows[row].Weight; weight > 1 && !math.IsNaN(values[row]) {
			knots = append(knots, knot{value: values[row], rows: weight - 1, hits: 1})
		}
	}
	return knots
}

// typicalExcess is the weight, less 1, that an undrawn row of a stratum would have had.
func (s *Sample) typicalExcess(stratum int) float64 {
	var sum, squares float64
	for _, row := range s.rowsOf(stratum) {
		excess := s.rows[row].Weight - 1
		sum += excess
		squares += excess * excess
	}
	if sum == 0 {
		return float64(s.undrawn(stratum))
	}
	return squares / sum
}

func (v *Variable) sampledPart(stratum int, values []float64) undrawnPart {
	part := emptyPart()
	part.outline = outlineOf(v.knotsOf(stratum, values))
	part.rows = float64(v.undrawn(stratum))
	part.weighted = part.rows * v.typicalExcess(stratum)
	for _, k := range part.outline {
		part.least, part.greatest = min(part.least, k.value), max(part.greatest, k.value)
	}
	return part
}

func (v *Variable) measuredPart(stratum int, values []float64, known Summary) undrawnPart {
	count := float64(known.Count)
	part := undrawnPart{rows: count, least: known.Min, greatest: known.Max}
	part.positive = count * (known.MeanAbs + known.Mean) / 2
	part.negative = count * (known.Mean - known.MeanAbs) / 2
	for _, row := range v.rowsOf(stratum) {
		if x := values[row]; !math.IsNaN(x) {
			part.rows--
			part.positive -= max(x, 0)
			part.negative -= min(x, 0)
		}
	}
	if part.rows <= 0 {
		return emptyPart()
	}
	centre := min(max((part.positive+part.negative)/part.rows, known.Min), known.Max)
	// The totals are differences of rounded numbers, and must not come out too small.
	slack := 1e-12 * count * known.MeanAbs
	part.positive = min(max(part.positive, 0)+slack, part.rows*max(known.Max, 0))
	part.negative = max(min(part.negative, 0)-slack, part.rows*min(known.Min, 0))
	part.weighted = part.rows * v.typicalExcess(stratum)
	part.outline = outlineOf(append(v.knotsOf(stratum, values), v.missedKnots(stratum, values, known, centre)...))
	return part
}

// missedKnots compares a stratum's drawn rows with its summary. The centre is the mean of the others.
func (v *Variable) missedKnots(stratum int, values []float64, known Summary, centre float64) []knot {
	middle := knot{value: centre, rows: v.typicalExcess(stratum), hits: 1}
	low, high := tail{extreme: known.Min, outermost: middle}, tail{extreme: known.Max, outermost: middle}
	lacking := float64(known.Count) * (square(known.StdDev) + square(known.Mean-centre))
	for _, row := range v.rowsOf(stratum) {
		x, weight := values[row], v.rows[row].Weight
		if math.IsNaN(x) {
			continue
		}
		lacking -= weight * square(x-centre)
		low.isDrawn = low.isDrawn || x <= known.Min
		high.isDrawn = high.isDrawn || x >= known.Max
		if weight > 1 && x < low.outermost.value {
			low.outermost = knot{value: x, rows: weight - 1, hits: 1}
		}
		if weight > 1 && x > high.outermost.value {
			high.outermost = knot{value: x, rows: weight - 1, hits: 1}
		}
	}
	return missedTails([2]tail{low, high}, centre, lacking)
}

// skewnessOf returns the mean of |x − mean|³ over σ³, among the undrawn rows. Unlike the signed
// skewness, it is large where both tails are long. Zeros are left out: a column that is mostly 0
// has few rows that count, and not a long tail.
func (s *Sample) skewnessOf(values []float64) float64 {
	var total, mean, squares, cubes float64
	counts := func(row int) bool { return values[row] != 0 && !math.IsNaN(values[row]) && s.rows[row].Weight > 1 }
	for row, x := range values {
		if counts(row) {
			total += s.rows[row].Weight - 1
			mean += (x - mean) * ((s.rows[row].Weight - 1) / total)
		}
	}
	for row, x := range values {
		if counts(row) {
			share, distance := (s.rows[row].Weight-1)/total, math.Abs(x-mean)
			squares += share * distance * distance
			cubes += share * distance * distance * distance
		}
	}
	if cubes == 0 {
		return 0
	}
	return cubes / squares / math.Sqrt(squares)
}
