// Package sample is strata sample.
package sample

import (
	urfave "github.com/urfave/cli/v2"

	"example.com/strata/internal/cli"
	"example.com/strata/internal/cli/drawing"
	"example.com/strata/internal/cli/follow"
	"example.com/strata/internal/cli/measuring"
	"example.com/strata/internal/cli/runs"
	"example.com/strata/stratify"
	"example.com/strata/topics"
)

// Command is strata sample.
func Command() *urfave.Command {
	own := []urfave.Flag{
		drawing.RestFlag(),
		&urfave.StringFlag{Name: "state", Usage: "add the inputs that `FILE` has not seen to it, in one pass, and draw from all that it has"},
		&urfave.StringFlag{Name: "topic", Usage: "read this `TOPIC` instead of files"},
		&urfave.StringFlag{Name: "output-topic", Category: cli.KafkaCategory, Usage: "also publish the sample to this `TOPIC`"},
		&urfave.StringFlag{Name: "window", Category: follow.Category, Usage: "let go of messages older than `SPAN`, such as 24h or 7d"},
	}
	return &urfave.Command{
		Name: "sample", Usage: "draw a sample of files or a topic in which every group's average is accurate",
		UsageText: `strata sample FILE... [-keys COLUMNS] [-aggr COLUMNS] [-M ROWS] [-out FILE] [flags]
strata sample [FILE...] -state FILE ...
strata sample -topic TOPIC [-state FILE] [-follow] [-window SPAN] ...`,
		Description: `The sample has the input's columns, then _stratum, _stratum_rows and _weight, and
_halves if it is balanced. It is held in memory; the input is not.
A state remembers the keys, the aggregates and the size.

Examples:
  strata sample testdata/population.csv -keys District.Name -aggr Number -M 1000 -out sample.csv
  strata sample testdata/population.csv -keys District.Name -aggr Number -target-cv 2% -report report.html
  strata sample testdata/population.csv -keys District.Name -aggr Number -M 1000 -state people.state -out sample.csv`,
		Flags: cli.WithWorkers(measuring.Flags(), drawing.Flags(), cli.FileFlags(), cli.KafkaFlags(), cli.WindowFlags(),
			follow.Flags("save the state and replace the sample this `OFTEN`"), own),
		Action: cli.Action(run),
	}
}

func run(job *cli.Job) error {
	follow.CheckFlags(job)
	if topic := job.String("topic"); topic != "" && topic == job.String("output-topic") {
		job.Refuse("-output-topic must differ from -topic")
	}
	if job.IsSet("window") && job.String("topic") == "" {
		job.Refuse("-window goes with -topic")
	}
	if job.IsSet("state") || job.IsSet("window") || job.Bool("follow") {
		return keep(job)
	}
	return sample(job)
}

// sample runs both passes.
func sample(job *cli.Job) error {
	spec := measuring.ReadSpec(job)
	d, err := drawing.New(job)
	if err != nil {
		return err
	}
	source, name, err := job.OpenSource()
	if err != nil {
		return err
	}
	run, err := measuring.Prepare(job, source, name, &spec)
	if err != nil {
		return err
	}
	spec.NoTypes = !d.NeedsTypes() && job.String("output-topic") == ""
	drawn, err := stratify.Draw(job.FoldCtx(), source, spec, d.Budget, d.Seed, run)
	if err != nil {
		return err
	}
	if err := d.Write(drawn); err != nil {
		return err
	}
	if err := d.WriteRest(drawn, source); err != nil {
		return err
	}
	return deliver(job, d, drawn)
}

// deliver is [drawing.Drawing.Deliver], after publishing the sample if that is asked for.
func deliver(job *cli.Job, d *drawing.Drawing, drawn *stratify.Sample) error {
	topic := job.String("output-topic")
	if topic == "" {
		return d.Deliver(drawn)
	}
	client, err := job.Connect()
	if err != nil {
		return err
	}
	if err := publish(job, client, drawn); err != nil {
		return err
	}
	return d.Deliver(drawn, "the topic "+topic)
}

func publish(job *cli.Job, client *topics.Client, drawn *stratify.Sample) error {
	result, err := runs.SampleResult(drawn, &topics.Bounds{Topic: job.String("topic")})
	if err != nil {
		return err
	}
	run, err := client.BeginRun(job.Ctx(), job.String("output-topic"), topics.Sample)
	if err != nil {
		return err
	}
	return run.Finish(job.Ctx(), result)
}
