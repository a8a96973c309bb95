package lottery

import (
	"math/rand/v2"
	"slices"
	"testing"

	"example.com/strata/internal/testkit"
)

func TestAHashStandsForItsPosition(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	testkit.WithAndWithoutVectors(func() {
		for count := range 40 {
			key, positions := random.Uint64(), []int64{0, 1<<63 - 1}
			for range count {
				positions = append(positions, random.Int64()>>random.IntN(63))
			}
			hashes, plain := Hashes(nil, key, positions), make([]uint64, len(positions))
			hashAll(plain, key, positions)
			if !slices.Equal(hashes, plain) {
				t.Fatalf("the twins differ on %v", positions)
			}
			for i, hash := range hashes {
				if got := Position(key, hash); got != positions[i] {
					t.Errorf("position %d comes back as %d", positions[i], got)
				}
			}
		}
	})
}

func TestALimitLetsInItsShare(t *testing.T) {
	positions := make([]int64, 200_000)
	for i := range positions {
		positions[i] = int64(i)
	}
	_, key := New(7)
	hashes := Hashes(nil, key, positions)
	for _, share := range []float64{0.05, 0.5, 1} {
		limit, below := LimitFor(share), 0
		for _, hash := range hashes {
			below += Below(hash, limit)
		}
		testkit.Near(t, "the share let in", float64(below)/float64(len(hashes)), share, 0.04)
		testkit.Near(t, "the share of the limit", ShareBelow(limit), share, 1e-7)
	}
}
