// Command strata samples files, plans and evaluates samples, builds sketches, prints topics and runs a broker.
package main

import (
	urfave "github.com/urfave/cli/v2"

	"example.com/strata/internal/broker"
	"example.com/strata/internal/cli"
	"example.com/strata/internal/commands"
	"example.com/strata/internal/sketching"
)

func main() {
	cli.Main(&urfave.Command{
		Name: "strata", Usage: "small samples of huge tables, accurate for every group", UsageText: "strata COMMAND [flags]",
		Description: `Example:
  strata sample testdata/population.csv -keys District.Name -aggr Number -M 1000 -out sample.csv`,
		Subcommands: []*urfave.Command{
			commands.Sample(), commands.Stats(), commands.Plan(), commands.Evaluate(), sketching.Command(), commands.Cat(), broker.Command(),
		},
	})
}
