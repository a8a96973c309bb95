package drawing

import (
	urfave "github.com/urfave/cli/v2"

	"example.com/strata/internal/samplefile"
	"example.com/strata/rows"
	"example.com/strata/stratify"
)

// RestFlag is -rest, for a command that calls [Drawing.WriteRest].
func RestFlag() urfave.Flag {
	return &urfave.StringFlag{Name: "rest", Usage: "write the rows that were not drawn to `FILE` (.csv, .jsonl, .parquet or .arrow)"}
}

func (d *Drawing) readRestFormat() {
	if !d.job.IsSet("rest") {
		return
	}
	var err error
	name := d.job.String("rest")
	if d.restFormat, err = samplefile.FormatOf(name, ""); err != nil {
		d.job.Refuse("-rest: %w", err)
	}
	if name == "" || name == "-" {
		d.job.Refuse("-rest takes the name of a file")
	}
}

// WriteRest writes the file of -rest, if that is given, from the source of a sample.
func (d *Drawing) WriteRest(sample *stratify.Sample, source rows.Source) error {
	if d.rest == nil {
		return nil
	}
	run := stratify.Run{Workers: d.job.Workers(), Progress: d.job.Notes.Progress("writing the rest")}
	return samplefile.WriteRest(d.job.Ctx(), d.rest, sample, source, d.restFormat, run)
}
