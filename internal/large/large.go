// Package large helps with tables that outgrow the processor's caches.
package large

import "unsafe"

// cacheBytes is about what one core's caches hold.
const cacheBytes = 512 << 10

// Make returns a zeroed slice that is meant to be read before it is written. It writes it first:
// otherwise each page faults twice, and the second fault interrupts every other core.
func Make[T any](length int) []T {
	s := make([]T, length)
	touch(s)
	return s
}

//go:noinline
func touch[T any](s []T) {
	var zero T
	for i := 0; i < len(s); i += max(1, int(2048/unsafe.Sizeof(zero))) {
		s[i] = zero
	}
}

// Grow makes room for more elements. It doubles, where append would copy a large slice five
// times as often.
func Grow[T any](s []T, more int) []T {
	if len(s)+more <= cap(s) {
		return s
	}
	return append(make([]T, 0, max(2*cap(s), len(s)+more)), s...)
}

// Extend returns s with at least that length, as [Make] would make its new part.
func Extend[T any](s []T, length int) []T {
	if length <= len(s) {
		return s
	}
	extended := Grow(s, length-len(s))[:length]
	touch(extended[len(s):])
	return extended
}

// Prefetch starts to bring the elements at those indexes into the cache, if the table is too
// large to be there. The misses then overlap, where the loop that uses the elements would meet
// them one at a time.
func Prefetch[T any, Index int32 | uint32](table []T, indexes []Index) {
	if size := unsafe.Sizeof(table[0]); uintptr(len(table))*size > cacheBytes && len(indexes) > 0 {
		prefetch(unsafe.Pointer(&table[0]), size, unsafe.Pointer(&indexes[0]), len(indexes))
	}
}

// PrefetchTargets is like Prefetch for what the elements' first field, a slice, points to.
// Other goroutines may be changing that field: a stale address costs nothing but the hint.
func PrefetchTargets[T any](table []T, indexes []uint32) {
	if size := unsafe.Sizeof(table[0]); uintptr(len(table))*size > cacheBytes && len(indexes) > 0 {
		prefetchTargets(unsafe.Pointer(&table[0]), size, unsafe.Pointer(&indexes[0]), len(indexes))
	}
}
