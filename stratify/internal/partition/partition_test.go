package partition

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"example.com/strata/internal/base/keys"
	"example.com/strata/internal/testkit"
)

func TestGroupsAreTheDistinctKeysInOrder(t *testing.T) {
	values := []string{"", keys.EmptyText, "\x00", "a", "a b", "ab", "é", "a long value, 1", "a long value, 2"}
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 1))
		tuples, width := make([][]string, 1+random.IntN(200)), 1+random.IntN(5)
		for i := range tuples {
			for range width {
				tuples[i] = append(tuples[i], values[random.IntN(len(values))])
			}
		}
		var lists [][]int
		for range 12 {
			lists = append(lists, random.Perm(width)[:random.IntN(width+1)])
		}
		visited := map[int]bool{}
		testkit.Check(t, Each(len(tuples), func(c int) string { return keys.Join(tuples[c]) }, lists, func(list int, p Partition) error {
			visited[list] = true
			keyOf := func(c int) string {
				var own []string
				for _, column := range lists[list] {
					own = append(own, tuples[c][column])
				}
				return keys.Join(own)
			}
			var want []string
			for _, c := range keys.Order(len(tuples), keyOf) {
				want = append(want, keyOf(int(c)))
			}
			want = slices.Compact(want)
			for c, group := range p.Of {
				if len(p.Member) != len(want) || want[group] != keyOf(c) || keyOf(int(p.Member[group])) != keyOf(c) {
					t.Fatalf("seed %d, columns %v: %q is in group %d of %q", seed, lists[list], keyOf(c), group, want)
				}
			}
			return nil
		}))
		if len(visited) != len(lists) {
			t.Fatalf("seed %d: %d of %d lists were visited", seed, len(visited), len(lists))
		}
	}
}

func TestAnErrorEndsTheWalk(t *testing.T) {
	stop, visits := errors.New("stop"), 0
	err := Each(1, func(int) string { return "a" }, [][]int{{0}, {}}, func(int, Partition) error {
		visits++
		return stop
	})
	if !errors.Is(err, stop) || visits != 1 {
		t.Errorf("%v after %d visits", err, visits)
	}
}
