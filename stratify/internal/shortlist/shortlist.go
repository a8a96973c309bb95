// Package shortlist lets pass 1 do nearly all the work of pass 2, when the seed is known.
//
// Most cells want a row or two, which the band counters know: they keep each band's lowest
// hashes. For the other cells a [List] has every row whose hash is within its stratum's limit,
// and lowers the limits whenever it is full. If a cell finds its quota there, those are its lowest
// hashes of all. If any cell does not, pass 2 reads the input as usual. So the sample is the same
// either way.
package shortlist

import (
	"cmp"
	"math"
	"slices"

	"example.com/strata/internal/base/table"
	"example.com/strata/stats"
	"example.com/strata/stratify/internal/allocate"
	"example.com/strata/stratify/internal/bands"
	"example.com/strata/stratify/internal/lottery"
)

// One or two workers together list up to so many rows, at 20 bytes each. With ten for each row of the
// sample a cell seldom falls short, and with fewer than seven one mostly does.
const (
	maxListed         = 1_000_000
	wantedPerRow      = 24
	leastPerRow       = 7
	minListedByWorker = 1 << 15
	// The share of a full list that pruning leaves.
	leastLeft, usualLeft, mostLeft = 0.3, 0.6, 0.85
)

// Strata is what a list needs to know of pass 1 so far.
type Strata interface {
	Len() int
	Rows(id int) int64
	// RoughNeed is a quick guess at γi.
	RoughNeed(id int) float64
	// Counters is nil once the strata are too many to have bands.
	Counters() []bands.Counter
}

// A List observes one worker of pass 1. A nil list, like one that has given up, does nothing.
type List struct {
	seed, key uint64
	capacity  int
	limits    []uint32
	// largest is the most rows that the last pruning left to a stratum.
	largest int64
	// The first of the lists is the worker's own, and the others were merged in. There is none
	// once the list has given up.
	lists []rowList

	hashes   []uint64
	admitted []int32
}

// Suits reports whether a list can serve a draw of so many rows, or of an unknown number if that
// is 0. The tail draw takes far more than their share from some cells.
func Suits(draw stats.Draw, size int64) bool {
	return !draw.KeepsOutliers() && size <= maxListed/leastPerRow
}

// New returns the list of one of so many workers.
func New(seed uint64, size int64, workers int) *List {
	listed := int(min(wantedPerRow*cmp.Or(size, maxListed), maxListed))
	// A stratum ends with the lowest limit of any worker, and so more workers need more room.
	// The lists together grow with the root of the number of workers.
	listed = int(float64(listed) * math.Sqrt(max(float64(workers)/2, 1)))
	l := &List{seed: seed, capacity: max(listed/workers, minListedByWorker)}
	_, l.key = lottery.New(seed)
	room := l.capacity + table.BatchRows
	l.lists = []rowList{{make([]int32, 0, room), make([]float64, 0, room), make([]uint64, 0, room)}}
	return l
}

// IsActive reports whether there is a list, and it has not given up.
func (l *List) IsActive() bool { return l != nil && l.lists != nil }

func (l *List) extend(strata int) {
	for len(l.limits) < strata {
		l.limits = append(l.limits, lottery.NoLimit)
	}
}

// Observe lists those of a batch's rows that are within their limits. The rows are in the strata
// ids, which have counted them. It returns the tickets for their bands, or nil.
func (l *List) Observe(batch *table.Batch, ids []int32, strata Strata) []uint64 {
	if !l.IsActive() || len(ids) == 0 {
		return nil
	}
	if strata.Counters() == nil {
		l.lists = nil
		return nil
	}
	l.extend(strata.Len())
	l.hashes = lottery.HashesOf(l.hashes, l.key, batch)
	l.admit(rowList{ids, batch.Numbers(0), l.hashes})
	l.capRun(ids[0], strata.Rows(int(ids[0])))
	if len(l.lists[0].ids) > l.capacity && !l.prune(strata, batch.Progress()) {
		l.lists = nil
	}
	return l.hashes
}

// admit takes up to a batch of rows, which may lie further on in the list's own memory.
func (l *List) admit(from rowList) {
	l.admitted = lottery.Within(l.admitted, from.hashes, from.ids, l.limits)
	l.lists[0].take(from, l.admitted)
}

// capRun keeps a stratum whose rows come all at once, as in sorted input, from listing many more
// than any other has needed.
func (l *List) capRun(id int32, rows int64) {
	if l.largest > 0 {
		l.limits[id] = min(l.limits[id], lottery.LimitFor(3*float64(l.largest)/float64(rows)))
	}
}

// prune makes room by lowering the limits, and reports whether there is enough for so many strata.
// Near the start of the input it makes more, since most of those rows will go anyway. Near the end,
// it makes no more than the rest is likely to need.
func (l *List) prune(strata Strata, progress float64) bool {
	left := max(leastLeft, min(2*progress, usualLeft), min(0.95*progress, mostLeft))
	twoForEach := 2 * float64(len(l.limits))
	if twoForEach > max(left, usualLeft)*float64(l.capacity) {
		return false
	}
	total := int64(max(left*float64(l.capacity), twoForEach))
	// The limits go by how many rows they are expected to list, in fractions of a row. How many they
	// did list is luck, and the unluckiest worker's limit would hold for all.
	const fractions = 16
	expected := make([]int64, len(l.limits))
	for id, limit := range l.limits {
		expected[id] = max(int64(fractions*lottery.ShareBelow(limit)*float64(strata.Rows(id))), fractions)
	}
	floors := slices.Repeat([]int64{fractions}, len(expected))
	sizes := allocate.Optimal(likelyShares(strata), floors, expected, min(fractions*total, allocate.Sum(expected)))
	l.largest = slices.Max(sizes) / fractions
	for id, kept := range sizes {
		if kept < expected[id] {
			l.limits[id] = min(l.limits[id], lottery.LimitFor(float64(kept)/fractions/float64(strata.Rows(id))))
		}
	}
	old := l.lists[0]
	l.lists[0] = old.slice(0, 0)
	old.eachBatch(l.admit)
	return 2*int64(len(l.lists[0].ids)) < total+int64(l.capacity)
}

// likelyShares guesses how the plan will share the sample: mostly by the strata's variation so
// far, but also evenly and by size, for rows yet to come and for other methods and groupings.
func likelyShares(strata Strata) []float64 {
	const hedge = 0.25
	shares := make([]float64, strata.Len())
	var allNeeds, allRows float64
	for id := range shares {
		shares[id] = strata.RoughNeed(id)
		allNeeds += shares[id]
		allRows += float64(strata.Rows(id))
	}
	for id, need := range shares {
		shares[id] = need/cmp.Or(allNeeds, 1) + hedge/float64(len(shares)) + hedge*float64(strata.Rows(id))/allRows
	}
	return shares
}

// Empty returns a list for the same draw that has no rows, to absorb others.
func (l *List) Empty() *List {
	if !l.IsActive() {
		return nil
	}
	return &List{seed: l.seed, key: l.key, lists: []rowList{}}
}

// Absorb takes over the rows of other, whose strata have those numbers among so many here.
func (l *List) Absorb(other *List, ids []int32, strata int) {
	if !l.IsActive() {
		return
	}
	if !other.IsActive() {
		l.lists = nil
		return
	}
	l.extend(strata)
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
