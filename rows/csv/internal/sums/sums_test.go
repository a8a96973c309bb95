package sums

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// find returns the indexes of the totals among values.
func find(values []float64) (totals []int64) {
	var f Finder
	for i, value := range values {
		f.Add(Row{Value: value, Begin: int64(i)}, func() bool { return false })
	}
	if found := f.Result(); found != nil && found.Margin >= 0 {
		for _, row := range found.Rows {
			totals = append(totals, row.Begin)
		}
	}
	return totals
}

func TestNestedSubtotals(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 1))
		var values []float64
		var want []int64
		var group func(depth int) float64
		group = func(depth int) (sum float64) {
			if depth == 0 {
				values = append(values, float64(1000+random.IntN(1e6)))
				return values[len(values)-1]
			}
			for range 2 + random.IntN(3) + 2/depth {
				sum += group(depth - 1)
			}
			want, values = append(want, int64(len(values))), append(values, sum)
			return sum
		}
		group(1 + random.IntN(levels))
		if got := find(values); !slices.Equal(got, want) {
			t.Fatalf("seed %d: got %v, want %v", seed, got, want)
		}
	}
}

func TestChanceExplainsSmallSumsAtAnyScale(t *testing.T) {
	for _, scale := range []float64{0.001, 0.25, 1, 100, -7, 1e9} {
		scaled := func(values ...float64) []float64 {
			for i := range values {
				values[i] *= scale
			}
			return values
		}
		if got := find(scaled(1, 2, 3)); got != nil {
			t.Errorf("1, 2, 3 times %v has the totals %v", scale, got)
		}
		if got := find(scaled(12, 7, 31, 4, 18, 9, 81)); !slices.Equal(got, []int64{6}) {
			t.Errorf("81 times %v: got %v", scale, got)
		}
	}
}
