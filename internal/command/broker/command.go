package broker

import (
	"fmt"
	"os"
	"path/filepath"

	urfave "github.com/urfave/cli/v2"

	"example.com/strata/internal/cli"
)

// Command is strata broker.
func Command() *urfave.Command {
	return &urfave.Command{
		Name: "broker", Usage: "run a small Kafka broker on this machine, if you have none",
		UsageText: "strata broker [-listen ADDRESS] [-dir DIRECTORY]",
		Description: `Prints its address once it is ready, and runs until it is interrupted.
Topics are kept on disk and never expire.

Example:
  strata broker &`,
		Flags: []urfave.Flag{
			&urfave.StringFlag{Name: "listen", Value: cli.DefaultBroker, Usage: "a loopback `ADDRESS`; port 0 picks a free one"},
			&urfave.StringFlag{Name: "dir", Usage: "keep the topics in `DIRECTORY`", DefaultText: "~/.strata/broker"},
		},
		Action: cli.Action(serve),
	}
}

func serve(job *cli.Job) error {
	if job.NoArguments(); job.Err() != nil {
		return job.Err()
	}
	dir := job.String("dir")
	if dir == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return cli.Usagef("%w; name a directory with -dir", err)
		}
		dir = filepath.Join(home, ".strata", "broker")
	}
	broker, err := Start(job.String("listen"), dir)
	if err != nil {
		return err
	}
	defer broker.Close()
	job.Notes.Printf("The broker is listening on %s, with its topics in %s.", broker.Address(), dir)
	fmt.Fprintln(job.App.Writer, broker.Address())
	select {
	case <-job.Ctx().Done():
		return nil
	case refusal := <-broker.guard.failed:
		job.Notes.Printf("%s. Until then, its topics can only be read.", refusal)
	}
	<-job.Ctx().Done()
	return nil
}
