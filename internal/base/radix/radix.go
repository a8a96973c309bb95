// Package radix sorts items by a number, without the mispredicted branches of comparing them.
package radix

import (
	"cmp"
	"slices"
)

// An Item is the number that something sorts by, and which thing that is.
type Item struct {
	Word uint64
	ID   int32
}

// Sort orders items by their words, and keeps the order of equal ones. Spare must be as long. It
// passes over the bytes in which all words agree.
func Sort(items, spare []Item) {
	var varying uint64
	for _, item := range items {
		varying |= item.Word ^ items[0].Word
	}
	var buffer [8]uint
	shifts := buffer[:0]
	for shift := uint(0); shift < 64; shift += 8 {
		if byte(varying>>shift) != 0 {
			shifts = append(shifts, shift)
		}
	}
	// A pass has a cost of its own, which so few items do not repay.
	const fewestEachPass = 8
	if len(items) < fewestEachPass*len(shifts) {
		slices.SortStableFunc(items, func(a, b Item) int { return cmp.Compare(a.Word, b.Word) })
		return
	}
	from, to := items, spare[:len(items)]
	for _, shift := range shifts {
		distribute(to, from, shift&63)
		from, to = to, from
	}
	copy(items, from)
}

func distribute(to, from []Item, shift uint) {
	var next [256]uint32
	for _, item := range from {
		next[byte(item.Word>>shift)]++
	}
	total := uint32(0)
	for digit, count := range &next {
		next[digit] = total
		total += count
	}
	for _, item := range from {
		digit := byte(item.Word >> shift)
		to[next[digit]] = item
		next[digit]++
	}
}
