// Package plan is strata plan.
package plan

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"math"

	urfave "github.com/urfave/cli/v2"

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
		Flags:  cli.WithWorkers(measuring.Flags(), drawing.BudgetFlags(), cli.FileFlags(), cli.KafkaFlags(), []urfave.Flag{runs.StatisticsTopicFlag(), cli.JSONFlag()}),
		Action: cli.Action(plan),
	}
}

func planStatistics(job *cli.Job) (statistics *stratify.Statistics, err error) {
	if len(job.Paths()) > 0 {
		if job.IsSet("aggr-topic") {
			job.Refuse("give files or -aggr-topic, not both")
		}
		_, statistics, err = measuring.MeasureFiles(job, measuring.ReadSpec(job))
		return statistics, err
	}
	for _, flag := range measuring.Flags() {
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
	plan, err := statistics.Plan(budget)
	if err != nil {
		return err
	}
	if page != nil {
		if err := report.Write(job.Ctx(), page, report.Content{Plan: plan}); err != nil {
			return err
		}
	}
	if err := job.Outputs.Commit(job.Ctx()); err != nil {
		return err
	}
	forecasts, curve := plan.Forecasts(), plan.Curve(plan.Budget.Draw)
	job.Notes.Printf("Planned %s of %s (%s).", term.Count(plan.Rows()), term.Plural(plan.Report.Rows, "row"), tables.DescribeBudget(plan))
	drawing.NoteErrors(job, forecasts)
	out := bufio.NewWriter(job.App.Writer)
	if job.Bool("json") {
		writePlanJSON(out, plan, forecasts, curve)
		return out.Flush()
	}
	for _, f := range forecasts {
		_ = tables.GroupTable(statistics, f).Write(out) // Flush reports any error
		fmt.Fprintln(out)
	}
	_ = tables.CurveTable(curve).Write(out)
	return out.Flush()
}

// writePlanJSON writes an object for each group, then one for each budget of the curve.
func writePlanJSON(w io.Writer, plan *stratify.Plan, forecasts []*stratify.Forecast, curve []stratify.CurvePoint) {
	type aggregate struct {
		Mean  term.JSONNumber `json:"mean"`
		CV    term.JSONNumber `json:"cv"`
		Error term.JSONNumber `json:"error95"`
	}
	type group struct {
		Key   map[string]string    `json:"key"`
		Count int64                `json:"count"`
		Drawn int64                `json:"drawn"`
		Aggr  map[string]aggregate `json:"aggr"`
	}
	encoder := json.NewEncoder(w)
	for _, f := range forecasts {
		for i := range f.Len() {
			g := group{map[string]string{}, f.Rows[i], f.Drawn[i], map[string]aggregate{}}
			for k, value := range f.Key(i).Values()[:len(f.Columns)] {
				g.Key[f.Columns[k]] = value
			}
			for j, a := range plan.Spec.Aggregates {
				mean, cv := f.Total(i, j).Mean, f.Error(i, j)
				if f.Total(i, j).Count == 0 {
					mean, cv = math.NaN(), math.NaN()
				}
				g.Aggr[a.Column] = aggregate{term.JSONNumber(mean), term.JSONNumber(cv), term.JSONNumber(stats.Z * cv)}
			}
			_ = encoder.Encode(g)
		}
	}
	for _, point := range curve {
		_ = encoder.Encode(map[string]any{"M": point.Rows, "mean_cv": term.JSONNumber(point.Mean), "worst_cv": term.JSONNumber(point.Worst)})
	}
}
