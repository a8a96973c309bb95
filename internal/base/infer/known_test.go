package infer

import (
	"math/rand/v2"
	"testing"

	"example.com/strata/internal/base/number"
)

func TestAKnownCellShowsNothingNew(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	rules := &Rules{Mark: '.', IsMissing: func([]byte) bool { return false }}
	cells := []string{"0.5", "12.50", "1234.567", "-3.25", "7", "2011-03-05", "2012-02-29 23:59", "2011-12-31T00:00:59", "1999-01-30 10:20:30"}
	known := 0
	for range 100_000 {
		first := random.IntN(len(cells))
		var profile Profile
		for _, cell := range cells[first:min(first+1+random.IntN(2), len(cells))] {
			profile.Add([]byte(cell), rules, func() (int, int64) { return 0, 0 })
		}
		text := []byte(cells[min(first+random.IntN(2), len(cells)-1)])
		for range random.IntN(3) {
			const letters = "0001236 9.,-:Tx"
			text[random.IntN(len(text))] = letters[random.IntN(len(letters))]
		}
		before := profile.Seen
		if profile.Known(append(text, "12345678901234567890123456789012"...), []number.Span{{End: uint32(len(text))}}, rules) == 0 {
			continue
		}
		known++
		if profile.Add(text, rules, func() (int, int64) { return 0, 0 }); profile.Seen != before {
			t.Fatalf("%q changes %+v into %+v", text, before, profile.Seen)
		}
	}
	if known < 20_000 {
		t.Errorf("only %d cells were known", known)
	}
}
