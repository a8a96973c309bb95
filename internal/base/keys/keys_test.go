package keys

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"example.com/strata/internal/testkit"
)

func randomKeys(count, columns int) (tuples [][]string) {
	random := rand.New(rand.NewPCG(6, 6))
	pieces := []string{"a", "b", "\x00", "é", ",", "common prefix ", "0123456789", strings.Repeat("long ", 12)}
	for range count {
		tuple := make([]string, columns)
		for range random.IntN(9) {
			tuple[random.IntN(columns)] += pieces[random.IntN(len(pieces))]
		}
		tuples = append(tuples, tuple)
	}
	return tuples
}

func TestOrderSortsByEachValueInTurn(t *testing.T) {
	tuples := randomKeys(70_000, 2)
	var got [][]string
	for _, id := range Order(len(tuples), func(i int) string { return Join(tuples[i]) }) {
		got = append(got, tuples[id])
	}
	if slices.SortFunc(tuples, slices.Compare); !slices.EqualFunc(got, tuples, slices.Equal) {
		t.Error("the order differs from that of the values")
	}
}

func TestFinderNumbersEachKeyOnce(t *testing.T) {
	testkit.WithAndWithoutVectors(func() {
		for columns := 1; columns <= 3; columns++ {
			var table Table
			var finder Finder
			var list List
			distinct := map[string]bool{}
			for batch := range slices.Chunk(randomKeys(60_000, columns), 1000) {
				list.Reset()
				for _, tuple := range batch {
					list.Append([]byte(Join(tuple)))
				}
				finder.AddList(&table, &list)
				ids := finder.Find(&table, list.spans, list.data, func(key []byte) int32 {
					t.Fatalf("%q was added, and is not found", key)
					return -1
				})
				for i, id := range ids {
					distinct[Join(batch[i])] = true
					if got := string(table.Key(int(id))); got != Join(batch[i]) {
						t.Fatalf("got %q, want %q", got, batch[i])
					}
				}
			}
			if table.Len() != len(distinct) {
				t.Errorf("%d numbers for %d keys", table.Len(), len(distinct))
			}
		}
	})
}

func TestLookAlikes(t *testing.T) {
	names := []string{"Gràcia", "x", "GRA\u0300CIA ", "xy", "x y"}
	if got := LookAlikes(len(names), func(i int) string { return names[i] }); !slices.Equal(got, [][2]int{{0, 2}}) {
		t.Errorf("got %v", got)
	}
}

func TestALongKeyIsNotTakenForAnotherWithItsDigest(t *testing.T) {
	testkit.WithAndWithoutVectors(func() {
		for _, size := range []int{inlineBytes + 1, 64, 65, 200} {
			var table Table
			table.Add([]byte("before"))
			key := []byte(strings.Repeat("k", size))
			ids, spans := []int32{table.Add(key)}, []Span{{End: uint32(size)}}
			for at := range size + 1 {
				other := append(slices.Clone(key), 'k')
				other[at] = 'x'
				if got := activeKernel().findCollisions(&table, ids, spans, other, []int32{0}); (got == 1) != (at < size) {
					t.Fatalf("%d findCollisions with byte %d of %d changed", got, at, size)
				}
			}
		}
	})
}
