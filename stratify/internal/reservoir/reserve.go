package reservoir

import (
	"cmp"
	"math"
	"slices"

	"example.com/strata/stratify/internal/allocate"
)

// Chance returns the probability with which a row of a reserve is to be kept for the sample.
//
// A reserve shares out [Plan.Reserve] tickets for each row of the sample. A row's chance is its
// tickets over that number, and so a stratum's chances add up to its size.
func Chance(row *Row) float64 { return math.Float64frombits(row.hash) }

// SetChance reuses the hash, which a row no longer needs once it has its position.
func SetChance(row *Row, chance float64) { row.hash = math.Float64bits(chance) }

// mostRows returns about the most rows that the plan's cells keep.
func (p *Plan) mostRows() (rows int) {
	if p.Reserve == 0 {
		return int(allocate.Sum(p.Sizes))
	}
	for stratum, size := range p.Sizes {
		rows += int(min(size*int64(p.Reserve), p.Population(stratum).Rows))
	}
	return rows
}

func (r *Reservoir) dealTickets(stratum int) {
	s := &r.strata[stratum]
	for i := s.first; i < s.first+s.count; i++ {
		deal(r.rows[r.cells[i].first:][:r.cells[i].quota], r.tickets[i], r.reserve)
	}
}

// deal shares a cell's tickets among its rows. If those are fewer, the ones with the lowest
// hashes get what does not divide.
func deal(rows []Row, tickets int64, reserve int) {
	each, more := tickets/int64(len(rows)), tickets%int64(len(rows))
	if more > 0 {
		slices.SortFunc(rows, func(a, b Row) int { return cmp.Compare(a.hash, b.hash) })
	}
	for i := range rows {
		if int64(i) < more {
			SetChance(&rows[i], float64(each+1)/float64(reserve))
		} else {
			SetChance(&rows[i], float64(each)/float64(reserve))
		}
	}
}
