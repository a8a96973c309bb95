package stratify

import (
	"context"
	"fmt"

	"example.com/strata/internal/base/keys"
	"example.com/strata/internal/base/parallel"
	"example.com/strata/internal/base/shards"
	"example.com/strata/rows"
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
	if run.Remote == nil && !spec.NoBands && run.Next.suitsShortlist() {
		query.Index = rows.NewIndex(source)
	}
	states, report, err := rows.Fold(ctx, source, query, func() *tally {
		t := newTally(&spec)
		if query.Index != nil {
			t.shortlist = newShortlist(run, query.Index)
		}
		return t
	})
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
	order := keys.Order(total.table.Len(), total.table.Key)
	s := &Statistics{Spec: spec, Schema: *source.Schema(), Report: *report, Strata: total.strata(order)}
	if total.shortlist != nil {
		s.shortlist = make(chan *shortlist, 1)
		s.shortlist <- total.shortlist.finish(order, total.bands)
	}
	return s, s.computeGammas()
}
