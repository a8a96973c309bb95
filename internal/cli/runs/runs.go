// Package runs holds what the commands share that publish or read the runs of the two passes.
package runs

import (
	"bytes"

	urfave "github.com/urfave/cli/v2"

	"example.com/strata/internal/cli"
	"example.com/strata/stratify"
	"example.com/strata/topics"
)

// The topics of the Flink jobs.
const (
	DefaultInputTopic      = "input-topic-job1"
	DefaultStatisticsTopic = "output-topic-job1"
	DefaultSampleTopic     = "output-topic-job2"
)

func GroupFlag() urfave.Flag {
	return &urfave.StringFlag{Name: "consumer-group", Category: cli.KafkaCategory, Value: "KafkaCsvProducer",
		Usage: "commit the offsets read under this `GROUP`, for lag monitors; they never decide what is read"}
}

func StatisticsTopicFlag() urfave.Flag {
	return &urfave.StringFlag{Name: "aggr-topic", Value: DefaultStatisticsTopic, Usage: "the `TOPIC` that pass1 wrote"}
}

// SampleResult returns what publishes a sample with its design.
func SampleResult(sample *stratify.Sample, input *topics.Bounds) (topics.Result, error) {
	var design bytes.Buffer
	err := sample.Save(&design)
	return topics.Result{Count: len(sample.Rows), AppendMessage: sample.AppendRow, Schema: sample.SampleSchema(), Input: input, Design: design.Bytes()}, err
}

// Finish commits the input's offsets too, but does not depend on that.
func Finish(job *cli.Job, client *topics.Client, run *topics.Run, result topics.Result) error {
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

func LoadStatistics(job *cli.Job, client *topics.Client) (*stratify.Statistics, *topics.Bounds, error) {
	run, err := client.NewestRun(job.Ctx(), job.String("aggr-topic"), topics.Statistics)
	if err != nil {
		return nil, nil, err
	}
	if run.Input != nil {
		job.Input = "the topic " + run.Input.Topic
	}
	statistics, err := stratify.LoadStatistics(run.Design)
	return statistics, run.Input, err
}
