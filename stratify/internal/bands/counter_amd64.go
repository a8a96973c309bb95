//go:build !purego

package bands

//go:noescape
func countAtHomeVector(counters []Counter, groups []int32, values []float64, tickets []uint64, others *[countedAtOnce]uint16) (missed int)
