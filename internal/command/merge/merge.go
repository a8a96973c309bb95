// Package merge is strata merge.
package merge

import (
	"fmt"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"example.com/strata/internal/cli"
	"example.com/strata/internal/cli/drawing"
	"example.com/strata/internal/cli/statefile"
	"example.com/strata/rows"
	"example.com/strata/rows/files"
)

// Command is strata merge.
func Command() *urfave.Command {
	return &urfave.Command{
		Name: "merge", Usage: "draw one sample from the states of different inputs",
		UsageText: "strata merge STATE... [-M ROWS] [-out FILE] [-state FILE] [flags]",
		Description: `The states are those of strata sample -state, from any days or machines. They must have the same
keys and aggregates, and no input in common. Flags that are left out are those of the first,
but the size is the largest.`,
		Flags: cli.WithWorkers(drawing.Flags(), []urfave.Flag{
			&urfave.StringFlag{Name: "state", Usage: "also save the joined state to `FILE`, which must be new or among the states"},
		}),
		Action: cli.Action(merge),
	}
}

func merge(job *cli.Job) error {
	if drawing.ReadBudget(job); job.NArg() == 0 {
		job.Refuse("name the states to merge")
	}
	if job.IsSet("state") && statefile.IsSameName(job.String("state"), job.String("out")) {
		job.Refuse("-out and -state must differ")
	}
	entries, err := job.ListFiles(job.Args().Slice(), rows.Options{})
	if err != nil {
		return err
	}
	joined, err := statefile.Open(job, job.String("state"))
	if err != nil {
		return err
	}
	if err := join(job, joined, files.Names(entries)); err != nil {
		return err
	}
	d, err := drawing.FromState(job, joined.State)
	if err != nil {
		return err
	}
	if err := joined.Save(); err != nil {
		return err
	}
	job.Input = strings.Join(files.Names(entries), ", ")
	sample, err := d.DrawState(joined.State, joined.Describe())
	if err != nil {
		return err
	}
	return d.Deliver(sample)
}

// join adds the named states to one that may already be among them.
func join(job *cli.Job, joined *statefile.File, names []string) error {
	var others []string
	isNamed := false
	for _, name := range names {
		if joined.Name != "" && statefile.IsSameName(name, joined.Name) {
			isNamed = true
		} else if !statefile.IsLock(name) {
			others = append(others, name)
		}
	}
	if joined.State != nil && !isNamed {
		return fmt.Errorf("%s has rows that would be lost; name it among the states, or choose another -state", joined)
	}
	for _, name := range others {
		next, err := statefile.Load(job.Ctx(), name)
		if err != nil {
			return err
		}
		if joined.State == nil {
			joined.State, joined.Ledger = next.State, next.Ledger
			continue
		}
		// The reserve must serve the largest of the budgets, and the one that is asked for.
		joined.Budget = statefile.Larger(next.Budget, statefile.Larger(joined.Budget, drawing.BudgetOver(job, joined.Budget)))
		if err := joined.Merge(job.Ctx(), next); err != nil {
			return err
		}
	}
	if joined.State == nil {
		return cli.Usagef("name the states to merge")
	}
	return nil
}
