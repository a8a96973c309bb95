package large

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestExtendKeepsValuesAddsZerosAndSeldomCopies(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var got, want []int
	copies := 0
	for len(got) < 200_000 {
		length, before := max(0, len(got)+random.IntN(100)-10), cap(got)
		got = Extend(got, length)
		want = append(want, make([]int, max(0, length-len(want)))...)
		if cap(got) != before {
			copies++
		}
		if len(want) > 0 {
			at, value := random.IntN(len(want)), random.Int()
			got[at], want[at] = value, value
		}
	}
	if !slices.Equal(got, want) || copies > 18 || cap(got) > 2*len(got) {
		t.Errorf("%d copies, room for %d of %d, equal: %t", copies, cap(got), len(got), slices.Equal(got, want))
	}
}

func TestMakeGivesZeros(t *testing.T) {
	for _, length := range []int{0, 1, 511, 512, 513, 100_000} {
		if got := Make[*int](length); !slices.Equal(got, make([]*int, length)) {
			t.Errorf("%d elements: got %d, or one that is not nil", length, len(got))
		}
	}
}

func TestPrefetchingChangesNothing(t *testing.T) {
	table := make([][]byte, cacheBytes/8)
	table[1] = []byte("kept")
	indexes := []uint32{0, 1, uint32(len(table) - 1)}
	Prefetch(table, indexes)
	Prefetch(table, []int32{})
	PrefetchTargets(table, indexes)
	if table[0] != nil || string(table[1]) != "kept" || indexes[1] != 1 {
		t.Error("the table or the indexes have changed")
	}
}
