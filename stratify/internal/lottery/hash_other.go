//go:build purego || !amd64

package lottery

var hashAllVector = hashAll
