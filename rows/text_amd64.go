//go:build !purego

package rows

//go:noescape
func packVector(data []byte, ends []int32, parts []textPart)
