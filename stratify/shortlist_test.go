package stratify

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"example.com/strata/internal/testkit"
	"example.com/strata/rows"
	"example.com/strata/stats"
	"example.com/strata/stratify/internal/shortlist"
)

// compareDraws holds the draw in one call to that in steps, and reports whether the shortlist is enough for it.
func compareDraws(t *testing.T, source rows.Source, spec Spec, budget Budget, seed uint64, run Run) (isEnough bool) {
	t.Helper()
	atOnce, err := Draw(t.Context(), source, spec, budget, seed, run)
	testkit.Check(t, err)
	inSteps, err := plan(t, mustMeasure(t, source, spec), budget).Draw(t.Context(), source, seed, run)
	testkit.Check(t, err)
	if csvOf(t, atOnce) != csvOf(t, inSteps) {
		t.Errorf("%v, %+v, seed %d: the samples differ", spec.Keys, budget, seed)
	}
	m, err := measure(t.Context(), source, spec, run, func() *shortlist.List { return shortlist.New(seed, budget.Rows, run.Workers) })
	testkit.Check(t, err)
	_, isEnough = m.draw(plan(t, m.statistics, budget))
	return isEnough
}

func TestTheShortlistGivesWhatPass2Gives(t *testing.T) {
	text := sales(150_000) + "ragged\n1,a0,b0,5,oops\n2,A0 ,b0,7,1\n3,constant,b0,1,1\n4,constant,b0,1,1\n5,none,b0,NA,1\n"
	files := open(t, testkit.File(t, "in.csv", text), rows.Options{SplitBytes: 40_000, Rules: rows.Rules{SkipBad: true}})
	testkit.WithAndWithoutVectors(func() {
		for i, c := range []struct {
			keys   string
			budget Budget
		}{
			{"a,b", Budget{Rows: 30}}, {"a,b", Budget{Rows: 4000}}, {"a", Budget{Rows: 900, Draw: stats.Plain}},
			{"y", Budget{Rows: 3000}}, {"b", Budget{Share: 0.02, Method: Proportional}}, {"a", Budget{TargetCV: 0.002}},
		} {
			spec := specOf(c.keys, "x,y")
			spec.FoldKeys = i%2 == 0
			if !compareDraws(t, files, spec, c.budget, uint64(i), Run{Workers: 1 + i%3}) {
				t.Errorf("%+v: the shortlist fell short", c)
			}
		}
	})
}

func TestAShortlistThatFallsShortLeavesTheDrawToPass2(t *testing.T) {
	// The last row makes one stratum of sixty need most of the sample, long after its limit fell.
	random := rand.New(rand.NewPCG(15, 15))
	text := []byte("k,v\n")
	for i := range 300_000 {
		text = fmt.Appendf(text, "%d,%d\n", i%60, 1000+random.IntN(50))
	}
	files := open(t, testkit.File(t, "in.csv", string(text)+"7,1e9\n"), rows.Options{})
	if compareDraws(t, files, specOf("k", "v"), Budget{Rows: 1300}, 3, Run{Workers: 1}) {
		t.Error("the shortlist was enough, so this tests nothing")
	}
}

func TestAShortlistServesOnlyUnchangedRows(t *testing.T) {
	text := sales(500)
	path := testkit.File(t, "in.csv", text)
	change := func(*Statistics) {
		before, err := os.Stat(path)
		testkit.Check(t, err)
		testkit.Check(t, os.WriteFile(path, []byte(strings.ReplaceAll(text, "b1", "b9")), 0o600))
		testkit.Check(t, os.Chtimes(path, before.ModTime(), before.ModTime()))
	}
	sample, err := Draw(t.Context(), open(t, path, rows.Options{}), specOf("a", "x"), Budget{Rows: 50}, 1, Run{Measured: change})
	if !errors.Is(err, rows.ErrChanged) || sample != nil {
		t.Errorf("a changed file gives %v, and a sample: %t", err, sample != nil)
	}
}
