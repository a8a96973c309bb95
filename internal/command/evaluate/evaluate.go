// Package evaluate is strata evaluate.
package evaluate

import (
	"encoding/json"
	"io"
	"sync/atomic"

	urfave "github.com/urfave/cli/v2"

	"golang.org/x/sync/errgroup"

	"example.com/strata/internal/cli"
	"example.com/strata/internal/cli/drawing"
	"example.com/strata/internal/cli/measuring"
	"example.com/strata/internal/ui/report"
	"example.com/strata/internal/ui/tables"
	"example.com/strata/internal/ui/term"
	"example.com/strata/stats"
	"example.com/strata/stratify"
	"example.com/strata/stratify/evaluate"
)

// Command is strata evaluate.
func Command() *urfave.Command {
	return &urfave.Command{
		Name: "evaluate", Usage: "draw many samples by each method and draw, and compare them with the exact answers",
		UsageText: "strata evaluate FILE... -keys COLUMNS -aggr COLUMNS [-M ROWS] [flags]",
		Description: `Holds the aggregates of all rows in memory, 8 bytes a value. -method and -draw narrow the comparison.

Examples:
  strata evaluate testdata/population.csv -keys District.Name -aggr Number -M 700
  strata evaluate testdata/population.csv -keys District.Name -aggr Number -M 700 -where Gender=Male
  strata evaluate testdata/population.csv -keys District.Name -aggr Number -M 700 -intervals -trials 20`,
		Flags: cli.WithWorkers(measuring.Flags(), drawing.BudgetFlags(), cli.FileFlags(), []urfave.Flag{
			&urfave.IntFlag{Name: "trials", Value: 100, Usage: "draw `N` samples of each kind"},
			&urfave.StringFlag{Name: "where", Usage: "average only the rows that meet a `CONDITION`, such as Gender=Male or 'month<=6'"},
			&urfave.BoolFlag{Name: "intervals", Usage: "judge the intervals of generated queries on all columns, and not the methods"},
			&urfave.IntFlag{Name: "queries", Value: 4, Usage: "with -intervals, generate `N` queries of each kind"},
			drawing.SeedFlag(), cli.JSONFlag(),
		}),
		Action: cli.Action(run),
	}
}

func run(job *cli.Job) (err error) {
	spec, budget, seed, trials := measuring.ReadSpec(job), drawing.ReadBudget(job), drawing.ReadSeed(job), job.Positive("trials")
	var filter *evaluate.Filter
	if job.IsSet("where") {
		if filter, err = evaluate.ParseFilter(job.String("where")); err != nil {
			job.Refuse("-where: %w", err)
		}
	}
	if job.Positive("queries"); job.Bool("intervals") && (job.IsSet("where") || job.IsSet("report")) {
		job.Refuse("-intervals generates its own filters and prints a table; leave out -where and -report")
	}
	page, err := drawing.CreateReport(job)
	if err != nil {
		return err
	}
	spec.NoTypes = !job.Bool("intervals")
	files, statistics, err := measuring.MeasureFiles(job, spec)
	if err != nil {
		return err
	}
	plan, err := statistics.Plan(budget)
	if err != nil {
		return err
	}
	pass := stratify.Run{Workers: job.Workers(), Progress: job.Notes.Progress("reading values")}
	census, err := evaluate.NewCensus(job.Ctx(), statistics, files, filter, pass)
	if err != nil {
		return err
	}
	if job.Bool("intervals") {
		if err := job.Outputs.Commit(job.Ctx()); err != nil {
			return err
		}
		return judgeIntervals(job, census, files, budget, seed)
	}
	evaluation := &tables.Evaluation{Trials: trials, Filter: filter, Entries: contestants(budget)}
	if err := score(job, census, plan.Rows(), budget, evaluation, seed); err != nil {
		return err
	}
	if page != nil {
		content := report.Content{Plan: plan, Evaluation: evaluation}
		if content.Sample, err = plan.Draw(job.Ctx(), files, seed, pass); err != nil {
			return err
		}
		if err := report.Write(job.Ctx(), page, content); err != nil {
			return err
		}
	}
	if err := job.Outputs.Commit(job.Ctx()); err != nil {
		return err
	}
	job.Notes.Printf("%s Seed %d.", evaluation.Describe(plan), seed)
	if job.Bool("json") {
		return writeScoresJSON(job.App.Writer, statistics, evaluation)
	}
	return evaluation.Table(statistics).Write(job.App.Writer)
}

func contestants(budget stratify.Budget) (entries []tables.Entry) {
	for _, method := range stratify.Methods {
		for _, draw := range stats.Draws {
			if (budget.Method == "" || budget.Method == method) && (budget.Draw == "" || budget.Draw == draw) {
				entries = append(entries, tables.Entry{Method: method, Draw: draw})
			}
		}
	}
	return append(entries, tables.Entry{Method: tables.Uniform, Draw: stats.Plain})
}

func score(job *cli.Job, census *evaluate.Census, size int64, asked stratify.Budget, evaluation *tables.Evaluation, seed uint64) error {
	group, ctx := errgroup.WithContext(job.Ctx())
	group.SetLimit(job.Workers())
	progress := job.Notes.Progress("drawing")
	var done atomic.Int64
	for i := range evaluation.Entries {
		group.Go(func() error {
			entry := &evaluation.Entries[i]
			budget, uniform := stratify.Budget{Rows: size, MinRows: asked.MinRows, Method: entry.Method, Draw: entry.Draw}, entry.Method == tables.Uniform
			if uniform {
				budget.Method = ""
			}
			plan, err := census.Plan(budget)
			if err != nil {
				return err
			}
			if entry.Scores, err = census.Evaluate(ctx, plan, uniform, evaluation.Trials, seed); progress != nil {
				progress(float64(done.Add(1)) / float64(len(evaluation.Entries)))
			}
			return err
		})
	}
	return group.Wait()
}

func writeScoresJSON(w io.Writer, statistics *stratify.Statistics, evaluation *tables.Evaluation) error {
	type line struct {
		Aggr     string          `json:"aggr"`
		Method   stratify.Method `json:"method"`
		Draw     stats.Draw      `json:"draw"`
		Mean     term.JSONNumber `json:"mean_error"`
		Worst    term.JSONNumber `json:"worst_error"`
		Missed   term.JSONNumber `json:"missed"`
		Coverage term.JSONNumber `json:"coverage"`
		Width    term.JSONNumber `json:"width"`
	}
	encoder := json.NewEncoder(term.Guard(w))
	for j, aggregate := range statistics.Spec.Aggregates {
		for _, entry := range evaluation.Entries {
			s := entry.Scores[j]
			err := encoder.Encode(line{aggregate.Column, entry.Method, entry.Draw,
				term.JSONNumber(s.MeanError), term.JSONNumber(s.WorstError), term.JSONNumber(s.Missed), term.JSONNumber(s.Coverage), term.JSONNumber(s.Width)})
			if err != nil {
				return err
			}
		}
	}
	return nil
}
