// Package large allocates the big tables that are visited at random, once for every row.
// On huge pages, such a visit rarely misses the address cache, and first use faults 512 times less.
package large

import "unsafe"

const hugePageBytes = 2 << 20

// Make returns a zeroed slice.
func Make[T any](length int) []T {
	s := make([]T, length)
	if length > 0 {
		if size := length * int(unsafe.Sizeof(s[0])); size >= 2*hugePageBytes {
			adviseHuge(unsafe.Slice((*byte)(unsafe.Pointer(&s[0])), size))
		}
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

// Extend returns s with at least that length, zeroed beyond its old capacity.
func Extend[T any](s []T, length int) []T {
	if length <= len(s) {
		return s
	}
	return Grow(s, length-len(s))[:length]
}
