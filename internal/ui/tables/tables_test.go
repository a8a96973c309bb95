package tables

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"example.com/strata/internal/testkit/sampletest"
	"example.com/strata/internal/ui/term"
	"example.com/strata/stats"
	"example.com/strata/stratify"
	"example.com/strata/stratify/evaluate"
)

func checkTable(t *testing.T, table term.Table, want ...string) {
	t.Helper()
	got := []string{strings.Join(table.Header, "|")}
	for i := range table.Len {
		got = append(got, strings.Join(table.Row(nil, i), "|"))
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestTablesOfASmallSample(t *testing.T) {
	spec := sampletest.Spec("v")
	spec.Cube = true
	sample := sampletest.Draw(t, "k,v\na,1\na,3\n,NA\n", spec, stratify.Budget{Rows: 2, Draw: stats.Plain})
	// Each of the two groupings adds 0.5² to γi².
	checkTable(t, Statistics(sample.Statistics), "k|N|mean|stddev|γi", `""|1|-|-|0`, "a|2|2|1|0.707107")
	forecasts := sample.Forecasts()
	checkTable(t, GroupTable(sample.Statistics, forecasts[0]), "k|N|drawn|mean|95% error", `""|1|1|-|-`, "a|2|1|2|±98.0%")
	checkTable(t, GroupTable(sample.Statistics, forecasts[1]), "group|N|drawn|mean|95% error", "all rows|3|2|2|±98.0%")
	curve := []stratify.CurvePoint{{Rows: 9, Aggregates: []stratify.Accuracy{{Mean: 0.01, Worst: 0.1}}}}
	checkTable(t, CurveTable(sample.Statistics, curve, 0), "M|typical 95% error|worst group", "9|±2.0%|±19.6%")
	got := fmt.Sprintf("%s; %s; %s", DescribeBudget(sample.Plan), DescribeGrouping(forecasts[0].Grouping), DescribeGrouping(forecasts[1].Grouping))
	if got != "method cvopt, draw plain, at least 1 row a stratum; by k; over all rows" {
		t.Errorf("got %q", got)
	}
	scores := []evaluate.Score{{MeanError: 0.02, WorstError: 0.1, Coverage: math.NaN(), Width: math.NaN()}}
	evaluation := &Evaluation{Entries: []Entry{{Method: Uniform, Draw: stats.Plain, Scores: scores, Filtered: []float64{0.05}}}}
	checkTable(t, evaluation.Table(sample.Statistics), "aggregate|method|draw|mean error|worst group|missed|coverage|width|filtered error", "v|uniform|plain|2.0%|10.0%|0%|-|-|5.0%")
}

func TestSeveralAggregatesAreNamedAndNullIsNotEmptyText(t *testing.T) {
	s := sampletest.Draw(t, "k,v,w\n,1,2\n", sampletest.Spec("v", "w"), stratify.Budget{Rows: 1}).Statistics
	s.Schema.Declared = true
	checkTable(t, Statistics(s), "k|N|mean(v)|stddev(v)|mean(w)|stddev(w)|γi", "NULL|1|1|0|2|0|0")
}

func TestWorstAreTheLargestErrorsOfAnyAggregateInKeyOrder(t *testing.T) {
	random, text := rand.New(rand.NewPCG(1, 1)), []byte("k,v,w\n")
	for range 400 {
		text = fmt.Appendf(text, "k%d,%d,%d\n", random.IntN(90), 1+random.IntN(3), 1+random.IntN(3))
	}
	f := sampletest.Draw(t, string(text), sampletest.Spec("v", "w"), stratify.Budget{Rows: 120}).Forecasts()[0]
	byError := make([]int, f.Len())
	for group := range byError {
		byError[group] = group
	}
	largest := func(group int) float64 { return max(f.Error(group, 0), f.Error(group, 1)) }
	slices.SortStableFunc(byError, func(a, b int) int { return cmp.Compare(largest(b), largest(a)) })
	for most := 1; most <= f.Len()+1; most++ {
		if got, want := Worst(f, most), slices.Sorted(slices.Values(byError[:min(most, f.Len())])); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
}

func TestTheBestEntryHasTheLeastErrorAndDoesNotOweItToMissedGroups(t *testing.T) {
	e := &Evaluation{}
	for _, score := range []evaluate.Score{{MeanError: math.NaN()}, {MeanError: 0.3}, {MeanError: 0.2, Missed: 0.005}, {MeanError: 0.1, Missed: 0.4}} {
		e.Entries = append(e.Entries, Entry{Scores: []evaluate.Score{score}})
	}
	if got := e.Best(0, func(entry Entry) float64 { return entry.Scores[0].MeanError }); got != 2 {
		t.Errorf("the best is %d", got)
	}
	if got := e.Best(0, func(Entry) float64 { return math.NaN() }); got != -1 {
		t.Errorf("without errors, the best is %d", got)
	}
}

func TestMarginsLeaveOutRoundingNoise(t *testing.T) {
	got := []string{Margin(3e-16), Margin(1e-8), MarginInUnits(0.01), MarginInUnits(1000)}
	if want := []string{"±0%", "±2e-06%", "±0.0196", "±1,960"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
