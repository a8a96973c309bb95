//go:build !purego

package stats

//go:noescape
func addHomeVector(moments []groupMoments, groups []int32, values []float64) (skipped bool)

// addFours is addHome for four rows at a time. It stops after four that need a carry, and before
// four with a group out of range.
//
//go:noescape
func addFours(moments []groupMoments, groups []int32, values []float64) (done int, skipped bool)
