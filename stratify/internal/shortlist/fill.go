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
	parallel.Ranges(len(order), func(from, to int) {
		var tickets [bands.KeptTickets]uint64
		for stratum := from; stratum < to; stratum++ {
			id := order[stratum]
			strata[id] = int32(stratum)
			r.Restrict(stratum, l.limits[id], func(band uint64, quota int) []uint64 {
				if quota > len(tickets) {
					return nil
				}
				tickets = counters[id].LowestTickets(band)
				return tickets[:quota]
			})
		}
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
