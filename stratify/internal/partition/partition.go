// Package partition groups strata by some columns of their keys.
//
// It reads the text of each column once. Groups by several columns are those by all but the last,
// split by that one, which takes a counting sort. So each subset of a cube costs one such step.
package partition

import (
	"slices"

	"example.com/strata/internal/base/keys"
)

// A Partition is the groups of one GROUP BY, numbered in the order of their keys.
type Partition struct {
	// Of gives each stratum's group.
	Of []int32
	// Member gives a stratum of each group.
	Member []int32
}

// Each groups count strata by each list of columns, and calls visit with the list's index until
// that fails. It takes the lists in an order of its own.
func Each(count int, key func(stratum int) string, lists [][]int, visit func(list int, p Partition) error) error {
	if len(lists) == 0 {
		return nil
	}
	order := make([]int, len(lists))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return slices.Compare(lists[a], lists[b]) })
	columns, spare := map[int]*column{}, make([]int32, count)
	// The i-th of the prefixes is by the first i columns of the last list.
	prefixes := []Partition{{Of: make([]int32, count), Member: []int32{0}}}
	var last []int
	for _, i := range order {
		list := lists[i]
		shared := commonLength(last, list)
		prefixes = prefixes[:shared+1]
		for _, index := range list[shared:] {
			if columns[index] == nil {
				columns[index] = newColumn(count, func(stratum int) string { return keys.Value(key(stratum), index) })
			}
			prefixes = append(prefixes, columns[index].split(prefixes[len(prefixes)-1], spare))
		}
		if err := visit(i, prefixes[len(list)]); err != nil {
			return err
		}
		last = list
	}
	return nil
}

func commonLength(a, b []int) (length int) {
	for length < min(len(a), len(b)) && a[length] == b[length] {
		length++
	}
	return length
}

// A column has each stratum's value as its rank among the column's values.
type column struct {
	ranks []int32
	// byRank lists the strata in the order of their values.
	byRank []int32
}

func newColumn(count int, value func(stratum int) string) *column {
	var values keys.Table
	var text []byte
	c := &column{ranks: make([]int32, count), byRank: make([]int32, count)}
	strata := make([]int32, count)
	for stratum := range strata {
		text = append(text[:0], value(stratum)...)
		strata[stratum], c.ranks[stratum] = int32(stratum), values.Add(text)
	}
	rankOf := make([]int32, values.Len())
	for rank, id := range keys.Order(values.Len(), values.Key) {
		rankOf[id] = int32(rank)
	}
	for stratum, id := range c.ranks {
		c.ranks[stratum] = rankOf[id]
	}
	sortBy(c.byRank, strata, c.ranks, values.Len())
	return c
}

// sortBy copies strata to sorted in the order of their classes, and keeps the order within each.
func sortBy(sorted, strata, classOf []int32, classes int) {
	next := make([]int32, classes+1)
	for _, class := range classOf {
		next[class+1]++
	}
	for class := range classes {
		next[class+1] += next[class]
	}
	for _, stratum := range strata {
		class := classOf[stratum]
		sorted[next[class]] = stratum
		next[class]++
	}
}

// split divides each group by the column's values.
func (c *column) split(coarse Partition, sorted []int32) Partition {
	sortBy(sorted, c.byRank, coarse.Of, len(coarse.Member))
	of, groups := make([]int32, len(sorted)), int32(0)
	group, rank := int32(-1), int32(-1)
	for _, stratum := range sorted {
		if coarse.Of[stratum] != group || c.ranks[stratum] != rank {
			group, rank = coarse.Of[stratum], c.ranks[stratum]
			sorted[groups] = stratum // That place has been read already.
			groups++
		}
		of[stratum] = groups - 1
	}
	return Partition{of, slices.Clone(sorted[:groups])}
}
