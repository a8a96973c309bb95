package evaluate_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"example.com/strata/internal/testkit"
	"example.com/strata/stats"
	"example.com/strata/stratify"
	"example.com/strata/stratify/evaluate"
)

// gains returns how many times smaller a balanced draw's errors are than another's: with one filter,
// with two, in counts and on other columns.
func gains(t *testing.T, census *evaluate.Census, size int64, other stats.Draw) (gains [4]float64) {
	workload, err := evaluate.NewWorkload(t.Context(), census, 1)
	testkit.Check(t, err)
	errors := func(draw stats.Draw) [4]float64 {
		plan, err := census.Plan(stratify.Budget{Rows: size, Draw: draw})
		testkit.Check(t, err)
		e, err := workload.Errors(t.Context(), plan, plan, false, 10, 1)
		testkit.Check(t, err)
		return [4]float64{e.OneFilter[0], e.TwoFilters, e.Count, e.Others}
	}
	before, after := errors(other), errors(stats.Balanced)
	for i := range gains {
		gains[i] = before[i] / after[i]
	}
	return gains
}

func TestTheGainsOfBalancingOnRealData(t *testing.T) {
	testkit.ManyTrials(t)
	means := [4]float64{1, 1, 1, 1}
	for _, c := range []struct {
		file, keys, values string
		size               int64
	}{
		{"population.csv", "District.Name", "Number", 2000}, {"flights.csv.gz", "carrier", "arr_delay", 3300},
		{"diamonds.csv", "cut", "price", 1000}, {"retail.csv.gz", "Country", "Quantity", 4000},
	} {
		census := takeCensus(t, testkit.Outside(t, c.file), c.keys, c.values, nil)
		all := gains(t, census, c.size, stats.Plain)
		if t.Logf("%s: %.2f", c.file, all); !(all[0] >= 3) {
			t.Errorf("%s gains %.2f", c.file, all)
		}
		for i, gain := range all {
			means[i] *= math.Pow(gain, 0.25)
		}
	}
	if t.Logf("geometric means: %.2f", means); !(means[0] >= 4.5 && means[1] >= 2.5 && means[2] >= 2.5 && means[3] >= 4) {
		t.Errorf("the geometric means are %.2f", means)
	}
}

func TestBalancingIsNeverWorseThanTheTailDraw(t *testing.T) {
	testkit.ManyTrials(t)
	for name, c := range map[string]struct {
		strata, noise int
		isSorted      bool
	}{"three rows a stratum": {200, 3, false}, "60 columns of noise": {4, 60, false}, "sorted input": {4, 3, true}} {
		random := rand.New(rand.NewPCG(1, 1))
		text := []byte("k,all,v")
		for column := range c.noise {
			text = fmt.Appendf(text, ",n%d", column)
		}
		const count = 12_000
		for i := range count {
			key, value := random.IntN(c.strata), math.Exp(random.NormFloat64())
			if c.isSorted {
				key, value = i*c.strata/count, math.Exp(float64(i)/2000)
			}
			text = fmt.Appendf(text, "\nk%d,g%d,%.3f", key, key%4, value)
			for range c.noise {
				text = fmt.Appendf(text, ",%d", random.IntN(1000))
			}
		}
		spec := stratify.Spec{GroupBys: [][]string{{"all"}, {"k"}}, Aggregates: []stratify.Aggregate{{Column: "v"}}}
		census := censusOf(t, testkit.File(t, "in.csv", string(text)), spec, nil)
		for i, gain := range gains(t, census, 600, stats.Tail) {
			if t.Logf("%s: %.2f", name, gain); !(gain > 0.95) {
				t.Errorf("%s: gain %d is %.2f", name, i, gain)
			}
		}
	}
}

func TestManyColumnsDoNotCostThePlannedAverage(t *testing.T) {
	testkit.ManyTrials(t)
	random := rand.New(rand.NewPCG(2, 2))
	text := []byte("k,v,a,b,c,d,e,f,g,h,i,j,l,m")
	for range 30_000 {
		text = fmt.Appendf(text, "\nk%d,%.2f", random.IntN(10), 30*math.Exp(0.7*random.NormFloat64())-30)
		for range 12 {
			text = fmt.Appendf(text, ",%d", random.IntN(1000))
		}
	}
	census := takeCensus(t, testkit.File(t, "in.csv", string(text)), "k", "v", nil)
	score := func(draw stats.Draw) evaluate.Score {
		plan, err := census.Plan(stratify.Budget{Rows: 400, Draw: draw})
		testkit.Check(t, err)
		scores, err := census.Evaluate(t.Context(), plan, false, 20, 1)
		testkit.Check(t, err)
		return scores[0]
	}
	if tail, balanced := score(stats.Tail), score(stats.Balanced); balanced.MeanError > 1.1*tail.MeanError || balanced.Coverage < 0.93 {
		t.Errorf("the tail draw has %+v, and the balanced one %+v", tail, balanced)
	}
}
