package commands

import (
	urfave "github.com/urfave/cli/v2"

	"example.com/strata/internal/cli"
	"example.com/strata/rows"
	"example.com/strata/stratify"
)

// Stats is strata stats.
func Stats() *urfave.Command {
	return &urfave.Command{
		Name: "stats", Usage: "print each stratum's count, mean, stddev and γi (pass 1 on files)",
		UsageText: "strata stats FILE... -keys COLUMNS -aggr COLUMNS [flags]",
		Description: `Examples:
  strata stats testdata/population.csv -keys District.Name -aggr Number
  strata stats testdata/population.csv -keys District.Name,Gender -aggr Number -json`,
		Flags: flags(specFlags(), cli.FileFlags(), []urfave.Flag{jsonFlag()}),
		Action: cli.Action(func(job *cli.Job) error {
			spec := readSpec(job)
			spec.NoBands = true
			_, statistics, err := measureFiles(job, spec)
			if err != nil {
				return err
			}
			return printStatistics(job, statistics)
		}),
	}
}

func measureFiles(job *cli.Job, spec stratify.Spec) (*rows.Files, *stratify.Statistics, error) {
	files, err := job.OpenFiles(job.RequiredPaths(), job.RowOptions())
	if err != nil {
		return nil, nil, err
	}
	statistics, err := measure(job, files, cli.DescribeFiles(files), spec, nil)
	return files, statistics, err
}

// Sample is strata sample.
func Sample() *urfave.Command {
	return &urfave.Command{
		Name: "sample", Usage: "draw a sample in which every group's average is accurate (both passes on files)",
		UsageText: "strata sample FILE... -keys COLUMNS -aggr COLUMNS [-M ROWS] [-out FILE] [flags]",
		Description: `The sample has the input's columns, then _stratum, _stratum_rows and _weight.
It is held in memory; the input is not.

Examples:
  strata sample testdata/population.csv -keys District.Name -aggr Number -M 1000 -out sample.csv
  strata sample testdata/population.csv -keys District.Name -aggr Number -target-cv 2% -report report.html`,
		Flags: flags(specFlags(), drawFlags(), cli.FileFlags()),
		Action: cli.Action(func(job *cli.Job) error {
			spec, paths, options := readSpec(job), job.RequiredPaths(), job.RowOptions()
			d, err := newDrawing(job)
			if err != nil {
				return err
			}
			files, err := job.OpenFiles(paths, options)
			if err != nil {
				return err
			}
			if err := stratify.CheckColumns(files.Schema()); err != nil {
				return err
			}
			statistics, err := measure(job, files, cli.DescribeFiles(files), spec, &stratify.NextDraw{Budget: d.budget, Seed: d.seed})
			if err != nil {
				return err
			}
			d.types = files.Types()
			sample, err := d.draw(statistics, files)
			if err != nil {
				return err
			}
			return d.deliver(sample)
		}),
	}
}
