package reserve

import (
	"cmp"
	"slices"

	"example.com/strata/internal/base/parallel"
	"example.com/strata/stats"
)

// LeastRows is the fewest rows that a stratum is to keep, and that are fitted to one count. With so
// many expected, the chance of having none is below 10^-8.
const LeastRows = 24

// A Stratum is its rows of a reserve, weighed so that they stand for its rows in every range of values.
type Stratum struct {
	rows       Rows
	population *stats.Population
	members    []member
}

type member struct {
	segment, row int32
	// cell indexes the cells of [stats.Quotas].
	cell   int32
	weight float64
	// banded is its value of the first aggregate, which would be a cache miss away.
	banded float64
}

// Weigh sorts the rows into their strata, of which pass 1 has those populations. It returns false
// if some row does not fit there.
func (r Rows) Weigh(populations []stats.Population) ([]Stratum, bool) {
	counts := make([]int, len(populations))
	for _, s := range r {
		for _, stratum := range s.strata {
			counts[stratum]++
		}
	}
	strata, memory := make([]Stratum, len(populations)), make([]member, r.Len())
	for c, count := range counts {
		strata[c] = Stratum{r, &populations[c], memory[:0:count]}
		memory = memory[count:]
	}
	for i, s := range r {
		for row, stratum := range s.strata {
			strata[stratum].members = append(strata[stratum].members, member{int32(i), int32(row), 0, 1 / float64(s.chance[row]), s.values[0][row]})
		}
	}
	fits := make([]bool, len(strata))
	_ = parallel.ForEach(len(strata), func(c int) error {
		fits[c] = strata[c].weigh()
		return nil
	})
	return strata, !slices.Contains(fits, false)
}

func (s *Stratum) value(m *member, aggregate int) float64 {
	return s.rows[m.segment].values[aggregate][m.row]
}

// A stretch is neighbouring cells. A held row stands for an excess of 1/chance − 1 others.
type stretch struct {
	// others counts the rows that are not held.
	others float64
	// excess and squares add up the excesses of those that are.
	excess, squares float64
}

func (s *stretch) add(other stretch) {
	s.others += other.others
	s.excess += other.excess
	s.squares += other.squares
}

// isEnough goes by the rows that the stretch is expected to hold, since luck must not move its ends.
func (s *stretch) isEnough() bool { return s.excess > 0 && s.others*s.excess >= LeastRows*s.squares }

// weigh shares the rows that are not held among those that are, stretch by stretch. Where the
// chances are equal, that is unbiased. Where they differ, a ratio's bias of the first order is
// taken out by giving e(1 + e/Σe) in place of the excess e.
func (s *Stratum) weigh() bool {
	var quotas stats.Quotas
	quotas.Share(s.population, stats.Spread, 1)
	cells, fits := s.countCells(&quotas)
	if !fits {
		return false
	}
	stretches, stretchOf := joinCells(cells, &quotas)
	for i := range s.members {
		m := &s.members[i]
		whole, excess := &stretches[stretchOf[m.cell]], m.weight-1
		if whole.excess == 0 {
			m.weight = 1 + whole.others/float64(len(s.members))
			continue
		}
		part := excess * (whole.excess + excess) / (float64(whole.excess*whole.excess) + whole.squares)
		m.weight = 1 + float64(whole.others*part)
	}
	return true
}

// countCells also finds each member's cell.
func (s *Stratum) countCells(quotas *stats.Quotas) ([]stretch, bool) {
	cells, shift := make([]stretch, len(quotas.Cells)), s.population.Shift()
	for i, c := range quotas.Cells {
		cells[i].others = float64(c.Count)
	}
	for i := range s.members {
		m := &s.members[i]
		if len(cells) > 1 {
			cell, exists := slices.BinarySearchFunc(quotas.Cells, stats.BandOf(m.banded, shift), func(c stats.Cell, band uint64) int { return cmp.Compare(c.ID, band) })
			if !exists {
				return nil, false
			}
			m.cell = int32(cell)
		}
		excess := m.weight - 1
		cells[m.cell].add(stretch{-1, excess, float64(excess * excess)})
	}
	return cells, !slices.ContainsFunc(cells, func(c stretch) bool { return c.others < 0 })
}

// joinCells returns the stretches, and that of each cell. What is left at the end joins the last.
func joinCells(cells []stretch, quotas *stats.Quotas) (stretches []stretch, stretchOf []int) {
	stretchOf = make([]int, len(cells))
	var open stretch
	for turn := range cells {
		cell := quotas.CellAtTurn(turn)
		open.add(cells[cell])
		stretchOf[cell] = len(stretches)
		if open.isEnough() {
			stretches, open = append(stretches, open), stretch{}
		}
	}
	if len(stretches) == 0 {
		return []stretch{open}, stretchOf
	}
	last := len(stretches) - 1
	stretches[last].add(open)
	for cell := range stretchOf {
		stretchOf[cell] = min(stretchOf[cell], last)
	}
	return stretches, stretchOf
}

// Most returns the most rows that a draw can take. If it makes all rows equally likely, none may
// stand for more than a row of the sample does.
func (s *Stratum) Most(draw stats.Draw) int64 {
	if draw.KeepsOutliers() || len(s.members) == 0 {
		return int64(len(s.members))
	}
	heaviest := slices.MaxFunc(s.members, func(a, b member) int { return cmp.Compare(a.weight, b.weight) })
	const rounding = 1 + 1e-12
	return int64(float64(s.population.Rows) / heaviest.weight * rounding)
}
