package sample_test

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/strata/internal/cli"
	"example.com/strata/internal/cli/clitest"
	"example.com/strata/internal/command/sample"
	"example.com/strata/internal/testkit"
	"example.com/strata/stratify"
)

var classSizes = map[string]int{"common": 9000, "middle": 970, "rare": 30}

// classes has rows with distinct ids, in classes of those sizes.
func classes(t *testing.T) string {
	text := []byte("id,class,size\n")
	for id := range 10_000 {
		class := "common"
		if id%10 == 3 {
			class = "middle"
		}
		if id%10 == 3 && id < 300 {
			class = "rare"
		}
		text = fmt.Appendf(text, "%d,%s,%d.5\n", id, class, id%7)
	}
	return testkit.File(t, "classes.csv", string(text))
}

func countBy(t *testing.T, text, column string) map[string]int {
	counts := map[string]int{}
	for _, row := range testkit.Records(t, text) {
		counts[row[column]]++
	}
	return counts
}

func TestProportionalSamplesKeepEachClassWithinARowOfItsShare(t *testing.T) {
	path := classes(t)
	for _, flags := range []string{"", "-draw plain", "-draw tail", "-draw balanced", "-aggr size -method proportional"} {
		for _, size := range []int{600, 1000, 8000} {
			got := countBy(t, clitest.Run(t, sample.Command(), fmt.Sprintf("-keys class -M %d %s", size, flags), path).OK(t, "method proportional").Out, "class")
			for class, rows := range classSizes {
				if math.Abs(float64(got[class])-float64(size*rows)/10_000) >= 1 {
					t.Errorf("-M %d %s: %v", size, flags, got)
				}
			}
		}
	}
}

func TestWithoutKeysAllRowsAreOneStratum(t *testing.T) {
	for _, flags := range []string{"", "-aggr size", "-cube"} {
		got := clitest.Run(t, sample.Command(), "-M 50 "+flags, classes(t)).OK(t, "All rows are one stratum")
		if weights := countBy(t, got.Out, "_weight"); weights["200"] != 50 {
			t.Errorf("%s: %v", flags, weights)
		}
	}
}

func TestErrorsOfAveragesNeedAnAggregate(t *testing.T) {
	for _, flags := range []string{"-target-cv 1%", "-method neyman", "-method cvopt"} {
		clitest.Run(t, sample.Command(), "-keys class "+flags, classes(t)).Refused(t, cli.Failed, "name one with -aggr")
	}
}

func TestRowsEach(t *testing.T) {
	got := countBy(t, clitest.Run(t, sample.Command(), "-keys class -rows-each 100", classes(t)).OK(t, "Drew 230 of").Out, "class")
	if got["common"] != 100 || got["middle"] != 100 || got["rare"] != 30 {
		t.Error(got)
	}
}

func TestTheSampleAndTheRestShareOutThePassingRows(t *testing.T) {
	path := classes(t)
	for _, name := range []string{"rest.csv", "rest.csv.gz", "rest.jsonl", "rest.parquet", "rest.arrow"} {
		rest := filepath.Join(t.TempDir(), name)
		drawn := clitest.Run(t, sample.Command(), "-keys class -M 20% -filter id%4>0 -derive twice=2*size", path, "-rest", rest).OK(t, "Wrote the other 6,000 rows")
		others := testkit.Records(t, clitest.Run(t, sample.Command(), "-M 100%", rest).OK(t, "Drew 6,000").Out)
		seen := map[string]int{}
		for _, row := range slices.Concat(testkit.Records(t, drawn.Out), others) {
			seen[row["id"]+" "+row["twice"]]++
		}
		for id := range 10_000 {
			if times := seen[fmt.Sprint(id, 2*(id%7)+1)]; times != min(id%4, 1) {
				t.Fatalf("%s: row %d is there %d times", name, id, times)
			}
		}
		if len(others) != 6000 || len(others[0]) != 4+len(stratify.SampleColumns) {
			t.Errorf("%s has %d rows such as %v", name, len(others), others[0])
		}
	}
}

func TestTheSummaryFileSaysWhatTheTerminalDoes(t *testing.T) {
	path := testkit.File(t, "in.csv", "k,v\na,1\nA,2\nb,NA\nc,4\na,x,y\n")
	clitest.Run(t, sample.Command(), "-keys k -aggr v -seed 7 -bad-rows skip -filter k<>'c'", path, "-summary", path+".json", "-out", path+".out.csv").OK(t, "Drew 3 of 3")
	var got struct {
		Rows, Drawn, Strata int
		Excluded            int `json:"excluded_rows"`
		Bad                 int `json:"bad_rows"`
		Seed, Out, Filter   string
		Aggr                []struct{ Missing int }
		Errors              []struct{ By []string }
		Notes               []string
	}
	testkit.ReadJSON(t, path+".json", &got)
	counts := []int{got.Rows, got.Drawn, got.Strata, got.Excluded, got.Bad, got.Aggr[0].Missing, len(got.Errors), len(got.Notes)}
	if !slices.Equal(counts, []int{3, 3, 3, 1, 1, 1, 1, 2}) || got.Seed != "7" || got.Out != path+".out.csv" || got.Filter != "k<>'c'" || !strings.Contains(got.Notes[0], "-fold-keys") {
		t.Errorf("%+v", got)
	}
}
