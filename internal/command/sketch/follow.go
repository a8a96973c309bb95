package sketch

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"example.com/strata/internal/base/messages"
	"example.com/strata/internal/cli"
	"example.com/strata/internal/cli/follow"
	"example.com/strata/internal/output"
	"example.com/strata/rows"
	"example.com/strata/rows/files"
	"example.com/strata/sketch"
	"example.com/strata/topics"
)

// The measures of one interval.
const (
	intervalDistinct = "interval_distinct"
	intervalNew      = "interval_new"
)

// liveSketches are the sketches of a topic, as a [follow.Subject].
type liveSketches struct {
	job        *cli.Job
	topic      string
	spec       sketch.Spec
	options    rows.Options
	ranks      []float64
	checkpoint string

	live     *sketch.Live
	position topics.Position
	// saved is the last checkpoint, to which a step that fails halfway goes back.
	saved   []byte
	isDirty bool
}

func followTopic(job *cli.Job) error {
	s := &liveSketches{job: job, topic: job.String("topic"), spec: readSpec(job), options: job.RowOptions(), ranks: readRanks(job)}
	s.checkpoint = cmp.Or(job.String("checkpoint"), job.String("out"))
	if job.IsSet("out") && job.IsSet("checkpoint") {
		job.Refuse("with -follow, the checkpoint stands for -out")
	}
	client, err := job.Connect()
	if err != nil {
		return err
	}
	if err := s.resume(); err != nil {
		return err
	}
	follower := follow.Follower{Job: job, Client: client, Options: s.options, Subject: s, Store: s.checkpoint}
	return follower.Run()
}

func (s *liveSketches) resume() (err error) {
	if s.checkpoint != "" {
		if err := s.job.Lock(s.checkpoint); err != nil {
			return err
		}
		if s.saved, _, err = files.ReadWhole(s.job.Ctx(), s.checkpoint); err == nil {
			s.job.Notes.Printf("Resuming from %s.", s.checkpoint)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return s.rewind()
}

// rewind goes back to the last checkpoint, or to the start if there is none.
func (s *liveSketches) rewind() error {
	s.live, s.position, s.isDirty = nil, topics.Position{Topic: s.topic}, false
	if s.saved == nil {
		return nil
	}
	table, stored, err := sketch.Load(bytes.NewReader(s.saved))
	if err != nil {
		return fmt.Errorf("%s: %w", s.checkpoint, err)
	}
	if json.Unmarshal(stored, &s.position) != nil || s.position.Topic != s.topic || s.position.Schema == nil {
		return fmt.Errorf("%s is not a checkpoint of the topic %q", s.checkpoint, s.topic)
	}
	s.live, err = sketch.NewLive(context.WithoutCancel(s.job.Ctx()), messages.NewMemory(s.position.Schema, 0, nil), s.spec, table)
	return err
}

func (s *liveSketches) Position() topics.Position { return s.position }

func (s *liveSketches) Add(ctx context.Context, step *topics.Step) (report *rows.Report, err error) {
	if step.Source == nil {
		s.position = step.Next
		return &rows.Report{}, nil
	}
	if s.live == nil {
		if s.live, err = sketch.NewLive(ctx, step.Source, s.spec, nil); err != nil {
			return nil, err
		}
	}
	if report, err = s.live.Add(ctx, step.Source); err != nil {
		return nil, cmp.Or(s.rewind(), err)
	}
	s.position, s.isDirty = step.Next, true
	return report, nil
}

func (s *liveSketches) Settle(newRows int64) (*follow.View, error) {
	if s.live == nil {
		return &follow.View{}, nil
	}
	table := s.live.Table()
	if err := s.save(table); err != nil {
		return nil, err
	}
	all := estimate(table, s.ranks, func(group sketch.Group, column int) []measure {
		name := table.Columns[column].Name()
		if filter, ok := group.Sketches[column].(*sketch.Bloom); ok {
			// A new item that the filter mistakes for a seen one is missed.
			found := float64(filter.New)
			return []measure{{name, intervalNew, sketch.Interval{Estimate: found, Low: found, High: min(found/(1-filter.FalsePositiveRate()), float64(newRows))}}}
		}
		if recent := s.live.Recent(group.Key, column); recent != nil {
			return []measure{{name, intervalDistinct, recent.Distinct()}}
		}
		return nil
	})
	s.live.EndInterval()
	return s.viewOf(all), nil
}

func (s *liveSketches) viewOf(all *estimates) *follow.View {
	shown := *all
	shown.groups = all.groups[:min(len(all.groups), follow.MostGroups)]
	view := &follow.View{Notes: all.notes, Table: shown.table(), Groups: len(all.groups), Measure: shown.measure}
	for _, group := range all.groups {
		view.Rows += group.rows
	}
	view.Read = view.Rows
	view.Print = func(now time.Time, lag int64, rate float64) error {
		return all.print(s.job, map[string]any{"time": now.UTC(), "lag": lag, "rate": rate})
	}
	return view
}

func (e *estimates) measure(gauge follow.Gauge) {
	gauge("strata_filters_past_capacity", "Bloom columns with a filter past its capacity.", float64(len(e.notes)))
	for _, group := range e.groups {
		key, _ := json.Marshal(group.key) // a map of strings always encodes
		for _, m := range group.measures {
			for bound, value := range map[string]float64{"estimate": m.Estimate, "low": m.Low, "high": m.High} {
				gauge("strata_sketch_estimate", "What a sketch says, with its bounds.", value, "key", string(key), "sketch", m.Sketch, "measure", m.Name, "bound", bound)
			}
		}
	}
}

func (s *liveSketches) save(table *sketch.Table) error {
	if !s.isDirty {
		return nil
	}
	position, err := json.Marshal(s.position)
	if err != nil {
		return err
	}
	var saved bytes.Buffer
	if err := table.Save(&saved, position); err != nil {
		return err
	}
	s.saved, s.isDirty = saved.Bytes(), false
	if s.checkpoint == "" {
		return nil
	}
	set := output.Set{Durable: true}
	defer set.Discard()
	file, err := set.Create(s.checkpoint)
	if err != nil {
		return err
	}
	if _, err := file.Write(s.saved); err != nil {
		return err
	}
	return set.Commit(context.Background())
}
