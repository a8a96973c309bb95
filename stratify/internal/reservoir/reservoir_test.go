package reservoir_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"example.com/strata/internal/base/parallel"
	"example.com/strata/internal/testkit"
	"example.com/strata/stats"
	"example.com/strata/stratify/internal/drawtest"
	"example.com/strata/stratify/internal/reservoir"
)

// A trial is a random input with a plan.
type trial struct {
	random *rand.Rand
	seed   uint64
	input  []reservoir.Candidate
	plan   *reservoir.Plan
}

func newTrial(seed uint64) *trial {
	random := rand.New(rand.NewPCG(seed, 31))
	t, strata := &trial{random: random, seed: seed}, 1+random.IntN(6)
	values := testkit.RandomValues(random)
	position := int64(0)
	for i := range strata + random.IntN(1<<random.IntN(13)) {
		position += 1 + random.Int64N(1<<random.IntN(40))
		c := reservoir.Candidate{Stratum: min(random.IntN(strata), random.IntN(strata)), Value: drawtest.Value(random), Position: position}
		if i < strata {
			c.Stratum = i
		}
		if seed%2 == 0 {
			c.Value = values[random.IntN(len(values))]
		}
		t.input = append(t.input, c)
	}
	populations := drawtest.Populations(t.input, strata, 4<<random.IntN(7))
	t.plan = drawtest.Plan(random, []stats.Draw{stats.Spread, stats.Tail, stats.Plain}[seed%3], populations, 1<<random.IntN(12))
	return t
}

// textOf differs in length from row to row.
func textOf(position int64) string {
	return fmt.Sprint(position, strings.Repeat("x", int(position%41)))
}

func pick(picker *reservoir.Picker, input []reservoir.Candidate, isSparse bool) {
	for some := range slices.Chunk(input, 300) {
		batch := reservoir.Batch{AppendRow: func(dst []byte, row int) []byte { return append(dst, textOf(some[row].Position)...) }}
		var positions []int64
		for _, c := range some {
			batch.Strata, batch.Values, positions = append(batch.Strata, int32(c.Stratum)), append(batch.Values, c.Value), append(positions, c.Position)
		}
		batch.Hashes = picker.Hashes(positions)
		if isSparse {
			batch.Values = nil
			batch.ValuesAt = func(rows []int32) (values []float64) {
				for _, row := range rows {
					values = append(values, some[row].Value)
				}
				return values
			}
		}
		picker.Pick(batch)
	}
}

// deal shares the rows among workers at random.
func (t *trial) deal() [][]reservoir.Candidate {
	hands := make([][]reservoir.Candidate, 1+t.random.IntN(5))
	for _, i := range t.random.Perm(len(t.input)) {
		hand := t.random.IntN(len(hands))
		hands[hand] = append(hands[hand], t.input[i])
	}
	return hands
}

func (t *trial) check(test *testing.T, r *reservoir.Reservoir, hasText bool) {
	test.Helper()
	got, isWhole := r.Rows()
	if !isWhole || !drawtest.SameRows(got, reservoir.Plain(t.plan, t.seed, t.input)) {
		test.Fatalf("seed %d: the rows differ from the plain twin's", t.seed)
	}
	for _, row := range got {
		if hasText && string(row.Text) != textOf(row.Position) {
			test.Fatalf("seed %d: row %d has the text %q", t.seed, row.Position, row.Text)
		}
	}
}

func TestWorkersFillWhatThePlainTwinGives(t *testing.T) {
	testkit.WithAndWithoutVectors(func() {
		for seed := range uint64(300) {
			trial := newTrial(seed)
			r := reservoir.New(trial.plan, seed)
			if seed%4 < 2 {
				r.Hurry()
			}
			parallel.Each(trial.deal(), func(hand []reservoir.Candidate) { pick(r.NewPicker(), hand, len(hand)%2 == 0) })
			trial.check(t, r, true)
		}
	})
}

func TestShardsOfManyReservoirsMergeToThePlainTwin(t *testing.T) {
	for seed := range uint64(100) {
		trial := newTrial(seed)
		merged := reservoir.New(trial.plan, seed)
		for _, hand := range trial.deal() {
			picker := reservoir.New(trial.plan, seed).NewPicker()
			pick(picker, hand, false)
			shards, err := picker.Export(3)
			testkit.Check(t, err)
			for _, shard := range shards {
				testkit.Check(t, merged.NewPicker().Import(shard))
			}
		}
		trial.check(t, merged, true)
	}
}

func TestWholeCellsFillWhatThePlainTwinGives(t *testing.T) {
	type cell struct {
		stratum int
		band    uint64
	}
	for seed := range uint64(100) {
		trial, cells := newTrial(seed), map[cell][]int64{}
		for _, c := range trial.input {
			own := cell{c.Stratum, stats.BandOf(c.Value, trial.plan.Population(c.Stratum).Shift())}
			cells[own] = append(cells[own], c.Position)
		}
		r := reservoir.New(trial.plan, seed)
		picker := r.NewPicker()
		for own, positions := range cells {
			picker.PickCell(own.stratum, own.band, positions)
		}
		trial.check(t, r, false)
	}
}

func TestAReservoirThatLacksRowsSaysSo(t *testing.T) {
	for seed := range uint64(30) {
		trial := newTrial(seed)
		r := reservoir.New(trial.plan, seed)
		pick(r.NewPicker(), slices.DeleteFunc(trial.input, func(c reservoir.Candidate) bool { return c.Stratum == 0 }), false)
		if _, isWhole := r.Rows(); isWhole {
			t.Fatalf("seed %d: a sample without its first stratum is whole", seed)
		}
	}
}

func TestSweepsKeepTheLogNearTheSizeOfTheSample(t *testing.T) {
	for seed := range uint64(100) {
		trial := newTrial(seed)
		r := reservoir.New(trial.plan, seed)
		r.Hurry()
		pick(r.NewPicker(), trial.input, false)
		if size := len(reservoir.Plain(trial.plan, seed, trial.input)); r.Logged() > 2*size {
			t.Fatalf("seed %d: the log has %d rows for a sample of %d", seed, r.Logged(), size)
		}
	}
}

func TestLongRowsAreSweptBeforeTheyAreMany(t *testing.T) {
	const rows, size = 2000, 20
	population := &stats.Population{Rows: rows}
	r := reservoir.New(&reservoir.Plan{Draw: stats.Plain, Sizes: []int64{size}, Population: func(int) *stats.Population { return population }}, 1)
	picker, text, most := r.NewPicker(), make([]byte, 2<<20), 0
	for position := range int64(rows) {
		hashes := picker.Hashes([]int64{position})
		picker.Pick(reservoir.Batch{Strata: []int32{0}, Hashes: hashes, AppendRow: func(dst []byte, _ int) []byte { return append(dst, text...) }})
		most = max(most, r.Logged())
	}
	if most > 2*size+4 {
		t.Errorf("the log held %d rows for a sample of %d", most, size)
	}
}
