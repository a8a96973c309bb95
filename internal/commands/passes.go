package commands

import (
	"github.com/apache/arrow-go/v18/arrow"
	urfave "github.com/urfave/cli/v2"
	"golang.org/x/sync/errgroup"

	"example.com/strata/internal/cli"
	"example.com/strata/internal/output"
	"example.com/strata/internal/report"
	"example.com/strata/internal/samplefile"
	"example.com/strata/internal/term"
	"example.com/strata/rows"
	"example.com/strata/stratify"
)

// measure runs pass 1 and says what it read.
func measure(job *cli.Job, source rows.Source, name string, spec stratify.Spec, next *stratify.NextDraw) (*stratify.Statistics, error) {
	if err := completeSpec(job, &spec, source.Schema()); err != nil {
		return nil, err
	}
	reject, err := job.Rejecter()
	if err != nil {
		return nil, err
	}
	run := stratify.Run{Workers: job.Workers(), Remote: job.Remote(), Reject: reject, Progress: job.Notes.Progress("pass 1"), Next: next}
	statistics, err := stratify.Measure(job.Ctx(), source, spec, run)
	if err == nil {
		noteStatistics(job, statistics, name)
	}
	return statistics, err
}

func drawFlags() []urfave.Flag {
	return append(budgetFlags(), seedFlag(),
		&urfave.StringFlag{Name: "out", Usage: "write the sample to `FILE` (.csv, .jsonl or .parquet), with its design beside it", DefaultText: "standard output"})
}

// A drawing is pass 2 from its flags to its files, whatever the source.
type drawing struct {
	job    *cli.Job
	budget stratify.Budget
	seed   uint64

	format              rows.Format
	types               []arrow.DataType
	out, design, report *output.File
}

// newDrawing creates the files at once, so that a wrong name fails before any reading.
func newDrawing(job *cli.Job) (d *drawing, err error) {
	d = &drawing{job: job, budget: readBudget(job), seed: readSeed(job)}
	name := job.String("out")
	if d.format, err = samplefile.FormatOf(name); err != nil {
		job.Refuse("%w", err)
	}
	if err := job.Err(); err != nil {
		return nil, err
	}
	if name != "" && name != "-" {
		if d.out, err = job.Outputs.Create(name); err == nil && d.out.IsRegular() {
			d.design, err = job.Outputs.Create(samplefile.DesignName(name))
		}
	}
	if err == nil {
		d.report, err = createReport(job)
	}
	return d, err
}

func createReport(job *cli.Job) (*output.File, error) {
	if !job.IsSet("report") {
		return nil, nil
	}
	return job.Outputs.Create(job.String("report"))
}

// draw plans and draws the sample, and writes its files under their temporary names.
func (d *drawing) draw(statistics *stratify.Statistics, source rows.Source) (*stratify.Sample, error) {
	job := d.job
	plan, err := statistics.Plan(d.budget)
	if err != nil {
		return nil, err
	}
	sample, err := plan.Draw(job.Ctx(), source, d.seed, stratify.Run{Workers: job.Workers(), Remote: job.Remote(), Progress: job.Notes.Progress("pass 2")})
	if err != nil {
		return nil, err
	}
	var group errgroup.Group
	if d.out != nil {
		group.Go(func() error { return samplefile.Write(job.Ctx(), d.out, sample, d.format, d.types) })
	}
	if d.design != nil {
		group.Go(func() error { return sample.Save(d.design) })
	}
	if d.report != nil {
		group.Go(func() error { return report.Write(job.Ctx(), d.report, report.Content{Plan: plan, Sample: sample}) })
	}
	return sample, group.Wait()
}

// deliver gives the files their names, and prints the summary and, without -out, the sample.
func (d *drawing) deliver(sample *stratify.Sample, places ...string) error {
	if err := d.job.Outputs.Commit(d.job.Ctx()); err != nil {
		return err
	}
	if d.out != nil {
		places = append(places, d.job.String("out"))
	}
	if err := noteSample(d.job, sample, places); err != nil || d.out != nil {
		return err
	}
	return sample.WriteCSV(term.Guard(d.job.App.Writer))
}
