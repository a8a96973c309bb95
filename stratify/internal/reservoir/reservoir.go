package reservoir

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"sort"
	"sync"
	"sync/atomic"

	"example.com/strata/internal/base/large"
	"example.com/strata/internal/base/parallel"
	"example.com/strata/stats"
	"example.com/strata/stratify/internal/lottery"
)

// A Reservoir is the state of a draw. All workers share one, so that it holds M rows in all;
// they meet only on the few rows that are within a cell's limit.
type Reservoir struct {
	key uint64
	// starts has each stratum's first row, and then the number of rows.
	starts []int
	banded bool
	strata []stratumCells
	bands  []uint64 // of each cell
	cells  []cell
	rows   []Row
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
	// limit is at least the greatest of its cells' limits. Most rows fail it, and so need
	// neither their number parsed nor their band found.
	limit        atomic.Uint32
	first, count uint32
	shift        uint8
}

// A cell keeps its rows in a heap with the greatest hash on top.
type cell struct {
	// limit is above the leading bits of any hash that could still enter.
	limit                atomic.Uint32
	first, quota, filled uint32
	mutex                sync.Mutex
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
	r := &Reservoir{key: key, reserve: plan.Reserve, banded: plan.Draw != stats.Plain}
	r.strata = large.Make[stratumCells](len(plan.Sizes))
	r.cells = large.Make[cell](len(plan.Sizes))[:0]
	r.rows = large.Make[Row](plan.mostRows())[:0]
	r.starts = make([]int, len(plan.Sizes)+1)
	if plan.HasOutliers() {
		r.outliers = &outliers{plan: plan, seed: seed}
	}
	plan.eachQuota(random, func(stratum int, quotas []Quota) {
		s := &r.strata[stratum]
		s.first, s.shift = uint32(len(r.cells)), plan.shift(stratum)
		for _, q := range quotas {
			if q.Rows > 0 {
				r.addCell(stratum, q)
			}
		}
		r.starts[stratum+1] = len(r.rows)
		r.searchSteps = max(r.searchSteps, bits.Len32(s.count-1))
	})
	r.makeGuides()
	return r
}

func (r *Reservoir) addCell(stratum int, q Quota) {
	s := &r.strata[stratum]
	r.cells = append(large.Grow(r.cells, 1), cell{first: uint32(len(r.rows)), quota: uint32(q.Rows)})
	r.cells[len(r.cells)-1].limit.Store(q.firstLimit())
	r.bands = append(large.Grow(r.bands, 1), q.ID)
	s.limit.Store(max(s.limit.Load(), q.firstLimit()))
	s.count++
	if r.reserve > 0 {
		r.tickets = append(r.tickets, q.Tickets)
	}
	for range q.Rows {
		r.rows = append(r.rows, Row{Stratum: stratum, Weight: q.Weight})
	}
}

// IsBanded reports whether a row's cell depends on its value.
func (r *Reservoir) IsBanded() bool { return r.banded }

// Restrict has a stratum's cells take no hash beyond a limit, because not all of those will be
// offered. For a banded cell, lowest may instead give the very hashes that it is to have.
func (r *Reservoir) Restrict(stratum int, limit uint32, lowest func(band uint64, quota int) []uint64) {
	s := &r.strata[stratum]
	s.limit.Store(0)
	for i := s.first; i < s.first+s.count; i++ {
		c := &r.cells[i]
		var hashes []uint64
		if r.banded {
			hashes = lowest(r.bands[i], int(c.quota))
		}
		if hashes == nil {
			c.limit.Store(min(c.limit.Load(), limit))
			s.limit.Store(limit)
			continue
		}
		for slot, hash := range hashes {
			r.rows[int(c.first)+slot].hash = hash
		}
		c.filled = c.quota
		c.limit.Store(0)
	}
}

// Rows returns the sample, ordered by stratum and position, which ends the reservoir's use. It
// returns false if some cell lacks rows.
func (r *Reservoir) Rows() ([]Row, bool) {
	if r.outliers != nil {
		return r.rowsWithOutliers()
	}
	for i := range r.cells {
		if c := &r.cells[i]; c.filled < c.quota {
			return nil, false
		}
	}
	starts := r.starts
	parallel.Ranges(len(r.rows), func(from, to int) {
		for stratum := sort.SearchInts(starts, from); starts[stratum] < to; stratum++ {
			drawn := r.rows[starts[stratum]:starts[stratum+1]]
			for i := range drawn {
				drawn[i].Position = lottery.Position(r.key, drawn[i].hash)
			}
			if r.reserve > 0 {
				r.dealTickets(stratum)
			}
			slices.SortFunc(drawn, func(a, b Row) int { return cmp.Compare(a.Position, b.Position) })
		}
	})
	return r.rows, true
}
