package sketch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/gofrs/flock"

	"example.com/strata/internal/base/messages"
	"example.com/strata/internal/cli"
	"example.com/strata/internal/output"
	"example.com/strata/internal/ui/term"
	"example.com/strata/rows"
	"example.com/strata/sketch"
	"example.com/strata/topics"
)

// The measures of one interval.
const (
	intervalDistinct = "interval_distinct"
	intervalNew      = "interval_new"
)

// pollPause is how long a follower that has caught up waits before it asks again.
const pollPause = 200 * time.Millisecond

// A follower keeps sketches of a topic. Its position always matches its sketches.
type follower struct {
	job        *cli.Job
	client     *topics.Client
	spec       sketch.Spec
	options    rows.Options
	ranks      []float64
	checkpoint string
	status     *statusServer

	live     *sketch.Live
	position topics.Position
	dirty    bool

	lag, rows, bad int64 // the last two in this interval
	began          time.Time
}

func follow(job *cli.Job) (err error) {
	f := &follower{job: job, spec: readSpec(job), options: job.RowOptions(), ranks: readRanks(job), checkpoint: cmp.Or(job.String("checkpoint"), job.String("out"))}
	f.position.Topic, f.began, f.status = job.Required("topic"), time.Now(), &statusServer{}
	if job.NoArguments(); job.Duration("interval") <= 0 {
		job.Refuse("-interval must be above zero")
	}
	if job.IsSet("from") || job.IsSet("to") || job.IsSet("rejects") || job.IsSet("max-bad-share") || job.IsSet("out") && job.IsSet("checkpoint") {
		job.Refuse("-follow takes no -from, -to, -rejects or -max-bad-share, and its checkpoint stands for -out")
	}
	if f.client, err = job.Connect(); err != nil {
		return err
	}
	if f.checkpoint != "" {
		if err := f.resume(); err != nil {
			return err
		}
	}
	if job.IsSet("listen") {
		if err := f.status.listen(job, job.String("listen")); err != nil {
			return err
		}
	}
	return f.run()
}

func (f *follower) resume() error {
	lock := flock.New(f.checkpoint + ".lock")
	if locked, err := lock.TryLock(); err != nil || !locked {
		return cmp.Or(err, fmt.Errorf("another strata sketch is using the checkpoint %s", f.checkpoint))
	}
	f.job.Defer(func() { _ = lock.Unlock() })
	saved, stored, err := LoadFile(f.checkpoint)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	topic := f.position.Topic
	if json.Unmarshal(stored, &f.position) != nil || f.position.Topic != topic || f.position.Schema == nil {
		return fmt.Errorf("%s is not a checkpoint of the topic %q", f.checkpoint, topic)
	}
	f.job.Notes.Printf("Resuming from %s.", f.checkpoint)
	f.live, err = sketch.NewLive(f.job.Ctx(), messages.NewMemory(f.position.Schema, 0, nil), f.spec, saved)
	return err
}

func (f *follower) run() error {
	ctx, interval := f.job.Ctx(), f.job.Duration("interval")
	for {
		idle, err := f.step(ctx)
		if errors.Is(err, errHalfRead) || err != nil && ctx.Err() == nil {
			return err
		}
		if ctx.Err() != nil || time.Since(f.began) >= interval {
			if err := f.endInterval(); err != nil || ctx.Err() != nil {
				return err
			}
		} else if idle {
			select {
			case <-ctx.Done():
			case <-time.After(min(pollPause, interval-time.Since(f.began))):
			}
		}
	}
}

var errHalfRead = errors.New("the checkpoint stays as it was")

func (f *follower) step(ctx context.Context) (idle bool, err error) {
	step, err := f.client.Tail(ctx, f.position, f.options)
	if err != nil {
		return true, err
	}
	if step.Source != nil {
		if f.live == nil {
			if f.live, err = sketch.NewLive(ctx, step.Source, f.spec, nil); err != nil {
				return true, err
			}
		}
		// An interrupt waits for the step, so that the last checkpoint has all that was read.
		report, err := f.live.Add(context.WithoutCancel(ctx), step.Source)
		if err != nil {
			return true, fmt.Errorf("%w; %w", err, errHalfRead)
		}
		f.rows, f.bad, f.dirty = f.rows+report.Rows, f.bad+report.Bad, true
	}
	f.position, f.lag = step.Next, step.Lag
	return step.Source == nil || step.Lag == 0, nil
}

func (f *follower) endInterval() error {
	now := time.Now()
	current := status{Topic: f.position.Topic, Time: now, Rate: float64(f.rows) / now.Sub(f.began).Seconds(), Lag: f.lag, estimates: &estimates{}}
	if f.live != nil {
		table := f.live.Table()
		if err := f.save(table); err != nil {
			return err
		}
		current.estimates = estimate(table, f.ranks, func(group sketch.Group, column int) []measure {
			name := table.Columns[column].Name()
			if filter, ok := group.Sketches[column].(*sketch.Bloom); ok {
				// A new item that the filter mistakes for a seen one is missed.
				found := float64(filter.New)
				return []measure{{name, intervalNew, sketch.Interval{Estimate: found, Low: found, High: min(found/(1-filter.FalsePositiveRate()), float64(f.rows))}}}
			}
			if recent := f.live.Recent(group.Key, column); recent != nil {
				return []measure{{name, intervalDistinct, recent.Distinct()}}
			}
			return nil
		})
		for _, group := range table.Groups {
			current.Rows += group.Rows
		}
		f.live.EndInterval()
	}
	f.status.current.Store(&current)
	skipped := ""
	if f.bad > 0 {
		skipped = fmt.Sprintf("; left out %s", term.Plural(f.bad, "bad row"))
	}
	f.job.Notes.Printf("%s  %s in all, %s in this interval (%.0f a second), lag %s%s.",
		now.Format(time.TimeOnly), term.Plural(current.Rows, "row"), term.Count(f.rows), current.Rate, term.Count(f.lag), skipped)
	common := map[string]any{"time": now.UTC(), "lag": f.lag, "rate": current.Rate}
	if f.rows, f.bad, f.began = 0, 0, now; f.live == nil {
		return nil
	}
	return current.print(f.job, common)
}

func (f *follower) save(table *sketch.Table) error {
	if f.checkpoint == "" || !f.dirty {
		return nil
	}
	position, err := json.Marshal(f.position)
	if err != nil {
		return err
	}
	files := output.Set{Durable: true}
	defer files.Discard()
	file, err := files.Create(f.checkpoint)
	if err != nil {
		return err
	}
	if err := table.Save(file, position); err != nil {
		return err
	}
	f.dirty = false
	return files.Commit(context.Background())
}
