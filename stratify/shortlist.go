package stratify

import (
	"cmp"
	"math"
	"slices"

	"example.com/strata/internal/base/parallel"
	"example.com/strata/internal/base/vector"
	"example.com/strata/rows"
	"example.com/strata/stats"
)

// A shortlist lets pass 1 do nearly all the work of pass 2, when the seed is known. Most cells
// want a row or two, which the band counters know: they keep each band's lowest hashes. For the
// other cells it lists every row whose hash is within its stratum's limit, and lowers the limits
// whenever it is full. If a cell finds its quota there, those are its lowest hashes of all.
// If any cell does not, pass 2 reads the input as usual. So the sample is the same either way.
type shortlist struct {
	index    *rows.Index
	key      uint64
	capacity int
	limits   []uint32
	// largest is the most rows that the last pruning left to a stratum.
	largest int64
	// The first of the lists is the worker's own, and the others were merged in.
	lists []rowList

	hashes []uint64

	// These are set at the end of pass 1. They map between its numbers and the strata's order.
	order, rank []int32
	bands       []stats.BandCounter
}

type rowList struct {
	ids    []int32
	values []float64
	hashes []uint64
}

// All workers together list up to so many rows, at 20 bytes each. With ten for each row of the
// sample a cell seldom falls short, and with fewer than seven one mostly does.
const (
	maxListed         = 1_000_000
	wantedPerRow      = 24
	leastPerRow       = 7
	minListedByWorker = 1 << 15
	// The share of a full list that pruning leaves.
	leastLeft, mostLeft = 0.6, 0.85
)

// suitsShortlist rules out the tail draw, which takes far more than their share from some cells.
func (next *NextDraw) suitsShortlist() bool {
	return next != nil && next.Budget.Draw != stats.Tail && next.Budget.Rows <= maxListed/leastPerRow
}

func newShortlist(run Run, index *rows.Index) *shortlist {
	listed := int(min(wantedPerRow*cmp.Or(run.Next.Budget.Rows, maxListed), maxListed))
	l := &shortlist{index: index, capacity: max(listed/parallel.Workers(run.Workers), minListedByWorker)}
	_, l.key = newDrawRandom(run.Next.Seed)
	room := l.capacity + rows.BatchRows
	l.lists = []rowList{{make([]int32, 0, room), make([]float64, 0, room), make([]uint64, 0, room)}}
	return l
}

func (l *shortlist) fit(strata int) {
	for len(l.limits) < strata {
		l.limits = append(l.limits, noLimit)
	}
}

// add lists those of a batch's rows that are within their limits, and returns the hashes of all.
func (l *shortlist) add(ids []int32, values []float64, positions []int64) []uint64 {
	l.hashes = hashesOf(l.hashes, l.key, positions)
	l.admit(rowList{ids, values, l.hashes})
	return l.hashes
}

// admit takes up to a batch of rows, which may lie further on in the list's own memory.
func (l *shortlist) admit(from rowList) {
	list, within := &l.lists[0], withinLimits
	if vector.Enabled {
		within = withinLimitsVector
	}
	length, most := len(list.ids), len(list.ids)+len(from.ids)
	list.grow(len(from.ids))
	*list = list.slice(0, length+within(list.slice(length, most), from, l.limits))
}

// withinLimits copies the rows that are within their strata's limits, and counts them.
func withinLimits(to, from rowList, limits []uint32) (count int) {
	for i, id := range from.ids {
		hash := from.hashes[i]
		to.ids[count], to.values[count], to.hashes[count] = id, from.values[i], hash
		count += below(hash, limits[id])
	}
	return count
}

func (list *rowList) grow(more int) {
	*list = rowList{slices.Grow(list.ids, more), slices.Grow(list.values, more), slices.Grow(list.hashes, more)}
}

func (list rowList) slice(from, to int) rowList {
	return rowList{list.ids[from:to], list.values[from:to], list.hashes[from:to]}
}

func (list rowList) eachBatch(visit func(rowList)) {
	for from := 0; from < len(list.ids); from += rows.BatchRows {
		visit(list.slice(from, min(from+rows.BatchRows, len(list.ids))))
	}
}

// curb keeps a stratum whose rows come all at once, as in sorted input, from listing many more
// than any other has needed.
func (l *shortlist) curb(id int32, rows int64) {
	if l.largest > 0 {
		l.limits[id] = min(l.limits[id], limitFor(3*float64(l.largest)/float64(rows)))
	}
}

func (l *shortlist) isFull() bool { return len(l.lists[0].ids) > l.capacity }

// prune makes room by lowering the limits, and reports whether there is enough for so many strata.
// Near the end of the input, it makes no more room than the rest is likely to need.
func (l *shortlist) prune(t *tally, progress float64) bool {
	total := int64(min(max(0.95*progress, leastLeft), mostLeft) * float64(l.capacity))
	if 2*int64(len(l.limits)) > total {
		return false
	}
	old, listed := l.lists[0], make([]int64, len(l.limits))
	for _, id := range old.ids {
		listed[id]++
	}
	for id := range listed {
		listed[id] = max(listed[id], 1)
	}
	sizes := Allocate(t.likelyShares(), slices.Repeat([]int64{1}, len(listed)), listed, total)
	l.largest = slices.Max(sizes)
	for id, kept := range sizes {
		if kept < listed[id] {
			l.limits[id] = min(l.limits[id], limitFor(shareBelow(l.limits[id])*float64(kept)/float64(listed[id])))
		}
	}
	l.lists[0] = old.slice(0, 0)
	old.eachBatch(l.admit)
	return 2*int64(len(l.lists[0].ids)) < total+int64(l.capacity)
}

// likelyShares guesses how the plan will share the sample: mostly by the strata's variation so
// far, but also evenly and by size, for rows yet to come and for other methods and groupings.
func (t *tally) likelyShares() []float64 {
	const hedge = 0.25
	shares := make([]float64, t.table.Len())
	var allNeeds, allRows float64
	for id := range shares {
		for j, aggregate := range t.spec.Aggregates {
			cv := t.moments[j].RoughCV(id)
			shares[id] += aggregate.Priority * cv * cv
		}
		shares[id] = math.Sqrt(shares[id])
		allNeeds, allRows = allNeeds+shares[id], allRows+float64(t.rows(id))
	}
	for id, need := range shares {
		shares[id] = need/cmp.Or(allNeeds, 1) + hedge/float64(len(shares)) + hedge*float64(t.rows(id))/allRows
	}
	return shares
}

// absorb takes over the lists of other, whose strata have those numbers here.
func (l *shortlist) absorb(other *shortlist, ids []int32) {
	for from, into := range ids {
		l.limits[into] = min(l.limits[into], other.limits[from])
	}
	for _, list := range other.lists {
		for i, id := range list.ids {
			list.ids[i] = ids[id]
		}
	}
	l.lists = append(l.lists, other.lists...)
}

func (l *shortlist) finish(order []int32, bands []stats.BandCounter) *shortlist {
	l.order, l.rank, l.bands = order, make([]int32, len(order)), bands
	for stratum, id := range order {
		l.rank[id] = int32(stratum)
	}
	return l
}
