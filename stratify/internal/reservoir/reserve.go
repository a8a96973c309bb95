package reservoir

import (
	"slices"
)

// Chance returns the probability with which a row of a reserve is to be kept for the sample.
//
// A reserve shares out [Plan.Reserve] tickets for each row of the sample. A row's chance is its
// tickets over that number, and so a stratum's chances add up to its size.
func Chance(row *Row) float64 { return row.chance }

// SetChance sets what [Chance] returns.
func SetChance(row *Row, chance float64) { row.chance = chance }

// rankRemainders sorts the hashes of the cells whose tickets do not divide among their rows.
func (s *share) rankRemainders() {
	for at := s.firstCell; at < s.endCell && s.reserve > 0; at++ {
		if c := &s.cells[at]; s.tickets[at]%int64(c.quota) > 0 {
			slices.Sort(s.heapOf(c))
		}
	}
}

// chanceOf shares a cell's tickets among its rows. If those are fewer, the ones with the lowest
// hashes get what does not divide.
func (r *Reservoir) chanceOf(e entry) float64 {
	if r.reserve == 0 {
		return 0
	}
	c, tickets := &r.cells[e.cell], r.tickets[e.cell]
	each, more := tickets/int64(c.quota), tickets%int64(c.quota)
	if more > 0 && e.hash <= r.heapOf(c)[more-1] {
		each++
	}
	return float64(each) / float64(r.reserve)
}
