package report

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func labels(a axis) (all []string) {
	for _, tick := range a.Ticks {
		all = append(all, tick.Label)
	}
	return all
}

func TestAxesHoldTheirValuesWithAFewDistinctLabels(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 3000 {
		a := axis{scale: []scale{linear, whole, logarithmic}[random.IntN(3)]}
		least := math.Pow(10, 24*random.Float64()-12)
		most := least * math.Pow(10, math.Pow(3*random.Float64(), 2))
		if a.scale == linear && random.IntN(2) == 0 {
			least = -least
		}
		a.fit(least, most)
		got := labels(a)
		isSound := a.Percent(least) > -1e-9 && a.Percent(most) < 100+1e-9 && len(got) > 0 && len(got) <= maxTicks
		isSound = isSound && len(slices.Compact(slices.Clone(got))) == len(got)
		if !isSound || a.scale != logarithmic && !slices.Contains(got, "0") {
			t.Fatalf("scale %d from %g to %g has the labels %q", a.scale, least, most, got)
		}
	}
}

func TestCountsHaveWholeLabels(t *testing.T) {
	for most, want := range map[float64][]string{2: {"0", "1", "2"}, 250: {"0", "50", "100", "150", "200", "250"}, 1400: {"0", "500", "1k", "1.5k"}} {
		a := axis{scale: whole}
		a.fit(1, most)
		checkLines(t, labels(a), want...)
	}
}
