package rows

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
)

// A PortableState can be folded on one machine and merged on another.
type PortableState interface {
	State
	// Export cuts the state into shards, such that one group is always in the same shard.
	Export(shards int) ([][]byte, error)
	// Import merges a shard in.
	Import(shard []byte) error
}

// A Recipe tells another process how to make a [PortableState]: the package that owns the name
// reads the settings.
type Recipe struct {
	Name     string
	Settings []byte
}

// An Executor runs a fold elsewhere. It calls [FoldPart] for ranges of splits that cover the
// source, and returns their outcomes in order, with their states merged shard by shard. Its
// workers need the query's Text, Numbers, Key, Conventions and Sparse.
type Executor func(ctx context.Context, source Source, q Query) (shards [][]byte, outcomes []*Outcome, err error)

// A Cursor is where a split's rows start in its file, and how many rows come before.
type Cursor struct {
	Offset, Row int64
}

// A Part is the splits from From up to, but without, To.
type Part struct {
	From, To int
	// Start is nil if it is not known. The reader then guesses the offset, and counts rows from 0.
	Start *Cursor
}

// An Outcome is what reading some splits found, beside the state. It can be sent as a gob.
type Outcome struct {
	Report   Report
	Evidence []evidence
	Columns  []foundColumn
	// Guess is the offset at which the first row was taken to start, or -1 if that was certain.
	Guess int64
	End   Cursor
	// Failure is why the reading stopped early.
	Failure *TaggedError
}

// A TaggedError keeps its meaning on its way from one machine to another.
type TaggedError struct {
	Tag, Message string
}

func (e *TaggedError) Error() string { return e.Message }

// FoldPart adds a part of source to a state, with one worker.
func FoldPart(ctx context.Context, source Source, q Query, part Part, state State) *Outcome {
	run := newFold(source, q, part)
	sink := newSink(run, state)
	run.work(ctx, sink)
	outcome := sink.outcome()
	if outcome.Guess, outcome.End = run.guess, run.cursor; run.err != nil && !errors.As(run.err, &outcome.Failure) {
		outcome.Failure = &TaggedError{Message: run.err.Error()}
	}
	return outcome
}

// Locate returns the parts with their true starts, given the outcomes of folding each from a
// guess. It reads a part again, here, if the guess was wrong.
func Locate(ctx context.Context, source Source, parts []Part, guessed []*Outcome) ([]Part, error) {
	var start Cursor
	located := make([]Part, len(parts))
	for i, outcome := range guessed {
		located[i] = Part{parts[i].From, parts[i].To, new(start)}
		if outcome.Failure == nil && (outcome.Guess < 0 || outcome.Guess == start.Offset) {
			start = Cursor{outcome.End.Offset, start.Row + outcome.End.Row}
			continue
		}
		if outcome = FoldPart(ctx, source, Query{}, located[i], Discard{}); outcome.Failure != nil {
			return nil, outcome.Failure
		}
		start = outcome.End
	}
	return located, nil
}

func foldRemotely[S State](ctx context.Context, source Source, q Query, newState func() S) ([]S, []*Outcome, error) {
	if q.Reject != nil {
		return nil, nil, errors.New("rejected rows cannot be kept on a cluster; use -bad-rows skip")
	}
	shards, outcomes, err := q.Remote(ctx, source, q)
	for i := 0; i < len(outcomes) && err == nil; i++ {
		if outcomes[i].Failure != nil {
			err = outcomes[i].Failure
		}
	}
	state := newState()
	for i := 0; i < len(shards) && err == nil; i++ {
		err = any(state).(PortableState).Import(shards[i])
	}
	return []S{state}, outcomes, err
}

// Reopening returns the arguments with which [Open] gives the same table on another machine
// that has the same files.
func (f *Files) Reopening() (paths []string, options Options, err error) {
	for _, part := range f.files {
		if part.opened == nil {
			return nil, options, fmt.Errorf("%s must be decoded as a whole, so a cluster cannot share it out; store it as plain UTF-8 or Parquet, or load it into a topic", part.name)
		}
		path, absErr := filepath.Abs(part.name)
		paths, err = append(paths, path), cmp.Or(err, absErr)
	}
	return paths, f.options, err
}
