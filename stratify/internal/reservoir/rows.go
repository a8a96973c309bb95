package reservoir

import (
	"cmp"
	"slices"

	"example.com/strata/internal/base/large"
	"example.com/strata/stratify/internal/lottery"
)

// Rows returns the sample, ordered by stratum and position, which ends the reservoir's use. It
// returns false if some cell lacks rows.
func (r *Reservoir) Rows() ([]Row, bool) {
	if r.outliers != nil {
		return r.rowsWithOutliers()
	}
	r.settle()
	for i := range r.cells {
		if c := &r.cells[i]; c.filled < c.quota {
			return nil, false
		}
	}
	// The rows keep the log's memory from being freed.
	r.sweep(lastSweptShare)
	// Rows that were offered in the input's order then need no sorting.
	slices.SortFunc(r.log.lots, func(a, b lot) int {
		return cmp.Compare(lottery.Position(r.key, a.entries[0].hash), lottery.Position(r.key, b.entries[0].hash))
	})
	rows := large.Make[Row](len(r.heaps))
	r.eachShare(func(s *share) { s.collect(rows) })
	r.log.lots = nil
	return rows, true
}

// collect fills in the rows of the share's strata.
func (s *share) collect(rows []Row) {
	s.rankRemainders()
	next := slices.Clone(s.starts[s.first:s.end])
	for _, l := range s.log.lots {
		for _, e := range s.within(&l) {
			c := &s.cells[e.cell]
			at := &next[int(c.stratum)-s.first]
			row := &rows[*at]
			*at++
			row.Text, row.Stratum, row.Weight = l.textOf(e), int(c.stratum), c.weight
			row.Position, row.chance = lottery.Position(s.key, e.hash), s.chanceOf(e.entry)
		}
	}
	for stratum := s.first; stratum < s.end; stratum++ {
		sortByPosition(rows[s.starts[stratum]:s.starts[stratum+1]])
	}
}

func sortByPosition(rows []Row) {
	for i := 1; i < len(rows); i++ {
		if rows[i].Position < rows[i-1].Position {
			slices.SortFunc(rows, func(a, b Row) int { return cmp.Compare(a.Position, b.Position) })
			return
		}
	}
}
