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
	groups := make([]int32, len(values))
	for i := range groups {
		groups[i] = int32(i % parts)
	}
	moments.Add(groups, values)
	merged.Merge(&moments, make([]int32, parts))
	sent.MergeWords(0, merged.Words(0))
	return Population{sent.Rows(0), maps.Collect(sent.Summaries([]int32{0}))[0], finestBands(values, limit)}
}

func finestBands(values []float64, limit int) *Bands {
	for shift := uint8(0); ; shift++ {
		counts, bands := map[uint64]int64{}, &Bands{Shift: shift}
		for _, x := range values {
			counts[BandOf(x, shift)]++
		}
		delete(counts, MissingBand)
		for _, id := range slices.Sorted(maps.Keys(counts)) {
			bands.List = append(bands.List, Band{id, counts[id]})
		}
		if len(counts) < 2 || limit < 2 {
			return nil
		} else if len(counts) <= limit {
			return bands
		}
	}
}

func TestSummaryIsTheExactResultRoundedOnce(t *testing.T) {
	testkit.WithAndWithoutVectors(func() {
		random := rand.New(rand.NewPCG(7, 7))
		for range 300 {
			values := testkit.RandomValues(random)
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
			want := Summary{Count: int64(len(values)), Min: slices.Min(values), Max: slices.Max(values), StdDev: got.StdDev, Exact: got.Exact}
			want.Sum, _ = sum.Float64()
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
		p := describe(testkit.RandomValues(random), 1, 24)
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
			if want := (Summary{Count: 360_000, MeanAbs: x, StdDev: got.StdDev, Min: -x, Max: x, Exact: got.Exact}); got != want {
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

func TestSummariesMergeToTheBit(t *testing.T) {
	random := rand.New(rand.NewPCG(21, 21))
	for range 300 {
		values := testkit.RandomValues(random)
		cut := random.IntN(len(values) + 1)
		got, ok := describe(values[:cut], 1, 1).Values.Merge(describe(values[cut:], 2, 1).Values)
		if want := describe(values, 1, 1).Values; !ok || got != want {
			t.Fatalf("got %+v\nwant %+v", got, want)
		}
	}
	if _, ok := (Summary{Count: 1}).Merge(Summary{Count: 1}); ok {
		t.Error("summaries without exact sums merge")
	}
}
