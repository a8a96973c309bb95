// Package stats is strata stats.
package stats

import (
	urfave "github.com/urfave/cli/v2"

	"example.com/strata/internal/cli"
	"example.com/strata/internal/cli/measuring"
)

// Command is strata stats.
func Command() *urfave.Command {
	return &urfave.Command{
		Name: "stats", Usage: "print each stratum's count, mean, stddev and γi (pass 1 on files)",
		UsageText: "strata stats FILE... -keys COLUMNS -aggr COLUMNS [flags]",
		Description: `Examples:
  strata stats testdata/population.csv -keys District.Name -aggr Number
  strata stats testdata/population.csv -keys District.Name,Gender -aggr Number -json`,
		Flags: cli.WithWorkers(measuring.Flags(), cli.FileFlags(), []urfave.Flag{cli.JSONFlag()}),
		Action: cli.Action(func(job *cli.Job) error {
			spec := measuring.ReadSpec(job)
			spec.NoBands, spec.NoTypes = true, true
			_, statistics, err := measuring.MeasureFiles(job, spec)
			if err != nil {
				return err
			}
			return measuring.Print(job, statistics)
		}),
	}
}
