package table

import (
	"cmp"
	"context"
	"runtime"
	"sync"
	"sync/atomic"

	"example.com/strata/internal/base/parallel"
)

// Fold adds every row of source to one of several states, and returns them for the caller to
// merge. Of several faults in the input it reports the first, however many workers there are.
//
// If the rest of a column proves that values such as 1,234 were first read the wrong way,
// Fold starts again with new states. That cannot happen when q.Conventions is given. It also starts
// again if an expression has taken a column for the wrong type; see [Binding].
func Fold[S State](ctx context.Context, source Source, q Query, newState func() S) ([]S, *Report, error) {
	_, q.isOrdered = any(*new(S)).(OrderedState)
	return FoldBy(ctx, source, q, func(q Query) ([]S, []*Outcome, error) { return foldHere(ctx, source, q, newState) })
}

// FoldBy is [Fold] with the reading left to run, which may do it on other machines.
func FoldBy[S any](ctx context.Context, source Source, q Query, run func(Query) ([]S, []*Outcome, error)) ([]S, *Report, error) {
	if err := q.findChecks(ctx, source); err != nil {
		return nil, nil, err
	}
	// What such a fold has passed on cannot be taken back, so it takes no guess.
	if binding := source.Schema().Binding; binding != nil && binding.IsGuess && (q.Reject != nil || q.isOrdered || q.Conventions != nil) {
		if _, err := settleInputs(ctx, source, q.Workers); err != nil {
			return nil, nil, err
		}
	}
	states, outcomes, err := run(q)
	hasOtherTypes, reviewErr := reviewInputs(ctx, source, q, outcomes, err)
	if hasOtherTypes && reviewErr == nil {
		return FoldBy(ctx, source, q, run)
	}
	if err := cmp.Or(reviewErr, err); err != nil {
		return nil, nil, err
	}
	report := &Report{}
	for _, outcome := range outcomes {
		report.Add(&outcome.Report)
	}
	if err := source.Check(report); err != nil {
		return nil, nil, err
	}
	// A fold that is given the conventions repeats one that has passed.
	if q.Conventions == nil && !q.isSecondLook {
		if err := checkBadShare(source, report, outcomes); err != nil {
			return nil, nil, err
		}
	}
	if err := addFoundColumns(source.Schema(), outcomes); err != nil {
		return nil, nil, err
	}
	var misread bool
	if report.Conventions, misread, err = settleConventions(source, q, outcomes); err != nil {
		return nil, nil, err
	}
	if misread {
		q.Conventions, q.Reject = report.Conventions, nil
		return FoldBy(ctx, source, q, run)
	}
	if q.Infer != nil {
		if report.Types, err = settleTypes(ctx, source, q, report, outcomes); err != nil {
			return nil, nil, err
		}
	}
	return states, report, nil
}

func foldHere[S State](ctx context.Context, source Source, q Query, newState func() S) ([]S, []*Outcome, error) {
	run := newFold(source, q, Stretch{0, source.SplitCount(), &Cursor{}})
	states := make([]S, max(1, min(parallel.Workers(q.Workers), source.SplitCount())))
	if q.Begin != nil {
		q.Begin(len(states))
	}
	outcomes := make([]*Outcome, len(states))
	for i := range states {
		states[i] = newState()
	}
	run.endRound(0)
	var group sync.WaitGroup
	for i := range states {
		group.Go(func() {
			outcomes[i] = run.work(ctx, states[i])
		})
	}
	group.Wait()
	return states, outcomes, run.err
}

// Scan reads source only to check it and to report on it.
func Scan(ctx context.Context, source Source, q Query) (*Report, error) {
	_, report, err := Fold(ctx, source, q, func() Discard { return Discard{} })
	return report, err
}

// Discard is a state that keeps nothing.
type Discard struct{}

// Add implements [State].
func (Discard) Add(*Batch) error { return nil }

// fold is what the workers of one Fold share.
type fold struct {
	source Source
	query  Query

	nextSplit, doneSplits atomic.Int64
	// scanned and ended count the splits that have passed the two steps that go in order.
	scanned, ended atomic.Int64
	cursor         Cursor // where the last scanned split ended
	guesses        bool   // the start of the first split is unknown
	guess          int64  // see Outcome.Guess
	failedAt       atomic.Int64
	// roundEnd is the first split after the round, if the query has a Pause.
	roundEnd atomic.Int64

	mutex   sync.Mutex
	changed sync.Cond
	err     error
}

func newFold(source Source, q Query, stretch Stretch) *fold {
	f := &fold{source: source, query: q, guess: -1, guesses: stretch.Start == nil, cursor: Cursor{Offset: unknownOffset}}
	if stretch.Start != nil {
		f.cursor = *stretch.Start
	}
	for _, count := range []*atomic.Int64{&f.nextSplit, &f.scanned, &f.ended} {
		count.Store(int64(stretch.From))
	}
	f.failedAt.Store(int64(stretch.To))
	f.changed.L = &f.mutex
	return f
}

const unknownOffset = -1

// work is one worker, which takes splits until none is left or one has failed.
func (f *fold) work(ctx context.Context, state State) *Outcome {
	sink := newSink(f, state)
	feed, reader := FeedOf(sink), f.source.NewReader(sink)
	defer reader.Close()
	for {
		feed.index = f.nextSplit.Add(1) - 1
		f.awaitRound(feed.index)
		if feed.abandoned() {
			return feed.outcome()
		}
		feed.split = f.source.Split(int(feed.index))
		err := context.Cause(ctx)
		if err == nil {
			err = reader.Read(ctx, feed.split)
		}
		if err == nil {
			err = feed.endSplit()
		}
		if err != nil {
			f.fail(feed.index, err)
			return feed.outcome()
		}
		done := f.doneSplits.Add(1)
		if f.query.Progress != nil {
			f.query.Progress(float64(done) / float64(f.source.SplitCount()))
		}
		f.endRound(done)
	}
}

func (f *fold) fail(index int64, err error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if index < f.failedAt.Load() {
		f.failedAt.Store(index)
		f.err = err
	}
	f.changed.Broadcast()
}

// await blocks until all earlier splits have passed a step, or one of them has failed.
func (f *fold) await(step *atomic.Int64, index int64) error {
	// The split before is nearly always done, or about to be: sleeping would cost more.
	for range 200 {
		if step.Load() == index {
			return nil
		}
		runtime.Gosched()
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	for step.Load() != index {
		if f.failedAt.Load() < index {
			return f.err
		}
		f.changed.Wait()
	}
	return nil
}

func (f *fold) advance(step *atomic.Int64) {
	f.mutex.Lock()
	step.Add(1)
	f.mutex.Unlock()
	f.changed.Broadcast()
}
