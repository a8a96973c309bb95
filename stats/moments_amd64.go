//go:build !purego

package stats

//go:noescape
func addHomeVector(moments []Moments, groups []int32, values []float64) (skipped bool)
