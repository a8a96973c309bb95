// Package evaluate is strata evaluate.
package evaluate

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"math"
	"slices"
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
		Description: `Holds all rows in memory, at up to 28 bytes a value. -method and -draw narrow the comparison.

Examples:
  strata evaluate testdata/population.csv -keys District.Name -aggr Number -M 700
  strata evaluate testdata/population.csv -keys District.Name -aggr Number -M 700 -where Gender=Male
  strata evaluate testdata/population.csv -keys District.Name -aggr Number -M 700 -intervals -trials 20`,
		Flags: cli.WithWorkers(measuring.Flags(), drawing.BudgetFlags(), cli.FileFlags(), []urfave.Flag{
			&urfave.IntFlag{Name: "trials", Value: 100, Usage: "draw `N` samples of each kind"},
			&urfave.StringFlag{Name: "where", Usage: "average only the rows that meet a `CONDITION`, such as Gender=Male or 'month<=6'"},
			&urfave.BoolFlag{Name: "intervals", Usage: "judge the intervals of generated queries on all columns, and not the methods; implied without -aggr"},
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
	// Without an aggregate there is no average by which to compare the methods.
	judgesIntervals := job.Bool("intervals") || len(spec.Aggregates) == 0
	if job.Positive("queries"); judgesIntervals && (job.IsSet("where") || job.IsSet("report")) {
		job.Refuse("-intervals, which is implied without -aggr, generates its own filters and prints a table; leave out -where and -report")
	}
	page, err := drawing.CreateReport(job)
	if err != nil {
		return err
	}
	files, statistics, err := measuring.MeasureFiles(job, spec)
	if err != nil {
		return err
	}
	plan, err := measuring.Plan(job, statistics, budget)
	if err != nil {
		return err
	}
	pass := stratify.Run{Workers: job.Workers(), Progress: job.Notes.Progress("reading values")}
	census, err := evaluate.NewCensus(job.Ctx(), statistics, files, filter, pass)
	if err != nil {
		return err
	}
	if judgesIntervals {
		if err := job.Outputs.Commit(job.Ctx()); err != nil {
			return err
		}
		return judgeIntervals(job, census, budget, seed)
	}
	evaluation := &tables.Evaluation{Trials: trials, Filter: filter, Entries: contestants(budget)}
	c := &contest{census: census, reference: plan, minRows: budget.MinRows, trials: trials, seed: seed}
	c.workload, err = evaluate.NewWorkload(job.Ctx(), census, seed)
	if errors.Is(err, evaluate.ErrTooLarge) && budget.Draw != stats.Balanced {
		job.Notes.Printf("Note: the filtered errors and the balanced draw are left out, since %s.", err)
		evaluation.Entries = slices.DeleteFunc(evaluation.Entries, func(e tables.Entry) bool { return e.Draw == stats.Balanced })
	} else if err != nil {
		return err
	}
	if err := c.scoreAll(job, evaluation.Entries); err != nil {
		return err
	}
	if page != nil {
		content := report.Content{Plan: plan, Evaluation: evaluation}
		if content.Sample, err = plan.Draw(job.Ctx(), files, seed, pass); err != nil {
			return err
		}
		if err := drawing.WriteReport(job, page, content); err != nil {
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

// A contest is what all entries of an evaluation share.
type contest struct {
	census *evaluate.Census
	// workload is nil if the input is too large for one.
	workload  *evaluate.Workload
	reference *stratify.Plan
	minRows   int64
	trials    int
	seed      uint64
}

func (c *contest) scoreAll(job *cli.Job, entries []tables.Entry) error {
	group, ctx := errgroup.WithContext(job.Ctx())
	group.SetLimit(job.Workers())
	progress := job.Notes.Progress("drawing")
	var done atomic.Int64
	for i := range entries {
		group.Go(func() error {
			err := c.score(ctx, &entries[i])
			if progress != nil {
				progress(float64(done.Add(1)) / float64(len(entries)))
			}
			return err
		})
	}
	return group.Wait()
}

func (c *contest) score(ctx context.Context, entry *tables.Entry) error {
	budget := stratify.Budget{Rows: c.reference.Rows(), MinRows: c.minRows, Method: entry.Method, Draw: entry.Draw, Balance: c.reference.Budget.Balance}
	uniform := entry.Method == tables.Uniform
	if uniform {
		budget.Method = ""
	}
	plan, err := c.census.PlanContext(ctx, budget, stratify.Run{})
	if err != nil {
		return err
	}
	if c.workload != nil {
		entry.Scores, entry.Filtered, err = c.workload.Evaluate(ctx, plan, c.reference, uniform, c.trials, c.seed)
		return err
	}
	entry.Scores, err = c.census.Evaluate(ctx, plan, uniform, c.trials, c.seed)
	entry.Filtered = slices.Repeat([]float64{math.NaN()}, len(entry.Scores))
	return err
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
		Filtered term.JSONNumber `json:"filtered_error"`
	}
	encoder := json.NewEncoder(term.Guard(w))
	for j, aggregate := range statistics.Spec.Aggregates {
		for _, entry := range evaluation.Entries {
			s := entry.Scores[j]
			err := encoder.Encode(line{aggregate.Column, entry.Method, entry.Draw,
				term.JSONNumber(s.MeanError), term.JSONNumber(s.WorstError), term.JSONNumber(s.Missed), term.JSONNumber(s.Coverage), term.JSONNumber(s.Width),
				term.JSONNumber(entry.Filtered[j])})
			if err != nil {
				return err
			}
		}
	}
	return nil
}
