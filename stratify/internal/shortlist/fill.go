package shortlist

import (
	"example.com/strata/internal/base/parallel"
	"example.com/strata/stratify/internal/allocate"
	"example.com/strata/stratify/internal/bands"
	"example.com/strata/stratify/internal/reservoir"
)

// Draw returns the sample without its text, or false if the list falls short. The i-th stratum of
// the plan is the one that pass 1 numbered order[i]. It ends the list's use.
func (l *List) Draw(plan *reservoir.Plan, order []int32, counters []bands.Counter) ([]reservoir.Row, bool) {
	if !l.IsActive() || counters == nil || allocate.Sum(plan.Sizes) > maxListed {
		return nil, false
	}
	r, strata := reservoir.New(plan, l.seed), make([]int32, len(order))
	for stratum, id := range order {
		strata[id] = int32(stratum)
	}
	limitOf := func(stratum int) uint32 { return l.limits[order[stratum]] }
	r.Restrict(limitOf, func(dst []uint64, stratum int, band uint64, quota int) []uint64 {
		if quota > bands.KeptTickets {
			return dst
		}
		tickets := counters[order[stratum]].LowestTickets(band)
		return append(dst, tickets[:quota]...)
	})
	parallel.Each(l.lists, func(list rowList) {
		picker := r.NewPicker()
		list.eachBatch(func(batch rowList) {
			for i, id := range batch.ids {
				batch.ids[i] = strata[id]
			}
			picker.Pick(reservoir.Batch{Strata: batch.ids, Hashes: batch.hashes, Values: batch.values})
		})
	})
	l.lists = nil
	return r.Rows()
}
