package reservoir

import (
	"iter"
	"slices"
	"sync"

	"example.com/strata/internal/base/large"
)

// A log has the rows that were within their cells' limits when they were offered.
type log struct {
	mutex sync.Mutex
	lots  []lot
	// settled counts the first lots, whose hashes the cells have seen.
	settled int
	// backlog counts the rows of the other lots, and each kilobyte of their text as one more.
	backlog int
}

// A lot is the rows of one batch, with their texts end to end.
type lot struct {
	entries []entry
	text    []byte
}

type entry struct {
	hash uint64
	cell uint32
	// size is that of the text.
	size uint32
}

const entryBytes = 16

func (l *lot) add(cell uint32, hash uint64, text []byte) {
	l.entries = append(l.entries, entry{hash, cell, uint32(len(text))})
	l.text = append(l.text, text...)
}

// take returns a copy that has no spare room, and leaves the lot empty.
func (l *lot) take() lot {
	taken := lot{slices.Clone(l.entries), slices.Clone(l.text)}
	l.entries, l.text = l.entries[:0], l.text[:0]
	return taken
}

// add returns the backlog.
func (l *log) add(next lot) int {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.lots = append(l.lots, next)
	l.backlog += len(next.entries) + len(next.text)>>10
	return l.backlog
}

func (l *log) size() (entries, bytes int) {
	for _, each := range l.lots {
		entries += len(each.entries)
		bytes += len(each.text) + entryBytes*len(each.entries)
	}
	return entries, bytes
}

// A share is some strata, on whose rows one goroutine works.
type share struct {
	*Reservoir
	first, end         int
	firstCell, endCell uint32

	found   []placedEntry
	targets []uint32
}

type placedEntry struct {
	entry
	// begin is where its text is in the lot's.
	begin int
}

func (l *lot) textOf(e placedEntry) []byte { return l.text[e.begin:][:e.size:e.size] }

func (r *Reservoir) newShare(first, end int) *share {
	last := &r.strata[end-1]
	return &share{Reservoir: r, first: first, end: end, firstCell: r.strata[first].first, endCell: last.first + last.count}
}

// within returns those of a lot's rows that are the share's, and within their cells' bounds. Its
// loops have no branches, since the cells come at random.
func (s *share) within(l *lot) []placedEntry {
	s.found, s.targets = large.Extend(s.found, len(l.entries)), large.Extend(s.targets, len(l.entries))
	found, targets, cells := s.found, s.targets, s.cells
	own, begin := 0, 0
	for _, e := range l.entries {
		found[own], targets[own] = placedEntry{e, begin}, e.cell
		own += atMost(uint64(e.cell-s.firstCell), uint64(s.endCell-s.firstCell-1))
		begin += int(e.size)
	}
	large.Prefetch(cells, targets[:own])
	count := 0
	for _, e := range found[:own] {
		found[count] = e
		count += atMost(e.hash, cells[e.cell].bound)
	}
	return found[:count]
}

// held yields the rows that the cells hold, once no picker is at work.
func (r *Reservoir) held() iter.Seq2[entry, []byte] {
	r.settle()
	return func(yield func(entry, []byte) bool) {
		all := r.newShare(0, len(r.strata))
		for _, l := range r.log.lots {
			for _, e := range all.within(&l) {
				if !yield(e.entry, l.textOf(e)) {
					return
				}
			}
		}
	}
}
