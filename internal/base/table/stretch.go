package table

import (
	"context"

	"example.com/strata/internal/base/infer"
)

// A Cursor is where a split's rows start in its file, and how many rows come before.
type Cursor struct {
	Offset, Row int64
}

// A Stretch is the splits from From up to, but without, To.
type Stretch struct {
	From, To int
	// Start is nil if it is not known. The reader then guesses the offset, and counts rows from 0.
	Start *Cursor
}

// An Outcome is what reading some splits found, beside the state. It can be sent as a gob.
type Outcome struct {
	Report Report
	// These have an entry for each number column.
	Evidence    []evidence
	AreIntegers []bool

	FirstBad *BadPlace
	// BadPassing counts the bad rows that had passed the filter.
	BadPassing int64
	Columns    []FoundColumn
	Profiles   map[string]*infer.Profile
	// Guess is the offset at which the first row was taken to start, or -1 if that was certain.
	Guess int64
	End   Cursor
}

// FoldStretch adds a stretch of source to a state, with one worker.
func FoldStretch(ctx context.Context, source Source, q Query, stretch Stretch, state State) (*Outcome, error) {
	if err := q.findChecks(ctx, source); err != nil {
		return &Outcome{}, err
	}
	run := newFold(source, q, stretch)
	outcome := run.work(ctx, state)
	outcome.Guess, outcome.End = run.guess, run.cursor
	return outcome, run.err
}
