//go:build purego || !(amd64 || arm64)

package csvscan

func vectorKernels() []Kernel { return nil }
