// Package pass2 is the command pass2.
package pass2

import (
	"errors"
	"fmt"

	urfave "github.com/urfave/cli/v2"

	"example.com/strata/internal/cli"
	"example.com/strata/internal/cli/drawing"
	"example.com/strata/internal/cli/measuring"
	"example.com/strata/internal/cli/runs"
	"example.com/strata/internal/ui/term"
	"example.com/strata/stratify"
	"example.com/strata/topics"
)

// Command is pass2.
func Command() *urfave.Command {
	return &urfave.Command{
		Name: "pass2", Usage: "draw the sample from the messages that pass1 read",
		UsageText: "pass2 [-M ROWS] [-out FILE] [flags]",
		Description: `Publishes the sample, one row in each message, and prints it or writes it to -out.

Examples:
  pass2 -M 20
  pass2 -M 1% -seed 7 -out sample.parquet -report report.html`,
		Flags: cli.WithWorkers(drawing.Flags(), cli.KafkaFlags(), []urfave.Flag{
			&urfave.StringFlag{Name: "input-topic", Usage: "the `TOPIC` to read, which must be the one that pass1 read", DefaultText: "what pass1 read"},
			runs.StatisticsTopicFlag(),
			&urfave.StringFlag{Name: "output-topic", Value: runs.DefaultSampleTopic, Usage: "the `TOPIC` for the sample"},
			runs.GroupFlag(),
		}),
		Action: cli.Action(pass2),
	}
}

func pass2(job *cli.Job) error {
	output := job.Required("output-topic")
	if job.NoArguments(); output == job.Required("aggr-topic") {
		job.Refuse("-output-topic must differ from -aggr-topic")
	}
	d, err := drawing.New(job)
	if err != nil {
		return err
	}
	client, err := job.Connect()
	if err != nil {
		return err
	}
	statistics, bounds, loadErr := runs.LoadStatistics(job, client)
	if errors.Is(loadErr, topics.ErrNoRun) {
		return loadErr
	}
	if loadErr == nil && output == bounds.Topic {
		return cli.Usagef("-output-topic must differ from the input topic")
	}
	// Even without usable statistics, the sample before must not pass for this run's.
	run, err := client.BeginRun(job.Ctx(), output, topics.Sample)
	if loadErr != nil {
		return loadErr
	} else if err != nil {
		return err
	}
	if job.IsSet("input-topic") && job.String("input-topic") != bounds.Topic {
		return fmt.Errorf("pass1 read the topic %q, not %q; run pass1 on that one first", bounds.Topic, job.String("input-topic"))
	}
	source, err := client.Reopen(job.Ctx(), bounds, &statistics.Schema, &statistics.Report)
	if err != nil {
		return err
	}
	plan, err := measuring.Plan(job, statistics, d.Budget)
	if err != nil {
		return err
	}
	sample, err := plan.Draw(job.FoldCtx(), source, d.Seed, stratify.Run{Workers: job.Workers(), Progress: job.Notes.Progress("pass 2")})
	if err != nil {
		return err
	}
	if err := d.Write(sample); err != nil {
		return err
	}
	result, err := runs.SampleResult(sample, bounds)
	if err != nil {
		return err
	}
	if err := runs.Finish(job, client, run, result); err != nil {
		return err
	}
	job.NoteRead("Replayed", "of the topic "+bounds.Topic, &statistics.Report)
	if source.Newer > 0 {
		job.Notes.Printf("Left out %s that arrived after pass 1.", term.Plural(source.Newer, "message"))
	}
	return d.Deliver(sample, "the topic "+output)
}
