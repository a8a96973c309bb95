package sketch

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"example.com/strata/internal/testkit"
)

// randomSeries returns values of one of several shapes, in one of several orders.
func randomSeries(random *rand.Rand, count int) []float64 {
	shapes := []func() float64{
		random.NormFloat64,
		func() float64 { return math.Exp(2 * random.NormFloat64()) },
		func() float64 { return math.Floor(1 / math.Pow(1-random.Float64(), 0.7)) },
		func() float64 { return float64(random.IntN(5)) },
		func() float64 { return 1.7e9 + float64(random.IntN(100_000)) },
		func() float64 { return random.NormFloat64() + 1000*float64(random.IntN(3)) },
		func() float64 { return float64(random.IntN(2)) * random.ExpFloat64() },
		func() float64 { return math.Tan(math.Pi * random.Float64()) },
	}
	values, next := make([]float64, count), shapes[random.IntN(len(shapes))]
	for i := range values {
		values[i] = next()
	}
	if order := random.IntN(4); order < 2 {
		slices.Sort(values)
		if order == 1 {
			slices.Reverse(values)
		}
	}
	return values
}

// digestInParts builds the sketch from some that were saved and read again.
func digestInParts(t *testing.T, values []float64, parts int) Quantiles {
	all := must(New(KindTDigest, Size{}))
	for part := range slices.Chunk(values, len(values)/parts+1) {
		own := must(New(KindTDigest, Size{})).(Quantiles)
		for _, x := range part {
			testkit.Check(t, own.Add(x))
		}
		testkit.Check(t, all.Merge(must(Decode(KindTDigest, must(own.Bytes())))))
	}
	return all.(Quantiles)
}

func exactQuantile(sorted []float64, rank float64) float64 {
	return sorted[max(int(math.Ceil(rank*float64(len(sorted))))-1, 0)]
}

func TestTDigestBoundsHoldAndAreNarrow(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 6))
	tried, missed := 0, 0
	for range 200 {
		values := randomSeries(random, 1+random.IntN(1<<(9+random.IntN(9))))
		digest := digestInParts(t, values, 1+random.IntN(1<<random.IntN(7)))
		slices.Sort(values)
		before := math.Inf(-1)
		for _, rank := range []float64{0, 0.001, 0.01, 0.1, 0.25, 0.5, 0.75, 0.9, 0.99, 0.999, 1} {
			got, want := must(digest.Quantile(rank)), exactQuantile(values, rank)
			tried++
			if want < got.Low || want > got.High {
				missed++
			}
			if got.Estimate < before || got.Low < exactQuantile(values, max(rank-0.06, 0)) || got.High > exactQuantile(values, min(rank+0.06, 1)) {
				t.Fatalf("%d values: %+v at rank %v, after %v; want %v", len(values), got, rank, before, want)
			}
			before = got.Estimate
		}
	}
	t.Logf("%d of %d bounds miss", missed, tried)
	if 100*missed > tried {
		t.Errorf("%d of %d bounds miss", missed, tried)
	}
}

func TestATDigestOfFewValuesIsExact(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 7))
	for range 200 {
		values, rank := randomSeries(random, 1+random.IntN(399)), random.Float64()
		got := must(digestInParts(t, values, 1+random.IntN(5)).Quantile(rank))
		slices.Sort(values)
		if want := exactQuantile(values, rank); got != (Interval{want, want, want}) {
			t.Fatalf("%d values: %+v at rank %v, want %v", len(values), got, rank, want)
		}
	}
}

func TestATDigestRefusesWhatWouldOverflow(t *testing.T) {
	digest := must(New(KindTDigest, Size{})).(Quantiles)
	if digest.Add(math.MaxFloat64) == nil || digest.Add(math.Inf(-1)) == nil || digest.Add(math.NaN()) != nil {
		t.Error("huge values must be refused, and NaN ignored")
	}
	if got := must(digest.Quantile(0.5)); !math.IsNaN(got.Estimate) {
		t.Errorf("the median of nothing is %+v", got)
	}
}

func TestSortFloatsAgreesWithTheStandardLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(8, 8))
	for range 500 {
		values := slices.DeleteFunc(testkit.RandomValues(random), math.IsNaN)
		want := slices.Sorted(slices.Values(values))
		if sortFloats(values); !slices.Equal(values, want) {
			t.Fatalf("got %v", values)
		}
	}
}

func TestARankThatNamesAValueGivesThatValue(t *testing.T) {
	for _, count := range []int64{100, 19_000} {
		digest := filled(KindTDigest, Size{K: 20_000}, 1, count+1).(Quantiles)
		for percent := int64(1); percent <= 100; percent++ {
			want := float64(count * percent / 100)
			if got := must(digest.Quantile(float64(percent) / 100)); got != (Interval{want, want, want}) {
				t.Fatalf("%d%% of %d values give %+v", percent, count, got)
			}
		}
	}
}

func TestACoarserTDigestWidensTheBounds(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 9))
	fine, coarse := must(New(KindTDigest, Size{})).(Quantiles), must(New(KindTDigest, Size{K: 20})).(Quantiles)
	values := make([]float64, 100_000)
	for i := range values {
		values[i] = math.Exp(2 * random.NormFloat64())
		testkit.Check(t, []Quantiles{fine, coarse}[min(i%10, 1)].Add(values[i]))
	}
	testkit.Check(t, fine.Merge(coarse))
	slices.Sort(values)
	for percent := 1.0; percent < 100; percent++ {
		within(t, "a percentile", must(fine.Quantile(percent/100)), exactQuantile(values, percent/100))
	}
}
