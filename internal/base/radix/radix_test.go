package radix

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSortAgreesWithAStableSort(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	for range 500 {
		items, mask := make([]Item, random.IntN(1<<random.IntN(11))), random.Uint64()>>random.IntN(64)<<random.IntN(64)
		for i := range items {
			items[i] = Item{random.Uint64() & mask, int32(i)}
		}
		want := slices.Clone(items)
		slices.SortStableFunc(want, func(a, b Item) int { return cmp.Compare(a.Word, b.Word) })
		if Sort(items, make([]Item, len(items))); !slices.Equal(items, want) {
			t.Fatalf("%d items under the mask %x are out of order", len(items), mask)
		}
	}
}
