//go:build !purego && (amd64 || arm64)

package large

import "unsafe"

// prefetch touches the first, the middle and the last byte of each element, and never faults.
//
//go:noescape
func prefetch(table unsafe.Pointer, size uintptr, indexes unsafe.Pointer, count int)

//go:noescape
func prefetchTargets(table unsafe.Pointer, size uintptr, indexes unsafe.Pointer, count int)
