//go:build !purego

package keys

//go:noescape
func describeAllVector(wanted []slot, homes []uint32, offsets []int32, data []byte, mask uint32) (anyLong bool)

//go:noescape
func tryHomesVector(slots, wanted []slot, homes []uint32, ids, others []int32) (count int)
