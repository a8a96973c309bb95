package keys

import (
	"bytes"
	"strings"
	"sync/atomic"
	"unicode/utf8"

	"example.com/strata/internal/base/radix"

	"github.com/zeebo/xxh3"
	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"example.com/strata/internal/base/parallel"
)

// AppendFolded appends what is left of a key without case, outer spaces, and the difference
// between composed and combining accents.
func AppendFolded(dst []byte, key string) []byte {
	for value := range Each(key) {
		value = strings.TrimSpace(strings.TrimPrefix(value, EmptyText))
		start, seen := len(dst), byte(0)
		for i := range len(value) {
			c := value[i]
			if seen |= c; c-'A' < 26 {
				c += 'a' - 'A'
			}
			dst = append(dst, c)
		}
		if seen >= utf8.RuneSelf {
			dst = norm.NFC.AppendString(dst[:start], cases.Fold().String(value))
		}
		dst = append(dst, Separator)
	}
	return dst[:len(dst)-1]
}

// LookAlikes returns pairs of distinct keys that fold to the same.
func LookAlikes(count int, key func(i int) string) (pairs [][2]int) {
	ranks := make([]rank, count)
	var anyChanged atomic.Bool
	parallel.Ranges(count, func(from, to int) {
		var folded []byte
		changed := false
		for i := from; i < to; i++ {
			folded = AppendFolded(folded[:0], key(i))
			changed = changed || string(folded) != key(i)
			ranks[i] = rank{Word: xxh3.Hash(folded) >> 24, ID: int32(i)}
		}
		if changed {
			anyChanged.Store(true)
		}
	})
	if !anyChanged.Load() {
		return nil
	}
	radix.Sort(ranks, make([]rank, count))
	for i := 1; i < count; i++ {
		a, b := int(min(ranks[i-1].ID, ranks[i].ID)), int(max(ranks[i-1].ID, ranks[i].ID))
		if ranks[i-1].Word == ranks[i].Word && bytes.Equal(AppendFolded(nil, key(a)), AppendFolded(nil, key(b))) {
			pairs = append(pairs, [2]int{a, b})
		}
	}
	return pairs
}
