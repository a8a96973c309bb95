// Package allocate shares a whole number of rows among strata, exactly.
package allocate

import (
	"math"
	"slices"
)

// Optimal returns the integers s that minimise Σ gammas[i]²/s[i] with low[i] ≤ s[i] ≤ high[i]
// and Σs = total. It needs 1 ≤ low[i] ≤ high[i] and Σlow ≤ total ≤ Σhigh.
//
// Each next row goes to the largest γ/√(s(s+1)) (Wright, 2017), and to the first stratum in a
// tie. Rows left when every stratum with γ > 0 is full are spread evenly over the others.
func Optimal(gammas []float64, low, high []int64, total int64) []int64 {
	return By(gammas, low, high, total, func(i int, threshold float64) float64 {
		return wrightSize(gammas[i], threshold)
	})
}

// wrightSize returns the least real s for which γ/√(s(s+1)) is within the threshold.
func wrightSize(gamma, threshold float64) float64 {
	ratio := gamma / threshold
	return math.Sqrt(float64(ratio*ratio)+0.25) - 0.5
}

// By gives rows to the strata with a positive need first, and what remains to the rest.
func By(needs []float64, low, high []int64, total int64, sizeAt func(i int, threshold float64) float64) []int64 {
	sizes, needed := slices.Clone(low), slices.Clone(high)
	for i, need := range needs {
		if need == 0 {
			needed[i] = low[i]
		}
	}
	if Sum(needed) >= total {
		return raise(sizes, needed, total, sizeAt)
	}
	return raise(needed, slices.Clone(high), total, func(_ int, threshold float64) float64 { return wrightSize(1, threshold) })
}

// raise finds the threshold at which the sizes add up to total, by bisection over all floats,
// so that its time does not depend on total. sizeAt must not grow with the threshold. The
// bounds close in as it goes, and strata whose size is settled drop out.
func raise(low, high []int64, total int64, sizeAt func(i int, threshold float64) float64) []int64 {
	left := total - Sum(low)
	open := make([]int32, 0, len(low))
	for i := range low {
		open = append(open, int32(i))
	}
	trial := make([]int64, len(low))
	tooLow, highEnough := uint64(0), math.Float64bits(math.MaxFloat64)
	for left > 0 && highEnough-tooLow > 1 {
		middle := tooLow + (highEnough-tooLow)/2
		added := int64(0)
		for k, i := range open {
			trial[k] = high[i]
			if size := sizeAt(int(i), math.Float64frombits(middle)); size < float64(high[i]) {
				trial[k] = max(int64(math.Ceil(size)), low[i])
			}
			added += trial[k] - low[i]
		}
		bound := high
		if added <= left {
			bound, highEnough, left = low, middle, left-added
		} else {
			tooLow = middle
		}
		still := open[:0]
		for k, i := range open {
			bound[i] = trial[k]
			if low[i] < high[i] {
				still = append(still, i)
			}
		}
		open = still
	}
	for _, i := range open {
		more := min(left, high[i]-low[i])
		low[i], left = low[i]+more, left-more
	}
	return low
}

// Sum adds up sizes.
func Sum(values []int64) (total int64) {
	for _, value := range values {
		total += value
	}
	return total
}
