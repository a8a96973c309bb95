package stratify

import (
	"strings"

	"example.com/strata/internal/base/keys"
	"example.com/strata/internal/base/large"
	"example.com/strata/internal/base/parallel"
	"example.com/strata/stats"
)

// totals are the tallies at the end of pass 1. No two share a stratum, and the strata are numbered
// through them in turn.
type totals []*tally

func (all totals) size() (sum size) {
	for _, t := range all {
		own := t.size()
		sum = size{sum.strata + own.strata, sum.keyBytes + own.keyBytes, sum.farBytes + own.farBytes}
	}
	return sum
}

// keys returns the strata's keys, and their numbers in the order of those.
func (all totals) keys() (names []string, order []int32) {
	names = make([]string, 0, all.size().strata)
	for _, t := range all {
		names = t.table.AppendStrings(names)
	}
	return names, keys.Order(len(names), func(id int) string { return names[id] })
}

// foldKeys merges look-alike strata under their most common spelling, without outer spaces.
func (all totals) foldKeys() totals {
	names, order := all.keys()
	counts := make([]int64, 0, len(names))
	for _, t := range all {
		for id := range t.Len() {
			counts = append(counts, t.Rows(id))
		}
	}
	var folded keys.Table
	var commonest []int32
	ids := make([]int32, len(names))
	for _, id := range order {
		ids[id] = folded.Add(keys.AppendFolded(nil, names[id]))
		if int(ids[id]) == len(commonest) {
			commonest = append(commonest, id)
		} else if counts[id] > counts[commonest[ids[id]]] {
			commonest[ids[id]] = id
		}
	}
	merged := newTally(all[0].spec)
	for _, id := range commonest {
		merged.table.Add([]byte(trimmed(names[id])))
	}
	merged.observer = all[0].observer.Empty()
	for _, t := range all {
		count := t.Len()
		merged.absorb(t, ids[:count], func(count int, work func(from, to int)) { work(0, count) })
		ids = ids[count:]
	}
	return totals{merged}
}

// trimmed returns a key without the outer spaces of its values.
func trimmed(key string) Key {
	values := keys.Split(key)
	for i := range values {
		values[i] = strings.TrimSpace(values[i])
	}
	return NewKey(values...)
}

// strata rounds the sums. The i-th stratum is the one with the number order[i].
func (all totals) strata() (strata []Stratum, order []int32) {
	names, order := all.keys()
	layOut(names, order)
	places := inverse(order)
	strata = large.Make[Stratum](len(order))
	for _, t := range all {
		parallel.Ranges(t.Len(), func(from, to int) {
			const describedAtOnce = 256
			for ; from < to; from += describedAtOnce {
				end := min(from+describedAtOnce, to)
				t.describe(from, names[from:end], strata, places[from:end])
			}
		})
		names, places = names[t.Len():], places[t.Len():]
	}
	return strata, order
}

// layOut moves the text of the names into that order, in which everything later reads them.
func layOut(names []string, order []int32) {
	parallel.Ranges(len(order), func(from, to int) {
		ordered := make([]string, to-from)
		for i, id := range order[from:to] {
			ordered[i] = names[id]
		}
		text := strings.Join(ordered, "")
		for i, id := range order[from:to] {
			size := len(ordered[i])
			names[id], text = text[:size], text[size:]
		}
	})
}

// describe fills the strata at some places from those that t numbers from first on.
func (t *tally) describe(first int, names []string, strata []Stratum, places []int32) {
	large.Prefetch(strata, places)
	more := len(t.moments) - 1
	others := make([]stats.Summary, len(places)*more)
	ids := make([]int32, len(places))
	for i, place := range places {
		id, s := first+i, &strata[place]
		ids[i] = int32(id)
		s.Key, s.Rows, s.Others = Key(names[i]), t.Rows(id), others[i*more:(i+1)*more]
		if t.bandLimit > 1 {
			s.Bands = t.bands[id].Bands(t.bandLimit)
		}
	}
	for i, summary := range t.moments[0].Summaries(ids) {
		strata[places[i]].Values = summary
	}
	for j := range more {
		for i, summary := range t.moments[j+1].Summaries(ids) {
			others[i*more+j] = summary
		}
	}
}
