package keys

import (
	"iter"
	"strings"
	"sync"

	"example.com/strata/internal/base/radix"

	"example.com/strata/internal/base/encode"
)

// Neither of these occurs in UTF-8, so different values cannot join to the same key.
const (
	// Separator stands between the values of a key.
	Separator = 0xfe
	// EmptyText is the value of empty text where that differs from null, whose value is empty.
	EmptyText = "\xff"
)

var separator = string([]byte{Separator})

// Join makes one key of several values.
func Join(values []string) string { return strings.Join(values, separator) }

// Split returns the values of a key of at least one column.
func Split(key string) []string { return strings.Split(key, separator) }

// Each yields the values of a key without allocating.
func Each(key string) iter.Seq[string] { return strings.SplitSeq(key, separator) }

// Value returns the value of one column of a key.
func Value(key string, column int) string {
	value, rest, _ := strings.Cut(key, separator)
	for range column {
		value, rest, _ = strings.Cut(rest, separator)
	}
	return value
}

// AppendJSON appends one value of a key. Only a source that declares its types has nulls.
func AppendJSON(dst []byte, value string, isDeclared bool) []byte {
	if isDeclared && value == "" {
		return append(dst, "null"...)
	}
	return encode.JSONString(dst, strings.TrimPrefix(value, EmptyText))
}

// A rank is eight bytes of a key, as a number that sorts like them.
type rank = radix.Item

// Order returns 0 to count-1 in the order of their keys: by the first value, then the second,
// and so on, each compared byte by byte.
func Order[T string | []byte](count int, key func(id int) T) []int32 {
	ranks := make([]rank, count)
	for id := range ranks {
		ranks[id].ID = int32(id)
	}
	sortFrom(ranks, make([]rank, count), 0, key)
	order := make([]int32, count)
	for i, r := range ranks {
		order[i] = r.ID
	}
	return order
}

// sortFrom sorts keys that agree before depth. It compares seven bytes at a time, as numbers,
// so that keys are visited once a round and not once a comparison.
func sortFrom[T string | []byte](ranks, spare []rank, depth int, key func(id int) T) {
	const step = 7
	for i := range ranks {
		text := key(int(ranks[i].ID))
		text = text[min(depth, len(text)):min(depth+step, len(text))]
		// Adding two moves the separator and EmptyText below all text; the last byte puts shorter keys first.
		word := uint64(len(text))
		for j := range len(text) {
			word |= uint64(text[j]+2) << (56 - 8*j)
		}
		ranks[i].Word = word
	}
	radix.Sort(ranks, spare)
	sortRuns := func(from, to int) {
		for end := from; from < to; from = end {
			for end < to && ranks[end].Word == ranks[from].Word {
				end++
			}
			if end-from > 1 && ranks[from].Word&0xff == step {
				sortFrom(ranks[from:end], spare[from:end], depth+step, key)
			}
		}
	}
	if len(ranks) < 1<<16 {
		sortRuns(0, len(ranks))
		return
	}
	middle := len(ranks) / 2
	for middle > 0 && ranks[middle-1].Word == ranks[middle].Word {
		middle--
	}
	var group sync.WaitGroup
	group.Go(func() { sortRuns(0, middle) })
	sortRuns(middle, len(ranks))
	group.Wait()
}
