package table

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"example.com/strata/internal/base/fault"
)

// A Sink takes what one [Reader] delivers.
type Sink struct{ feed Feed }

// A Feed is a sink as Strata's own formats see it. It turns their chunks into batches for one state.
type Feed struct {
	fold   *fold
	schema *Schema
	state  State
	index  int64
	split  Split

	report   Report
	bad      []*RowError
	firstBad *BadPlace
	found    []FoundColumn
	batcher  batcher
	profiler *profiler // nil unless types are inferred from text
	records  recordChunk
	deriver  *deriver // nil unless the source has expressions
	skipper  *Skipper
	// badPassing counts the bad rows that had passed the filter.
	badPassing int64
}

// FeedOf returns the inside of a sink.
func FeedOf(sink *Sink) *Feed { return &sink.feed }

func newSink(run *fold, state State) *Sink {
	schema := run.source.Schema()
	sink := &Sink{Feed{fold: run, schema: schema.Input(), state: state, skipper: NewSkipper(schema.Rules)}}
	f := FeedOf(sink)
	f.deriver = newDeriver(f, schema)
	f.batcher.init(f, schema)
	f.profiler = newProfiler(schema, &run.query)
	return sink
}

func (f *Feed) outcome() *Outcome {
	outcome := &Outcome{Report: f.report, Columns: f.found, FirstBad: f.firstBad, BadPassing: f.badPassing}
	for _, column := range f.batcher.numbers {
		outcome.Evidence = append(outcome.Evidence, column.evidence)
		outcome.AreIntegers = append(outcome.AreIntegers, column.mayBeIntegers)
	}
	if f.profiler != nil {
		outcome.Profiles = f.profiler.profiles()
	}
	return outcome
}

// Schema returns that of the whole source, as its format delivers it; see [Schema.Input].
func (f *Feed) Schema() *Schema { return f.schema }

// Query returns the fold's query.
func (f *Feed) Query() *Query { return &f.fold.query }

// Infers reports whether the fold looks at every cell, to infer types.
func (f *Feed) Infers() bool { return f.profiler != nil }

// AddFingerprint adds a hash of some rows to the fold's fingerprint.
func (f *Feed) AddFingerprint(hash uint64) { f.report.Fingerprint += hash }

// Mix combines the hash of some rows with their position, for [Feed.AddFingerprint].
func Mix(hash uint64, position int64) uint64 {
	hash = (hash ^ uint64(position)) * 0x9e3779b97f4a7c15
	return hash ^ hash>>32
}

// AddOrigin counts rows toward [Report.Origins].
func (f *Feed) AddOrigin(origin string, tally Tally) { f.report.addOrigin(origin, tally) }

// abandoned reports that no more is wanted of this split: an earlier one has failed.
func (f *Feed) abandoned() bool { return f.index >= f.fold.failedAt.Load() }

// MustGuess reports that the fold starts in the middle of its source, at an unknown offset.
func (f *Feed) MustGuess() bool { return f.fold.guesses }

// AwaitStart returns where the split before ended. If nothing was read before, the offset is the
// reader's guess. It must be followed by PassEnd.
func (f *Feed) AwaitStart(guess int64, isCertain bool) (Cursor, error) {
	if err := f.fold.await(&f.fold.scanned, f.index); err != nil {
		return Cursor{}, err
	}
	start := f.fold.cursor
	if start.Offset == unknownOffset && !isCertain {
		f.fold.guess = guess
	}
	if start.Offset == unknownOffset || isCertain {
		start.Offset = guess
	}
	if index := f.fold.query.index; index != nil {
		index.splits[f.index].firstRow = start.Row
	}
	return start, nil
}

// PassEnd lets the next split start.
func (f *Feed) PassEnd(end Cursor) {
	f.fold.cursor = end
	f.fold.advance(&f.fold.scanned)
}

// TakePositions returns the position of the first of a split's rows, which are so many.
func (f *Feed) TakePositions(count int64) (int64, error) {
	start, err := f.AwaitStart(0, true)
	if err == nil {
		f.PassEnd(Cursor{Row: start.Row + count})
	}
	return start.Row, err
}

