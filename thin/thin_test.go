package thin_test

import (
	"context"
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"example.com/strata/internal/testkit"
	"example.com/strata/thin"
)

// randomRows has a target with gaps, a number and a text of five values.
func randomRows(count, strata int) *thin.Rows {
	random := rand.New(rand.NewPCG(1, 2))
	rows := &thin.Rows{Targets: [][]float64{nil}, Columns: []thin.Column{{}, {IsText: true}}}
	for i := range count {
		number, target := random.IntN(1000), float64(random.IntN(30)*random.IntN(30))
		if random.IntN(20) == 0 {
			target = math.NaN()
		}
		rows.Strata = append(rows.Strata, int32(i*strata/count))
		rows.Weights = append(rows.Weights, 2)
		rows.Targets[0] = append(rows.Targets[0], target)
		rows.Columns[0].Keys = append(rows.Columns[0].Keys, uint64(number))
		rows.Columns[0].Numbers = append(rows.Columns[0].Numbers, float64(number))
		rows.Columns[1].Keys = append(rows.Columns[1].Keys, random.Uint64N(5))
	}
	return rows
}

func keep(t *testing.T, rows *thin.Rows, probabilities []float64, seed uint64) []int {
	kept, err := thin.Keep(t.Context(), rows, probabilities, seed)
	testkit.Check(t, err)
	return kept
}

func TestEachRowIsKeptWithItsProbability(t *testing.T) {
	const count, trials = 61, 4000
	rows, random := randomRows(count, 3), rand.New(rand.NewPCG(3, 4))
	probabilities := []float64{0, 1, 0.003, 0.999}
	for len(probabilities) < count {
		probabilities = append(probabilities, random.Float64())
	}
	times := make([]float64, count)
	for seed := range uint64(trials) {
		for _, row := range keep(t, rows, probabilities, seed) {
			times[row]++
		}
	}
	for row, p := range probabilities {
		if math.Abs(times[row]-trials*p) > 4*math.Sqrt(trials*p*(1-p)) {
			t.Errorf("a row of probability %v was kept %v times in %d", p, times[row], trials)
		}
	}
}

func TestTheKeptRowsAreExactlyAsManyAndInBalance(t *testing.T) {
	// The larger count is balanced in parts.
	for _, count := range []int{3200, 64_000} {
		rows := randomRows(count, 1)
		kept := keep(t, rows, slices.Repeat([]float64{1.0 / 16}, count), 1)
		if len(kept) != count/16 {
			t.Fatalf("kept %d of %d", len(kept), count)
		}
		var gaps [5]float64
		for row, key := range rows.Columns[1].Keys {
			gaps[key] -= 1.0 / 16
			if _, isKept := slices.BinarySearch(kept, row); isKept {
				gaps[key]++
			}
		}
		// A random choice would be off by 5 and by 25 rows.
		if slices.Max(gaps[:]) > 3 || slices.Min(gaps[:]) < -3 {
			t.Errorf("of %d rows, the counts of the values are off by %v", count, gaps)
		}
	}
}

// The figure is the same on every platform, and so pins the arithmetic too.
func TestTheResultDependsOnTheSeedAlone(t *testing.T) {
	rows := randomRows(40_000, 2)
	probabilities := slices.Repeat([]float64{0.1}, 40_000)
	checksum := func(seed uint64, processors int) (sum uint64) {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(processors))
		for _, row := range keep(t, rows, probabilities, seed) {
			sum = sum*31 + uint64(row)
		}
		return sum
	}
	const want = 0xcee7ba343fdf726b
	if one, many := checksum(1, 1), checksum(1, 8); one != want || many != want || checksum(2, 1) == want {
		t.Errorf("the checksums are %#x and %#x", one, many)
	}
}

func TestHalvesAreEvenAndDiffer(t *testing.T) {
	halves, err := thin.Halves(t.Context(), randomRows(1000, 2), 1)
	testkit.Check(t, err)
	var counts [thin.HalfSamples]int
	agreeing := 0
	for _, word := range halves {
		for split := range counts {
			counts[split] += int(word >> split & 1)
		}
		agreeing += 15 - bits.OnesCount16((word^word>>1)&0x7fff)
	}
	if slices.Min(counts[:]) != 500 || slices.Max(counts[:]) != 500 || agreeing < 6500 || agreeing > 8500 {
		t.Errorf("the halves have %v rows, and neighbouring ones agree %d times in 15,000", counts, agreeing)
	}
}

func TestBadRowsAreRefused(t *testing.T) {
	rows := randomRows(2, 1)
	_, err := thin.Keep(t.Context(), rows, []float64{0.5, math.NaN()}, 1)
	testkit.Fails(t, err, "probability")
	rows.Weights[0] = 0
	_, err = thin.Halves(t.Context(), rows, 1)
	testkit.Fails(t, err, "positive weight")
	rows.Columns[0].Keys = nil
	_, err = thin.Halves(t.Context(), rows, 1)
	testkit.Fails(t, err, "one entry for each row")
}

func ExampleKeep() {
	// Of eight rows in two colours, keep half.
	colours := []uint64{0, 1, 0, 1, 1, 0, 1, 0}
	rows := &thin.Rows{
		Weights: slices.Repeat([]float64{1}, 8),
		Targets: [][]float64{{5, 5, 5, 5, 9, 9, 9, 9}},
		Columns: []thin.Column{{Keys: colours, IsText: true}},
	}
	kept, _ := thin.Keep(context.Background(), rows, slices.Repeat([]float64{0.5}, 8), 1)
	var counts [2]int
	for _, row := range kept {
		counts[colours[row]]++
	}
	fmt.Println(counts)
	// Output: [2 2]
}
