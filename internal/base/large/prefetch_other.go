//go:build purego || !(amd64 || arm64)

package large

import "unsafe"

func prefetch(unsafe.Pointer, uintptr, unsafe.Pointer, int) {}

func prefetchTargets(unsafe.Pointer, uintptr, unsafe.Pointer, int) {}
