package stats

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

// Confidence is the level of all intervals.
const Confidence = 0.95

// Z is the half-width of a normal interval, in standard errors.
var Z = distuv.UnitNormal.Quantile((1 + Confidence) / 2)

// A linear is a variable y = slope·x + offset for a row with the value x, in units of the
// stratum's mean |x|, and y = missing for a row without.
type linear struct{ slope, offset, missing float64 }

func (y linear) of(c *Cell) (mean, variance float64) {
	if c.ID == MissingBand {
		return y.missing, 0
	}
	width := y.slope * c.width
	return y.slope*c.middle + y.offset, width * width / 12
}

// MeanError returns the standard error of the stratum's estimated mean, relative to its mean |x|.
func (q *Quotas) MeanError() float64 {
	if count := q.population.Values.Count; count > 0 {
		return math.Sqrt(q.totalVariance(linear{slope: 1, offset: -q.mean()})) / float64(count)
	}
	return 0
}

// OtherMeanError is MeanError for one of count further aggregates, which the bands say nothing about.
func (q *Quotas) OtherMeanError(other Summary, count int) float64 {
	if other.Count == 0 || q.size >= q.population.Rows {
		return 0
	}
	rows, excess := float64(q.population.Rows), 0.0
	for i, c := range q.Cells {
		excess += float64(c.Count) * (q.Weight(i) - 1)
	}
	return q.Usual(other, count).usualCV(other) * math.Sqrt(excess/(rows-1)/float64(other.Count))
}

// totalVariance returns the variance of the estimated total Σ weight·y under the draw.
//
// The bands give only a model of the values, which is rough when they are wide. So the result
// is scaled by the ratio of the exact sum of squares to the model's.
func (q *Quotas) totalVariance(y linear) float64 {
	p := q.population
	if q.size >= p.Rows {
		return 0
	}
	rows, present := float64(p.Rows), float64(p.Values.Count)
	spread, gap := y.slope*p.Values.CV(), y.slope*q.mean()+y.offset-y.missing
	exactSquares := present*spread*spread + present*(rows-present)/rows*gap*gap
	if q.draw == Plain {
		return rows * (rows - float64(q.size)) / float64(q.size) / (rows - 1) * exactSquares
	}
	var seen, mean, modelSquares float64
	for i := range q.Cells {
		value, within := y.of(&q.Cells[i])
		count := float64(q.Cells[i].Count)
		step := value - mean
		seen += count
		mean += step * count / seen
		modelSquares += count * (within + step*(value-mean))
	}
	variance := q.withinCells(y) + q.betweenCells(y)
	if modelSquares > 0 && exactSquares > 0 {
		variance *= exactSquares / modelSquares
	}
	return variance
}

// withinCells is the variance of drawing at random inside each cell.
func (q *Quotas) withinCells(y linear) (variance float64) {
	for i := range q.Cells {
		if c := &q.Cells[i]; c.Count > 1 {
			_, within := y.of(c)
			count, fraction, weight := float64(c.Count), q.fraction(c), q.Weight(i)
			expected := float64(c.whole) + fraction
			variance += weight * weight * within * max(expected*(count-expected)-fraction*(1-fraction), 0) / (count - 1)
		}
	}
	return variance
}

// betweenCells is the variance of [Quotas.Round]. Its duels are uncorrelated, so their
// variances add; each needs only the mean and variance of what the holder's row would contribute.
func (q *Quotas) betweenCells(y linear) (variance float64) {
	var held uint64
	var holderMean, holderVariance float64
	for turn := range q.Cells {
		i := q.CellAtTurn(turn)
		c := &q.Cells[i]
		if c.part == 0 {
			continue
		}
		value, _ := y.of(c)
		value *= q.Weight(i)
		a, b := float64(held)/float64(q.unit), q.fraction(c)
		stake, takeover := a*b, b/(a+b)
		if held += c.part; held >= q.unit {
			held, stake, takeover = held-q.unit, (1-a)*(1-b), (1-b)/(2-a-b)
		}
		gap := value - holderMean
		variance += stake * (holderVariance + gap*gap)
		holderMean += takeover * gap
		holderVariance = (1 - takeover) * (holderVariance + takeover*gap*gap)
	}
	return variance
}
