package stratify

import (
	"context"
	"fmt"

	"example.com/strata/internal/base/cluster"
	"example.com/strata/internal/base/table"
	"example.com/strata/rows"
	"example.com/strata/stratify/internal/shortlist"
)

// Measure is pass 1. It reads the keys and aggregates of every row of source, and infers the types
// that source does not declare.
func Measure(ctx context.Context, source rows.Source, spec Spec, run Run) (*Statistics, error) {
	m, err := measure(ctx, source, spec, run, nil)
	if err != nil {
		return nil, err
	}
	return m.statistics, nil
}

// A measurement is pass 1 with what its observer needs afterwards.
type measurement struct {
	statistics *Statistics
	// total is nil unless it has an observer. The i-th stratum is the one that it numbers order[i].
	total *tally
	order []int32
	// index is nil unless there was an observer.
	index *table.Index
}

// draw returns the sample without its text, or false if the observer cannot give it.
func (m *measurement) draw(plan *Plan) ([]Row, bool) {
	if m.total == nil {
		return nil, false
	}
	return m.total.observer.Draw(plan.forReservoir(), m.order, m.total.bands)
}

// measure gives each worker an observer, if newObserver is set and single rows can be read again.
func measure(ctx context.Context, source rows.Source, spec Spec, run Run, newObserver func() *shortlist.List) (*measurement, error) {
	spec, err := spec.resolve(ctx, source, run.Workers)
	if err != nil {
		return nil, err
	}
	query, err := spec.query(source.Schema(), run)
	if err != nil {
		return nil, err
	}
	if !spec.NoTypes || source.Schema().Declared {
		query.Infer = table.AllColumns
	}
	query.WantsRows = run.wantsRows
	m := &measurement{}
	if newObserver != nil && !spec.NoBands && !cluster.IsRemote(ctx) {
		m.index = table.NewIndex(source, &query)
	}
	var shared *pool
	query.Begin = func(workers int) { shared = newPool(&spec, workers) }
	states, report, err := cluster.Fold(ctx, source, query, spec.recipe, func() *tally {
		t := newTally(&spec)
		t.pool = shared
		if m.index != nil {
			t.observer = newObserver()
		}
		return t
	})
	switch {
	case err != nil:
		return nil, err
	case report.Rows == 0 && report.Bad > 0:
		return nil, fmt.Errorf("%w but %d bad ones", rows.ErrNoRows, report.Bad)
	case report.Rows == 0 && source.Schema().Rules.Filter != "":
		return nil, fmt.Errorf("%w that pass the filter", rows.ErrNoRows)
	case report.Rows == 0:
		return nil, rows.ErrNoRows
	}
	all, err := combine(states)
	if err != nil {
		return nil, err
	}
	found := all.size()
	if err := spec.checkSize(found); err != nil {
		return nil, err
	}
	if spec.FoldKeys {
		all = all.foldKeys()
	}
	s := &Statistics{Spec: spec, Schema: *source.Schema(), Report: *report}
	s.Strata, m.order = all.strata()
	if all[0].observer.IsActive() {
		m.total = all[0]
	}
	s.Schema.Types, s.Report.Types, s.Report.Forms = report.Types, nil, nil
	admit := func(groupings, groups int64) error { return spec.checkGroups(found, groupings, groups) }
	if err := s.computeGammas(task{ctx, run.Planning}, admit); err != nil {
		return nil, err
	}
	if run.Measured != nil {
		run.Measured(s)
	}
	m.statistics = s
	return m, nil
}
