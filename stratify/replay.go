package stratify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"

	"example.com/strata/internal/base/table"
	"example.com/strata/rows"
)

var errOtherRows = fmt.Errorf("%w since pass 1: it has other rows now", rows.ErrChanged)

// replayQuery reads the keys and the aggregates as pass 1 did.
func (s *Statistics) replayQuery(source rows.Source, run Run) (rows.Query, error) {
	query, err := s.Spec.query(source.Schema(), run)
	if err != nil {
		return query, fmt.Errorf("%w since pass 1: %w", rows.ErrChanged, err)
	}
	query.Conventions, query.EmptyKeys = slices.Clone(s.Report.Conventions), s.Schema.Declared
	return query, nil
}

// checkReplay refuses the result of a fold that did not see the rows of pass 1.
func (s *Statistics) checkReplay(report *rows.Report, err error) error {
	bad, isBad := errors.AsType[*rows.RowError](err)
	switch {
	case isBad:
		return fmt.Errorf("%w since pass 1: %s", rows.ErrChanged, bad.Error())
	case err != nil:
		return err
	case report.Rows != s.Report.Rows:
		return fmt.Errorf("%w since pass 1: it had %d rows and now has %d", rows.ErrChanged, s.Report.Rows, report.Rows)
	case report.Fingerprint != s.Report.Fingerprint:
		return errOtherRows
	}
	return nil
}

// Replay reads the rows of pass 1 again. It gives each batch to a state of newState, with the
// stratum of each row. The batches have the aggregates as their numbers, and follow the query's Text,
// Typed, Borrows, KeysOnDemand and Except. It fails with [rows.ErrChanged] unless the rows are the same.
func (s *Statistics) Replay(ctx context.Context, source rows.Source, more rows.Query, newState func(strataOf func(*rows.Batch) ([]int32, error)) rows.State) error {
	if err := table.Repeat(ctx, source, &s.Schema, more.Workers); err != nil {
		return err
	}
	query, err := s.replayQuery(source, Run{Workers: more.Workers, Progress: more.Progress})
	if err != nil {
		return err
	}
	query.Text, query.Typed, query.Types, query.Except = more.Text, more.Typed, more.Types, more.Except
	query.Borrows, query.KeysOnDemand = more.Borrows, more.KeysOnDemand
	index := s.newIndex()
	_, report, err := rows.Fold(ctx, source, query, func() rows.State { return newState(index.newFinder().find) })
	return s.checkReplay(report, err)
}

// completed returns statistics that have all that a draw needs. Merged ones lack the inferred
// types, and those of format 1 the fingerprint as well, so their source is read once more.
func (s *Statistics) completed(ctx context.Context, source rows.Source, run Run) (*Statistics, error) {
	if err := s.checkColumns(ctx, source, run); err != nil {
		return nil, err
	}
	if s.Schema.Types != nil || s.Spec.NoTypes {
		return s, nil
	}
	spec := s.Spec
	spec.MaxStrata, spec.MaxMemory = max(len(s.Strata), cmp.Or(spec.MaxStrata, DefaultMaxStrata)), math.MaxInt64 // These strata have fitted before.
	again, err := Measure(ctx, source, spec, Run{Workers: run.Workers, Progress: run.Progress})
	if err != nil {
		return nil, s.checkReplay(nil, err)
	}
	if !s.isFormat1 {
		complete := *s
		complete.Schema.Types = again.Schema.Types
		return &complete, nil
	}
	if !slices.EqualFunc(s.Strata, again.Strata, isSameInFormat1) {
		return nil, errOtherRows
	}
	return again, nil
}

func isSameInFormat1(stored, now Stratum) bool {
	a, b := stored.Values, now.Values
	return stored.Key == now.Key && stored.Rows == now.Rows && reflect.DeepEqual(stored.Bands, now.Bands) &&
		a.Count == b.Count && a.Mean == b.Mean && a.StdDev == b.StdDev
}

// checkColumns refuses a source whose rows would not fit the sample's header.
func (s *Statistics) checkColumns(ctx context.Context, source rows.Source, run Run) error {
	if err := table.Repeat(ctx, source, &s.Schema, run.Workers); err != nil {
		return err
	}
	schema := source.Schema()
	if schema.MayGrow() && len(schema.Columns) < len(s.Schema.Columns) {
		if _, err := rows.Scan(ctx, source, rows.Query{Workers: run.Workers}); err != nil {
			return s.checkReplay(nil, err)
		}
	}
	if !slices.Equal(schema.Columns, s.Schema.Columns) {
		return fmt.Errorf("%w since pass 1: it has other columns now", rows.ErrChanged)
	}
	return nil
}
