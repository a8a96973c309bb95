package report

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestNumbersInKeysSortAsNumbers(t *testing.T) {
	ordered := []string{"-10", "-2.5", "0", "1.25", "1.5", "9", "010", "10", "1e3", "9007199254740992", "9007199254740993",
		"2026-9-30", "2026-10-01", "apple", "Banana", "inf", "k", "k0", "K9", "k9b", "k10", "NaN", "東京2", "東京11"}
	values := slices.Concat(ordered, ordered)
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(values), func(a, b int) { values[a], values[b] = values[b], values[a] })
	for i, rank := range ranks(values) {
		if want := slices.Index(ordered, values[i]); rank != want {
			t.Errorf("%q has the rank %d, want %d", values[i], rank, want)
		}
	}
}
