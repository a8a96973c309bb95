//go:build purego || !amd64

package stats

var addHomeVector = addHome

func addFours([]groupMoments, []int32, []float64) (done int, skipped bool) { return 0, false }
