//go:build !purego

package lottery

//go:noescape
func hashAllVector(hashes []uint64, key uint64, positions []int64)
