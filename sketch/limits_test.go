package sketch

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"example.com/strata/internal/testkit"
)

func quantilesOf(t *testing.T, values ...float64) *KLL {
	k := must(New(KindKLL, Size{})).(*KLL)
	for _, x := range values {
		testkit.Check(t, k.Add(x))
	}
	return k
}

func savedAndLoaded(t *testing.T, k *KLL) *KLL {
	var saved bytes.Buffer
	table := &Table{Columns: []Column{{Kind: KindKLL, Of: "v"}}, Groups: []Group{{Sketches: []Sketch{k}}}}
	testkit.Check(t, table.Save(&saved, nil))
	loaded, _, err := Load(&saved)
	testkit.Check(t, err)
	return loaded.Groups[0].Sketches[0].(*KLL)
}

// crowdedValues lie close together, at any size that a float64 has.
func crowdedValues(random *rand.Rand, count int) []float64 {
	size := math.Pow(10, float64(random.IntN(600)-300)/float64(1+9*random.IntN(2)))
	base, step := size*float64(random.IntN(3)-1), size*math.Pow(10, -float64(random.IntN(13)))
	if random.IntN(4) == 0 {
		base, step = 1.8e12, 1 // epoch milliseconds
	}
	values := make([]float64, count)
	for i := range values {
		values[i] = base + step*float64(random.IntN(1000))
	}
	return values
}

func TestQuantilesOfFewValuesAreExactAtAnySize(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		values := crowdedValues(random, 1+2*random.IntN(50))
		cut := random.IntN(len(values))
		merged := savedAndLoaded(t, quantilesOf(t, values[:cut]...))
		testkit.Check(t, merged.Merge(savedAndLoaded(t, quantilesOf(t, values[cut:]...))))
		median := slices.Sorted(slices.Values(values))[len(values)/2]
		for _, k := range []*KLL{quantilesOf(t, values...), savedAndLoaded(t, merged)} {
			if got := must(k.Quantile(0.5)); got != (Interval{median, median, median}) {
				t.Fatalf("seed %d: the median is %v, not %+v", seed, median, got)
			}
		}
		got := must(must(Decode(KindKLL, must(merged.Bytes()))).(*KLL).Quantile(0.5))
		testkit.Near(t, "the median from Bytes", got.Estimate, median, 2e-7)
	}
}

func TestQuantilesOfManyCrowdedValuesKeepTheirRankError(t *testing.T) {
	for seed := range uint64(20) {
		values := crowdedValues(rand.New(rand.NewPCG(seed, 1)), 20_000)
		got := must(savedAndLoaded(t, quantilesOf(t, values...)).Quantile(0.5))
		slices.Sort(values)
		// Four times the stated error is out of reach of the sketch's own randomness.
		if got.Low < values[9000] || got.High > values[11_000] {
			t.Errorf("seed %d: %+v is not within %v and %v", seed, got, values[9000], values[11_000])
		}
	}
}

// The first release saved only the 32-bit form, beside the exact range.
func TestBoundsOfRoundedSketchesHoldTheTrueMedian(t *testing.T) {
	for _, values := range [][]float64{{1e-60, 2e-60, 3e-60}, {-3e-60, -2e-60, 5}, {1e-44, 1.1e-44, 1}, {1.8e12 + 1, 1.8e12 + 2, 1.8e12 + 3}} {
		k := must(Decode(KindKLL, must(quantilesOf(t, values...).encode(floatBytes)))).(*KLL)
		k.setRange(values[0], values[2])
		within(t, "the median", must(k.Quantile(0.5)), values[1])
		within(t, "the median after saving", must(savedAndLoaded(t, k).Quantile(0.5)), values[1])
	}
}

func TestTupleSumsThatOverflowAreErrors(t *testing.T) {
	for _, half := range []int64{math.MaxInt64/2 + 1, math.MinInt64/2 - 1} {
		withHalf := func(id int64) *Tuple {
			s := must(New(KindTuple, Size{})).(*Tuple)
			testkit.Check(t, s.Add(Item{Int: id}, half))
			return s
		}
		testkit.Check(t, withHalf(1).Merge(withHalf(2)))
		testkit.Check(t, withHalf(1).Add(Item{Int: 1}, -half))
		testkit.Check(t, withHalf(1).Add(Item{Int: 1}, 0))
		testkit.Fails(t, withHalf(1).Merge(withHalf(1)), "64-bit sum")
		spoilt := withHalf(1)
		testkit.Fails(t, spoilt.Add(Item{Int: 1}, half), "64-bit sum")
		testkit.Fails(t, withHalf(2).Merge(spoilt), "64-bit sum")
		_, err := spoilt.Bytes()
		testkit.Fails(t, err, "64-bit sum")
		if sum := spoilt.Summary().Sum.Estimate; !math.IsNaN(sum) {
			t.Errorf("the sum is %v", sum)
		}
	}
}
