package beam

import (
	"context"
	"flag"
	"io"
	"log"
	"log/slog"
	"os"
	"runtime"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/options/jobopts"
	urfave "github.com/urfave/cli/v2"

	"example.com/strata/internal/base/cluster"
	"example.com/strata/internal/cli"
	"example.com/strata/internal/command/pass1"
	"example.com/strata/internal/command/pass2"
	"example.com/strata/internal/command/sample"
	"example.com/strata/internal/command/sketch"
	"example.com/strata/internal/command/stats"
	"example.com/strata/rows"
)

const category = "Cluster"

// Command is strata-beam: the usual commands, with their folds on Beam.
func Command() *urfave.Command {
	cli.NewExecutor = newExecutor
	subcommands := []*urfave.Command{pass1.Command(), pass2.Command(), sample.Command(), stats.Command(), sketch.Command()}
	for _, command := range subcommands {
		command.UsageText, command.Description = "strata-beam "+command.Name+" [flags] [Beam's options]", ""
		command.Flags = append(command.Flags,
			&urfave.StringFlag{Name: "work-dir", Category: category, Usage: "a `DIRECTORY` that every worker can reach: a shared path, gs:// or s3://", DefaultText: "a temporary one, for workers on this machine"},
			&urfave.IntFlag{Name: "tasks", Category: category, Value: 16, Usage: "cut the input into `N` tasks; a few for each core of the cluster"},
			&urfave.IntFlag{Name: "shards", Category: category, Value: 4, Usage: "merge the states in `N` shards"},
			&urfave.IntFlag{Name: "retries", Category: category, Value: 3, Usage: "submit a failed pipeline again `N` times"},
			&urfave.BoolFlag{Name: "beam-log", Category: category, Usage: "print Beam's own log", DisableDefaultText: true},
		)
	}
	return &urfave.Command{
		Name: "strata-beam", Usage: "Strata's passes and sketches on Apache Beam", UsageText: "strata-beam COMMAND [flags] [Beam's options]",
		Description: `Each command takes its usual flags, and Beam's options such as --runner, --endpoint and
--environment_type. The default runner is Prism, in this process.

Examples:
  strata-beam pass1 -keys District.Name -aggr Number
  strata-beam pass2 -M 1000 --runner=flink --endpoint=localhost:8099 --environment_type=LOOPBACK`,
		Subcommands: subcommands,
	}
}

func newExecutor(job *cli.Job) cluster.Executor {
	e := &Executor{WorkDir: job.String("work-dir"), Tasks: max(job.Int("tasks"), 1), Shards: max(job.Int("shards"), 1), Resubmit: job.Int("retries"), Brokers: job.Brokers}
	if !job.Bool("beam-log") {
		slog.SetDefault(slog.New(slog.DiscardHandler))
		log.SetOutput(io.Discard)
	}
	if e.WorkDir == "" {
		// It holds rows of the input, so others may not read it.
		dir, err := os.MkdirTemp("", "strata-beam-")
		if err != nil {
			return func(context.Context, rows.Source, rows.Query, cluster.Recipe) ([][]byte, []*cluster.Outcome, error) {
				return nil, nil, err
			}
		}
		e.WorkDir = dir
		job.Defer(func() { _ = os.RemoveAll(dir) })
	}
	return e.Fold
}

// TakeOptions gives Beam the arguments that are its options, and returns the rest. Beam sends
// its options to the cluster, so Strata's own flags never get there.
func TakeOptions(args []string) (rest []string, err error) {
	var options []string
	for i := 0; i < len(args); i++ {
		name, _, hasValue := strings.Cut(strings.TrimLeft(args[i], "-"), "=")
		option := flag.Lookup(name)
		if option == nil || !strings.HasPrefix(args[i], "-") {
			rest = append(rest, args[i])
			continue
		}
		options = append(options, args[i])
		if _, isBool := option.Value.(interface{ IsBoolFlag() bool }); !isBool && !hasValue && i+1 < len(args) {
			options, i = append(options, args[i+1]), i+1
		}
	}
	if err := flag.CommandLine.Parse(options); err != nil {
		return nil, err
	}
	// Beam would compile a worker, which takes minutes and needs Go and the source.
	if *jobopts.WorkerBinary == "" && strings.EqualFold(*jobopts.EnvironmentType, "PROCESS") && runtime.GOOS == "linux" {
		*jobopts.WorkerBinary, _ = os.Executable()
	}
	return rest, nil
}
