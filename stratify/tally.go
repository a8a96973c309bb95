package stratify

import (
	"math"
	"slices"

	"example.com/strata/internal/base/keys"
	"example.com/strata/internal/base/large"
	"example.com/strata/internal/base/parallel"
	"example.com/strata/internal/base/table"
	"example.com/strata/rows"
	"example.com/strata/stats"
	"example.com/strata/stratify/internal/bands"
	"example.com/strata/stratify/internal/shortlist"
)

// A tally is the state of pass 1: that of one worker, or one part of a [pool].
type tally struct {
	spec      *Spec
	table     keys.Table
	moments   []stats.Moments // of each aggregate
	bands     []bands.Counter
	bandLimit int
	observer  *shortlist.List // nil unless the draw is known, and small enough
	// ids has the strata of the last batch, unless there is a router.
	ids []int32

	// pool takes the worker's strata once they are too many. It is nil if no other worker shares the process.
	pool *pool
	// router is set from then on, and the tally is empty.
	router *router
}

func newTally(spec *Spec) *tally {
	t := &tally{spec: spec, moments: make([]stats.Moments, spec.Summed()), bandLimit: stats.MaxBands}
	if spec.NoBands {
		t.bandLimit = 1
	}
	return t
}

func (t *tally) Add(batch *rows.Batch) error {
	if t.router != nil {
		return t.router.add(batch)
	}
	known := t.Len()
	ids := table.FindKeys(batch, &t.table, t.table.Add)
	t.ids = ids
	size := t.size()
	if err := t.spec.checkSize(size); err != nil {
		return err
	}
	if t.pool != nil && t.spec.tallyBytes(size) > t.pool.workerBytes {
		if err := t.pool.take(t, known); err != nil {
			return err
		}
		return t.router.add(batch)
	}
	t.addMoments(ids, batch.Numbers)
	t.addBands(ids, batch.Numbers(0), t.observer.Observe(batch, ids, t))
	return nil
}

func (t *tally) addMoments(ids []int32, valuesOf func(aggregate int) []float64) {
	t.fit()
	for j := range t.moments {
		t.moments[j].Add(ids, valuesOf(j))
	}
}

func (t *tally) addBands(ids []int32, values []float64, tickets []uint64) {
	if t.bandLimit > 1 {
		bands.Add(t.bands, ids, values, tickets, t.bandLimit)
	}
}

// Len implements [shortlist.Strata].
func (t *tally) Len() int { return t.table.Len() }

// Rows implements [shortlist.Strata].
func (t *tally) Rows(id int) int64 { return t.moments[0].Rows(id) }

// Counters implements [shortlist.Strata].
func (t *tally) Counters() []bands.Counter { return t.bands }

// RoughNeed implements [shortlist.Strata].
func (t *tally) RoughNeed(id int) float64 {
	if len(t.spec.Aggregates) == 0 {
		return float64(t.Rows(id))
	}
	squared := 0.0
	for j, aggregate := range t.spec.Aggregates {
		cv := t.moments[j].RoughCV(id)
		squared += aggregate.Priority * cv * cv
	}
	return math.Sqrt(squared)
}

// fit sizes everything to the strata seen so far.
func (t *tally) fit() {
	count := t.table.Len()
	for j := range t.moments {
		t.moments[j].Extend(count)
	}
	t.limitBands(bands.Limit(count))
	if t.bandLimit > 1 {
		t.bands = large.Extend(t.bands, count)
	}
}

// limitBands lowers the number of bands that a stratum may have.
func (t *tally) limitBands(limit int) {
	t.bandLimit = min(t.bandLimit, limit)
	if t.bandLimit == 1 {
		t.bands = nil
	}
}

func (t *tally) size() size {
	s := size{strata: int64(t.Len()), keyBytes: int64(t.table.TextBytes())}
	for j := range t.moments {
		s.farBytes += t.moments[j].FarBytes()
	}
	return s
}

func (t *tally) merge(other *tally) {
	t.absorb(other, t.table.AddAll(&other.table), parallel.Ranges)
}

// absorb adds the strata of other to those of t with the given numbers. If no number repeats,
// ranges may work in parallel.
func (t *tally) absorb(other *tally, ids []int32, ranges func(count int, work func(from, to int))) {
	t.limitBands(other.bandLimit)
	t.fit()
	t.observer.Absorb(other.observer, ids, t.Len())
	for j := range t.moments {
		t.moments[j].Merge(&other.moments[j], ids)
	}
	if t.bandLimit > 1 {
		ranges(len(ids), func(from, to int) {
			for id := from; id < to; id++ {
				t.bands[ids[id]].Merge(&other.bands[id], t.bandLimit)
			}
		})
	}
	*other = tally{}
}

// copyStrata adds some strata of other to t.
func (t *tally) copyStrata(other *tally, from []int32) {
	t.table.Reserve(len(from))
	into := make([]int32, 0, len(from))
	var finder keys.Finder
	var list keys.List
	for some := range slices.Chunk(from, table.BatchRows) {
		list.Reset()
		for _, id := range some {
			list.Append(other.table.Key(int(id)))
		}
		into = append(into, finder.AddList(&t.table, &list)...)
	}
	t.limitBands(other.bandLimit)
	t.fit()
	for j := range t.moments {
		for i, id := range from {
			t.moments[j].MergeGroup(int(into[i]), &other.moments[j], int(id))
		}
	}
	if t.bandLimit > 1 {
		for i, id := range from {
			t.bands[into[i]].Merge(&other.bands[id], t.bandLimit)
		}
	}
}
