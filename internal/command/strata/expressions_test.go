package strata_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"example.com/strata/internal/cli"
	"example.com/strata/internal/cli/clitest"
	"example.com/strata/internal/command/csvload"
	"example.com/strata/internal/command/pass1"
	"example.com/strata/internal/command/pass2"
	"example.com/strata/internal/command/sample"
	"example.com/strata/internal/command/sketch"
	"example.com/strata/internal/command/stats"
	"example.com/strata/internal/kafkatest"
	"example.com/strata/internal/testkit"
)

const (
	expressions = " -filter id%3>0 -filter day>='2011-02-01' -derive revenue=count*price -derive month=month(day) "
	byMonth     = " -keys shop,month -aggr revenue "
)

// sales returns a table with decimal commas, whose prices are whole until the last row, and the same table
// as another program would leave it after the expressions.
func sales(t *testing.T) (raw, prepared string) {
	const count = 30_000
	var before, after strings.Builder
	before.WriteString("id;shop;day;count;price\n")
	after.WriteString("shop,month,revenue\n")
	for id := range count {
		month, price := 1+id*7%5, float64(1+id*id%97)
		if id == count-1 {
			price = 0.625
		}
		fmt.Fprintf(&before, "%d;s%d;2011-%02d-15;%d;%s\n", id, id%4, month, id%11, strings.ReplaceAll(fmt.Sprint(price), ".", ","))
		if id%3 > 0 && month >= 2 {
			fmt.Fprintf(&after, "s%d,%d,%v\n", id%4, month, float64(id%11)*price)
		}
	}
	return testkit.File(t, "raw.csv", before.String()), testkit.File(t, "prepared.csv", after.String())
}

func TestExpressionsGiveWhatAPreparedFileGives(t *testing.T) {
	raw, prepared := sales(t)
	want := clitest.Run(t, stats.Command(), byMonth+"-json", prepared).OK(t).Out
	same := func(what string, got testkit.Result) {
		t.Helper()
		if got.OK(t).Out != want {
			t.Errorf("%s gives\n%.300s\nwant\n%.300s", what, got.Out, want)
		}
	}
	same("a file", clitest.Run(t, stats.Command(), expressions+byMonth+"-json", raw))
	j := newJobs(kafkatest.New(t))
	clitest.Run(t, csvload.Command(), j.load+expressions+"-decimal , -na -1", raw).OK(t, "the filter left out 14,000 more")
	same("a topic that csvload has filtered", clitest.Run(t, pass1.Command(), j.first+byMonth+"-json"))
	clitest.Run(t, csvload.Command(), j.load+"-replace", raw).OK(t)
	same("a topic", clitest.Run(t, pass1.Command(), j.first+expressions+byMonth+"-json"))
	for _, budget := range []string{"-M 300 -seed 2", "-M 300 -seed 2 -draw balanced -balance month,day"} {
		fromFile := clitest.Run(t, sample.Command(), expressions+byMonth+budget, raw).OK(t, "Drew 300 of 16,000")
		if fromTopic := clitest.Run(t, pass2.Command(), j.second+budget).OK(t); fromTopic.Out != fromFile.Out {
			t.Errorf("%s: pass 2 gives\n%.300s\nwant\n%.300s", budget, fromTopic.Out, fromFile.Out)
		}
	}
	fromRaw, fromPrepared := clitest.Run(t, sketch.Command(), expressions+"-keys shop,month -theta revenue", raw), clitest.Run(t, sketch.Command(), "-keys shop,month -theta revenue", prepared)
	if fromRaw.OK(t).Out != fromPrepared.OK(t).Out {
		t.Errorf("the sketches give\n%s\nwant\n%s", fromRaw.Out, fromPrepared.Out)
	}
}

func TestTopicsNeedNoKeyOrAggregate(t *testing.T) {
	raw, _ := sales(t)
	j := newJobs(kafkatest.New(t))
	clitest.Run(t, csvload.Command(), j.load, raw).OK(t)
	for _, spec := range []string{"", "-keys shop", "-aggr count"} {
		clitest.Run(t, pass1.Command(), j.first+spec).OK(t)
		for _, budget := range []string{" -seed 3 -M 1%", " -seed 3 -rows-each 9 -draw balanced"} {
			if clitest.Run(t, pass2.Command(), j.second+budget).OK(t).Out != clitest.Run(t, sample.Command(), spec+budget, raw).OK(t).Out {
				t.Errorf("the samples of %s%s differ", spec, budget)
			}
		}
	}
}

func TestDerivedColumnsOfSparseJSONAreWritten(t *testing.T) {
	var text strings.Builder
	for id := range 600 {
		fmt.Fprintf(&text, `{"id":%d,"k%[1]d":"v"}`+"\n", id)
	}
	out := filepath.Join(t.TempDir(), "sample.jsonl")
	clitest.Run(t, sample.Command(), "-filter id>597 -derive half=id/2 -out "+out, testkit.File(t, "in.jsonl", text.String())).OK(t)
	testkit.Contains(t, testkit.Read(t, out), `"half":299,`, `"k598":"v"`, `"half":299.5,`, `"k599":"v"`)
}

func TestAMistakeInSyntaxIsShownBeforeTheInputIsOpened(t *testing.T) {
	clitest.Run(t, sample.Command(), "absent.csv", "-filter", "a > \x1b AND").Refused(t, cli.WrongUsage, "character 5:\n    a > \\x1b AND\n        ^")
}
