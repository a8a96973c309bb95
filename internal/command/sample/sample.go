// Package sample is strata sample.
package sample

import (
	urfave "github.com/urfave/cli/v2"

	"example.com/strata/internal/cli"
	"example.com/strata/internal/cli/drawing"
	"example.com/strata/internal/cli/measuring"
	"example.com/strata/stratify"
)

// Command is strata sample.
func Command() *urfave.Command {
	return &urfave.Command{
		Name: "sample", Usage: "draw a sample in which every group's average is accurate (both passes on files)",
		UsageText: "strata sample FILE... [-keys COLUMNS] [-aggr COLUMNS] [-M ROWS] [-out FILE] [flags]",
		Description: `The sample has the input's columns, then _stratum, _stratum_rows and _weight.
It is held in memory; the input is not.

Examples:
  strata sample testdata/population.csv -keys District.Name -aggr Number -M 1000 -out sample.csv
  strata sample testdata/population.csv -keys District.Name -aggr Number -target-cv 2% -report report.html`,
		Flags:  cli.WithWorkers(measuring.Flags(), drawing.Flags(), cli.FileFlags(), []urfave.Flag{drawing.RestFlag()}),
		Action: cli.Action(sample),
	}
}

func sample(job *cli.Job) error {
	spec, paths, options := measuring.ReadSpec(job), job.RequiredPaths(), job.RowOptions()
	d, err := drawing.New(job)
	if err != nil {
		return err
	}
	files, err := job.OpenFiles(paths, options)
	if err != nil {
		return err
	}
	run, err := measuring.Prepare(job, files, cli.DescribeFiles(files), &spec)
	if err != nil {
		return err
	}
	spec.NoTypes = !d.NeedsTypes()
	drawn, err := stratify.Draw(job.FoldCtx(), files, spec, d.Budget, d.Seed, run)
	if err != nil {
		return err
	}
	if err := d.Write(drawn); err != nil {
		return err
	}
	if err := d.WriteRest(drawn, files); err != nil {
		return err
	}
	return d.Deliver(drawn)
}
