// Package follow keeps reading a topic for a command, and shows how that goes on a page and in metrics.
package follow

import (
	"context"
	"errors"
	"fmt"
	"time"

	urfave "github.com/urfave/cli/v2"

	"example.com/strata/internal/cli"
	"example.com/strata/internal/ui/term"
	"example.com/strata/rows"
	"example.com/strata/topics"
)

// Category is that of the flags in the help.
const Category = "Live"

// Flags are those of every follower. The usage says what is done at each interval.
func Flags(intervalUsage string) []urfave.Flag {
	return []urfave.Flag{
		&urfave.BoolFlag{Name: "follow", Category: Category, Usage: "go on reading the topic until interrupted", DisableDefaultText: true},
		&urfave.StringFlag{Name: "interval", Category: Category, Value: "10s", Usage: intervalUsage},
		&urfave.StringFlag{Name: "listen", Category: Category, Usage: "serve a status page and /metrics at `ADDRESS`; :PORT is loopback"},
	}
}

// CheckFlags refuses those of [Flags], and some more of the command's own, without -follow.
func CheckFlags(job *cli.Job, more ...string) {
	for _, name := range append(more, "interval", "listen") {
		if job.IsSet(name) && !job.Bool("follow") {
			job.Refuse("-%s goes with -follow", name)
		}
	}
	if !job.Bool("follow") {
		return
	}
	job.Required("topic")
	job.NoArguments()
	job.Span("interval")
	if job.IsSet("from") || job.IsSet("to") || job.IsSet("rejects") || job.IsSet("max-bad-share") {
		job.Refuse("-follow takes no -from, -to, -rejects or -max-bad-share")
	}
}

// A Subject is what is made of a topic's rows. Its position always matches what it holds.
type Subject interface {
	Position() topics.Position
	// Add takes a step, which may have no source. After an error it holds none of the step's rows,
	// and its position may have gone back.
	Add(ctx context.Context, step *topics.Step) (*rows.Report, error)
	// Settle stores what it holds with its position, and describes it. So many rows are new since the last time.
	Settle(newRows int64) (*View, error)
}

// A Follower feeds a subject.
type Follower struct {
	Job     *cli.Job
	Client  *topics.Client
	Options rows.Options
	Subject Subject
	// Store names the file in which the subject is kept, if there is one.
	Store string

	board *board
	// interval has the rows since the time began.
	interval rows.Report
	began    time.Time
}

const (
	// pollPause is how long a follower that has caught up waits before it asks again.
	pollPause = 200 * time.Millisecond
	// grace is how long an interrupt waits for a step, so that what was read is seldom read again.
	grace = 3 * time.Second
)

// Run follows the topic until the job is interrupted. While the brokers cannot be reached, it keeps trying.
func (f *Follower) Run() error {
	ctx, interval := f.Job.Ctx(), f.Job.Span("interval")
	view, err := f.Subject.Settle(0)
	if err != nil {
		return err
	}
	f.board = newBoard(f.Subject.Position().Topic, f.Client, view)
	if f.Job.IsSet("listen") {
		if err := f.board.listen(f.Job, f.Job.String("listen")); err != nil {
			return err
		}
	}
	for f.began = time.Now(); ; {
		isIdle, err := f.step(ctx)
		if errors.Is(err, topics.ErrUnreachable) && ctx.Err() == nil {
			f.Job.Notes.Printf("%s  %v; trying again.", time.Now().Format(time.TimeOnly), err)
		} else if err != nil && ctx.Err() == nil {
			return f.explain(err)
		}
		if ctx.Err() != nil || time.Since(f.began) >= interval {
			if err := f.endInterval(); err != nil || ctx.Err() != nil {
				return err
			}
		} else if isIdle {
			select {
			case <-ctx.Done():
			case <-time.After(min(pollPause, interval-time.Since(f.began))):
			}
		}
	}
}

// CatchUp reads what the topic holds now, and reports on that. It stores nothing.
func (f *Follower) CatchUp() (*rows.Report, error) {
	ctx, all := f.Job.Ctx(), &rows.Report{}
	// What comes meanwhile is left to the next time, or a busy topic would never end.
	for left := int64(-1); left != 0; {
		step, err := f.Client.Tail(ctx, f.Subject.Position(), f.Options)
		if err == nil && step.Waiting != "" {
			err = errors.New(step.Waiting)
		}
		if err != nil {
			return nil, f.explain(err)
		}
		report, err := f.Subject.Add(ctx, step)
		if err != nil {
			return nil, f.explain(err)
		}
		all.Add(report)
		if left < 0 || step.Source == nil {
			left = step.Lag
		} else {
			left = min(max(left-length(step), 0), step.Lag)
		}
	}
	return all, nil
}

func (f *Follower) explain(err error) error {
	switch {
	case !errors.Is(err, topics.ErrReplaced) && !errors.Is(err, topics.ErrMissed):
		return err
	case f.Store == "":
		return fmt.Errorf("%w; run again to start afresh", err)
	}
	return fmt.Errorf("%w; delete %s to start afresh", err, f.Store)
}

// length counts the offsets of a step.
func length(step *topics.Step) (offsets int64) {
	if step.Source != nil {
		for _, r := range step.Source.Bounds().Ranges {
			offsets += r.End - r.Begin
		}
	}
	return offsets
}

func (f *Follower) step(ctx context.Context) (isIdle bool, err error) {
	step, err := f.Client.Tail(ctx, f.Subject.Position(), f.Options)
	if err != nil {
		return true, err
	}
	if waited := f.board.read().waiting; step.Waiting != "" && waited == "" {
		f.Job.Notes.Printf("%s  Waiting: %s", time.Now().Format(time.TimeOnly), step.Waiting)
	}
	f.board.change(func(s *status) { s.lag, s.waiting = step.Lag+length(step), step.Waiting })
	patient, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(grace, stop) })()
	report, err := f.Subject.Add(patient, step)
	if err != nil {
		return true, err
	}
	f.interval.Add(report)
	f.board.change(func(s *status) { s.lag, s.bad = step.Lag, s.bad+report.Bad })
	return step.Source == nil || step.Lag == 0, nil
}

func (f *Follower) endInterval() error {
	view, err := f.Subject.Settle(f.interval.Rows)
	if err != nil {
		return err
	}
	now, done := time.Now(), f.interval
	rate := float64(done.Rows) / now.Sub(f.began).Seconds()
	f.interval, f.began = rows.Report{}, now
	f.board.change(func(s *status) { s.View, s.time, s.rate = view, now, rate })
	current := f.board.read()
	skipped := ""
	if done.Bad > 0 {
		skipped = fmt.Sprintf("; left out %s", term.Plural(done.Bad, "bad row"))
	}
	f.Job.Notes.Printf("%s  %s in all, %s in this interval (%.0f a second), lag %s%s.",
		now.Format(time.TimeOnly), term.Plural(view.Rows, "row"), term.Count(done.Rows), rate, current.lagText(), skipped)
	if view.Print == nil {
		return nil
	}
	return view.Print(now, max(current.lag, 0), rate)
}
