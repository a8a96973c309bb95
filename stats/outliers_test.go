package stats

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestOutliersNeverTakeMoreThanTheirRoom(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	found := 0
	for range 500 {
		values := make([]float64, 2+random.IntN(400))
		offset, spread := float64(random.IntN(3)-1)*math.Pow(10, float64(random.IntN(12))), 3*random.Float64()
		for i := range values {
			values[i] = offset + math.Round(math.Exp(spread*random.NormFloat64()))*float64(1-2*random.IntN(2))
		}
		size, count := 1+random.IntN(len(values)), 1+random.IntN(3)
		var quotas Quotas
		quotas.Share(&Population{Rows: int64(len(values))}, Tail, int64(size))
		usual, outliers := quotas.Usual(describe(values, 1, 1).Values, count), 0
		for _, x := range values {
			if usual.Excludes(x) {
				outliers++
			}
		}
		if 2*count*outliers > size {
			t.Fatalf("%d of %d values are outside %v, for %d aggregates and %d rows", outliers, len(values), usual, count, size)
		}
		found += outliers
	}
	if found < 100 {
		t.Errorf("only %d outliers were found", found)
	}
}
