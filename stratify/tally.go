package stratify

import (
	"cmp"
	"fmt"
	"strings"

	"example.com/strata/internal/keys"
	"example.com/strata/internal/large"
	"example.com/strata/internal/parallel"
	"example.com/strata/rows"
	"example.com/strata/stats"
)

// A tally is the state of pass 1.
type tally struct {
	spec   *Spec
	table  keys.Table
	finder keys.Finder
	// missing counts the rows without a value of the first aggregate; its moments count the rest.
	missing   []int64
	moments   [][]stats.Moments
	bands     []stats.BandCounter
	bandLimit int
	shortlist *shortlist // nil unless the draw is known, and small enough
}

func newTally(spec *Spec) *tally {
	t := &tally{spec: spec, moments: make([][]stats.Moments, len(spec.Aggregates)), bandLimit: stats.MaxBands}
	if spec.NoBands {
		t.bandLimit = 1
	}
	return t
}

func (t *tally) Add(batch *rows.Batch) error {
	ids := t.finder.Find(&t.table, batch, func(key []byte) int32 { return t.table.Add(key) })
	t.fit()
	for j, moments := range t.moments {
		large.Prefetch(moments, ids)
		stats.AddMoments(moments, ids, batch.Numbers(j))
	}
	values := batch.Numbers(0)
	var hashes []uint64
	if t.shortlist != nil {
		hashes = t.shortlist.add(ids, values, batch.Positions())
	}
	if t.bandLimit > 1 {
		stats.AddBands(t.bands, ids, values, hashes, t.bandLimit)
	}
	if batch.Column(0).NullN() > 0 {
		for i, x := range values {
			if x != x {
				t.missing[ids[i]]++
			}
		}
	}
	if t.shortlist != nil && t.shortlist.isFull() && !t.shortlist.prune(t, batch.Progress()) {
		t.shortlist = nil
	}
	return t.checkLimit()
}

// fit sizes everything to the strata seen so far.
func (t *tally) fit() {
	count := t.table.Len()
	t.missing = large.Extend(t.missing, count)
	for j := range t.moments {
		t.moments[j] = large.Extend(t.moments[j], count)
	}
	if t.bandLimit = min(t.bandLimit, stats.BandLimit(count)); t.bandLimit > 1 {
		t.bands = large.Extend(t.bands, count)
	} else {
		t.bands, t.shortlist = nil, nil
	}
	if t.shortlist != nil {
		t.shortlist.fit(count)
	}
}

func (t *tally) checkLimit() error {
	if limit := cmp.Or(t.spec.MaxStrata, DefaultMaxStrata); t.table.Len() > limit {
		return fmt.Errorf("the keys %q make more than %d strata; is one of them an id? If so many are meant, raise -max-strata", t.spec.Keys, limit)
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
	if t.fit(); other.shortlist == nil {
		t.shortlist = nil
	} else if t.shortlist != nil {
		t.shortlist.absorb(other.shortlist, ids)
	}
	ranges(len(ids), func(from, to int) {
		for id := from; id < to; id++ {
			into := ids[id]
			t.missing[into] += other.missing[id]
			for j, moments := range t.moments {
				moments[into].Merge(&other.moments[j][id])
			}
			if t.bandLimit > 1 {
				t.bands[into].Merge(&other.bands[id], t.bandLimit)
			}
		}
	})
	*other = tally{}
}

func (t *tally) rows(id int) int64 { return t.missing[id] + t.moments[0][id].Count() }

// foldKeys merges look-alike strata under their most common spelling, without outer spaces.
func (t *tally) foldKeys() *tally {
	var folded keys.Table
	var commonest []int
	ids := make([]int32, t.table.Len())
	for _, id := range keys.Order(t.table.Len(), t.table.Key) {
		ids[id] = folded.Add(keys.AppendFolded(nil, string(t.table.Key(int(id)))))
		if int(ids[id]) == len(commonest) {
			commonest = append(commonest, int(id))
		} else if t.rows(int(id)) > t.rows(commonest[ids[id]]) {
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
	if t.shortlist != nil {
		merged.shortlist = &shortlist{index: t.shortlist.index, key: t.shortlist.key}
	}
	merged.absorb(t, ids, func(count int, work func(from, to int)) { work(0, count) })
	return merged
}

func (t *tally) strata(order []int32) []Stratum {
	names := t.table.Strings()
	strata, more := large.Make[Stratum](len(order)), len(t.moments)-1
	others := make([]stats.Summary, len(order)*more)
	parallel.Ranges(len(order), func(from, to int) {
		var summarizer stats.Summarizer
		for i := from; i < to; i++ {
			if (i-from)%256 == 0 {
				large.Prefetch(t.moments[0], order[i:min(i+256, to)])
				large.Prefetch(t.missing, order[i:min(i+256, to)])
			}
			id, s := int(order[i]), &strata[i]
			s.Key, s.Rows, s.Values = Key(names(id)), t.rows(id), summarizer.Summary(&t.moments[0][id])
			if t.bandLimit > 1 {
				s.Bands = t.bands[id].Bands(t.bandLimit)
			}
			s.Others = others[i*more : (i+1)*more]
			for j := range s.Others {
				s.Others[j] = summarizer.Summary(&t.moments[j+1][id])
			}
		}
	})
	return strata
}
