// Package strata is the command strata, which has the others as its subcommands.
package strata

import (
	urfave "github.com/urfave/cli/v2"

	"example.com/strata/internal/command/broker"
	"example.com/strata/internal/command/cat"
	"example.com/strata/internal/command/evaluate"
	"example.com/strata/internal/command/merge"
	"example.com/strata/internal/command/plan"
	"example.com/strata/internal/command/sample"
	"example.com/strata/internal/command/sketch"
	"example.com/strata/internal/command/stats"
	_ "example.com/strata/rows/remote" // for URLs
)

// Command is strata.
func Command() *urfave.Command {
	return &urfave.Command{
		Name: "strata", Usage: "small samples of huge tables, accurate for every group", UsageText: "strata COMMAND [flags]",
		Description: `Example:
  strata sample testdata/population.csv -keys District.Name -aggr Number -M 1000 -out sample.csv`,
		Subcommands: []*urfave.Command{
			sample.Command(), merge.Command(), stats.Command(), plan.Command(), evaluate.Command(), sketch.Command(), cat.Command(), broker.Command(),
		},
	}
}
