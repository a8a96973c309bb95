package measuring_test

import (
	"fmt"
	"math"
	"testing"

	urfave "github.com/urfave/cli/v2"

	"example.com/strata/internal/cli"
	"example.com/strata/internal/cli/clitest"
	"example.com/strata/internal/cli/measuring"
	"example.com/strata/internal/testkit"
	"example.com/strata/stratify"
)

// measure runs pass 1 on some text as a command would, and returns the spec that it used.
func measure(t *testing.T, text, line string, more ...string) (result testkit.Result, spec stratify.Spec) {
	command := &urfave.Command{
		Name: "measure", Flags: cli.WithWorkers(measuring.Flags(), cli.FileFlags(), []urfave.Flag{cli.JSONFlag()}),
		Action: cli.Action(func(job *cli.Job) error {
			_, statistics, err := measuring.MeasureFiles(job, measuring.ReadSpec(job))
			if err != nil {
				return err
			}
			spec = statistics.Spec
			return measuring.Print(job, statistics)
		}),
	}
	result = clitest.Run(t, command, line, append(more, testkit.File(t, "in.csv", text))...)
	return result, spec
}

const awkward = "a,b,\"a,b\",v,v:2\np,q,r,1,2\n"

func TestFlagsBecomeASpec(t *testing.T) {
	for line, want := range map[string]string{
		"-keys A -keys b -aggr v:4":       "[[a b]] [{v 4}]",
		"-keys a,b -aggr v:2":             "[[a,b]] [{v:2 1}]",
		"-keys b,a -aggr v,v:2:3":         "[[b a]] [{v 1} {v:2 3}]",
		"-group-by a -group-by b -aggr v": "[[a] [b]] [{v 1}]",
		"-keys b,a -cube -aggr v":         "[[b a] [a] [b] []] [{v 1}]",
	} {
		result, spec := measure(t, awkward, line)
		result.OK(t)
		if got := fmt.Sprint(spec.GroupBys, spec.Aggregates); got != want {
			t.Errorf("%s: got %s, want %s", line, got, want)
		}
	}
}

func TestWrongFlagsAreRefused(t *testing.T) {
	for line, want := range map[string]string{
		"-keys= -aggr v": "-keys is empty", "-keys a -aggr=": "-aggr is empty", "-keys a -aggr v:0": "above 0", "-keys a -aggr v -max-strata 0": "at least 1",
	} {
		result, _ := measure(t, awkward, line)
		result.Refused(t, cli.WrongUsage, want)
	}
	for _, size := range []string{"0", "-1", "4GB"} {
		result, _ := measure(t, awkward, "-keys a -aggr v -max-memory", size)
		result.Refused(t, cli.WrongUsage, "-max-memory")
	}
}

func TestTheFlagThatARefusalNamesLiftsIt(t *testing.T) {
	text := []byte("k,v\n")
	for i := range 3000 {
		text = fmt.Appendf(text, "k%d,1\n", i)
	}
	result, _ := measure(t, string(text), "-keys k -aggr v -max-memory 1")
	result.Refused(t, cli.Failed, "more than 1 MiB", "raise -max-memory")
	for flag, want := range map[string]int64{"": stratify.DefaultMaxMemory, "-max-memory 2": 2 << 20, "-max-memory 8796093022208": math.MaxInt64 >> 20 << 20} {
		result, spec := measure(t, string(text), "-keys k -aggr v "+flag)
		result.OK(t, "3,000 strata")
		if spec.MaxMemory != want {
			t.Errorf("%q gives %d bytes", flag, spec.MaxMemory)
		}
	}
}

func TestNotesSayWhatWasRead(t *testing.T) {
	const text = "k;v\nParis;€1,5\nparis ;NA\n"
	result, _ := measure(t, text, "-keys k -aggr v -json")
	result.OK(t, "Read 2 rows", "decimal mark ',', in €, 1 missing value", "Found 2 strata by k", `"Paris" and "paris "; -fold-keys merges them`)
	testkit.Contains(t, result.Lines()[0], `{"key":{"k":"Paris"},"count":1,"aggr":{"v":{"count":1,"mean":1.5,`)
	testkit.Contains(t, result.Lines()[1], `{"key":{"k":"paris "},"count":1,"aggr":{"v":{"count":0,"mean":null,"stddev":null}},"gamma_i":0,"gamma":0}`)
	result, _ = measure(t, text, "-keys k -aggr v -fold-keys")
	testkit.Contains(t, result.OK(t, "Found 1 stratum").Out, "Paris  2   1.5")
}

func TestGroupWeights(t *testing.T) {
	const line = "-keys b,a -aggr v -group-weights"
	result, spec := measure(t, awkward, line, testkit.File(t, "w.csv", "weight,A,b\n4,p,*\n0.5,p,q\n"))
	result.OK(t)
	if got := fmt.Sprint(spec.GroupWeights); got != "[{map[a:p] 4} {map[a:p b:q] 0.5}]" {
		t.Errorf("got %s", got)
	}
	for weights, want := range map[string]string{
		"a,weight\nz,2\n": "no such group", "a,weight\np,2\np,3\n": "two weights", "a,weight\np,-1\n": "from 0", "a,weight\np,\n": "from 0", "c,weight\np,1\n": "-group-weights",
	} {
		result, _ := measure(t, awkward, line, testkit.File(t, "w.csv", weights))
		result.Refused(t, cli.Failed, want)
	}
}
