package bands

import (
	"maps"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"example.com/strata/internal/testkit"
	"example.com/strata/stats"
)

// finestBands tries one shift after another, and returns the tickets of each band.
func finestBands(values []float64, tickets []uint64, limit int) (*stats.Bands, map[uint64][]uint64) {
	for shift := uint8(0); ; shift++ {
		byBand, bands := map[uint64][]uint64{}, &stats.Bands{Shift: shift}
		for i, x := range values {
			byBand[stats.BandOf(x, shift)] = append(byBand[stats.BandOf(x, shift)], tickets[i])
		}
		for _, id := range slices.Sorted(maps.Keys(byBand)) {
			if id != stats.MissingBand {
				bands.List = append(bands.List, stats.Band{ID: id, Count: int64(len(byBand[id]))})
			}
		}
		if len(bands.List) < 2 {
			return nil, byBand
		} else if len(bands.List) <= limit {
			return bands, byBand
		}
	}
}

func TestBandsAreTheFinestThatFitAndKnowTheirLowestTickets(t *testing.T) {
	testkit.WithAndWithoutVectors(func() {
		random := rand.New(rand.NewPCG(8, 8))
		for range 300 {
			values, limit := testkit.RandomValues(random), []int{4, 6, 24, 64, stats.MaxBands}[random.IntN(5)]
			counters, groups, tickets := make([]Counter, 1+random.IntN(4)), make([]int32, len(values)), make([]uint64, len(values))
			for i := range values {
				groups[i], tickets[i] = random.Int32N(int32(len(counters))), random.Uint64()
			}
			for from, falling := 0, max(limit, stats.MaxBands*random.IntN(2)); from < len(values); {
				to := from + 1 + random.IntN(len(values)-from)/(1+random.IntN(8))
				Add(counters, groups[from:to], values[from:to], tickets[from:to], falling)
				from, falling = to, max(limit, falling>>random.IntN(2))
			}
			for i := range counters[1:] {
				counters[0].Merge(&counters[i+1], limit)
			}
			want, byBand := finestBands(values, tickets, limit)
			if got := counters[0].Bands(limit); !reflect.DeepEqual(got, want) {
				t.Fatalf("limit %d: got %v\nwant %v", limit, got, want)
			}
			for id, all := range byBand {
				lowest := append(slices.Sorted(slices.Values(all)), math.MaxUint64)[:KeptTickets]
				if got := counters[0].LowestTickets(id); !slices.Equal(got[:], lowest) {
					t.Fatalf("band %x has the tickets %v, want %v", id, got, lowest)
				}
			}
		}
	})
}

func TestBandLimitKeepsAllCellsUnderTheCap(t *testing.T) {
	previous := stats.MaxBands
	for strata := 1; strata < 1e6; strata += 1 + strata/50 {
		limit := Limit(strata)
		if limit < 1 || limit > previous || limit > 1 && limit*strata > maxCells {
			t.Fatalf("%d bands for %d strata", limit, strata)
		}
		previous = limit
	}
}
