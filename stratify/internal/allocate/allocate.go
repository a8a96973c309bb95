// Package allocate shares a whole number of rows among strata, exactly.
package allocate

import (
	"math"
	"slices"
	"sync/atomic"

	"example.com/strata/internal/base/parallel"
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
// so that its time does not depend on total. sizeAt must not grow with the threshold, and may be
// called concurrently. The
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
		added := try(trial, open, low, high, func(i int) float64 { return sizeAt(i, math.Float64frombits(middle)) })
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

// try sets trial to the sizes of the open strata, within their bounds, and returns what they add to low.
func try(trial []int64, open []int32, low, high []int64, sizeOf func(i int) float64) int64 {
	var added atomic.Int64
	work := func(from, to int) {
		var own int64
		for k := from; k < to; k++ {
			i := open[k]
			trial[k] = high[i]
			if size := sizeOf(int(i)); size < float64(high[i]) {
				trial[k] = max(int64(math.Ceil(size)), low[i])
			}
			own += trial[k] - low[i]
		}
		added.Add(own)
	}
	// Fewer take less time than it does to wake a processor.
	const leastShared = 1 << 15
	if len(open) < leastShared {
		work(0, len(open))
	} else {
		parallel.Ranges(len(open), work)
	}
	return added.Load()
}

// Sum adds up sizes.
func Sum(values []int64) (total int64) {
	for _, value := range values {
		total += value
	}
	return total
}
