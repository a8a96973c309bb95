package stats

import "math"

// Usual is the range of a column's values that are no outliers.
type Usual struct{ Low, High float64 }

// Excludes reports whether x is an outlier. A missing value is none.
func (u Usual) Excludes(x float64) bool { return x < u.Low || x > u.High }

// Usual returns the range beyond which a [Tail] draw keeps every row, for one of count further
// aggregates. By the inequalities of Chebyshev and Markov, the outliers of all of them take at
// most half of the rows that the bands leave to chance. Other draws know no outliers.
func (q *Quotas) Usual(other Summary, count int) Usual {
	if !q.keepsOutliers || q.size >= q.population.Rows {
		return Usual{math.Inf(-1), math.Inf(1)}
	}
	open := q.size
	for _, c := range q.Cells {
		if c.whole == c.Count {
			open -= c.Count
		}
	}
	room := open / int64(2*count)
	// The margin covers the rounding of the summary. The conversions stop a processor from fusing operations.
	const margin = 1e-9
	rarity := float64(other.Count) / float64(room+1) * (1 + margin)
	distance := float64(other.StdDev*math.Sqrt(rarity)) + float64(math.Abs(other.Mean)*margin)
	magnitude := other.MeanAbs * rarity
	if other.StdDev == 0 || magnitude == 0 {
		return Usual{math.Inf(-1), math.Inf(1)}
	}
	// Each inequality bounds the count by itself, but the two together do not.
	if magnitude < math.Abs(other.Mean)+distance {
		return Usual{-magnitude, magnitude}
	}
	return Usual{other.Mean - distance, other.Mean + distance}
}

// usualCV returns at most what [Summary.CV] would be if the outliers had the mean.
func (u Usual) usualCV(s Summary) float64 {
	if !u.Excludes(s.Min) && !u.Excludes(s.Max) {
		return s.CV()
	}
	variance := square(s.CV())
	for _, extreme := range []float64{s.Min, s.Max} {
		if u.Excludes(extreme) {
			variance -= square((extreme-s.Mean)/s.MeanAbs) / float64(s.Count)
		}
	}
	// No square is more than the largest usual magnitude times the value's own.
	return math.Sqrt(max(min(variance, max(-u.Low, u.High)/s.MeanAbs+1), 0))
}

// Ceiling returns the most rows that a cell is given, also after outliers have left the stratum
// and its sample. The last step covers the rounding of the shares.
func (q *Quotas) Ceiling(cell int) int64 {
	c := &q.Cells[cell]
	ceiling := c.whole + 1
	if q.fraction(c) > 1-1e-3 {
		ceiling++
	}
	return min(ceiling, c.Count)
}
