package stratify

import (
	"cmp"
	"math"
	"strings"

	"example.com/strata/internal/base/fault"
	"example.com/strata/internal/base/keys"
	"example.com/strata/internal/base/large"
	"example.com/strata/internal/base/parallel"
	"example.com/strata/rows"
	"example.com/strata/stats"
	"example.com/strata/stratify/internal/bands"
	"example.com/strata/stratify/internal/shortlist"
)

// A tally is the state of pass 1.
type tally struct {
	spec      *Spec
	table     keys.Table
	finder    keys.Finder
	moments   []stats.Moments // of each aggregate
	bands     []bands.Counter
	bandLimit int
	observer  *shortlist.List // nil unless the draw is known, and small enough
}

func newTally(spec *Spec) *tally {
	t := &tally{spec: spec, moments: make([]stats.Moments, len(spec.Aggregates)), bandLimit: stats.MaxBands}
	if spec.NoBands {
		t.bandLimit = 1
	}
	return t
}

func (t *tally) Add(batch *rows.Batch) error {
	offsets, data := batch.Keys()
	ids := t.finder.Find(&t.table, offsets, data, t.table.Add)
	t.fit()
	for j := range t.moments {
		t.moments[j].Add(ids, batch.Numbers(j))
	}
	tickets := t.observer.Observe(batch, ids, t)
	if t.bandLimit > 1 {
		bands.Add(t.bands, ids, batch.Numbers(0), tickets, t.bandLimit)
	}
	return t.checkLimit()
}

// Len implements [shortlist.Strata].
func (t *tally) Len() int { return t.table.Len() }

// Rows implements [shortlist.Strata].
func (t *tally) Rows(id int) int64 { return t.moments[0].Rows(id) }

// Counters implements [shortlist.Strata].
func (t *tally) Counters() []bands.Counter { return t.bands }

// RoughNeed implements [shortlist.Strata].
func (t *tally) RoughNeed(id int) float64 {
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
	t.bandLimit = min(t.bandLimit, bands.Limit(count))
	if t.bandLimit > 1 {
		t.bands = large.Extend(t.bands, count)
	} else {
		t.bands = nil
	}
}

func (t *tally) checkLimit() error {
	if limit := cmp.Or(t.spec.MaxStrata, DefaultMaxStrata); t.table.Len() > limit {
		return fault.New(fault.MaxStrata, "the keys %q make more than %d strata; is one of them an id?", t.spec.Keys, limit)
	}
	return nil
}

func (t *tally) merge(other *tally) {
	t.absorb(other, t.table.AddAll(&other.table), parallel.Ranges)
}

// absorb adds the strata of other to those of t with the given numbers. If no number repeats,
// ranges may work in parallel.
func (t *tally) absorb(other *tally, ids []int32, ranges func(count int, work func(from, to int))) {
	t.bandLimit = min(t.bandLimit, other.bandLimit)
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

// foldKeys merges look-alike strata under their most common spelling, without outer spaces.
func (t *tally) foldKeys() *tally {
	var folded keys.Table
	var commonest []int
	ids := make([]int32, t.table.Len())
	for _, id := range keys.Order(t.table.Len(), t.table.Key) {
		ids[id] = folded.Add(keys.AppendFolded(nil, string(t.table.Key(int(id)))))
		if int(ids[id]) == len(commonest) {
			commonest = append(commonest, int(id))
		} else if t.Rows(int(id)) > t.Rows(commonest[ids[id]]) {
			commonest[ids[id]] = int(id)
		}
	}
	merged := newTally(t.spec)
	for _, id := range commonest {
		values := keys.Split(string(t.table.Key(id)))
		for i := range values {
			values[i] = strings.TrimSpace(values[i])
		}
		merged.table.Add([]byte(keys.Join(values)))
	}
	merged.observer = t.observer.Empty()
	merged.absorb(t, ids, func(count int, work func(from, to int)) { work(0, count) })
	return merged
}

func (t *tally) strata(order []int32) []Stratum {
	names := t.table.Strings()
	strata, more := large.Make[Stratum](len(order)), len(t.moments)-1
	others := make([]stats.Summary, len(order)*more)
	parallel.Ranges(len(order), func(from, to int) {
		for i, summary := range t.moments[0].Summaries(order[from:to]) {
			i += from
			id, s := int(order[i]), &strata[i]
			s.Rows, s.Values, s.Others = t.Rows(id), summary, others[i*more:(i+1)*more]
			if t.bandLimit > 1 {
				s.Bands = t.bands[id].Bands(t.bandLimit)
			}
		}
		for j := range more {
			for i, summary := range t.moments[j+1].Summaries(order[from:to]) {
				strata[from+i].Others[j] = summary
			}
		}
		for i := from; i < to; i++ {
			strata[i].Key = Key(names(int(order[i]))) // in a loop of its own, its cache misses overlap
		}
	})
	return strata
}
