// Package large helps with tables that outgrow the processor's caches.
package large

import "unsafe"

// cacheBytes is about the size beyond which prefetching pays.
const cacheBytes = 2 << 20

// Make returns a zeroed slice whose pages have been written. A page that is read first, if only by
// the garbage collector, faults twice, and the second fault interrupts every other core.
func Make[T any](length int) []T {
	s := make([]T, length)
	// As bytes, since a write barrier would read what a pointer's write replaces.
	memory := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), uintptr(length)*unsafe.Sizeof(s[0]))
	for i := 0; i < len(memory); i += 4096 {
		memory[i] = 0
	}
	if len(memory) > 0 {
		memory[len(memory)-1] = 0
	}
	return s
}

// Grow makes room for more elements. It doubles, where append would copy a large slice five
// times as often.
func Grow[T any](s []T, more int) []T {
	if len(s)+more <= cap(s) {
		return s
	}
	return append(Make[T](max(2*cap(s), len(s)+more))[:0], s...)
}

// Extend returns s with at least that length.
func Extend[T any](s []T, length int) []T {
	if length <= len(s) {
		return s
	}
	return Grow(s, length-len(s))[:length]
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
