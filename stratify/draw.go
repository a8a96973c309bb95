package stratify

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"example.com/strata/rows"
	"example.com/strata/stats"
)

// Draw is pass 2. It reads source again and keeps, in each cell of each stratum, the rows with
// the smallest keyed hash of their position. It fails with [rows.ErrChanged] unless source has
// the rows that pass 1 read. Memory follows the sample's size, whatever the number of workers.
//
// If pass 1 was told of this draw by [Run.Next], it mostly knows those rows, and only they are read.
func (p *Plan) Draw(ctx context.Context, source rows.Source, seed uint64, run Run) (*Sample, error) {
	if err := CheckColumns(&p.Schema); err != nil {
		return nil, err
	}
	if p.Rows() > math.MaxUint32 {
		return nil, fmt.Errorf("a sample is held in memory, and can have up to %d rows", math.MaxUint32)
	}
	if sample, err := p.drawFromShortlist(ctx, source, seed, run); sample != nil || err != nil {
		return sample, err
	}
	aggregates := 1
	if p.Report.Bad > 0 {
		aggregates = len(p.Spec.Aggregates) // any of them may have made a row bad
	} else if p.Budget.Draw == stats.Plain {
		aggregates = 0
	}
	query, err := p.replayQuery(source, aggregates, run)
	if err != nil {
		return nil, err
	}
	design := &Design{p, seed}
	if query.Sparse = p.Report.Bad == 0; run.Remote != nil {
		var stored bytes.Buffer
		if err := design.Save(&stored); err != nil {
			return nil, err
		}
		query.Recipe = rows.Recipe{Name: DrawRecipe, Settings: stored.Bytes()}
	}
	newPicker := design.newPickers()
	if err := p.replay(ctx, source, query, func() rows.State { return newPicker() }); err != nil {
		return nil, err
	}
	drawn := newPicker().reservoir
	if !drawn.isFull() {
		return nil, errOtherRows
	}
	return drawn.sample(p, seed), nil
}

// newPickers returns what makes pickers that share one reservoir.
func (d *Design) newPickers() func() *picker {
	var r *reservoir
	var group sync.WaitGroup
	group.Go(func() { r = newReservoir(d.Plan, d.Seed) })
	index := d.newIndex()
	group.Wait()
	return func() *picker { return &picker{reservoir: r, sparse: d.Report.Bad == 0, finder: index.newFinder()} }
}

// replayQuery reads the keys and the first so many aggregates as pass 1 did.
func (s *Statistics) replayQuery(source rows.Source, aggregates int, run Run) (rows.Query, error) {
	query, err := s.Spec.query(source.Schema(), aggregates, run)
	if err != nil {
		return query, fmt.Errorf("%w since pass 1: %w", rows.ErrChanged, err)
	}
	query.Conventions = slices.Clone(s.Report.Conventions[:aggregates])
	return query, nil
}

// replay folds the rows of pass 1 again, and fails if they are not the same.
func (s *Statistics) replay(ctx context.Context, source rows.Source, query rows.Query, newState func() rows.State) error {
	_, report, err := rows.Fold(ctx, source, query, newState)
	var bad *rows.RowError
	switch {
	case errors.As(err, &bad):
		return fmt.Errorf("%w since pass 1: %s: %s", rows.ErrChanged, bad.Where, bad.Reason)
	case err != nil:
		return err
	case report.Rows != s.Report.Rows:
		return fmt.Errorf("%w since pass 1: it had %d rows and now has %d", rows.ErrChanged, s.Report.Rows, report.Rows)
	case report.Fingerprint != s.Report.Fingerprint:
		return errOtherRows
	}
	return nil
}

var errOtherRows = fmt.Errorf("%w since pass 1: it has other rows now", rows.ErrChanged)
