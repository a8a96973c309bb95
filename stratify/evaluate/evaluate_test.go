package evaluate_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"example.com/strata/internal/testkit"
	"example.com/strata/stats"
	"example.com/strata/stratify"
	"example.com/strata/stratify/evaluate"
)

func scores(t *testing.T, path, keys, aggregates string, size int64, where string) map[stats.Draw][]evaluate.Score {
	var filter *evaluate.Filter
	if where != "" {
		var err error
		filter, err = evaluate.ParseFilter(where)
		testkit.Check(t, err)
	}
	census := takeCensus(t, path, keys, aggregates, filter)
	all := map[stats.Draw][]evaluate.Score{}
	for _, draw := range []stats.Draw{stats.Spread, stats.Tail, stats.Plain} {
		plan, err := census.Plan(stratify.Budget{Rows: size, Draw: draw})
		testkit.Check(t, err)
		all[draw], err = census.Evaluate(t.Context(), plan, false, 60, 1)
		testkit.Check(t, err)
	}
	return all
}

func lognormal(t *testing.T, offset float64) string {
	random := rand.New(rand.NewPCG(14, 14))
	text := []byte("k,v,half,other\n")
	for i := range 40000 {
		text = fmt.Appendf(text, "g%d,%s,%d,%.3f\n", i%10, strconv.FormatFloat(offset+math.Exp(1.5*random.NormFloat64()), 'f', 4, 64), random.IntN(2), 5+random.NormFloat64())
	}
	return testkit.File(t, "values.csv", string(text))
}

func checkIntervals(t *testing.T, all map[stats.Draw][]evaluate.Score, widest float64) {
	t.Helper()
	for draw, s := range all {
		if !(s[0].Coverage >= 0.93 && s[0].Width <= widest) {
			t.Errorf("%s: intervals cover %.3f and are %.2f times as wide as needed", draw, s[0].Coverage, s[0].Width)
		}
	}
}

func TestAccuracyOnRealData(t *testing.T) {
	testkit.ManyTrials(t)
	t.Parallel()
	for _, c := range []struct {
		file, keys, values, where string
		size                      int64
	}{
		{"population.csv", "District.Name", "Number", "Gender=Male", 700},
		{"flights.csv.gz", "carrier", "arr_delay", "month<=6", 3300},
		{"diamonds.csv", "cut,color", "price", "depth>62", 1000},
	} {
		t.Run(c.file, func(t *testing.T) {
			path := testkit.Outside(t, c.file)
			whole, filtered := scores(t, path, c.keys, c.values, c.size, ""), scores(t, path, c.keys, c.values, c.size, c.where)
			plain := whole[stats.Plain][0].MeanError
			if spread, tail := whole[stats.Spread][0].MeanError, whole[stats.Tail][0].MeanError; spread > plain/5 || tail > plain/15 {
				t.Errorf("errors: plain %v, spread %v, tail %v", plain, spread, tail)
			}
			for _, all := range []map[stats.Draw][]evaluate.Score{whole, filtered} {
				if spread, plain := all[stats.Spread][0].MeanError, all[stats.Plain][0].MeanError; spread > 1.07*plain {
					t.Errorf("spread %v is worse than plain %v", spread, plain)
				}
			}
			checkIntervals(t, whole, 2)
			checkIntervals(t, scores(t, path, c.keys, c.values, max(c.size, 3000), c.where), 2)
		})
	}
}

func TestIntervalsAreHonestOnLognormalValues(t *testing.T) {
	testkit.ManyTrials(t)
	source := lognormal(t, 0)
	checkIntervals(t, scores(t, source, "k", "v", 300, ""), 2)
	checkIntervals(t, scores(t, source, "k", "v", 700, "half=1"), 2)
	checkIntervals(t, scores(t, source, "k", "v", 1200, "v>2"), 4)
}

func TestValuesFarFromZeroGainAsMuch(t *testing.T) {
	testkit.ManyTrials(t)
	gain := func(offset float64) float64 {
		all := scores(t, lognormal(t, offset), "k", "v", 1000, "")
		return all[stats.Plain][0].MeanError / all[stats.Spread][0].MeanError
	}
	if near, far := gain(0), gain(1e6); near < 2 || far < 0.8*near {
		t.Errorf("spread gains %.1f times near zero and %.1f far from it", near, far)
	}
}
