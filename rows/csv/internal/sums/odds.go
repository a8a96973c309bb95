// Package sums finds the values of a column that add up others: totals and subtotals.
//
// Small numbers add up by chance, as 1, 2, 3 do. So each match gets the odds against that, which
// grow with the digits that agree and with a label that sets the row apart, and a finding needs
// long odds. It must also account for the whole column.
package sums

import "math"

// A Row is one value of a column, with what else shows that its row is no data.
type Row struct {
	Value float64
	// HasGap says that the row leaves empty a label that most rows have.
	HasGap bool
	// Begin and End place the row in its file.
	Begin, End int64
}

// A tally describes some values. The tally of a run is the difference of two.
type tally struct {
	sum, size, squares float64
	// Terms are the rows that are not zero.
	rows, terms, gaps float64
}

func tallyOf(row Row) tally {
	t := tally{sum: row.Value, size: math.Abs(row.Value), squares: row.Value * row.Value, rows: 1}
	if row.Value != 0 {
		t.terms = 1
	}
	if row.HasGap {
		t.gaps = 1
	}
	return t
}

func (t tally) plus(o tally) tally {
	return tally{t.sum + o.sum, t.size + o.size, t.squares + o.squares, t.rows + o.rows, t.terms + o.terms, t.gaps + o.gaps}
}

func (t tally) minus(o tally) tally {
	return tally{t.sum - o.sum, t.size - o.size, max(t.squares-o.squares, 0), t.rows - o.rows, t.terms - o.terms, t.gaps - o.gaps}
}

// cancels reports whether the signs are so mixed that the sum is no larger than chance makes it.
func (t tally) cancels() bool {
	sum := math.Abs(t.sum)
	return t.terms > 1 && sum < 0.95*t.size && sum*sum < 4*t.squares
}

// A grid is the step of which all values so far are multiples, in millionths. On it, 100, 200, 300
// is as likely as 1, 2, 3.
type grid int64

const gridSteps = 1e6

func (g *grid) add(value float64) {
	steps := math.Abs(value)*gridSteps + 0.5
	if steps >= 1<<62 {
		return
	}
	for rest := grid(steps); rest != 0; {
		*g, rest = rest, *g%rest
	}
}

// unit is the least difference that means anything among values of that summed size.
func (g grid) unit(size float64) float64 {
	const floatNoise = 1e-12
	return max(float64(g)/gridSteps, size*floatNoise, math.SmallestNonzeroFloat64)
}

// isNear allows four standard deviations of what rounding each term to the unit does to a sum.
func isNear(value, sum, terms, unit float64) bool {
	miss := (value - sum) / unit
	return miss*miss <= 4*(terms+1)/3 && math.Abs(miss) < terms/2+0.01
}

// These multiply the odds.
const (
	gapOdds  = 100
	nameOdds = 30_000
	// A group of one row, or of zeros, shows nothing by its sum.
	repeatOdds, markedRepeatOdds = 2, 5
	// Where terms cancel, the sum is of the size of any value, and chance meets it more often.
	cancellingOdds = 0.003
)

// A marks is what sets a row apart from the data.
type marks struct{ hasGap, isNamed bool }

// odds returns roughly the odds against a value being so near the sum of a run by chance.
func odds(value float64, run tally, unit float64, m marks) float64 {
	if run.terms < 2 {
		return m.repeatOdds()
	}
	length := math.Sqrt(run.squares)
	// What the largest term leaves of the sum: a value that only repeats that term shows nothing.
	result := (run.size - length) / unit * run.terms
	if run.cancels() {
		result = length / unit * cancellingOdds
	}
	result /= 1 + 2*math.Round(math.Abs(value-run.sum)/unit)
	if m.hasGap {
		result *= gapOdds
	}
	if m.isNamed {
		result *= nameOdds
	}
	return max(result, math.SmallestNonzeroFloat64)
}

func (m marks) repeatOdds() float64 {
	if m.hasGap || m.isNamed {
		return markedRepeatOdds
	}
	return repeatOdds
}

// oddsNeeded is higher for few terms, whose sum is hardly larger than the next value may be, and
// for several totals, which can be placed in many ways.
func oddsNeeded(totals int, terms float64) (logarithm float64) {
	const one, several, places, ampleTerms = 200, 3000, 4, 6
	shortage := 4 * math.Log(max(1, ampleTerms/max(terms, 1)))
	if totals == 1 {
		return math.Log(one) + shortage
	}
	return math.Log(several) + shortage + float64(totals)*math.Log(places)
}

// EndsGroup reports whether the first row is likely the sum of some of those that follow it.
func EndsGroup(rows []Row) bool {
	const worthALook = 3000
	var run tally
	var step grid
	step.add(rows[0].Value)
	for _, row := range rows[1:] {
		run = run.plus(tallyOf(row))
		step.add(row.Value)
		unit, hasGap := step.unit(run.size), rows[0].HasGap && run.gaps == 0
		if isNear(rows[0].Value, run.sum, run.terms, unit) && (hasGap || odds(rows[0].Value, run, unit, marks{}) >= worthALook) {
			return true
		}
		if run.sum == run.size && run.sum > 2*math.Abs(rows[0].Value) {
			break
		}
	}
	return false
}

// StandsOut reports whether the first row is large enough to be the sum of the others and of more.
// Among those may be two levels of subtotals.
func StandsOut(rows []Row) bool {
	var rest tally
	largest := 0.0
	for i, row := range rows[1:] {
		rest = rest.plus(tallyOf(row))
		if i >= levels-1 { // The nearest rows may be subtotals, and as large.
			largest = max(largest, math.Abs(row.Value))
		}
	}
	size := math.Abs(rows[0].Value)
	if math.Abs(rest.sum) < 0.95*rest.size {
		return size > 1.5*largest
	}
	return size > 0 && size >= largest && size >= rest.size/3
}