// ErrorAt says where in the split's part an error is.
func (f *Feed) ErrorAt(offset int64, err error) error {
	return fmt.Errorf("%s: %w", f.fold.source.Describe(Place{f.split.Part, offset}), err)
}

// Reject counts a row that is not well formed.
func (f *Feed) Reject(offset int64, row []byte, reason string) {
	f.RejectCurable(offset, row, reason, "")
}

// RejectCurable is [Feed.Reject] for a row that a setting would cure.
func (f *Feed) RejectCurable(offset int64, row []byte, reason string, cure fault.Cure) {
	f.reject(Place{f.split.Part, offset}, row, flaw{reason + ": " + fault.Excerpt(row), cure})
}

// A flaw is what makes a row bad.
type flaw struct {
	reason string
	cure   fault.Cure
}

func (f *Feed) reject(place Place, row []byte, why flaw) {
	f.report.Bad++
	f.firstBad = earlierBad(f.firstBad, &BadPlace{place, why.reason})
	f.report.BadLines += 1 + int64(CountLineEnds(row))
	if !f.schema.Rules.SkipBad || f.fold.query.Reject != nil {
		f.bad = append(f.bad, &RowError{Reason: why.reason, Row: string(row), place: place, cure: why.cure})
	}
}

func (f *Feed) rejectRow(frame *Frame, row int, why flaw) {
	text, _ := frame.Raw(row)
	f.reject(frame.place(row), text, why)
}

func (f *Feed) sortBad() {
	slices.SortFunc(f.bad, func(a, b *RowError) int { return a.place.compare(b.place) })
}

// Accept records the findings of a scan whose start was verified.
func (f *Feed) Accept(found *Findings, data []byte, offsetOf func(int) int64) error {
	f.report.Blank += int64(found.Blank)
	f.report.Headers += int64(found.Headers)
	for _, column := range found.Columns {
		f.found = append(f.found, FoundColumn{column.Name, Place{f.split.Part, offsetOf(column.Offset)}})
	}
	found.Columns = found.Columns[:0]
	for _, bad := range found.Bad {
		if bad.Limit != nil {
			return f.ErrorAt(offsetOf(bad.Begin), bad.Limit)
		}
		f.RejectCurable(offsetOf(bad.Begin), data[bad.Begin:bad.End], bad.Reason, bad.Cure)
	}
	return nil
}

// Emit adds the frame's rows to the state, and fails if any row so far was bad.
func (f *Feed) Emit(frame *Frame) error {
	if f.abandoned() {
		return context.Canceled
	}
	frame.part = f.split.Part
	for from := 0; from < frame.Len(); from += BatchRows {
		batch, err := f.batcher.build(frame, from, min(BatchRows, frame.Len()-from))
		if err != nil {
			return err
		}
		f.report.Rows += batch.NumRows()
		if f.profiler != nil {
			f.profiler.observe(&f.batcher.wellFormed)
		}
		if f.deriver != nil && batch.NumRows() == 0 {
			continue
		}
		err = f.state.Add(batch)
		if err := cmp.Or(f.batcher.err, err); err != nil {
			return err
		}
	}
	if len(f.bad) > 0 && !f.schema.Rules.SkipBad {
		f.sortBad()
		f.bad[0].Where = f.fold.source.Describe(f.bad[0].place)
		return f.bad[0].withCures()
	}
	return nil
}

func (f *Feed) endSplit() error {
	ordered, isOrdered := f.state.(OrderedState)
	if !isOrdered && f.fold.query.Reject == nil {
		return nil
	}
	if err := f.fold.await(&f.fold.ended, f.index); err != nil {
		return err
	}
	f.sortBad()
	for _, bad := range f.bad {
		bad.Where = f.fold.source.Describe(bad.place)
		if err := f.fold.query.Reject(bad); err != nil {
			return err
		}
	}
	f.bad = f.bad[:0]
	if isOrdered {
		if err := ordered.EndSplit(); err != nil {
			return err
		}
	}
	f.fold.advance(&f.fold.ended)
	return nil
}
