package rows

import (
	"context"
	"fmt"
	"slices"

	"example.com/strata/rows/internal/csvscan"
	"example.com/strata/rows/internal/number"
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

type span = number.Span

// A table is a run of well-formed rows that a reader has indexed.
type table interface {
	rowCount() int
	// fields sets out to the text of one column from row from on. Data has spare capacity for
	// wide loads, and lasts as long as the batch. The spans' sizes add up to no more than room.
	fields(column, from int, out []span) (data []byte, room int)
	// appendRow appends all columns as standard CSV.
	appendRow(dst []byte, row int) []byte
	// raw returns the row as it was written, and its offset in the table.
	raw(row int) (text []byte, offset int)
}

// A frame places a table within its source.
type frame struct {
	table
	// Row i has position firstPosition + i and lies at base + its offset in the table,
	// unless offsets lists the rows' places: then its position is firstPosition + offsets[i].
	firstPosition int64
	part          int
	base          int64
	offsets       []int64
}

func (f *frame) offset(row int) int64 {
	if f.offsets != nil {
		return f.offsets[row]
	}
	_, offset := f.raw(row)
	return f.base + int64(offset)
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

// A foundColumn is a JSON path and where one worker first saw it.
type foundColumn struct {
	Name  string
	Place Place
}

func addFoundColumns(schema *Schema, outcomes []*Outcome) error {
	var found []foundColumn
	for _, outcome := range outcomes {
		found = append(found, outcome.Columns...)
	}
	slices.SortStableFunc(found, func(a, b foundColumn) int { return a.Place.compare(b.Place) })
	known := map[string]bool{}
	for _, name := range schema.Columns {
		known[name] = true
	}
	for _, column := range found {
		if !known[column.Name] {
			known[column.Name] = true
			schema.Columns = append(schema.Columns, column.Name)
		}
	}
	return schema.Rules.checkColumnCount(len(schema.Columns))
}

func (r Rules) checkColumnCount(count int) error {
	if count > r.maxColumns() {
		return fmt.Errorf("the input has more than %d columns; raise -max-columns if that is right", r.maxColumns())
	}
	return nil
}

func (r Rules) rowTooLong() error {
	return fmt.Errorf("a row is longer than %d bytes; look for a quote that is never closed, or raise -max-row-bytes", r.maxRowBytes())
}
