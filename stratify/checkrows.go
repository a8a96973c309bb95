package stratify

import (
	"cmp"
	"math"
	"slices"

	"example.com/strata/stats"
)

// CheckRows fails with [ErrOtherSample] unless the design could have drawn the rows, which have
// these values of each aggregate. It checks the sizes and, where there is no digest, the range of
// every value, every weight and every band's quota.
func (d *Design) CheckRows(drawn []stats.Row, values [][]float64) error {
	byStratum := make([][]stats.Row, len(d.Strata))
	for i, row := range drawn {
		if uint(row.Stratum) >= uint(len(d.Strata)) {
			return ErrOtherSample
		}
		for j := range values {
			if known, x := d.Strata[row.Stratum].Aggregate(j), values[j][i]; d.digest == "" && (x < known.Min || x > known.Max) {
				return ErrOtherSample
			}
		}
		byStratum[row.Stratum] = append(byStratum[row.Stratum], row)
	}
	// Outliers change the weights in a way that only the digest records. Format 1 kept none.
	isWeighed := d.digest == "" && (d.isFormat1 || !d.forReservoir().HasOutliers())
	var quotas stats.Quotas
	for c, rows := range byStratum {
		if int64(len(rows)) != d.Sizes[c] || isWeighed && !d.fitsQuotas(&quotas, c, rows) {
			return ErrOtherSample
		}
	}
	return nil
}

func (d *Design) fitsQuotas(quotas *stats.Quotas, stratum int, drawn []stats.Row) bool {
	p := &d.Strata[stratum].Population
	quotas.Share(p, d.Budget.Draw, d.Sizes[stratum])
	counts := make([]float64, len(quotas.Cells))
	for _, row := range drawn {
		cell, exists := slices.BinarySearchFunc(quotas.Cells, stats.BandOf(row.Banded, p.Shift()), func(c stats.Cell, band uint64) int { return cmp.Compare(c.ID, band) })
		if !exists || math.Abs(row.Weight/quotas.Weight(cell)-1) > 1e-12 {
			return false
		}
		counts[cell]++
	}
	isBanded := d.Budget.Draw == stats.Spread || d.Budget.Draw == stats.Tail
	for cell, c := range quotas.Cells {
		if expected := float64(c.Count) / quotas.Weight(cell); isBanded && math.Abs(counts[cell]-expected) > 1+1e-6 {
			return false
		}
	}
	return true
}
