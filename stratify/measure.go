package stratify

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"example.com/strata/internal/keys"
	"example.com/strata/internal/large"
	"example.com/strata/internal/parallel"
	"example.com/strata/internal/shards"
	"example.com/strata/rows"
	"example.com/strata/stats"
)

// Measure is pass 1. It reads the keys and aggregates of every row of source.
func Measure(ctx context.Context, source rows.Source, spec Spec, run Run) (*Statistics, error) {
	spec, err := spec.resolve(ctx, source, run.Workers)
	if err != nil {
		return nil, err
	}
	query, err := spec.query(source.Schema(), len(spec.Aggregates), run)
	if err != nil {
		return nil, err
	}
	query.Recipe.Name = MeasureRecipe
	if run.Remote != nil {
		if query.Recipe.Settings, err = shards.Encode(spec); err != nil {
			return nil, err
		}
	}
	states, report, err := rows.Fold(ctx, source, query, func() *tally { return newTally(&spec) })
	if err != nil {
		return nil, err
	}
	if report.Rows == 0 && report.Bad > 0 {
		return nil, fmt.Errorf("%w but %d bad ones", rows.ErrNoRows, report.Bad)
	} else if report.Rows == 0 {
		return nil, rows.ErrNoRows
	}
	total := parallel.Reduce(states, (*tally).merge)
	if err := total.checkLimit(); err != nil {
		return nil, err
	}
	if spec.FoldKeys {
		total = total.foldKeys()
	}
	s := &Statistics{Spec: spec, Schema: *source.Schema(), Report: *report, Strata: total.strata()}
	return s, s.computeGammas()
}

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
}

func newTally(spec *Spec) *tally {
	t := &tally{spec: spec, moments: make([][]stats.Moments, len(spec.Aggregates)), bandLimit: stats.MaxBands}
	if spec.NoBands {
		t.bandLimit = 1
	}
	return t
}

func (t *tally) Add(batch *rows.Batch) error {
	ids := t.finder.Find(&t.table, batch, len(t.spec.Keys), func(key []byte, _ int) int32 { return t.table.Add(key) })
	t.fit()
	for j, moments := range t.moments {
		large.Prefetch(moments, ids)
		stats.AddMoments(moments, ids, batch.Numbers(j))
	}
	values := batch.Numbers(0)
	if t.bandLimit > 1 {
		stats.AddBands(t.bands, ids, values, t.bandLimit)
	}
	if batch.Column(len(t.spec.Keys)).NullN() > 0 {
		for i, x := range values {
			if x != x {
				t.missing[ids[i]]++
			}
		}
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
		t.bands = nil
	}
}

func (t *tally) checkLimit() error {
	if limit := cmp.Or(t.spec.MaxStrata, DefaultMaxStrata); t.table.Len() > limit {
		return fmt.Errorf("the keys %q make more than %d strata; is one of them an id? If so many are meant, raise -max-strata", t.spec.Keys, limit)
	}
	return nil
}

func (t *tally) merge(other *tally) {
	t.absorb(other, t.table.AddAll(&other.table))
}

// absorb adds the strata of other to those of t with the given numbers.
func (t *tally) absorb(other *tally, ids []int32) {
	t.bandLimit = min(t.bandLimit, other.bandLimit)
	t.fit()
	for from, into := range ids {
		t.missing[into] += other.missing[from]
		for j, moments := range t.moments {
			moments[into].Merge(&other.moments[j][from])
		}
		if t.bandLimit > 1 {
			t.bands[into].Merge(&other.bands[from], t.bandLimit)
		}
	}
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
	merged.absorb(t, ids)
	return merged
}

func (t *tally) strata() []Stratum {
	order, names := keys.Order(t.table.Len(), t.table.Key), t.table.Strings()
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
