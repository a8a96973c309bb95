package reservoir

import (
	"cmp"
	"slices"

	"example.com/strata/stats"
	"example.com/strata/stratify/internal/lottery"
)

// A Candidate is a row of the input, as far as the draw looks at it.
type Candidate struct {
	Stratum  int
	Value    float64
	Position int64
}

// Plain returns the rows that a [Reservoir] must end with, without their text.
func Plain(plan *Plan, seed uint64, input []Candidate) (sample []Row) {
	random, key := lottery.New(seed)
	hashOf := func(row Row) uint64 { return lottery.Hashes(nil, key, []int64{row.Position})[0] }
	plan.eachQuota(random, func(stratum int, quotas []Quota) {
		for _, quota := range quotas {
			var cell []Row
			for _, c := range input {
				if c.Stratum == stratum && (plan.Draw == stats.Plain || stats.BandOf(c.Value, plan.shift(stratum)) == quota.ID) {
					cell = append(cell, Row{Stratum: stratum, Weight: quota.Weight, Position: c.Position})
				}
			}
			slices.SortFunc(cell, func(a, b Row) int { return cmp.Compare(hashOf(a), hashOf(b)) })
			sample = append(sample, cell[:quota.Rows]...)
		}
	})
	slices.SortFunc(sample, func(a, b Row) int {
		return cmp.Or(cmp.Compare(a.Stratum, b.Stratum), cmp.Compare(a.Position, b.Position))
	})
	return sample
}
