//go:build purego || !amd64

package rows

var packVector = pack
