// Package pass1 is the command pass1.
package pass1

import (
	"bytes"

	urfave "github.com/urfave/cli/v2"

	"example.com/strata/internal/cli"
	"example.com/strata/internal/cli/measuring"
	"example.com/strata/internal/cli/runs"
	"example.com/strata/rows"
	"example.com/strata/stratify"
	"example.com/strata/topics"
)

// Command is pass1.
func Command() *urfave.Command {
	return &urfave.Command{
		Name: "pass1", Usage: "compute each stratum's count, mean, stddev and γi from a Kafka topic",
		UsageText: "pass1 -keys COLUMNS -aggr COLUMNS [flags]",
		Description: `Reads the topic up to its committed end, publishes the statistics for pass2, and prints them.

Examples:
  pass1 -keys District.Name -aggr Number
  pass1 -keys District.Name,Gender -aggr Number -from 24h -json`,
		Flags: cli.WithWorkers(measuring.Flags(), cli.RowFlags(), cli.KafkaFlags(), cli.WindowFlags(), []urfave.Flag{
			&urfave.StringFlag{Name: "input-topic", Value: runs.DefaultInputTopic, Usage: "the `TOPIC` to read"},
			&urfave.StringFlag{Name: "output-topic", Value: runs.DefaultStatisticsTopic, Usage: "the `TOPIC` for the statistics"},
			runs.GroupFlag(), cli.JSONFlag(),
		}),
		Action: cli.Action(pass1),
	}
}

func pass1(job *cli.Job) error {
	spec, options, window := measuring.ReadSpec(job), job.RowOptions(), job.Window()
	input, output := job.Required("input-topic"), job.Required("output-topic")
	if job.NoArguments(); input == output {
		job.Refuse("-output-topic must differ from -input-topic")
	}
	client, err := job.Connect()
	if err != nil {
		return err
	}
	run, err := client.BeginRun(job.Ctx(), output, topics.Statistics)
	if err != nil {
		return err
	}
	source, statistics, err := measure(job, client, input, window, options, spec)
	if err != nil {
		return err
	}
	var design bytes.Buffer
	if err := statistics.Save(&design); err != nil {
		return err
	}
	result := topics.Result{Count: len(statistics.Strata), AppendMessage: measuring.JSONEncoder(statistics), Input: source.Bounds(), Design: design.Bytes()}
	if err := runs.Finish(job, client, run, result); err != nil {
		return err
	}
	job.Notes.Printf("Wrote the statistics to the topic %s.", output)
	return measuring.Print(job, statistics)
}

func measure(job *cli.Job, client *topics.Client, topic string, window topics.Window, options rows.Options, spec stratify.Spec) (source *topics.Source, statistics *stratify.Statistics, err error) {
	read := func(opened *topics.Source) (err error) {
		source = opened
		statistics, err = measuring.Measure(job, source, "the topic "+topic, spec)
		return err
	}
	// Read may start again, and rejected rows must be written once.
	if !job.IsSet("rejects") {
		err = client.Read(job.Ctx(), topic, window, options, read)
	} else if source, err = client.Open(job.Ctx(), topic, window, options); err == nil {
		err = read(source)
	}
	return source, statistics, err
}
