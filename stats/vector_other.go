//go:build purego || !amd64

package stats

var addHomeVector = addHome
