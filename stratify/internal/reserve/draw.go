package reserve

import (
	"math/rand/v2"

	"example.com/strata/stats"
)

// A Candidate is a row of a reserve, with its chance of going on to the sample.
type Candidate struct {
	Text []byte
	// Position grows in the order of the input.
	Position int64
	// Chance is a multiple of 2^-40, and those of a stratum add up to its size exactly.
	Chance float64
	// Weight is the one that the row has if it is drawn.
	Weight float64
}

const certain = 1 << 40

// A Lot is a stratum's rows with their chances in one draw.
type Lot struct {
	*Stratum
	draw   stats.Draw
	size   int64
	quotas stats.Quotas
	// chances has each member's, in units of 1/certain.
	chances []uint64
}

// Lot prepares a draw of so many rows, at most [Stratum.Most]. As far as the reserve allows, it
// gives each row of the input the probability that two passes would. Others describes the further
// aggregates, whose outliers a tail draw keeps.
func (s *Stratum) Lot(draw stats.Draw, size int64, others []stats.Summary) *Lot {
	l := &Lot{Stratum: s, draw: draw, size: size}
	l.quotas.Share(s.population, draw, size)
	likelihoods := make([]float64, len(l.quotas.Cells))
	for cell := range likelihoods {
		likelihoods[cell] = 1 / l.quotas.Weight(cell)
	}
	wants := make([]float64, len(s.members))
	for i, m := range s.members {
		wants[i] = m.weight * likelihoods[m.cell]
	}
	l.chances = make([]uint64, len(wants))
	for j, other := range others {
		usual := l.quotas.Usual(other, len(others))
		for i := range s.members {
			if usual.Excludes(s.value(&s.members[i], j+1)) {
				l.chances[i] = certain
			}
		}
	}
	shareOut(l.chances, wants, size)
	return l
}

// shareOut makes the chances that are not yet certain proportional to the wants, as far as they stay
// within 1, and makes all add up to the size.
func shareOut(chances []uint64, wants []float64, size int64) {
	scale := capAll(chances, wants, size)
	// The sum may pass 64 bits, but what it lacks does not.
	lacking := uint64(size) * certain
	for i, want := range wants {
		if chances[i] != certain {
			chances[i] = min(max(uint64(want*scale*certain), 1), certain-1)
		}
		lacking -= chances[i]
	}
	// What rounding leaves over is spread thinly, and spares the certain rows.
	for left, i := int64(lacking), 0; left != 0; i = (i + 1) % len(chances) {
		step := left/int64(len(chances)) + min(max(left, -1), 1)
		if chances[i] != certain {
			step = min(max(step, 1-int64(chances[i])), certain-int64(chances[i]))
			chances[i], left = chances[i]+uint64(step), left-step
		}
	}
}

// capAll makes certain the rows that would have more, and returns what turns the others' wants into chances.
func capAll(chances []uint64, wants []float64, size int64) (scale float64) {
	for isCapping := true; isCapping; {
		left, open, total := size, int64(0), 0.0
		for i, want := range wants {
			if chances[i] == certain {
				left--
			} else {
				open, total = open+1, total+want
			}
		}
		scale, isCapping = float64(left)/total, false
		for i, want := range wants {
			// One row is left to chance, so that every row has one.
			if chances[i] != certain && (open == left || want*scale >= 1 && left > 1) {
				chances[i], isCapping = certain, true
				left, open = left-1, open-1
			}
		}
	}
	return scale
}

// Candidate returns the i-th row, in the order of the input.
func (l *Lot) Candidate(i int) Candidate {
	m := &l.members[i]
	c := Candidate{Text: l.rows[m.segment].textOf(int(m.row)), Position: int64(m.segment)<<32 + int64(m.row), Chance: float64(l.chances[i]) / certain}
	c.Weight = m.weight / c.Chance
	if !l.draw.KeepsOutliers() {
		// Only rounding tells these weights apart.
		c.Weight = float64(l.population.Rows) / float64(l.size)
	}
	return c
}

// Len returns the number of candidates.
func (s *Stratum) Len() int { return len(s.members) }

// Draw reports for each candidate whether it is drawn. Unless the draw is plain, neighbours in value
// compete, so that every band has its share.
func (l *Lot) Draw(random *rand.Rand) []bool {
	isDrawn := make([]bool, len(l.members))
	pivot := stats.Pivot{Unit: certain}
	for _, i := range l.lineUp(random) {
		if l.chances[i] == certain {
			isDrawn[i] = true
		} else if winner, hasWon := pivot.Enter(i, l.chances[i], random); hasWon {
			isDrawn[winner] = true
		}
	}
	return isDrawn
}

// lineUp orders the members by cell, and at random within each.
func (l *Lot) lineUp(random *rand.Rand) []int {
	shuffled := random.Perm(len(l.members))
	if l.draw == stats.Plain {
		return shuffled
	}
	next := make([]int, len(l.quotas.Cells))
	for _, m := range l.members {
		next[m.cell]++
	}
	first := 0
	for turn := range next {
		cell := l.quotas.CellAtTurn(turn)
		next[cell], first = first, first+next[cell]
	}
	line := make([]int, len(shuffled))
	for _, i := range shuffled {
		cell := l.members[i].cell
		line[next[cell]] = i
		next[cell]++
	}
	return line
}

// Depth returns how many rows the reserve has for each of the sample, which tells what part of the
// error no thinning can remove. Where that varies, the rows that add most error count most.
func (l *Lot) Depth(most float64) float64 {
	var sum, squares float64
	for i, m := range l.members {
		chance := float64(l.chances[i]) / certain
		// This is the variance that holding the row at all adds to a count.
		variance := m.weight * (m.weight - 1)
		sum += float64(variance)
		squares += float64(variance * chance)
	}
	if squares == 0 {
		return most
	}
	return sum / squares
}
