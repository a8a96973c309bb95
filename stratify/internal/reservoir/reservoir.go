package reservoir

import (
	"math"
	"math/bits"
	"sync"

	"example.com/strata/internal/base/large"
	"example.com/strata/stats"
	"example.com/strata/stratify/internal/lottery"
)

// A Reservoir is the state of a draw. All workers share one, so that its memory follows M alone.
//
// Workers only read its limits, and log the rows that are within them. From time to time the log is
// settled: each cell takes the lowest of its hashes, and its limit falls. So no two processors
// write to the same cell, and no row needs a lock.
type Reservoir struct {
	key uint64
	// starts has each stratum's first row, and then the number of rows.
	starts []int
	banded bool
	// isParted is false if each stratum is one cell, so that no value matters.
	isParted bool
	strata   []stratumCells
	bands    []uint64 // of each cell
	cells    []cell
	heaps    []uint64
	// A stratum's limit is the greatest of its cells'. Most rows fail it, and so need neither their
	// number parsed nor their band found.
	stratumLimits, cellLimits []uint32

	// settling keeps the pickers out while the limits change.
	settling sync.RWMutex
	log      log
	pace

	// searchSteps halve the most cells that a stratum has down to one.
	searchSteps int
	// guides is nil unless they are quicker than a search.
	guides []guide
	// tickets has those of each cell, if the rows are a reserve.
	tickets []int64
	reserve int
	// outliers is nil unless the plan has some.
	outliers *outliers
}

// stratumCells locates a stratum's cells: its bands that have a quota, in order.
type stratumCells struct {
	first, count uint32
	shift        uint8
}

// firstLimit keeps out the hashes so high that, but for a chance below 10^-15, the cell has its
// quota of lower ones. So few rows enter only to be replaced, and all workers of a cluster together
// send little more than the sample. If the chance did come up, the pass would fail.
func (q Quota) firstLimit() uint32 {
	return lottery.LimitFor((float64(q.Rows) + 9*math.Sqrt(float64(q.Rows)) + 36) / float64(q.Count))
}

// New returns an empty reservoir, whose quotas the seed has rounded.
func New(plan *Plan, seed uint64) *Reservoir {
	random, key := lottery.New(seed)
	r := &Reservoir{key: key, reserve: plan.Reserve, banded: plan.Draw != stats.Plain, pace: defaultPace}
	r.strata = large.Make[stratumCells](len(plan.Sizes))
	r.stratumLimits = make([]uint32, len(plan.Sizes))
	r.cells = large.Make[cell](len(plan.Sizes))[:0]
	r.bands = large.Make[uint64](len(plan.Sizes))[:0]
	r.starts = make([]int, len(plan.Sizes)+1)
	if plan.HasOutliers() {
		r.outliers = &outliers{plan: plan, seed: seed}
	}
	plan.eachQuota(random, func(stratum int, quotas []Quota) {
		s := &r.strata[stratum]
		s.first, s.shift = uint32(len(r.cells)), plan.shift(stratum)
		r.starts[stratum+1] = r.starts[stratum]
		for _, q := range quotas {
			if q.Rows > 0 {
				r.addCell(stratum, q)
			}
		}
		r.isParted = r.isParted || len(quotas) > 1 || s.count == 0
		r.searchSteps = max(r.searchSteps, bits.Len32(s.count-1))
	})
	r.heaps = large.Make[uint64](r.starts[len(plan.Sizes)])
	r.makeGuides()
	return r
}

func (r *Reservoir) addCell(stratum int, q Quota) {
	end, limit := &r.starts[stratum+1], q.firstLimit()
	r.cells = append(large.Grow(r.cells, 1), cell{bound: lottery.BoundOf(limit), weight: q.Weight, first: uint32(*end), quota: uint32(q.Rows), stratum: uint32(stratum)})
	r.bands = append(large.Grow(r.bands, 1), q.ID)
	r.cellLimits = append(large.Grow(r.cellLimits, 1), limit)
	r.stratumLimits[stratum] = max(r.stratumLimits[stratum], limit)
	if r.reserve > 0 {
		r.tickets = append(r.tickets, q.Tickets)
	}
	r.strata[stratum].count++
	*end += int(q.Rows)
}

// Restrict has the cells take no hash beyond their stratum's limit, because not all of those will be
// offered. For a banded cell, lowest may instead append the very hashes that it is to have.
func (r *Reservoir) Restrict(limitOf func(stratum int) uint32, lowest func(dst []uint64, stratum int, band uint64, quota int) []uint64) {
	r.eachShare(func(s *share) {
		var given lot
		var hashes []uint64
		for at := s.firstCell; at < s.endCell; at++ {
			c := &r.cells[at]
			if r.banded {
				hashes = lowest(hashes[:0], int(c.stratum), r.bands[at], int(c.quota))
			}
			r.cellLimits[at] = min(r.cellLimits[at], limitOf(int(c.stratum)))
			for _, hash := range hashes {
				given.add(at, hash, nil)
				r.cellLimits[at] = 0
			}
		}
		if len(given.entries) > 0 {
			r.log.add(given)
		}
		s.lowerLimits()
	})
}
