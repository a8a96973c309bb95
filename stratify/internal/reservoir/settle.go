package reservoir

import (
	"slices"
	"sort"

	"example.com/strata/internal/base/large"
	"example.com/strata/internal/base/parallel"
	"example.com/strata/stratify/internal/lottery"
)

// A pace says how far a log may grow.
type pace struct {
	// leastBacklog is added to an eighth of the sample's size, to give the backlog at which the log is settled.
	leastBacklog int
	// leastSwept is the fewest bytes that a sweep must free.
	leastSwept int
}

// The log is swept once these shares of it have been displaced: while rows come, and at the end.
const sweptShare, lastSweptShare = 1.0 / 3, 1.0 / 5

var defaultPace = pace{leastBacklog: 1 << 13, leastSwept: 32 << 20}

// commit moves the picker's draft to the log. If that is then due, it settles it, while the other pickers wait.
func (p *Picker) commit() {
	if len(p.draft.entries) == 0 {
		return
	}
	taken, due := p.draft.take(), p.leastBacklog+len(p.heaps)/8
	p.settling.RLock()
	backlog := p.log.add(taken)
	p.settling.RUnlock()
	if backlog < due {
		return
	}
	p.settling.Lock()
	defer p.settling.Unlock()
	if p.log.backlog >= due {
		p.settle()
		p.sweep(sweptShare)
	}
}

// eachShare works on all strata, in shares of about equally many rows.
func (r *Reservoir) eachShare(work func(*share)) {
	parallel.Ranges(len(r.heaps), func(from, to int) {
		if first, end := sort.SearchInts(r.starts, from), sort.SearchInts(r.starts, to); first < end {
			work(r.newShare(first, end))
		}
	})
}

// settle gives the cells the new rows of the log, and lowers the limits.
func (r *Reservoir) settle() {
	r.eachShare(func(s *share) {
		for i := r.log.settled; i < len(r.log.lots); i++ {
			s.insertAll(s.within(&r.log.lots[i]))
		}
		s.lowerLimits()
	})
	r.log.settled, r.log.backlog = len(r.log.lots), 0
}

func (s *share) insertAll(entries []placedEntry) {
	for i, e := range entries {
		s.targets[i] = s.cells[e.cell].first
	}
	large.Prefetch(s.heaps, s.targets[:len(entries)])
	for _, e := range entries {
		if c := &s.cells[e.cell]; e.hash <= c.bound {
			c.insert(s.heapOf(c), e.hash)
		}
	}
}

func (s *share) lowerLimits() {
	for stratum := s.first; stratum < s.end; stratum++ {
		own, greatest := &s.strata[stratum], uint32(0)
		for at := own.first; at < own.first+own.count; at++ {
			s.cellLimits[at] = min(s.cellLimits[at], lottery.LimitAt(s.cells[at].bound))
			greatest = max(greatest, s.cellLimits[at])
		}
		s.stratumLimits[stratum] = greatest
	}
}

// sweep drops the displaced rows from a settled log, if they are more than a share of it.
func (r *Reservoir) sweep(share float64) {
	entries, bytes := r.log.size()
	displaced := entries
	for i := range r.cells {
		displaced -= int(r.cells[i].filled)
	}
	if float64(displaced) <= share*float64(entries) || bytes/entries*displaced < r.leastSwept {
		return
	}
	lots := r.log.lots
	parallel.Ranges(len(lots), func(from, to int) {
		all := r.newShare(0, len(r.strata))
		var draft lot
		for i := from; i < to; i++ {
			for _, e := range all.within(&lots[i]) {
				draft.add(e.cell, e.hash, lots[i].textOf(e))
			}
			lots[i] = draft.take()
		}
	})
	r.log.lots = slices.DeleteFunc(lots, func(l lot) bool { return len(l.entries) == 0 })
	r.log.settled = len(r.log.lots)
}
