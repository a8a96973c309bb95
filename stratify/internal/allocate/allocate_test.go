package allocate_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"example.com/strata/internal/testkit"
	"example.com/strata/stratify/internal/allocate"
)

func TestAllocationEqualsBruteForce(t *testing.T) {
	random := rand.New(rand.NewPCG(12, 12))
	for range 3000 {
		var gammas []float64
		var low, high []int64
		for i := range 1 + random.IntN(4) {
			gammas, low = append(gammas, []float64{0, 1, random.ExpFloat64(), random.ExpFloat64()}[random.IntN(4)]), append(low, 1+random.Int64N(3))
			high = append(high, low[i]+random.Int64N(9))
		}
		cost := func(sizes []int64) (cost float64) {
			for i, size := range sizes {
				if cost += gammas[i] * gammas[i] / float64(size); size < low[i] || size > high[i] {
					return math.Inf(1)
				}
			}
			return cost
		}
		total := allocate.Sum(low) + random.Int64N(allocate.Sum(high)-allocate.Sum(low)+1)
		if got := allocate.Optimal(gammas, low, high, total); allocate.Sum(got) != total || cost(got) > testkit.LeastCost(low, high, total, cost)*(1+1e-14) {
			t.Fatalf("γ %v from %v to %v, total %d: got %v", gammas, low, high, total, got)
		}
	}
}

func TestTiesLeftoversAndHugeBudgets(t *testing.T) {
	ones := []int64{1, 1, 1}
	for want, got := range map[string][]int64{
		"[3 3 2]": allocate.Optimal([]float64{1, 1, 1}, ones, []int64{9, 9, 9}, 8),
		"[5 3 4]": allocate.Optimal([]float64{0, 2, 0}, ones, []int64{9, 3, 9}, 12),
		"[100000000000 200000000000 300000000000]": allocate.Optimal([]float64{1, 2, 3}, ones, []int64{1e12, 1e12, 1e12}, 6e11),
	} {
		if fmt.Sprint(got) != want {
			t.Errorf("got %v, want %s", got, want)
		}
	}
}

func TestPublishedAllocations(t *testing.T) {
	type reference struct {
		Name       string
		N, S, A    []float64
		Lo, Hi     []int64
		Want       []float64
		Total      int64 `json:"n"`
		ExactAtAll bool  `json:"also_integer_optimum"`
	}
	var integer, box struct{ Published, Derived, Cases []reference }
	testkit.ReadJSON(t, testkit.Outside(t, "reference/alloc_integer.json"), &integer)
	testkit.ReadJSON(t, testkit.Outside(t, "reference/alloc_box.json"), &box)
	for _, c := range slices.Concat(integer.Published, integer.Derived, box.Cases) {
		// In units of a millionth of a row, the integer optimum is the real one.
		unit, total := int64(1e6), 0.0
		for i := range c.S {
			unit, c.A = 1, append(c.A, c.N[i]*c.S[i])
		}
		for i, want := range c.Want {
			c.Lo[i], c.Hi[i], total = max(c.Lo[i]*unit, 1), c.Hi[i]*unit, total+want
		}
		for i, got := range allocate.Optimal(c.A, c.Lo, c.Hi, int64(math.Round(total))*unit) {
			if math.Abs(float64(got)/float64(unit)-c.Want[i]) > 1e-4 {
				t.Errorf("%s: stratum %d gets %v, want %v", c.Name, i, float64(got)/float64(unit), c.Want[i])
			}
		}
	}
}
