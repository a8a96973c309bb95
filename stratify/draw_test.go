package stratify

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"example.com/strata/internal/testkit"
	"example.com/strata/rows"
	"example.com/strata/stats"
)

func TestEachRowIsDrawnAsOftenAsItsWeightSays(t *testing.T) {
	t.Parallel()
	const count, seeds = 90, 3000
	source := sourceOf(sales(count))
	s := mustMeasure(t, source, specOf("a", "x"))
	for _, draw := range stats.Draws {
		p := plan(t, s, Budget{Rows: 24, Draw: draw})
		var hits, weights [count]float64
		var stratum [count]int
		var together [count][count]float64
		for seed := range uint64(seeds) {
			sample, err := p.Draw(t.Context(), source, seed, Run{Workers: 1})
			if testkit.Check(t, err); len(sample.Rows) != 24 {
				t.Fatalf("%d rows", len(sample.Rows))
			}
			for _, a := range sample.Rows {
				hits[a.Position], weights[a.Position], stratum[a.Position] = hits[a.Position]+1, a.Weight, a.Stratum
				for _, b := range sample.Rows {
					together[a.Position][b.Position]++
				}
			}
		}
		deviation := func(hits, chance float64) float64 {
			return math.Abs(hits-seeds*chance) / math.Sqrt(seeds*chance*(1-chance)+1e-9)
		}
		squares := 0.0
		for a := range count {
			if squares += math.Pow(deviation(hits[a], 1/weights[a]), 2); !(deviation(hits[a], 1/weights[a]) < 4.5) {
				t.Errorf("%s: row %d has the weight %v, but was drawn %v times", draw, a, weights[a], hits[a])
			}
			for b := range a {
				if stratum[a] != stratum[b] && deviation(together[a][b], 1/weights[a]/weights[b]) > 5.2 {
					t.Errorf("%s: rows %d and %d of different strata came together %v times", draw, a, b, together[a][b])
				}
			}
		}
		if limit := (distuv.ChiSquared{K: count}).Quantile(0.9999); squares > limit {
			t.Errorf("%s: χ² is %v, above %v", draw, squares, limit)
		}
	}
}

func TestBytesDoNotDependOnWorkersSplitsOrKernel(t *testing.T) {
	path := testkit.File(t, "in.csv", sales(30000)+"ragged\n1,a0,b0,5,oops\n")
	random := rand.New(rand.NewPCG(13, 13))
	for _, keys := range []string{"a,b", "y"} {
		for _, draw := range stats.Draws {
			results := map[string]bool{}
			testkit.WithAndWithoutVectors(func() {
				for _, workers := range []int{1, 2, 7} {
					files, run := open(t, path, rows.Options{SplitBytes: 500 + random.Int64N(50000), Rules: rows.Rules{SkipBad: true}}), Run{Workers: workers}
					s, err := Measure(t.Context(), files, specOf(keys, "x,y"), run)
					testkit.Check(t, err)
					sample, err := plan(t, s, Budget{Rows: 3000, Draw: draw}).Draw(t.Context(), files, 42, run)
					testkit.Check(t, err)
					results[fmt.Sprint(s.Gamma, s.Report.Bad, csvOf(t, sample))] = true
				}
			})
			if len(results) != 1 {
				t.Errorf("%s by %s: %d different results", draw, keys, len(results))
			}
		}
	}
}

func TestSampleIsOrderedByKeyThenInput(t *testing.T) {
	source := sourceOf("k,v,note\nb,2,\"x, \"\"y\"\"\"\na,007.50,\nb,1,z\na,NA,w")
	sample, err := plan(t, mustMeasure(t, source, specOf("k", "v")), Budget{Rows: 9}).Draw(t.Context(), source, 1, Run{})
	testkit.Check(t, err)
	if got := csvOf(t, sample); got != "k,v,note,_stratum,_stratum_rows,_weight\na,007.50,,1,2,1\na,NA,w,1,2,1\nb,2,\"x, \"\"y\"\"\",2,2,1\nb,1,z,2,2,1\n" {
		t.Errorf("got %q", got)
	}
	_, err = plan(t, mustMeasure(t, sample.Source(), specOf("k", "v")), Budget{Rows: 2}).Draw(t.Context(), sample.Source(), 1, Run{})
	testkit.Fails(t, err, `already has a column "_stratum"`)
}

func TestAFileThatChangesBetweenThePassesIsRefused(t *testing.T) {
	const text = "k,v,w\na,1,x\na,2,y\nb,3,z\n"
	for _, changed := range []string{text + "b,4,z\n", text[:18], strings.Replace(text, "y", "Y", 1), strings.Replace(text, "b", "c", 1), strings.Replace(text, "2", "?", 1)} {
		path := testkit.File(t, "in.csv", text)
		files := open(t, path, rows.Options{})
		p := plan(t, mustMeasure(t, files, specOf("k", "v")), Budget{Rows: 2})
		before, _ := os.Stat(path)
		testkit.Check(t, os.WriteFile(path, []byte(changed), 0o600))
		testkit.Check(t, os.Chtimes(path, before.ModTime(), before.ModTime()))
		if _, err := p.Draw(t.Context(), files, 1, Run{}); !errors.Is(err, rows.ErrChanged) {
			t.Errorf("%q: %v", changed, err)
		}
	}
}
