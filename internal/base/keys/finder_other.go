//go:build purego || !amd64

package keys

var avx2Kernel, avx512Kernel = portableKernel, portableKernel
