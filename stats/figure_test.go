package stats

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"example.com/strata/internal/testkit"
)

func TestAWeightedRowCountsAsSoManyCopies(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	sample := evenSample(t, []int64{10, 30, 70}, []int{10, 10, 10})
	var values, copies []float64
	for _, row := range sample.rows {
		values = append(values, float64(random.IntN(20)))
		copies = append(copies, slices.Repeat(values[len(values)-1:], int(row.Weight))...)
	}
	slices.Sort(copies)
	for range 100 {
		share := random.Float64()
		whole, fraction := math.Modf(share * float64(len(copies)-1))
		between := copies[int(whole)] + fraction*(copies[int(whole)+1]-copies[int(whole)])
		testkit.Near(t, "the continuous quantile", sample.Quantile(Rank{Share: share}, observe(values)), between, 1e-12)
		testkit.Near(t, "the discrete one", sample.Quantile(Rank{share, true}, observe(values)), stat.Quantile(share, stat.Empirical, copies, nil), 0)
	}
	// The first stratum is whole.
	got := sample.Variable(values, nil).Within([]int{0}).Variance(OfSample, observe(values[:10]))
	testkit.Near(t, "the variance", got.Low, stat.Variance(values[:10], nil), 1e-12)
}

func TestArithmeticAllowsForSharedErrors(t *testing.T) {
	const rows, drawn, trials = 20_000, 200, 400
	random := rand.New(rand.NewPCG(2, 2))
	var sales, costs []float64
	var allSales, allCosts float64
	for i := range rows {
		sales = append(sales, math.Exp(0.4*random.NormFloat64()))
		costs = append(costs, sales[i]*(0.6+0.2*random.Float64()))
		allSales, allCosts = allSales+sales[i], allCosts+costs[i]
	}
	// Two halves, to be joined.
	half := evenSample(t, []int64{rows / 2}, []int{drawn / 2})
	sample := Join(half, half)
	var covered, widths, squares float64
	for range trials {
		var x, y []float64
		for i := range drawn {
			row := i%2*rows/2 + random.IntN(rows/2)
			x, y = append(x, sales[row]), append(y, costs[row])
		}
		sum := func(values []float64) Figure {
			return sample.Variable(values, nil).Within(nil).Figure(Sum, observe(values))
		}
		ratio, truth := Apply(Divide, sum(y), sum(x)), allCosts/allSales
		if ratio.Low <= truth && truth <= ratio.High {
			covered++
		}
		widths, squares = widths+ratio.High-ratio.Low, squares+square(ratio.Value-truth)
	}
	if width := widths / trials / (2 * Z * math.Sqrt(squares/trials)); covered < 0.93*trials || !(width < 2) {
		t.Errorf("%v of %d intervals cover, and they are %.1f times as wide as need be", covered, trials, width)
	}
}

func TestADivisorThatMayBeZeroLeavesNoBounds(t *testing.T) {
	values := []float64{-3, 1, 2, -1, 4, -2}
	sum := evenSample(t, []int64{600}, []int{6}).Variable(values, nil).Within(nil).Figure(Sum, observe(values))
	if halved, inverse := Apply(Divide, sum, Certain(-2)), Apply(Divide, Certain(1), sum); halved.Low != -sum.High/2 || inverse.Known() {
		t.Errorf("got %+v and %+v", halved.Estimate, inverse.Estimate)
	}
}
