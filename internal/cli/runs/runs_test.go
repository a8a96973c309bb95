package runs_test

import (
	"fmt"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	urfave "github.com/urfave/cli/v2"

	"example.com/strata/internal/cli"
	"example.com/strata/internal/cli/clitest"
	"example.com/strata/internal/cli/runs"
	"example.com/strata/internal/command/csvload"
	"example.com/strata/internal/command/pass1"
	"example.com/strata/internal/kafkatest"
	"example.com/strata/internal/testkit"
)

// show prints what [runs.LoadStatistics] finds.
func show() *urfave.Command {
	return &urfave.Command{Name: "show", Flags: append(cli.KafkaFlags(), runs.StatisticsTopicFlag()), Action: cli.Action(func(job *cli.Job) error {
		client, err := job.Connect()
		if err != nil {
			return err
		}
		statistics, bounds, err := runs.LoadStatistics(job, client)
		if err == nil {
			fmt.Fprint(job.App.Writer, len(statistics.Strata), " strata of ", bounds.Topic)
		}
		return err
	})}
}

func TestTheNewestRunIsLoadedAndItsOffsetsAreCommitted(t *testing.T) {
	cluster := kafkatest.NewFake(t)
	t.Setenv("STRATA_IP", cluster.Address)
	clitest.Run(t, show(), "").Refused(t, cli.Failed, "pass1")
	clitest.Run(t, csvload.Command(), "-topic "+runs.DefaultInputTopic, testkit.File(t, "in.csv", "k,v\na,1\nb,2\nb,3\n")).OK(t)
	for keys, want := range map[string]string{"k": "2 strata", "v": "3 strata"} {
		clitest.Run(t, pass1.Command(), "-aggr v -consumer-group watched -keys "+keys).OK(t)
		testkit.Contains(t, clitest.Run(t, show(), "").OK(t).Out, want+" of "+runs.DefaultInputTopic)
	}
	offsets, err := kadm.NewClient(cluster.Client()).FetchOffsets(t.Context(), "watched")
	testkit.Check(t, err)
	if offset, _ := offsets.Lookup(runs.DefaultInputTopic, 0); offset.At != 3 {
		t.Errorf("the offset %d was committed", offset.At)
	}
}
