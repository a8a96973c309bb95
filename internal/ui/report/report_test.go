package report

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"io"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"example.com/strata/internal/testkit"
	"example.com/strata/internal/testkit/sampletest"
	"example.com/strata/internal/ui/tables"
	"example.com/strata/stats"
	"example.com/strata/stratify"
	"example.com/strata/stratify/evaluate"
)

var (
	coordinates = regexp.MustCompile(` c?[xy][12]?="([^"]*)%"`)
	indexes     = regexp.MustCompile(`<script type="application/json">(.*?)</script>`)
	markup      = regexp.MustCompile(`(?s)<style>.*?</style>|<script.*?</script>|<[^>]*>`)
)

// render returns a page's words and the lines of its first list, after checking that every mark is inside its chart.
func render(t *testing.T, content Content) (words string, lines []string) {
	t.Helper()
	var out strings.Builder
	testkit.Check(t, Write(t.Context(), &out, content))
	for _, match := range coordinates.FindAllStringSubmatch(out.String(), -1) {
		if percent, err := strconv.ParseFloat(match[1], 64); err != nil || !(0 <= percent && percent <= 100) {
			t.Fatalf("a mark has %s", match[0])
		}
	}
	var first index
	testkit.Check(t, json.Unmarshal([]byte(indexes.FindStringSubmatch(out.String())[1]), &first))
	for _, cells := range first.Lines {
		lines = append(lines, strings.Join(cells, "|"))
	}
	text := html.UnescapeString(markup.ReplaceAllString(out.String(), " "))
	return strings.Join(strings.Fields(text), " "), lines
}

func checkLacks(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if strings.Contains(text, phrase) {
			t.Errorf("the page has %q:\n%s", phrase, text)
		}
	}
}

