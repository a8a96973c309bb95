// Package csvload is the command csvload.
package csvload

import (
	"fmt"
	"math"

	urfave "github.com/urfave/cli/v2"

	"example.com/strata/internal/cli"
	"example.com/strata/internal/ui/term"
	_ "example.com/strata/rows/remote" // for URLs
	"example.com/strata/topics"
)

// Command is csvload.
func Command() *urfave.Command {
	const category = cli.KafkaCategory
	return &urfave.Command{
		Name: "csvload", Usage: "publish the rows of files to a Kafka topic, exactly once",
		UsageText: "csvload -csv-path FILE -topic TOPIC [flags]",
		Description: `Each row becomes one message of standard CSV. A load counts only once it is complete;
after a failure, run the same command again.

Examples:
  csvload -csv-path testdata/population.csv -topic input-topic-job1
  csvload -csv-path testdata/population.csv -topic people -partitions 6 -compression zstd`,
		Flags: cli.WithWorkers(cli.FileFlags(), cli.BrokerFlags(), []urfave.Flag{
			&urfave.StringFlag{Name: "topic", Usage: "the `TOPIC` to publish to; it is created if need be"},
			&urfave.BoolFlag{Name: "append", Usage: "add to the rows that the topic has", DisableDefaultText: true},
			&urfave.BoolFlag{Name: "replace", Usage: "make readers pass over the rows that the topic has; none is deleted", DisableDefaultText: true},
			&urfave.IntFlag{Name: "partitions", Category: category, Value: 1, Usage: "give a new topic `N` partitions"},
			&urfave.IntFlag{Name: "replication-factor", Category: category, Usage: "give a new topic `N` replicas", DefaultText: "the cluster's"},
			&urfave.StringFlag{Name: "compression", Category: category, Value: "none", Usage: "the `CODEC`: none, gzip, snappy, lz4 or zstd"},
		}),
		Action: cli.Action(csvLoad),
	}
}

func readLoadOptions(job *cli.Job) topics.LoadOptions {
	options := topics.LoadOptions{
		Layout:      topics.Layout{Partitions: job.Positive("partitions"), ReplicationFactor: job.Positive("replication-factor")},
		Compression: topics.Compression(job.String("compression")), Workers: job.Workers(), Progress: job.Notes.Progress("loading"),
	}
	if err := options.Compression.Validate(); err != nil {
		job.Refuse("%w", err)
	}
	switch {
	case options.Partitions > math.MaxInt32 || options.ReplicationFactor > math.MaxInt16:
		job.Refuse("-partitions or -replication-factor is too large")
	case job.Bool("append") && job.Bool("replace"):
		job.Refuse("give -append or -replace, not both")
	case job.Bool("append"):
		options.Mode = topics.Append
	case job.Bool("replace"):
		options.Mode = topics.Replace
	}
	return options
}

func csvLoad(job *cli.Job) error {
	paths, topic, rowOptions, options := job.RequiredPaths(), job.Required("topic"), job.RowOptions(), readLoadOptions(job)
	client, err := job.Connect()
	if err != nil {
		return err
	}
	rowOptions.SplitBytes = topics.LoadSplitBytes
	files, err := job.OpenFiles(paths, rowOptions)
	if err != nil {
		return err
	}
	if options.Reject, err = job.Rejecter(); err != nil {
		return err
	}
	result, err := client.Load(job.Ctx(), topic, files, options)
	if err != nil {
		return err
	}
	job.NoteRead("Read", "of "+cli.DescribeFiles(files), result.Report)
	where := fmt.Sprintf("topic %s (%s)", topic, term.Plural(result.Partitions, "partition"))
	if result.Unchanged {
		job.Notes.Printf("The %s has these rows already; nothing was written.", where)
	} else {
		job.Notes.Printf("Loaded %s into the %s.", term.Plural(result.Report.Rows, "row"), where)
	}
	return nil
}
