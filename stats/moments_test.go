package stats

import (
	"maps"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"example.com/strata/internal/testkit"
)

// describe runs pass 1 on one stratum, in so many parts that are then merged.
func describe(values []float64, parts, limit int) Population {
	var moments, merged, sent Moments
	moments.Extend(parts)
	merged.Extend(1)
	sent.Extend(1)
	counters, groups := make([]BandCounter, parts), make([]int32, len(values))
	for i := range groups {
		groups[i] = int32(i % parts)
	}
	moments.Add(groups, values)
	AddBands(counters, groups, values, nil, MaxBands)
	merged.Merge(&moments, make([]int32, parts))
	sent.MergeWords(0, merged.Words(0))
	for i := 1; i < parts; i++ {
		counters[0].Merge(&counters[i], limit)
	}
	return Population{sent.Rows(0), maps.Collect(sent.Summaries([]int32{0}))[0], counters[0].Bands(limit)}
}

func randomValues(random *rand.Rand) []float64 {
	values := make([]float64, 1+random.IntN(1<<random.IntN(11)))
	kind, scale := random.IntN(5), math.Pow(10, float64(random.IntN(40)-20))
	for i := range values {
		values[i] = [...]float64{
			random.NormFloat64() * scale, float64(random.IntN(700)), 293 + random.Float64(), math.Exp(3 * random.NormFloat64()),
			math.Float64frombits(random.Uint64() &^ (1 << (52 + random.IntN(11)))), // any finite float
		}[kind]
		if random.IntN(20) == 0 {
			values[i] = [...]float64{math.NaN(), 0, math.Copysign(0, -1)}[random.IntN(3)]
		}
	}
	return values
}

func TestSummaryIsTheExactResultRoundedOnce(t *testing.T) {
	testkit.WithAndWithoutVectors(func() {
		random := rand.New(rand.NewPCG(7, 7))
		for range 300 {
			values := randomValues(random)
			population := describe(values, 1+random.IntN(4), MaxBands)
			got := population.Values
			if population.Rows != int64(len(values)) {
				t.Fatalf("%d rows of %d", population.Rows, len(values))
			}
			if values = slices.DeleteFunc(values, math.IsNaN); len(values) == 0 {
				continue
			}
			exact := func(x float64) *big.Float { return new(big.Float).SetPrec(4500).SetFloat64(x) }
			sum, sumAbs, squares, n := exact(0), exact(0), exact(0), exact(float64(len(values)))
			for _, x := range values {
				sum.Add(sum, exact(x))
				sumAbs.Add(sumAbs, exact(math.Abs(x)))
				squares.Add(squares, exact(0).Mul(exact(x), exact(x)))
			}
			squares.Sub(squares.Mul(squares, n), exact(0).Mul(sum, sum))
			want := Summary{Count: int64(len(values)), Min: slices.Min(values), Max: slices.Max(values), StdDev: got.StdDev}
			want.Mean, _ = sum.Quo(sum, n).Float64()
			want.MeanAbs, _ = sumAbs.Quo(sumAbs, n).Float64()
			if got != want {
				t.Fatalf("got %+v\nwant %+v", got, want)
			}
			deviation, _ := squares.Quo(squares.Sqrt(squares), n).Float64()
			testkit.Near(t, "σ", got.StdDev, deviation, 3e-16)
		}
	})
}

func TestDeviationIgnoresAShiftAndIsZeroForAConstant(t *testing.T) {
	near, far := describe([]float64{1, 2, 4, 8.5}, 1, 1).Values, describe([]float64{2e9 + 1, 2e9 + 2, 2e9 + 4, 2e9 + 8.5}, 2, 1).Values
	if near.StdDev != far.StdDev || near.StdDev != math.Sqrt(8.296875) {
		t.Errorf("σ is %v, and %v after the shift", near.StdDev, far.StdDev)
	}
	if got := describe(slices.Repeat([]float64{0.1}, 1001), 3, 1).Values; got.StdDev != 0 || got.Mean != 0.1 {
		t.Errorf("a constant gives %+v", got)
	}
}

func TestQuotasAddUpAndStayWithinTheirCells(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 9))
	var quotas Quotas
	for range 3000 {
		p := describe(randomValues(random), 1, 24)
		size := 1 + random.Int64N(p.Rows)
		quotas.Share(&p, Draws[random.IntN(2)], size)
		total := int64(0)
		for i, quota := range quotas.Round(nil, random) {
			expected := float64(quotas.Cells[i].Count) / quotas.Weight(i)
			if total += quota; quota > quotas.Cells[i].Count || !(math.Abs(float64(quota)-expected) < 1) || quotas.Weight(i) < 1 {
				t.Fatalf("quota %d of %d rows, expected %v", quota, quotas.Cells[i].Count, expected)
			}
		}
		if err := quotas.MeanError(); total != size || !(err >= 0) || math.IsInf(err, 0) {
			t.Fatalf("%d rows for a size of %d, error %v: %+v", total, size, err, p.Values)
		}
	}
}

// Each value is a band here, so the forecast has to be exact.
func TestForecastEqualsTheVarianceOfRounding(t *testing.T) {
	random := rand.New(rand.NewPCG(10, 10))
	values := make([]float64, 500)
	for i := range values {
		values[i] = math.Floor(math.Exp(1.5 * random.NormFloat64()))
	}
	p := describe(values, 1, MaxBands)
	for _, draw := range []Draw{Spread, Tail} {
		var quotas Quotas
		quotas.Share(&p, draw, 7)
		squares := 0.0
		for range 40_000 {
			total := 0.0
			for i, quota := range quotas.Round(nil, random) {
				total += float64(quota) * quotas.Weight(i) * (quotas.Cells[i].middle - 1) / 500
			}
			squares += total * total / 40_000
		}
		testkit.Near(t, string(draw), math.Sqrt(squares), quotas.MeanError(), 0.04)
	}
}

func TestSumsCarryAsTheirDigitsFill(t *testing.T) {
	testkit.WithAndWithoutVectors(func() {
		// The largest value in the inline window, and one with all of its low digit set.
		for _, x := range []float64{math.Nextafter(1<<32, 0), math.Nextafter(1.0/(1<<15), 0)} {
			got := describe(slices.Repeat([]float64{x, -x, x, -x, x, -x}, 60_000), 3, 1).Values
			if want := (Summary{Count: 360_000, MeanAbs: x, StdDev: got.StdDev, Min: -x, Max: x}); got != want {
				t.Errorf("got %+v, want %+v", got, want)
			}
			testkit.Near(t, "σ", got.StdDev, x, 3e-16)
		}
	})
}

func TestMomentsAreTheSizeThatTheAssemblyAssumes(t *testing.T) {
	if size := unsafe.Sizeof(groupMoments{}); size != 1<<7 {
		t.Errorf("%d bytes", size)
	}
}
