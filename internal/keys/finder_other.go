//go:build purego || !amd64

package keys

var describeAllVector, tryHomesVector = describeAll, tryHomes
