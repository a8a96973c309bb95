package testkit

import "math"

// LeastCost tries all sizes within the bounds that add up to total, and returns the least cost.
func LeastCost(low, high []int64, total int64, cost func([]int64) float64) float64 {
	least, sizes := math.Inf(1), make([]int64, len(low))
	var try func(i int, left int64)
	try = func(i int, left int64) {
		if i == len(sizes) {
			if left == 0 {
				least = min(least, cost(sizes))
			}
			return
		}
		for sizes[i] = low[i]; sizes[i] <= min(high[i], left); sizes[i]++ {
			try(i+1, left-sizes[i])
		}
	}
	try(0, total)
	return least
}
