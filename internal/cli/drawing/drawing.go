// Package drawing is pass 2 as commands run it: its flags, its files and its summary.
package drawing

import (
	"slices"

	urfave "github.com/urfave/cli/v2"

	"golang.org/x/sync/errgroup"

	"example.com/strata/internal/cli"
	"example.com/strata/internal/output"
	"example.com/strata/internal/samplefile"
	"example.com/strata/internal/ui/report"
	"example.com/strata/internal/ui/term"
	"example.com/strata/stratify"
)

func Flags() []urfave.Flag {
	return append(BudgetFlags(), SeedFlag(),
		&urfave.StringFlag{Name: "out", Usage: "write the sample to `FILE` (.csv, .jsonl, .parquet or .arrow), with its design beside it", DefaultText: "standard output"},
		&urfave.StringFlag{Name: "format", Usage: "write the sample as `csv`, jsonl, parquet or arrow", DefaultText: "by the name of -out, or csv"},
		&urfave.StringFlag{Name: "summary", Usage: "write what the summary says to `FILE`, as one JSON object"})
}

// A Drawing is pass 2 from its flags to its files, whatever the source.
type Drawing struct {
	job    *cli.Job
	Budget stratify.Budget
	Seed   uint64

	format, restFormat                 samplefile.Format
	out, design, report, rest, summary *output.File
}

// New creates the files at once, so that a wrong name fails before any reading.
func New(job *cli.Job) (d *Drawing, err error) {
	d = &Drawing{job: job, Budget: ReadBudget(job), Seed: ReadSeed(job)}
	name := job.String("out")
	isStandardOutput := name == "" || name == "-"
	if d.format, err = samplefile.FormatOf(name, job.String("format")); err != nil {
		job.Refuse("%w", err)
	}
	if isStandardOutput && d.format.IsBinary() && term.IsTerminal(job.App.Writer) {
		job.Refuse("-format %s is not for a terminal; give -out, or a pipe", job.String("format"))
	}
	d.readRestFormat()
	if err := job.Err(); err != nil {
		return nil, err
	}
	if !isStandardOutput {
		if d.out, err = job.Outputs.Create(name); err == nil && d.out.IsRegular() {
			d.design, err = job.Outputs.Create(samplefile.DesignName(name))
		}
	}
	if err == nil {
		d.report, err = CreateReport(job)
	}
	if err == nil {
		d.rest, err = createIfSet(job, "rest")
	}
	if err == nil {
		d.summary, err = createIfSet(job, "summary")
	}
	return d, err
}

func CreateReport(job *cli.Job) (*output.File, error) { return createIfSet(job, "report") }

func createIfSet(job *cli.Job, flag string) (*output.File, error) {
	if !job.IsSet(flag) {
		return nil, nil
	}
	return job.Outputs.Create(job.String(flag))
}

// NeedsTypes reports whether the sample or its design will have the columns' types.
func (d *Drawing) NeedsTypes() bool {
	return d.design != nil || d.format != samplefile.CSV || d.restFormat != samplefile.CSV
}

// Write writes the sample's files under their temporary names.
func (d *Drawing) Write(sample *stratify.Sample) error {
	var group errgroup.Group
	if d.out != nil {
		group.Go(func() error { return samplefile.Write(d.job.Ctx(), d.out, sample, d.format) })
	}
	if d.design != nil {
		group.Go(func() error { return sample.Save(d.design) })
	}
	if d.report != nil {
		group.Go(func() error {
			return WriteReport(d.job, d.report, report.Content{Plan: sample.Plan, Sample: sample})
		})
	}
	return group.Wait()
}

// Commit gives the files their names, and prints nothing. It returns the forecasts and the remarks of the summary.
func (d *Drawing) Commit(sample *stratify.Sample) (forecasts []*stratify.Forecast, remarks []string, err error) {
	forecasts = sample.Forecasts()
	valueless, err := describeValueless(d.job, sample, forecasts)
	if err != nil {
		return nil, nil, err
	}
	remarks = slices.Concat(describePlan(d.job, sample.Plan, forecasts), describeShort(sample), valueless)
	if d.summary != nil {
		if err := d.writeSummary(sample, forecasts, remarks); err != nil {
			return nil, nil, err
		}
	}
	return forecasts, remarks, d.job.Outputs.Commit(d.job.Ctx())
}

// Deliver is [Drawing.Commit], and prints the summary and, without -out, the sample.
func (d *Drawing) Deliver(sample *stratify.Sample, places ...string) error {
	forecasts, remarks, err := d.Commit(sample)
	if err != nil {
		return err
	}
	if d.out != nil {
		places = append(places, d.out.Name())
	}
	noteSample(d.job, sample, forecasts, places)
	if d.rest != nil {
		d.job.Notes.Printf("Wrote the other %s into %s.", term.Plural(sample.Report.Rows-int64(len(sample.Rows)), "row"), d.rest.Name())
	}
	printAll(d.job, remarks)
	if d.out != nil {
		return nil
	}
	return samplefile.Write(d.job.Ctx(), term.Guard(d.job.App.Writer), sample, d.format)
}
