//go:build !purego

package bands

import "unsafe"

// The assembly finds a counter by a shift.
var _ [32]byte = [unsafe.Sizeof(Counter{})]byte{}

//go:noescape
func countAtHomeVector(counters []Counter, groups []int32, values []float64, tickets []uint64, others *[countedAtOnce]uint16) (missed int)
