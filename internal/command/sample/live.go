package sample

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"example.com/strata/internal/base/store"
	"example.com/strata/internal/cli"
	"example.com/strata/internal/cli/drawing"
	"example.com/strata/internal/cli/follow"
	"example.com/strata/internal/samplefile"
	"example.com/strata/internal/ui/tables"
	"example.com/strata/internal/ui/term"
	"example.com/strata/stats"
	"example.com/strata/stratify"
	"example.com/strata/topics"
)

func (k *keeper) follow() error {
	job := k.job
	if out := job.String("out"); out == "-" || out == "" && job.String("output-topic") == "" && k.file.Name == "" {
		return cli.Usagef("-follow needs a file for -out, an -output-topic or a -state")
	}
	// A wrong name must fail now, and not once there are rows.
	if _, err := drawing.FromState(job, k.file.State); err != nil {
		return err
	}
	job.Outputs.Discard()
	k.run.Progress, job.Input = nil, "the topic "+job.String("topic")
	follower, _, err := k.newFollower()
	if err != nil {
		return err
	}
	return follower.Run()
}

func (k *topicKeeper) Settle(int64) (*follow.View, error) {
	if k.forget(); k.isDirty {
		if err := k.file.Save(); err != nil {
			return nil, err
		}
		k.isDirty = false
	}
	if !k.isStale {
		return k.view, nil
	}
	view := &follow.View{Read: k.file.Read}
	view.Rows, _ = k.file.Rows()
	if window := k.file.Window; window > 0 {
		view.Notes = append(view.Notes, fmt.Sprintf("The sample has the messages since %s: the last %v, in steps of %v.", k.windowStart(time.Now()).Format("2006-01-02 15:04:05 MST"), window, stepOf(window)))
	}
	if view.Rows == 0 {
		view.Notes = append(view.Notes, "There are no rows, and so there is no sample.")
		k.view, k.isStale = view, false
		return view, k.withdraw()
	}
	err := k.replaceSample(view)
	if errors.Is(err, topics.ErrUnreachable) {
		k.job.Notes.Printf("%s  The sample was not published: %v.", time.Now().Format(time.TimeOnly), err)
	} else if err != nil {
		return nil, err
	}
	k.view, k.isStale = view, err != nil
	return view, nil
}

// withdraw removes a sample all of whose rows have left the window, lest it pass for a current one.
func (k *topicKeeper) withdraw() error {
	out := k.job.String("out")
	if info, err := os.Stat(out); k.file.Read == 0 || store.IsURL(out) || err != nil || !info.Mode().IsRegular() {
		return nil
	}
	for _, name := range []string{out, samplefile.DesignName(out)} {
		if err := os.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	k.job.Notes.Printf("%s  The window has no rows, so %s was removed.", time.Now().Format(time.TimeOnly), out)
	return nil
}

// replaceSample goes on after an interrupt, so that the last sample has all that was read.
func (k *topicKeeper) replaceSample(view *follow.View) error {
	job := k.job
	interruptible := job.Ctx()
	job.Context.Context = context.WithoutCancel(interruptible)
	defer func() { job.Context.Context = interruptible }()
	d, err := drawing.FromState(job, k.file.State)
	if err != nil {
		return err
	}
	sample, err := k.file.Draw(job.Ctx(), d.Budget, d.Seed, stratify.Run{Workers: job.Workers()})
	if err != nil {
		return err
	}
	if err := d.Write(sample); err != nil {
		return err
	}
	forecasts, remarks, err := d.Commit(sample)
	if err != nil {
		return err
	}
	describe(view, sample, forecasts)
	view.Notes = append(view.Notes, remarks...)
	if job.String("output-topic") == "" {
		return nil
	}
	return publish(job, k.client, sample)
}

func describe(view *follow.View, sample *stratify.Sample, forecasts []*stratify.Forecast) {
	shown := make([]int, min(len(sample.Strata), follow.MostGroups))
	for c := range shown {
		shown[c] = c
	}
	// The view must not keep the rows, and with them the reserve, in memory.
	plan, drawn := sample.Plan, len(sample.Rows)
	view.Groups, view.Table = len(plan.Strata), tables.Drawn(plan, plan.StrataForecast(forecasts), shown)
	view.Notes = append(view.Notes, fmt.Sprintf("The sample has %s (%s).", term.Plural(drawn, "row"), tables.DescribeBudget(plan)))
	worst := stats.Z * stratify.Point(forecasts).Worst
	view.Measure = func(gauge follow.Gauge) {
		gauge("strata_sample_rows", "Rows in the sample.", float64(drawn))
		gauge("strata_population_rows", "Rows that the sample stands for.", float64(plan.Report.Rows))
		gauge("strata_worst_error", "The expected relative error, at 95%, of the worst group's unfiltered average.", worst)
		for _, c := range shown {
			key := map[string]any{}
			for column, name := range plan.Spec.Keys {
				if key[name] = plan.Strata[c].Key.Values()[column]; plan.IsNull(plan.Strata[c].Key, column) {
					key[name] = nil
				}
			}
			label, _ := json.Marshal(key) // Strings always encode.
			gauge("strata_stratum_rows", "Rows of one stratum that the sample stands for.", float64(plan.Strata[c].Rows), "key", string(label))
		}
	}
}
