// Package reservoir is the draw: it keeps the rows with the lowest hashes in each cell.
//
// [Plain] says so in the simplest way. A [Reservoir] gives the same rows to many workers at once,
// in the memory of the sample alone. Pass 2, the shortlist and evaluations all fill one.
package reservoir

import (
	"math/rand/v2"

	"example.com/strata/stats"
)

// A Plan is what a draw needs to know of the strata.
type Plan struct {
	Draw       stats.Draw
	Sizes      []int64
	Population func(stratum int) *stats.Population
	// Reserve is the number of tickets for each row of a balanced draw, and else 0; see [Chance].
	Reserve int

	// usual has each stratum's range of each further aggregate. It is nil if they have no outlier.
	usual [][]stats.Usual
}

// A Quota is how many rows are drawn from one cell: a band of a stratum or, in a plain draw, all of it.
type Quota struct {
	stats.Band
	Rows   int64
	Weight float64
	// Tickets is what the cell has of a reserve. It takes a row for each, if it has so many.
	Tickets int64
}

// shift returns the bits that [stats.BandOf] drops to find a stratum's cells.
func (p *Plan) shift(stratum int) uint8 {
	if p.Draw == stats.Plain {
		return 64
	}
	return p.Population(stratum).Shift()
}

// eachQuota rounds the cells' shares at random, one stratum after another.
func (p *Plan) eachQuota(random *rand.Rand, visit func(stratum int, quotas []Quota)) {
	var shares stats.Quotas
	var rounded []int64
	var quotas []Quota
	for stratum, size := range p.Sizes {
		population := p.Population(stratum)
		quotas = quotas[:0]
		if p.Draw == stats.Plain {
			quotas = append(quotas, Quota{Band: stats.Band{Count: population.Rows}, Rows: size, Weight: float64(population.Rows) / float64(size)})
		} else {
			shares.Share(population, p.Draw, size)
			for i, cell := range shares.Cells {
				quotas = append(quotas, Quota{Band: cell.Band, Weight: shares.Weight(i)})
			}
			if p.Reserve > 1 {
				shares.Multiply(p.Reserve)
			}
			rounded = shares.Round(rounded, random)
			for i, count := range rounded {
				if p.HasOutliers() {
					count = shares.Ceiling(i)
				}
				quotas[i].Rows, quotas[i].Tickets = min(count, quotas[i].Count), count
			}
		}
		visit(stratum, quotas)
	}
}

// A Row is one row of a sample.
type Row struct {
	// Text is the input's row as standard CSV.
	Text []byte
	// Stratum indexes the design's strata.
	Stratum int
	// Weight is 1 / the probability that the row was drawn.
	Weight float64
	// Position grows in the order of the input.
	Position int64

	chance float64
}
