package keys

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"example.com/strata/internal/testkit"
	"example.com/strata/rows"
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

type numbering struct {
	Table
	Finder
	seen []string
}

func (n *numbering) Add(batch *rows.Batch) error {
	for _, id := range n.Finder.Find(&n.Table, batch, func(key []byte) int32 { return n.Table.Add(key) }) {
		n.seen = append(n.seen, string(n.Key(int(id))))
	}
	return nil
}

func TestFinderNumbersEachKeyOnce(t *testing.T) {
	testkit.WithAndWithoutVectors(func() {
		for columns := 1; columns <= 3; columns++ {
			tuples, distinct := randomKeys(60_000, columns), map[string]bool{}
			source := rows.NewMemory(&rows.Schema{Columns: strings.Split("abc"[:columns], "")}, len(tuples),
				func(dst []byte, i int) []byte { return rows.AppendRecord(dst, tuples[i]) })
			states, _, err := rows.Fold(t.Context(), source, rows.Query{Key: []int{0, 1, 2}[:columns], Workers: 1}, func() *numbering { return &numbering{} })
			testkit.Check(t, err)
			for i, tuple := range tuples {
				if distinct[Join(tuple)] = true; states[0].seen[i] != Join(tuple) {
					t.Fatalf("row %d: got %q, want %q", i, states[0].seen[i], tuple)
				}
			}
			if states[0].Len() != len(distinct) {
				t.Errorf("%d numbers for %d keys", states[0].Len(), len(distinct))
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
			ids, offsets := []int32{table.Add(key)}, []int32{0, int32(size)}
			for at := range size + 1 {
				other := append(slices.Clone(key), 'k')
				other[at] = 'x'
				if got := activeKernel().findCollisions(&table, ids, offsets, other, []int32{0}); (got == 1) != (at < size) {
					t.Fatalf("%d findCollisions with byte %d of %d changed", got, at, size)
				}
			}
		}
	})
}
