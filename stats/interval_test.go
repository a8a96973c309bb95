package stats

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"example.com/strata/internal/testkit"
)

// evenSample draws so many rows from each stratum, with equal weights.
func evenSample(t *testing.T, populations []int64, sizes []int) *Sample {
	var all []Population
	var rows []Row
	for stratum, size := range sizes {
		all = append(all, Population{Rows: populations[stratum]})
		rows = append(rows, slices.Repeat([]Row{{Stratum: stratum, Weight: float64(populations[stratum]) / float64(size)}}, size)...)
	}
	sample, err := NewSample(Plain, all, rows)
	testkit.Check(t, err)
	return sample
}

func observe(values []float64) (observations []Observation) {
	for row, x := range values {
		observations = append(observations, Observation{row, x})
	}
	return observations
}

func TestAStratumWithoutAMatchMayStillHoldSome(t *testing.T) {
	ones, match := evenSample(t, []int64{1, 1000}, []int{1, 10}).Ones(), observe([]float64{1})
	for _, statistic := range []Statistic{Count, Sum} {
		if e := ones.Within(nil).Estimate(statistic, match); e.Value != 1 || e.Low != 1 || !(e.High > 21 && e.High < 500) {
			t.Errorf("with both strata in scope: %+v", e)
		}
		if e := ones.Within([]int{0}).Estimate(statistic, match); e != certain(1, 1) {
			t.Errorf("with the large stratum ruled out: %+v", e)
		}
	}
}

func TestARareCountHasAboutThePoissonBound(t *testing.T) {
	const weight = 1000
	scope := evenSample(t, []int64{weight * 100_000}, []int{100_000}).Ones().Within(nil)
	for count := range 200 {
		e := scope.Estimate(Count, observe(make([]float64, count)))
		exact := weight * distuv.Gamma{Alpha: float64(count + 1), Beta: 1}.Quantile(0.975)
		if e.High < 0.99*exact || e.High > 1.15*exact || e.Low < float64(count) {
			t.Errorf("%d rows: %+v, and the Poisson bound is %v", count, e, exact)
		}
	}
}

func TestEstimatesScaleWithTheirValues(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	sample := evenSample(t, []int64{5000, 300}, []int{50, 50})
	values := make([]float64, 100)
	for i := range values {
		values[i] = random.NormFloat64()
	}
	estimate := func(statistic Statistic, factor float64) Estimate {
		scaled := slices.Clone(values)
		for i := range scaled {
			scaled[i] *= factor
		}
		return sample.Variable(scaled, nil).Within(nil).Estimate(statistic, observe(scaled[:70]))
	}
	for _, statistic := range []Statistic{Sum, Mean} {
		for _, factor := range []float64{1e-300, 1e300} {
			got, want := estimate(statistic, factor), estimate(statistic, 1)
			testkit.Near(t, "the low end", got.Low/factor, want.Low, 1e-9)
			testkit.Near(t, "the high end", got.High/factor, want.High, 1e-9)
		}
	}
	huge := observe(slices.Repeat([]float64{1e308}, 70))
	if sum, mean := sample.Value(Sum, huge), sample.Value(Mean, huge); !math.IsInf(sum, 1) || mean != 1e308 {
		t.Errorf("the sum is %v and the mean %v", sum, mean)
	}
}

func TestALongTailHasNoIntervalUnlessPass1SawIt(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	all := make([]float64, 100_000)
	for i := range all {
		all[i] = math.Exp(2 * random.NormFloat64())
	}
	values := all[:2000]
	sample := evenSample(t, []int64{int64(len(all))}, []int{len(values)})
	if e := sample.Variable(values, nil).Within(nil).Estimate(Mean, observe(values[:50])); e.Known() || !e.LongTail {
		t.Errorf("unmeasured: %+v", e)
	}
	summary := describe(all, 1, 1).Values
	if e := sample.Variable(values, func(int) Summary { return summary }).Within(nil).Estimate(Mean, observe(values[:50])); !e.Known() {
		t.Errorf("measured: %+v", e)
	}
	rare := make([]float64, len(values))
	rare[7], rare[9] = 1, 1
	if e := sample.Variable(rare, nil).Within(nil).Estimate(Sum, observe(rare)); !e.Known() {
		t.Errorf("a rare event is no long tail: %+v", e)
	}
}

func TestExactAnswersAreThoseOfAllValues(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 200 {
		var summaries []Summary
		var strata []int
		sum, magnitude, count := new(big.Float).SetPrec(2200), 0.0, 0.0
		for stratum := range 1 + random.IntN(20) {
			values := make([]float64, 1+random.IntN(10))
			for i := range values {
				values[i] = random.NormFloat64() * math.Pow(10, float64(random.IntN(12)))
				sum.Add(sum, big.NewFloat(values[i]))
				magnitude += math.Abs(values[i])
				count++
			}
			strata, summaries = append(strata, stratum), append(summaries, describe(values, 1, 1).Values)
		}
		want, _ := sum.Float64()
		for statistic, divisor := range map[Statistic]float64{Sum: 1, Mean: count} {
			e := Exact(statistic, strata, func(stratum int) Summary { return summaries[stratum] })
			if math.Abs(e.Value*divisor-want) > 1e-15*magnitude || e.Low != e.Value || e.High != e.Value {
				t.Fatalf("got %+v, and the sum is %v", e, want)
			}
		}
	}
	huge := func(int) Summary { return Constant(1e308, 10) }
	if sum, mean := Exact(Sum, []int{0, 1}, huge), Exact(Mean, []int{0, 1}, huge); !math.IsInf(sum.Value, 1) || mean.Value != 1e308 {
		t.Errorf("the sum is %v and the mean %v", sum, mean)
	}
}
