// Package plan is strata plan.
package plan

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"

	urfave "github.com/urfave/cli/v2"

	"example.com/strata/internal/base/parallel"
	"example.com/strata/internal/cli"
	"example.com/strata/internal/cli/drawing"
	"example.com/strata/internal/cli/measuring"
	"example.com/strata/internal/cli/runs"
	"example.com/strata/internal/ui/report"
	"example.com/strata/internal/ui/tables"
	"example.com/strata/internal/ui/term"
	"example.com/strata/stats"
	"example.com/strata/stratify"
)

// Command is strata plan.
func Command() *urfave.Command {
	return &urfave.Command{
		Name: "plan", Usage: "show each group's rows and expected error, and error against M, without drawing",
		UsageText: "strata plan FILE... -keys COLUMNS -aggr COLUMNS [-M ROWS] [flags]\nstrata plan [-aggr-topic TOPIC] [-M ROWS] [flags]",
		Description: `Needs pass 1 alone: it runs that on the files or, without files, uses what pass1 published.

Examples:
  strata plan testdata/population.csv -keys District.Name -aggr Number -M 700
  strata plan -aggr-topic output-topic-job1 -target-cv 1%`,
		Flags:  cli.WithWorkers(measuring.Flags(), drawing.BudgetFlags(), cli.FileFlags(), cli.BrokerFlags(), []urfave.Flag{runs.StatisticsTopicFlag(), cli.JSONFlag()}),
		Action: cli.Action(plan),
	}
}

func planStatistics(job *cli.Job) (statistics *stratify.Statistics, err error) {
	if len(job.Paths()) > 0 {
		if job.IsSet("aggr-topic") {
			job.Refuse("give files or -aggr-topic, not both")
		}
		spec := measuring.ReadSpec(job)
		spec.NoTypes = true
		_, statistics, err = measuring.MeasureFiles(job, spec)
		return statistics, err
	}
	for _, flag := range append(measuring.Flags(), cli.ExpressionFlags()...) {
		if name := flag.Names()[0]; job.IsSet(name) {
			job.Refuse("-%s needs an input file; without one, the plan is for what pass1 was given", name)
		}
	}
	client, err := job.Connect()
	if err != nil {
		return nil, err
	}
	statistics, _, err = runs.LoadStatistics(job, client)
	return statistics, err
}

func plan(job *cli.Job) error {
	budget := drawing.ReadBudget(job)
	page, err := drawing.CreateReport(job)
	if err != nil {
		return err
	}
	statistics, err := planStatistics(job)
	if err != nil {
		return err
	}
	plan, err := measuring.Plan(job, statistics, budget)
	if err != nil {
		return err
	}
	if page != nil {
		if err := drawing.WriteReport(job, page, report.Content{Plan: plan}); err != nil {
			return err
		}
	}
	curve, err := plan.Curve(job.Ctx(), plan.Budget.Draw, stratify.Run{Planning: job.Notes.Progress("other sizes")})
	if err != nil {
		return err
	}
	if err := job.Outputs.Commit(job.Ctx()); err != nil {
		return err
	}
	forecasts := plan.Forecasts()
	job.Notes.Printf("Planned %s of %s (%s).", term.Count(plan.Rows()), term.Plural(plan.Report.Rows, "row"), tables.DescribeBudget(plan))
	drawing.NotePlan(job, plan, forecasts)
	writeGroups, writeCurve := writeGroupTable, writeCurveTables
	if job.Bool("json") {
		writeGroups, writeCurve = writeGroupsJSON, writeCurveJSON
	}
	for _, f := range forecasts {
		if err := context.Cause(job.Ctx()); err != nil {
			return err
		}
		if err := writeGroups(job.App.Writer, f); err != nil {
			return err
		}
	}
	return writeCurve(job.App.Writer, statistics, curve)
}

func writeGroupTable(w io.Writer, f *stratify.Forecast) error {
	if err := tables.GroupTable(f.Statistics, f).Write(w); err != nil {
		return err
	}
	_, err := fmt.Fprintln(w)
	return err
}

// writeCurveTables writes a table for each aggregate.
func writeCurveTables(w io.Writer, s *stratify.Statistics, curve []stratify.CurvePoint) error {
	for j := range s.Spec.Aggregates {
		if j > 0 {
			fmt.Fprintln(w)
		}
		if err := tables.CurveTable(s, curve, j).Write(w); err != nil {
			return err
		}
	}
	return nil
}

type aggregateJSON struct {
	Mean  term.JSONNumber `json:"mean"`
	CV    term.JSONNumber `json:"cv"`
	Error term.JSONNumber `json:"error95"`
}

type groupJSON struct {
	Key   map[string]string        `json:"key"`
	Count int64                    `json:"count"`
	Drawn int64                    `json:"drawn"`
	Aggr  map[string]aggregateJSON `json:"aggr"`
}

// writeGroupsJSON writes an object for each group.
func writeGroupsJSON(w io.Writer, f *stratify.Forecast) error {
	return parallel.Write(w, f.Len(), func(dst []byte, from, to int) []byte {
		text := bytes.NewBuffer(dst)
		encoder := json.NewEncoder(text)
		g := groupJSON{Key: map[string]string{}, Aggr: map[string]aggregateJSON{}}
		for i := from; i < to; i++ {
			g.Count, g.Drawn = f.Rows[i], f.Drawn[i]
			for k, value := range f.Key(i).Values()[:len(f.Columns)] {
				g.Key[f.Columns[k]] = value
			}
			for j, a := range f.Statistics.Spec.Aggregates {
				mean, cv := f.Total(i, j).Mean, f.Error(i, j)
				if f.Total(i, j).Count == 0 {
					mean, cv = math.NaN(), math.NaN()
				}
				g.Aggr[a.Column] = aggregateJSON{term.JSONNumber(mean), term.JSONNumber(cv), term.JSONNumber(stats.Z * cv)}
			}
			_ = encoder.Encode(g) // Neither these types nor a buffer can fail.
		}
		return text.Bytes()
	})
}

// writeCurveJSON writes an object for each budget.
func writeCurveJSON(w io.Writer, _ *stratify.Statistics, curve []stratify.CurvePoint) error {
	for _, point := range curve {
		object := map[string]any{"M": point.Rows, "mean_cv": term.JSONNumber(point.Mean), "worst_cv": term.JSONNumber(point.Worst)}
		if err := json.NewEncoder(w).Encode(object); err != nil {
			return err
		}
	}
	return nil
}
