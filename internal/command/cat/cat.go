// Package cat is strata cat.
package cat

import (
	"bufio"
	"cmp"

	urfave "github.com/urfave/cli/v2"

	"example.com/strata/internal/base/encode"
	"example.com/strata/internal/cli"
	"example.com/strata/internal/ui/term"
)

// Command is strata cat.
func Command() *urfave.Command {
	return &urfave.Command{
		Name: "cat", Usage: "print a topic's rows, or its newest run",
		UsageText: "strata cat TOPIC [flags]",
		Description: `Prints one message on each line. It refuses a load or a run that is not whole.

Examples:
  strata cat output-topic-job1
  strata cat output-topic-job2 -header`,
		Flags: append(cli.KafkaFlags(),
			&urfave.StringFlag{Name: "topic", Usage: "the `TOPIC`, if it is not given as an argument"},
			&urfave.BoolFlag{Name: "header", Usage: "print the column names first, where Strata has recorded them", DisableDefaultText: true},
			&urfave.BoolFlag{Name: "all", Usage: "print every committed message, of older and unfinished runs too", DisableDefaultText: true},
		),
		Action: cli.Action(cat),
	}
}

func cat(job *cli.Job) error {
	topic := cmp.Or(job.String("topic"), job.Args().First())
	if topic == "" || job.NArg() > 1 || job.NArg() == 1 && job.IsSet("topic") {
		job.Refuse("name one topic")
	}
	client, err := job.Connect()
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(term.Guard(job.App.Writer), 256<<10)
	printLine := func(line []byte) error {
		if len(line) >= out.Available() {
			_ = out.Flush() // so that the guard sees whole characters; an error comes back below
		}
		_, _ = out.Write(line)
		return out.WriteByte('\n')
	}
	var header func([]string) error
	if job.Bool("header") {
		header = func(columns []string) error { return printLine(encode.Record(nil, columns)) }
	}
	if err := client.Print(job.Ctx(), topic, job.Bool("all"), header, printLine); err != nil {
		return err
	}
	return out.Flush()
}
