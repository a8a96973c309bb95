//go:build !purego

package stats

//go:noescape
func addHomeVector(moments []groupMoments, groups []int32, values []float64) (skipped bool)
