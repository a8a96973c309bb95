// Package drawing is pass 2 as commands run it: its flags, its files and its summary.
package drawing

import (
	urfave "github.com/urfave/cli/v2"

	"github.com/apache/arrow-go/v18/arrow"
	"golang.org/x/sync/errgroup"

	"example.com/strata/internal/cli"
	"example.com/strata/internal/output"
	"example.com/strata/internal/samplefile"
	"example.com/strata/internal/ui/report"
	"example.com/strata/internal/ui/term"
	"example.com/strata/rows"
	"example.com/strata/stratify"
)

func Flags() []urfave.Flag {
	return append(BudgetFlags(), SeedFlag(),
		&urfave.StringFlag{Name: "out", Usage: "write the sample to `FILE` (.csv, .jsonl or .parquet), with its design beside it", DefaultText: "standard output"})
}

// A Drawing is pass 2 from its flags to its files, whatever the source.
type Drawing struct {
	job    *cli.Job
	Budget stratify.Budget
	Seed   uint64

	format              rows.Format
	Types               []arrow.DataType
	out, design, report *output.File
}

// New creates the files at once, so that a wrong name fails before any reading.
func New(job *cli.Job) (d *Drawing, err error) {
	d = &Drawing{job: job, Budget: ReadBudget(job), Seed: ReadSeed(job)}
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
		d.report, err = CreateReport(job)
	}
	return d, err
}

func CreateReport(job *cli.Job) (*output.File, error) {
	if !job.IsSet("report") {
		return nil, nil
	}
	return job.Outputs.Create(job.String("report"))
}

// Draw plans and draws the sample, and writes its files under their temporary names.
func (d *Drawing) Draw(statistics *stratify.Statistics, source rows.Source) (*stratify.Sample, error) {
	job := d.job
	plan, err := statistics.Plan(d.Budget)
	if err != nil {
		return nil, err
	}
	sample, err := plan.Draw(job.Ctx(), source, d.Seed, stratify.Run{Workers: job.Workers(), Remote: job.Remote(), Progress: job.Notes.Progress("pass 2")})
	if err != nil {
		return nil, err
	}
	var group errgroup.Group
	if d.out != nil {
		group.Go(func() error { return samplefile.Write(job.Ctx(), d.out, sample, d.format, d.Types) })
	}
	if d.design != nil {
		group.Go(func() error { return sample.Save(d.design) })
	}
	if d.report != nil {
		group.Go(func() error { return report.Write(job.Ctx(), d.report, report.Content{Plan: plan, Sample: sample}) })
	}
	return sample, group.Wait()
}

// Deliver gives the files their names, and prints the summary and, without -out, the sample.
func (d *Drawing) Deliver(sample *stratify.Sample, places ...string) error {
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
