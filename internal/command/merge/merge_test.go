package merge_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"example.com/strata/internal/cli"
	"example.com/strata/internal/cli/clitest"
	"example.com/strata/internal/command/merge"
	"example.com/strata/internal/command/sample"
	"example.com/strata/internal/testkit"
)

// makeState makes NAME.state of some of the population's rows.
func makeState(t *testing.T, name string, from, to int, flags string) {
	lines := strings.SplitAfter(testkit.Read(t, testkit.Population), "\n")
	testkit.Check(t, os.WriteFile(name+".csv", []byte(lines[0]+strings.Join(lines[1+from:min(1+to, len(lines))], "")), 0o600))
	clitest.Run(t, sample.Command(), fmt.Sprintf("%s.csv -state %[1]s.state -aggr Number -M 300 -seed 1 %s", name, flags)).OK(t)
}

func TestMergedStatesHaveTheDesignOfTwoPasses(t *testing.T) {
	t.Chdir(t.TempDir())
	for i := range 3 {
		makeState(t, fmt.Sprint("part", i), 30_000*i, 30_000*(i+1), "-keys District.Name")
	}
	clitest.Run(t, sample.Command(), testkit.Population+" -keys District.Name -aggr Number -M 300 -out whole.csv").OK(t)
	clitest.Run(t, merge.Command(), "part*.state* -out merged.csv -state all.state").OK(t, "Drew 300 of 70,080 rows")
	strata := func(name string) string {
		_, rest, _ := strings.Cut(testkit.Read(t, name+".design.json"), "\n")
		return rest
	}
	if got := strata("merged.csv"); got != strata("whole.csv") || got == "" {
		t.Errorf("the strata are\n%s", got)
	}
	clitest.Run(t, sample.Command(), "part1.csv -state all.state -out again.csv").OK(t, "Passed over 1 file")
	if testkit.Read(t, "again.csv") != testkit.Read(t, "merged.csv") {
		t.Error("the saved state gives another sample")
	}
}

func TestStatesThatDoNotFitAreRefused(t *testing.T) {
	t.Chdir(t.TempDir())
	makeState(t, "a", 0, 100, "-keys Gender")
	makeState(t, "b", 100, 200, "-keys Gender")
	makeState(t, "copy", 0, 100, "-keys Gender")
	makeState(t, "grown", 0, 5000, "-keys Gender")
	makeState(t, "years", 200, 300, "-keys Year")
	makeState(t, "filtered", 300, 400, "-keys Gender -filter Number>5")
	for line, want := range map[string]string{
		"a.state b.state copy.state": "count twice", "a.state grown.state": "count twice", "a.state years.state": "other keys", "a.state filtered.state": "filter",
		"a.state a.csv": "not the state", "a.state -state b.state": "would be lost", "a.state b.state -out b.state -format csv": "is an input",
	} {
		clitest.Run(t, merge.Command(), line).Refused(t, cli.Failed, want)
	}
	clitest.Run(t, merge.Command(), "a.state b.state -state a.state").OK(t, "200 rows")
	clitest.Run(t, merge.Command(), "a.state b.state").Refused(t, cli.Failed, "count twice")
}

func TestExpressionsMayHaveReadAColumnAsOtherTypes(t *testing.T) {
	merged := func(flags string, values ...string) testkit.Result {
		t.Chdir(t.TempDir())
		for i, value := range values {
			clitest.Run(t, sample.Command(), fmt.Sprintf("%s -state %d.state -M 9 %s", testkit.File(t, "in.csv", "k,v\na,"+value), i, flags)).OK(t)
		}
		return clitest.Run(t, merge.Command(), "*.state")
	}
	testkit.Contains(t, merged("-derive w=v*2", "1.25", "", "3").OK(t).Out, "a,1.25,2.5,", "a,,,", "a,3,6,")
	merged("-derive w=v//2", "7.5", "7").Refused(t, cli.Failed, "whole numbers", "-type")
	merged("-derive w=coalesce(v,v)", "x", "7").Refused(t, cli.Failed, "as text", "-type")
}
