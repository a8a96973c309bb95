//go:build !purego

package stratify

//go:noescape
func hashAllVector(hashes []uint64, key uint64, positions []int64)

//go:noescape
func withinLimitsVector(to, from rowList, limits []uint32) (count int)
