package stats

import (
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
)

// A Draw is a way to choose a stratum's rows.
type Draw string

const (
	// Spread shares the rows among the bands in proportion to their counts. Every row of the
	// stratum is equally likely.
	Spread Draw = "spread"
	// Tail favours the bands that lie far from the mean, so that outliers are kept.
	Tail Draw = "tail"
	// Plain is a simple random sample.
	Plain Draw = "plain"
	// Balanced has the probabilities of [Tail], and thins a larger draw so that the sample resembles
	// the input on every column.
	Balanced Draw = "balanced"
)

// Draws lists all draws, the default first.
var Draws = []Draw{Spread, Tail, Plain, Balanced}

// KeepsOutliers reports that the draw has the probabilities of [Tail].
func (d Draw) KeepsOutliers() bool { return d == Tail || d == Balanced }

// A Population is what pass 1 knows of one stratum and its banded column.
type Population struct {
	Rows   int64
	Values Summary
	// Bands is nil if all values are in one band.
	Bands *Bands
}

// Shift returns the number of bits that [BandOf] drops for this stratum.
func (p *Population) Shift() uint8 {
	if p.Bands == nil {
		return 64
	}
	return p.Bands.Shift
}

func (p *Population) meanBand() uint64 { return BandOf(p.Values.Mean, p.Shift()) }

// Validate checks a population that was read from storage.
func (p *Population) Validate() error {
	if p.Rows < 1 || p.Values.Count < 0 || p.Values.Count > p.Rows {
		return fmt.Errorf("a stratum has %d rows and %d values", p.Rows, p.Values.Count)
	}
	if p.Bands == nil {
		return nil
	}
	total := int64(0)
	for i, band := range p.Bands.List {
		if total += band.Count; band.Count < 1 || i > 0 && band.ID <= p.Bands.List[i-1].ID {
			return fmt.Errorf("a stratum's band %d is empty or out of order", i)
		}
	}
	if total != p.Values.Count || p.Bands.Shift > 63 {
		return fmt.Errorf("a stratum's bands hold %d of its %d values", total, p.Values.Count)
	}
	return nil
}

// A Cell is a band of one stratum, with its part of the sample.
type Cell struct {
	Band
	// The expected number of rows drawn is whole + part/unit.
	whole int64
	part  uint64
	// middle and width describe the band, in units of the stratum's mean |x|.
	middle, width float64
}

// Quotas shares a stratum's sample among its cells. It reuses its memory for the next stratum.
type Quotas struct {
	Cells []Cell

	population  *Population
	draw        Draw
	size        int64
	unit        uint64
	missingTurn int
	// keepsOutliers is set for a tail draw, even where one band makes it an even one.
	keepsOutliers bool
}

// tailUnit is the denominator to which the tail draw's expectations are rounded.
const tailUnit = 1 << 40

// Share computes the expected quota of each cell, for a sample of size rows. Under [Plain],
// the one cell of a real draw is the whole stratum, and Cells only describes the values.
func (q *Quotas) Share(p *Population, draw Draw, size int64) {
	if draw == Balanced {
		draw = Tail
	}
	q.population, q.draw, q.size, q.Cells = p, draw, size, q.Cells[:0]
	q.keepsOutliers = draw == Tail
	if p.Bands != nil {
		for _, band := range p.Bands.List {
			q.addCell(band)
		}
	} else if p.Values.Count > 0 {
		q.addCell(Band{0, p.Values.Count})
	}
	if missing := p.Rows - p.Values.Count; missing > 0 {
		for q.missingTurn = 0; q.missingTurn < len(q.Cells) && q.Cells[q.missingTurn].ID < p.meanBand(); {
			q.missingTurn++
		}
		q.Cells = append(q.Cells, Cell{Band: Band{MissingBand, missing}})
	} else {
		q.missingTurn = len(q.Cells)
	}
	if draw == Tail && p.Bands != nil && size < p.Rows {
		q.shareTail()
		return
	}
	q.unit = uint64(p.Rows)
	if draw == Tail {
		q.draw = Spread
	}
	for i := range q.Cells {
		c := &q.Cells[i]
		hi, lo := bits.Mul64(uint64(size), uint64(c.Count))
		whole, part := bits.Div64(hi, lo, q.unit)
		c.whole, c.part = int64(whole), part
	}
}

