package stratify

import (
	"cmp"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"sort"
	"sync"
	"sync/atomic"

	"example.com/strata/internal/base/large"
	"example.com/strata/internal/base/parallel"
	"example.com/strata/stats"
)

// A reservoir is the state of pass 2. All workers share one, so that it holds M rows in all;
// they meet only on the few rows that are within a cell's limit.
type reservoir struct {
	key    uint64
	banded bool
	strata []stratumCells
	bands  []uint64 // of each cell
	cells  []cell
	rows   []Row
	// searchSteps halve the most cells that a stratum has down to one.
	searchSteps int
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

// A quota is how many rows are drawn from one band of a stratum.
type quota struct {
	stats.Band
	rows   int64
	weight float64
}

// firstLimit keeps out the hashes so high that, but for a chance below 10^-15, the cell has its
// quota of lower ones. So few rows enter only to be replaced, and all workers of a cluster together
// send little more than the sample. If the chance did come up, the pass would fail.
func (q quota) firstLimit() uint32 {
	return limitFor((float64(q.rows) + 9*math.Sqrt(float64(q.rows)) + 36) / float64(q.Count))
}

// eachQuota rounds the cells' shares at random, one stratum after another.
func (p *Plan) eachQuota(random *rand.Rand, visit func(stratum int, quotas []quota)) {
	var shares stats.Quotas
	var rounded []int64
	var quotas []quota
	for c := range p.Strata {
		stratum := &p.Strata[c]
		if quotas = quotas[:0]; p.Budget.Draw == stats.Plain {
			quotas = append(quotas, quota{stats.Band{Count: stratum.Rows}, p.Sizes[c], float64(stratum.Rows) / float64(p.Sizes[c])})
		} else {
			shares.Share(&stratum.Population, p.Budget.Draw, p.Sizes[c])
			rounded = shares.Round(rounded, random)
			for i, count := range rounded {
				quotas = append(quotas, quota{shares.Cells[i].Band, count, shares.Weight(i)})
			}
		}
		visit(c, quotas)
	}
}

func newReservoir(p *Plan, seed uint64) *reservoir {
	random, key := newDrawRandom(seed)
	r := &reservoir{key: key, banded: p.Budget.Draw != stats.Plain}
	r.strata, r.cells, r.rows = large.Make[stratumCells](len(p.Strata)), large.Make[cell](len(p.Strata))[:0], large.Make[Row](int(p.Rows()))[:0]
	p.eachQuota(random, func(c int, quotas []quota) {
		s := &r.strata[c]
		s.first, s.shift = uint32(len(r.cells)), p.Strata[c].Shift()
		if !r.banded {
			s.shift = 64
		}
		for _, q := range quotas {
			if q.rows == 0 {
				continue
			}
			r.cells = append(large.Grow(r.cells, 1), cell{first: uint32(len(r.rows)), quota: uint32(q.rows)})
			r.cells[len(r.cells)-1].limit.Store(q.firstLimit())
			s.limit.Store(max(s.limit.Load(), q.firstLimit()))
			r.bands = append(large.Grow(r.bands, 1), q.ID)
			s.count++
			for range q.rows {
				r.rows = append(r.rows, Row{Stratum: c, Weight: q.weight})
			}
		}
		r.searchSteps = max(r.searchSteps, bits.Len32(s.count-1))
	})
	return r
}

func (r *reservoir) isFull() bool {
	for i := range r.cells {
		if c := &r.cells[i]; c.filled < c.quota {
			return false
		}
	}
	return true
}

// sample puts the rows in order, which ends their use as heaps.
func (r *reservoir) sample(p *Plan, seed uint64) *Sample {
	s := &Sample{Design: Design{Plan: p, Seed: seed}, Rows: r.rows}
	starts := p.starts()
	parallel.Ranges(len(s.Rows), func(from, to int) {
		for c := sort.SearchInts(starts, from); starts[c] < to; c++ {
			drawn := s.Rows[starts[c]:starts[c+1]]
			for i := range drawn {
				drawn[i].position = positionOf(r.key, drawn[i].hash)
			}
			slices.SortFunc(drawn, func(a, b Row) int { return cmp.Compare(a.position, b.position) })
		}
	})
	return s
}

// starts returns the first sample row of each stratum, and the total.
func (p *Plan) starts() []int {
	starts := make([]int, len(p.Sizes)+1)
	for c, size := range p.Sizes {
		starts[c+1] = starts[c] + int(size)
	}
	return starts
}
