// Package cluster lets a fold run on other machines, without its callers knowing.
package cluster

import (
	"context"
	"errors"
	"fmt"

	"example.com/strata/internal/base/fault"
	"example.com/strata/internal/base/table"
)

// A State can be folded on one machine and merged on another.
type State interface {
	table.State
	// Export cuts the state into shards, such that one group is always in the same shard.
	Export(shards int) ([][]byte, error)
	// Import merges a shard in.
	Import(shard []byte) error
}

// A Recipe tells another process how to make a [State].
type Recipe struct {
	Name     string
	Settings []byte
}

// A Maker makes a state from a recipe's settings. The source is nil if the state will only merge.
type Maker func(settings []byte, source table.Source) (State, error)

var makers = map[string]Maker{}

// Register is called at start-up by the package that owns a recipe's name.
func Register(name string, maker Maker) { makers[name] = maker }

// NewState makes the recipe's state.
func (r Recipe) NewState(source table.Source) (State, error) {
	if makers[r.Name] == nil {
		return nil, fmt.Errorf("this worker knows no state %q", r.Name)
	}
	return makers[r.Name](r.Settings, source)
}

// An Executor runs a fold elsewhere. It calls [FoldStretch] for stretches that cover the source,
// and returns their outcomes in order, with their states merged shard by shard.
type Executor func(ctx context.Context, source table.Source, q table.Query, recipe Recipe) (shards [][]byte, outcomes []*Outcome, err error)

type executorKey struct{}

// With returns a context in which [Fold] uses an executor.
func With(ctx context.Context, executor Executor) context.Context {
	return context.WithValue(ctx, executorKey{}, executor)
}

// IsRemote reports whether folds run elsewhere.
func IsRemote(ctx context.Context) bool { return ctx.Value(executorKey{}) != nil }

// Fold is [table.Fold], on the context's executor if it has one. Only then is the recipe made.
func Fold[S State](ctx context.Context, source table.Source, q table.Query, recipe func() (Recipe, error), newState func() S) ([]S, *table.Report, error) {
	execute, isRemote := ctx.Value(executorKey{}).(Executor)
	if !isRemote {
		return table.Fold(ctx, source, q, newState)
	}
	if q.Reject != nil {
		return nil, nil, errors.New("rejected rows cannot be kept on a cluster; they can only be skipped")
	}
	made, err := recipe()
	if err != nil {
		return nil, nil, err
	}
	return table.FoldBy(ctx, source, q, func(q table.Query) ([]S, []*table.Outcome, error) {
		shards, outcomes, err := execute(ctx, source, q, made)
		if err != nil {
			return nil, nil, err
		}
		var found []*table.Outcome
		for _, outcome := range outcomes {
			if outcome.Failure != nil {
				return nil, nil, outcome.Failure.err()
			}
			found = append(found, &outcome.Outcome)
		}
		state := newState()
		for _, shard := range shards {
			if err := state.Import(shard); err != nil {
				return nil, nil, err
			}
		}
		return []S{state}, found, nil
	})
}

// An Outcome is what one task found. It can be sent as a gob.
type Outcome struct {
	table.Outcome
	// Failure is why the reading stopped early.
	Failure *TaggedError
}

// A TaggedError keeps its meaning on its way from one machine to another.
type TaggedError struct {
	Tag, Message string
	Cures        []fault.Cure
}

func (e *TaggedError) Error() string { return e.Message }

func (e *TaggedError) err() error {
	var err error = e
	for _, cure := range e.Cures {
		err = &fault.Error{Err: err, Cure: cure}
	}
	return err
}

// FoldStretch is one task. A fault in the input is its outcome, and no reason to try again.
func FoldStretch(ctx context.Context, source table.Source, q table.Query, stretch table.Stretch, state table.State) *Outcome {
	found, err := table.FoldStretch(ctx, source, q, stretch, state)
	outcome := &Outcome{Outcome: *found}
	if err != nil && !errors.As(err, &outcome.Failure) {
		outcome.Failure = &TaggedError{Message: err.Error(), Cures: fault.Cures(err)}
	}
	return outcome
}

// Locate returns the stretches with their true starts, given the outcomes of folding each from a
// guess. It reads a stretch again, here, if the guess was wrong.
func Locate(ctx context.Context, source table.Source, stretches []table.Stretch, guessed []*Outcome) ([]table.Stretch, error) {
	var start table.Cursor
	located := make([]table.Stretch, len(stretches))
	for i, outcome := range guessed {
		located[i] = table.Stretch{From: stretches[i].From, To: stretches[i].To, Start: new(start)}
		if outcome.Failure == nil && (outcome.Guess < 0 || outcome.Guess == start.Offset) {
			start = table.Cursor{Offset: outcome.End.Offset, Row: start.Row + outcome.End.Row}
			continue
		}
		found, err := table.FoldStretch(ctx, source, table.Query{}, located[i], table.Discard{})
		if err != nil {
			return nil, err
		}
		start = found.End
	}
	return located, nil
}
