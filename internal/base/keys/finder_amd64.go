//go:build !purego

package keys

var vectorKernel = kernel{describeAllVector, digestAllVector, findHomesVector, tryHomesVector, findCollisionsVector}

//go:noescape
func describeAllVector(wanted []slot, offsets []int32, data []byte, long []int32) (count int)

//go:noescape
func digestAllVector(wanted []slot, offsets []int32, data []byte, long []int32)

//go:noescape
func findHomesVector(wanted []slot, homes []uint32, mask uint32)

//go:noescape
func tryHomesVector(slots, wanted []slot, homes []uint32, ids, others []int32) (count int)

//go:noescape
func findCollisionsVector(t *Table, ids, offsets []int32, data []byte, long []int32) (count int)