func checkLines(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestAWholeSampleHasTheTrueMeansAndNoRoundingNoise(t *testing.T) {
	sample := sampletest.Draw(t, "k,v\n<b>&,0.1\n<b>&,0.2\n<b>&,0.7\nnone,NA\n", sampletest.Spec("v"), stratify.Budget{Share: 1})
	words, lines := render(t, Content{Plan: sample.Plan, Sample: sample})
	testkit.Contains(t, words, "Average v by k", "Every group's average is exact.", "no error to chart")
	checkLines(t, lines, "<b>&|±0%|±0|0.333333|0.333333|exact|3|3", "none|-|-|no value|-|-|1|1")
}

func TestThePageSaysWhereItsRowsCameFromAndWhatIsLeftOut(t *testing.T) {
	sample := sampletest.Draw(t, "k,v\nrare,1\n"+strings.Repeat("rare,\n", 99)+"none,\n", sampletest.Spec("v"), stratify.Budget{Rows: 2, Draw: stats.Plain})
	sample.Report.Bad, sample.Report.Headers = 3, 1
	content := Content{Plan: sample.Plan, Sample: sample, Input: "in.csv", Date: time.Date(2026, 3, 4, 5, 6, 7, 0, time.UTC)}
	words, _ := render(t, content)
	testkit.Contains(t, words, "drew 2 of the 101 rows of in.csv in 2 strata, on 2026-03-04 at 05:06 UTC", "seed 1", "leaves out 3 bad rows and 1 repeat of the header",
		"v is missing in 100 rows", "The input has no value of v in 1 group by k: “none”.", "though the input does, in 1 group by k: “rare”.", noValueDrawn)

	content.Sample = nil
	words, _ = render(t, content)
	testkit.Contains(t, words, "planned 2 of the 101 rows")
	checkLacks(t, strings.ToLower(words), "this sample", "the sample has", "seed", "estimate", "interval")
}

// A plain draw of one of two rows has the standard error σ, so these figures can be worked out by hand.
func TestEachAggregateHasItsOwnFiguresAndWorstGroup(t *testing.T) {
	sample := sampletest.Draw(t, "k,v,w\na,9,$100\na,11,$100\nb,20,$500\nb,20,$1500\n", sampletest.Spec("v", "w"), stratify.Budget{Rows: 2, Draw: stats.Plain})
	words, lines := render(t, Content{Plan: sample.Plan})
	testkit.Contains(t, words,
		"v typical group, unfiltered ±9.8% ±0.98 in its units worst group, unfiltered ±19.6% ±1.96 in its units, for a",
		"w typical group, unfiltered ±49.0% ±490 $ worst group, unfiltered ±98.0% ±980 $, for b",
		"chosen 2 ±9.8% ±19.6%", "chosen 2 ±49.0% ±98.0%")
	checkLines(t, lines, "b|w|±98.0%|±980|1000|2|1", "a|v|±19.6%|±1.96|10|2|1", "a|w|±0%|±0|100|2|1", "b|v|±0%|±0|20|2|1")
}

func TestTheWorstGroupMayBeOfAnyGrouping(t *testing.T) {
	spec := sampletest.Spec("v")
	spec.GroupBys = [][]string{{"l"}}
	sample := sampletest.Draw(t, "k,l,v\na,x,10\na,x,10\na,y,5\na,y,15\n", spec, stratify.Budget{Rows: 2, Draw: stats.Plain})
	words, _ := render(t, Content{Plan: sample.Plan})
	headline, _, _ := strings.Cut(words, "Groups by k")
	testkit.Contains(t, headline, "±98.0% ±9.8 in its units, for y (by l)")
}

func TestTheChosenSizeHasTheHeadlinesErrorsUnderATarget(t *testing.T) {
	random, text := rand.New(rand.NewPCG(1, 1)), []byte("k,v\n")
	for range 5000 {
		text = fmt.Appendf(text, "k%d,%g\n", random.IntN(9), math.Exp(2*random.NormFloat64()))
	}
	plan := sampletest.Draw(t, string(text), sampletest.Spec("v"), stratify.Budget{TargetCV: 0.05, Draw: stats.Tail}).Plan
	words, _ := render(t, Content{Plan: plan})
	typical, worst := plan.Forecasts()[0].Summary()
	testkit.Contains(t, words, fmt.Sprintf("chosen %d %s %s", plan.Rows(), tables.Margin(typical), tables.Margin(worst)))
}

func TestASampleWithoutAggregatesListsSharesInKeyOrder(t *testing.T) {
	sample := sampletest.Draw(t, "k\n"+strings.Repeat("10\n", 6)+"9\n9\n", sampletest.Spec(), stratify.Budget{RowsEach: 1})
	words, lines := render(t, Content{Plan: sample.Plan, Sample: sample})
	testkit.Contains(t, words, "Rows by k", "Rows drawn by k, unfiltered", "share of the sample")
	checkLacks(t, words, "Expected error", "Error against M")
	checkLines(t, lines, "9|2|25.0%|1|50.0%", "10|6|75.0%|1|50.0%")
}

func TestASampleWithoutKeysHasOneErrorAndNoWorstGroup(t *testing.T) {
	spec := sampletest.Spec("v")
	spec.Keys = nil
	sample := sampletest.Draw(t, "k,v\na,9\nb,11\n", spec, stratify.Budget{Rows: 1, Draw: stats.Plain})
	words, lines := render(t, Content{Plan: sample.Plan})
	testkit.Contains(t, words, "v error, unfiltered ±19.6% ±1.96 in its units")
	checkLacks(t, words, "worst group, unfiltered", "Rows drawn")
	checkLines(t, lines, "all rows|±19.6%|±1.96|10|2|1")
}

func TestAnEvaluationLeadsWithItsFilterAndMarksTheBest(t *testing.T) {
	sample := sampletest.Draw(t, "k,v\na,1\na,3\n", sampletest.Spec("v"), stratify.Budget{Rows: 1})
	entry := func(draw stats.Draw, measured, generated float64) tables.Entry {
		return tables.Entry{Method: stratify.CVOPT, Draw: draw, Scores: []evaluate.Score{{MeanError: measured, Width: math.NaN()}}, Filtered: []float64{generated}}
	}
	e := &tables.Evaluation{
		Trials: 5, Filter: &evaluate.Filter{Column: "x", Operator: "<", Value: "2"},
		Entries: []tables.Entry{entry(stats.Spread, 0.073, 0.05), entry(stats.Tail, 0.02, 0.04), entry(stats.Balanced, 0.03, 0.01)},
	}
	words, _ := render(t, Content{Plan: sample.Plan, Sample: sample, Evaluation: e})
	headline, rest, _ := strings.Cut(words, "Expected error, unfiltered")
	testkit.Contains(t, headline, "chosen draw, where x<2 7.3% cvopt, spread", "best draw, where x<2 2.0% cvopt, tail", "best draw, under generated filters 1.0% cvopt, balanced")
	testkit.Contains(t, rest, "cvopt chosen spread 7.3%", "cvopt tail best 2.0%", "- best 1.0%", "cvopt, tail (best)")

	e.Filter = nil
	words, _ = render(t, Content{Plan: sample.Plan, Sample: sample, Evaluation: e})
	testkit.Contains(t, words, "chosen draw, unfiltered 7.3%", "mean error, unfiltered")
}

func TestAnyValuesAndAnyNumberOfGroupsAreChartedAndListed(t *testing.T) {
	for seed := range uint64(24) {
		random := rand.New(rand.NewPCG(seed, 1))
		groups := []int{1, namedGroups, namedGroups + 1, 2*shownLines + 1}[seed%4]
		values, text := testkit.RandomValues(random), []byte("k,v,w\n")
		for i := range groups * (1 + random.IntN(12)) {
			text = fmt.Appendf(text, "k%d,%v,0\n", i%groups, values[i%len(values)])
		}
		sample := sampletest.Draw(t, string(text), sampletest.Spec("v", "w"), stratify.Budget{Rows: int64(3 * groups)})
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			words, lines := render(t, Content{Plan: sample.Plan, Sample: sample})
			checkLacks(t, words, "NaN")
			if len(lines) != 2*groups {
				t.Errorf("%d lines for %d groups", len(lines), groups)
			}
		})
	}
}

func TestAPageWithoutRoomForAllKeepsTheWorstGroupsAndSaysSo(t *testing.T) {
	text := []byte("k,v,w\n")
	for k := range 10 {
		text = fmt.Appendf(text, "%d,100,%d\n%[1]d,101,%[3]d\n", k, 50-4*k, 50+4*k)
	}
	spec := sampletest.Spec("v", "w")
	spec.Cube = true
	forecasts := sampletest.Draw(t, string(text), spec, stratify.Budget{Rows: 10, Draw: stats.Plain}).Forecasts()
	// The grouping of all rows takes two of the nine lines, which leaves room for three groups.
	s := estimator{}.groups(forecasts[0]).section(groupsToList(forecasts, 9), false)
	var keys []string
	for _, cells := range s.Table.Index.Lines {
		keys = append(keys, cells[0])
	}
	checkLines(t, keys, "9", "8", "7", "7", "8", "9")
	testkit.Contains(t, strings.Join(s.Text, " "), "the 3 of these 10 groups")
}

func TestAnInterruptStopsAPage(t *testing.T) {
	sample := sampletest.Draw(t, "k,v\na,1\na,2\n", sampletest.Spec("v"), stratify.Budget{Rows: 1})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if err := Write(ctx, io.Discard, Content{Plan: sample.Plan, Progress: func(float64) { cancel() }}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
