package schedule

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"example.com/strata/internal/testkit"
	"example.com/strata/rows"
	"example.com/strata/topics"
)

// readFrames is about how many requests and responses a reading takes.
const readFrames = 50

var options = rows.Options{Columns: []string{"k", "v"}}

type lister struct{ lines []string }

func (l *lister) Add(batch *rows.Batch) error {
	for row := range int(batch.NumRows()) {
		l.lines = append(l.lines, string(batch.AppendRow(nil, row)))
	}
	return nil
}

// fold returns a source's rows, sorted.
func fold(ctx context.Context, source rows.Source) (lines []string, _ *rows.Report, _ error) {
	states, report, err := rows.Fold(ctx, source, rows.Query{Workers: 2}, func() *lister { return &lister{} })
	for _, state := range states {
		lines = append(lines, state.lines...)
	}
	slices.Sort(lines)
	return lines, report, err
}

// A firstPass is a reading that can be repeated.
type firstPass struct {
	source *topics.Source
	report *rows.Report
	lines  []string
	// generation and expiries are the model's at the time.
	generation, expiries int
}

func (r *run) list(f fault) (*firstPass, error) {
	pass := &firstPass{generation: r.generation, expiries: r.expiries}
	return pass, r.under(f, readFrames, func(ctx context.Context, client *topics.Client) (err error) {
		pass.source, err = client.Open(ctx, r.topic, topics.Window{}, options)
		if errors.Is(err, rows.ErrNoRows) {
			return nil
		}
		if err == nil {
			pass.lines, pass.report, err = fold(ctx, pass.source)
		}
		return err
	})
}

func (r *run) read() { r.readUnder(r.pickFault()) }

func (r *run) readUnder(f fault) {
	pass, err := r.list(f)
	switch {
	case err == nil:
		r.note("right reading")
		testkit.Check(r.t, r.judgeRead(pass.lines))
		r.first = pass
	case f.mayFail() || r.isSuspect:
		r.note("refused reading")
	default:
		r.t.Fatalf("a reading fails under %s", f)
	}
}

// readAgain is pass 2, which gets the rows of pass 1 or none.
func (r *run) readAgain() {
	first, f := r.first, r.pickFault()
	if first == nil || first.source == nil {
		r.read()
		return
	}
	var got []string
	err := r.under(f, readFrames, func(ctx context.Context, client *topics.Client) error {
		source, err := client.Reopen(ctx, first.source.Bounds(), first.source.Schema(), first.report)
		if err == nil {
			got, _, err = fold(ctx, source)
		}
		return err
	})
	hasChanged := first.generation != r.generation || first.expiries != r.expiries || r.isCompacted
	switch {
	case err == nil && !slices.Equal(got, first.lines):
		r.t.Fatalf("the second pass has %d rows, and the first had %d others", len(got), len(first.lines))
	case err == nil:
		r.note("right second pass")
	case f.mayFail() || hasChanged && errors.Is(err, rows.ErrChanged):
		r.note("refused second pass")
	default:
		r.t.Fatalf("the second pass fails under %s", f)
	}
}

// A follower keeps the rows of a tail.
type follower struct {
	position topics.Position
	lines    []string
	// Its first step sets these: the model's counts then, and the rows that had expired already.
	generation, expiries int
	excused              map[string]bool
}

func (r *run) startFollower() { r.follower = follower{position: topics.Position{Topic: r.topic}} }

// catchUp reports whether the follower has reached the end.
func (r *run) catchUp(f fault) (isDone bool, err error) {
	tail := &r.follower
	if r.random.IntN(2) == 0 {
		checkpoint, err := json.Marshal(tail.position)
		testkit.Check(r.t, err)
		tail.position = topics.Position{}
		testkit.Check(r.t, json.Unmarshal(checkpoint, &tail.position))
	}
	err = r.under(f, readFrames, func(ctx context.Context, client *topics.Client) error {
		step, err := client.Tail(ctx, tail.position, options)
		if err != nil || step.Waiting != "" {
			return err
		}
		var lines []string
		if step.Source != nil {
			if lines, _, err = fold(ctx, step.Source); err != nil {
				return err
			}
		}
		// A follower that has no rows yet may start anew by itself.
		if tail.excused == nil || len(tail.lines) == 0 && tail.generation != r.generation {
			tail.generation, tail.expiries, tail.excused = r.generation, r.expiries, map[string]bool{}
			for line, old := range r.rows {
				tail.excused[line] = old.isExpired
			}
		}
		tail.position, tail.lines, isDone = step.Next, append(tail.lines, lines...), step.Lag == 0
		return nil
	})
	return isDone, err
}

func (r *run) judgeFollower(m model) error {
	return m.judge(r.follower.lines, true, func(line string) bool { return !r.follower.excused[line] })
}

func (r *run) follow() { r.followUnder(r.pickFault()) }

func (r *run) followUnder(f fault) {
	isDone, err := r.catchUp(f)
	switch tail := &r.follower; {
	case isDone:
		r.note("right follower")
		testkit.Check(r.t, r.judgeFollower(r.model))
	case errors.Is(err, topics.ErrReplaced) && tail.generation != r.generation, errors.Is(err, topics.ErrMissed) && tail.expiries != r.expiries:
		r.note("follower started afresh")
		r.startFollower()
		r.followUnder(calm)
	case f.mayFail() || r.isSuspect:
		r.note("refused follower")
	default:
		r.t.Fatalf("the follower does not catch up under %s", f)
	}
}

// followBetween tries a step after a failed load, which may or may not count, and then undoes it.
func (r *run) followBetween(after model) {
	before := r.follower
	if isDone, _ := r.catchUp(calm); isDone && r.judgeFollower(r.model) != nil && r.judgeFollower(after) != nil {
		r.t.Fatalf("after a failed load, the follower is wrong: %v", r.judgeFollower(after))
	}
	r.follower = before
}
