//go:build purego || !amd64

package vector

const compiled = false
