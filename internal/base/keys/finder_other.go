//go:build purego || !amd64

package keys

var vectorKernel = portableKernel
