//go:build !purego

package keys

var avx2Kernel = kernel{describeAllVector, digestAll, findHomes, tryHomesVector, findCollisions}

var avx512Kernel = kernel{describeAllVector, digestAllVector, findHomesVector, tryHomesVector, findCollisionsVector}

//go:noescape
func describeAllVector(wanted []slot, spans []Span, data []byte, long []int32) (count int)

//go:noescape
func digestAllVector(wanted []slot, spans []Span, data []byte, long []int32)

//go:noescape
func findHomesVector(wanted []slot, homes []uint32, mask uint32)

//go:noescape
func tryHomesVector(slots, wanted []slot, homes []uint32, ids, others []int32) (count int)

//go:noescape
func findCollisionsVector(t *Table, ids []int32, spans []Span, data []byte, long []int32) (count int)
