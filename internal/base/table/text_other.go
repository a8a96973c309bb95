//go:build purego || !amd64

package table

var packVector = pack