func (q *Quotas) addCell(band Band) {
	values, shift := q.population.Values, q.population.Shift()
	low := fromOrderKey(max(band.ID<<shift, orderKey(values.Min)))
	high := fromOrderKey(min(band.ID<<shift|(1<<shift-1), orderKey(values.Max)))
	cell := Cell{Band: band}
	if values.MeanAbs > 0 {
		low, high = low/values.MeanAbs, high/values.MeanAbs
		cell.middle, cell.width = (low+high)/2, high-low
		if q.population.Bands == nil {
			cell.middle, cell.width = q.mean(), values.CV()*math.Sqrt(12)
		}
	}
	q.Cells = append(q.Cells, cell)
}

// mean returns the stratum's mean in units of its mean |x|.
func (q *Quotas) mean() float64 {
	if values := q.population.Values; values.MeanAbs > 0 {
		return values.Mean / values.MeanAbs
	}
	return 0
}

// shareTail makes a row's probability proportional to √(1 + (middle − mean)²), capped at 1.
func (q *Quotas) shareTail() {
	q.unit = tailUnit
	var buffer [MaxBands + 1]float64
	scores, mean := buffer[:0], q.mean()
	for _, c := range q.Cells {
		distance := c.middle - mean
		if c.ID == MissingBand {
			distance = 0
		}
		// The conversions stop a processor from fusing operations, which would change the last bit.
		scores = append(scores, math.Sqrt(1+float64(distance*distance)))
	}
	left, scale := q.size, 0.0
	for capped := true; capped; {
		total := 0.0
		for i, c := range q.Cells {
			total += float64(scores[i] * float64(c.Count))
		}
		scale, capped = float64(left)/total, false
		for i := range q.Cells {
			if c := &q.Cells[i]; scores[i]*scale >= 1 && c.Count < left {
				c.whole, left, scores[i], capped = c.Count, left-c.Count, 0, true
			}
		}
	}
	// What rounding leaves over goes to the cell with the most room, so that the total is exact.
	var parts int64
	roomiest, room := 0, -1.0
	for i := range q.Cells {
		if c := &q.Cells[i]; scores[i] > 0 {
			expected := min(scores[i]*scale, 1) * float64(c.Count)
			c.whole = int64(expected)
			c.part = uint64((float64(expected) - float64(c.whole)) * tailUnit)
			if c.whole == 0 {
				c.part = max(c.part, 1)
			}
			left, parts = left-c.whole, parts+int64(c.part)
			if spare := min(expected, float64(c.Count)-float64(expected)); spare > room {
				roomiest, room = i, spare
			}
		}
	}
	c := &q.Cells[roomiest]
	adjusted := int64(c.part) + left*tailUnit - parts
	c.whole, c.part = c.whole+adjusted>>bits.TrailingZeros64(tailUnit), uint64(adjusted)%tailUnit
}

func (q *Quotas) fraction(c *Cell) float64 { return float64(c.part) / float64(q.unit) }

// Weight returns 1 / the probability that a row of the cell is drawn.
func (q *Quotas) Weight(cell int) float64 {
	if c := &q.Cells[cell]; q.draw == Tail {
		return float64(c.Count) / (float64(c.whole) + q.fraction(c))
	}
	return float64(q.population.Rows) / float64(q.size)
}

// Multiply makes the cells' expectations so many times larger, for [Quotas.Round] and [Quotas.Ceiling].
func (q *Quotas) Multiply(factor int) {
	for i := range q.Cells {
		c := &q.Cells[i]
		parts := c.part * uint64(factor)
		c.whole, c.part = c.whole*int64(factor)+int64(parts/q.unit), parts%q.unit
	}
}

// Round returns, in the memory of quotas, each cell's quota: its expectation rounded up or down at
// random, such that the mean is the expectation and the quotas add up to the stratum's size.
func (q *Quotas) Round(quotas []int64, random *rand.Rand) []int64 {
	quotas = quotas[:0]
	for _, c := range q.Cells {
		quotas = append(quotas, c.whole)
	}
	pivot := Pivot{Unit: q.unit}
	for turn := range q.Cells {
		cell := q.CellAtTurn(turn)
		if winner, hasWon := pivot.Enter(cell, q.Cells[cell].part, random); hasWon {
			quotas[winner]++
		}
	}
	return quotas
}

// CellAtTurn returns the cell whose turn it is, in the order of the values. Missing ones take theirs
// beside the mean: a row without a value moves an average as little as one with the mean does.
func (q *Quotas) CellAtTurn(turn int) int {
	switch {
	case turn < q.missingTurn:
		return turn
	case turn == q.missingTurn:
		return len(q.Cells) - 1
	}
	return turn - 1
}
