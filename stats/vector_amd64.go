//go:build !purego

package stats

//go:noescape
func addHomeVector(moments []groupMoments, groups []int32, values []float64) (skipped bool)

//go:noescape
func countAtHomeVector(counters []BandCounter, groups []int32, values []float64, tickets []uint64, others *[countedAtOnce]uint16) (missed int)
