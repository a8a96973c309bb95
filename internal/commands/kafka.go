package commands

import (
	"bytes"
	"errors"
	"fmt"

	urfave "github.com/urfave/cli/v2"

	"example.com/strata/internal/cli"
	"example.com/strata/internal/term"
	"example.com/strata/stratify"
	"example.com/strata/topics"
)

const (
	defaultInputTopic      = "input-topic-job1"
	defaultStatisticsTopic = "output-topic-job1"
	defaultSampleTopic     = "output-topic-job2"
)

func groupFlag() urfave.Flag {
	return &urfave.StringFlag{Name: "consumer-group", Category: cli.KafkaCategory, Value: "KafkaCsvProducer",
		Usage: "commit the offsets read under this `GROUP`, for lag monitors; they never decide what is read"}
}

func statisticsTopicFlag() urfave.Flag {
	return &urfave.StringFlag{Name: "aggr-topic", Value: defaultStatisticsTopic, Usage: "the `TOPIC` that pass1 wrote"}
}

// Pass1 is pass1.
func Pass1() *urfave.Command {
	return &urfave.Command{
		Name: "pass1", Usage: "compute each stratum's count, mean, stddev and γi from a Kafka topic",
		UsageText: "pass1 -keys COLUMNS -aggr COLUMNS [flags]",
		Description: `Reads the topic up to its committed end, publishes the statistics for pass2, and prints them.

Examples:
  pass1 -keys District.Name -aggr Number
  pass1 -keys District.Name,Gender -aggr Number -from 24h -json`,
		Flags: flags(specFlags(), cli.RowFlags(), cli.KafkaFlags(), cli.WindowFlags(), []urfave.Flag{
			&urfave.StringFlag{Name: "input-topic", Value: defaultInputTopic, Usage: "the `TOPIC` to read"},
			&urfave.StringFlag{Name: "output-topic", Value: defaultStatisticsTopic, Usage: "the `TOPIC` for the statistics"},
			groupFlag(), jsonFlag(),
		}),
		Action: cli.Action(pass1),
	}
}

func pass1(job *cli.Job) error {
	spec, options, window := readSpec(job), job.RowOptions(), job.Window()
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
	source, err := client.Open(job.Ctx(), input, window, options)
	if err != nil {
		return err
	}
	statistics, err := measure(job, source, "the topic "+input, spec, nil)
	if err != nil {
		return err
	}
	var design bytes.Buffer
	if err := statistics.Save(&design); err != nil {
		return err
	}
	result := topics.Result{Count: len(statistics.Strata), AppendMessage: statistics.JSONEncoder(), Input: source.Bounds(), Design: design.Bytes()}
	if err := finishRun(job, client, run, result); err != nil {
		return err
	}
	job.Notes.Printf("Wrote the statistics to the topic %s.", output)
	return printStatistics(job, statistics)
}

// finishRun commits the input's offsets too, but does not depend on that.
func finishRun(job *cli.Job, client *topics.Client, run *topics.Run, result topics.Result) error {
	committed := make(chan error, 1)
	if group := job.String("consumer-group"); group != "" {
		go func() { committed <- client.Commit(job.Ctx(), group, result.Input) }()
	} else {
		committed <- nil
	}
	if err := run.Finish(job.Ctx(), result); err != nil {
		return err
	}
	if err := <-committed; err != nil {
		job.Notes.Printf("Note: no offsets were committed for lag monitors: %v.", err)
	}
	return nil
}

// Pass2 is pass2.
func Pass2() *urfave.Command {
	return &urfave.Command{
		Name: "pass2", Usage: "draw the sample from the messages that pass1 read",
		UsageText: "pass2 [-M ROWS] [-out FILE] [flags]",
		Description: `Publishes the sample, one row in each message, and prints it or writes it to -out.

Examples:
  pass2 -M 20
  pass2 -M 1% -seed 7 -out sample.parquet -report report.html`,
		Flags: flags(drawFlags(), cli.KafkaFlags(), []urfave.Flag{
			&urfave.StringFlag{Name: "input-topic", Usage: "the `TOPIC` to read, which must be the one that pass1 read", DefaultText: "what pass1 read"},
			statisticsTopicFlag(),
			&urfave.StringFlag{Name: "output-topic", Value: defaultSampleTopic, Usage: "the `TOPIC` for the sample"},
			groupFlag(),
		}),
		Action: cli.Action(pass2),
	}
}

func pass2(job *cli.Job) error {
	output := job.Required("output-topic")
	if job.NoArguments(); output == job.Required("aggr-topic") {
		job.Refuse("-output-topic must differ from -aggr-topic")
	}
	d, err := newDrawing(job)
	if err != nil {
		return err
	}
	client, err := job.Connect()
	if err != nil {
		return err
	}
	statistics, bounds, loadErr := loadStatistics(job, client)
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
	sample, err := d.draw(statistics, source)
	if err != nil {
		return err
	}
	var design bytes.Buffer
	if err := sample.Save(&design); err != nil {
		return err
	}
	result := topics.Result{Count: len(sample.Rows), AppendMessage: sample.AppendRow, Schema: sample.SampleSchema(), Input: bounds, Design: design.Bytes()}
	if err := finishRun(job, client, run, result); err != nil {
		return err
	}
	job.NoteRead("Replayed", "of the topic "+bounds.Topic, &statistics.Report)
	if source.Newer > 0 {
		job.Notes.Printf("Left out %s that arrived after pass 1.", term.Plural(source.Newer, "message"))
	}
	return d.deliver(sample, "the topic "+output)
}

func loadStatistics(job *cli.Job, client *topics.Client) (*stratify.Statistics, *topics.Bounds, error) {
	run, err := client.NewestRun(job.Ctx(), job.String("aggr-topic"), topics.Statistics)
	if err != nil {
		return nil, nil, err
	}
	statistics, err := stratify.LoadStatistics(run.Design)
	return statistics, run.Input, err
}
