//go:build !purego

package table

//go:noescape
func packVector(data []byte, ends []int32, parts []textPart)
