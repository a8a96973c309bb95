package rows

import (
	"context"
	"fmt"
	"slices"

	"example.com/strata/rows/internal/csvscan"
)

// A RowError says why a row cannot be used.
type RowError struct {
	// Where names the file and line, or the partition and offset.
	Where  string
	Reason string
	// Row is the row as it was written.
	Row string

	place Place
}

func (e *RowError) Error() string {
	return fmt.Sprintf("%s: %s (to leave such rows out, use -bad-rows skip)", e.Where, e.Reason)
}

// A Sink turns what one [Reader] delivers into batches for one state.
type Sink struct {
	fold   *fold
	schema *Schema
	state  State
	index  int64
	split  Split

	report    Report
	bad       []*RowError
	found     []foundColumn
	batcher   batcher
	validator csvscan.Validator
}

func newSink(f *fold, state State) *Sink {
	s := &Sink{fold: f, schema: f.source.Schema(), state: state}
	s.batcher.init(s)
	return s
}

func (s *Sink) outcome() *Outcome {
	outcome := &Outcome{Report: s.report, Columns: s.found}
	for _, column := range s.batcher.numbers {
		outcome.Evidence = append(outcome.Evidence, column.evidence)
	}
	return outcome
}

// AddFingerprint adds a hash of some rows and their positions to the fold's fingerprint.
func (s *Sink) AddFingerprint(hash uint64) { s.report.Fingerprint += hash }

// AddOrigin counts rows toward [Report.Origins].
func (s *Sink) AddOrigin(origin string, tally Tally) { s.report.addOrigin(origin, tally) }

// abandoned reports that no more is wanted of this split: an earlier one has failed.
func (s *Sink) abandoned() bool { return s.index >= s.fold.failedAt.Load() }

// awaitStart returns where the split before ended. It must be followed by passEnd.
func (s *Sink) awaitStart() (Cursor, error) {
	if err := s.fold.await(&s.fold.scanned, s.index); err != nil {
		return Cursor{}, err
	}
	return s.fold.cursor, nil
}

func (s *Sink) passEnd(end Cursor) {
	s.fold.cursor = end
	s.fold.advance(&s.fold.scanned)
}

func (s *Sink) place(offset int64) Place { return Place{s.split.Part, offset} }

func (s *Sink) errorAt(offset int64, format string, args ...any) error {
	return fmt.Errorf("%s: %w", s.fold.source.Describe(s.place(offset)), fmt.Errorf(format, args...))
}

func (s *Sink) reject(offset int64, row []byte, reason string) {
	s.report.Bad++
	s.report.BadLines += 1 + int64(countLineEnds(row))
	if !s.schema.Rules.SkipBad || s.fold.query.Reject != nil {
		s.bad = append(s.bad, &RowError{Reason: reason, Row: string(row), place: s.place(offset)})
	}
}

func (s *Sink) rejectRow(f *frame, row int, reason string) {
	text, _ := f.raw(row)
	s.reject(f.offset(row), text, reason)
}

func (s *Sink) sortBad() {
	slices.SortFunc(s.bad, func(a, b *RowError) int { return a.place.compare(b.place) })
}

// emit adds the frame's rows to the state, and fails if any row so far was bad.
func (s *Sink) emit(f *frame) error {
	if s.abandoned() {
		return context.Canceled
	}
	for from := 0; from < f.rowCount(); from += BatchRows {
		batch, err := s.batcher.build(f, from, min(BatchRows, f.rowCount()-from))
		if err != nil {
			return err
		}
		s.report.Rows += batch.NumRows()
		if err := s.state.Add(batch); err != nil {
			return err
		}
	}
	if len(s.bad) > 0 && !s.schema.Rules.SkipBad {
		s.sortBad()
		s.bad[0].Where = s.fold.source.Describe(s.bad[0].place)
		return s.bad[0]
	}
	return nil
}

func (s *Sink) endSplit() error {
	ordered, isOrdered := s.state.(OrderedState)
	if !isOrdered && s.fold.query.Reject == nil {
		return nil
	}
	if err := s.fold.await(&s.fold.ended, s.index); err != nil {
		return err
	}
	s.sortBad()
	for _, bad := range s.bad {
		bad.Where = s.fold.source.Describe(bad.place)
		if err := s.fold.query.Reject(bad); err != nil {
			return err
		}
	}
	s.bad = s.bad[:0]
	if isOrdered {
		if err := ordered.EndSplit(); err != nil {
			return err
		}
	}
	s.fold.advance(&s.fold.ended)
	return nil
}

// Mix combines the hash of some rows with their position, for [Sink.AddFingerprint].
func Mix(hash uint64, position int64) uint64 {
	hash = (hash ^ uint64(position)) * 0x9e3779b97f4a7c15
	return hash ^ hash>>32
}

// accept records the findings of a scan whose start was verified.
func (s *Sink) accept(found *findings, data []byte, offsetOf func(int) int64) error {
	s.report.Blank += int64(found.blank)
	for _, column := range found.columns {
		s.found = append(s.found, foundColumn{column.name, s.place(offsetOf(column.offset))})
	}
	found.columns = found.columns[:0]
	for _, bad := range found.bad {
		if bad.fatal {
			return s.errorAt(offsetOf(bad.begin), "%s", bad.reason)
		}
		text := data[bad.begin:bad.end]
		s.reject(offsetOf(bad.begin), text, fmt.Sprintf("%s: %s", bad.reason, excerpt(text)))
	}
	return nil
}
