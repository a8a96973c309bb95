package shortlist

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"example.com/strata/internal/base/messages"
	"example.com/strata/internal/base/table"
	"example.com/strata/internal/testkit"
	"example.com/strata/stats"
	"example.com/strata/stratify/internal/bands"
	"example.com/strata/stratify/internal/drawtest"
	"example.com/strata/stratify/internal/lottery"
	"example.com/strata/stratify/internal/reservoir"
)

const strata, bandLimit = 5, 16

// A worker is the least of pass 1 that a list can observe.
type worker struct {
	list     *List
	rows     [strata]int64
	counters []bands.Counter
	seen     []reservoir.Candidate
	longest  int
}

func (w *worker) Len() int                  { return strata }
func (w *worker) Rows(id int) int64         { return w.rows[id] }
func (w *worker) RoughNeed(int) float64     { return 1 }
func (w *worker) Counters() []bands.Counter { return w.counters }

func (w *worker) Add(batch *table.Batch) error {
	var ids []int32
	values, positions := batch.Numbers(0), batch.Positions()
	for row, id := range batch.Numbers(1) {
		ids = append(ids, int32(id))
		w.rows[int(id)]++
		w.seen = append(w.seen, reservoir.Candidate{Stratum: int(id), Value: values[row], Position: positions[row]})
	}
	tickets := w.list.Observe(batch, ids, w)
	if w.counters != nil {
		bands.Add(w.counters, ids, values, tickets, bandLimit)
	}
	if w.list.IsActive() {
		w.longest = max(w.longest, len(w.list.lists[0].ids))
	}
	return nil
}

func observe(t *testing.T, random *rand.Rand, workers int, newWorker func() *worker) []*worker {
	lines := make([]string, 20_000)
	for i := range lines {
		lines[i] = fmt.Sprint(drawtest.Value(random), ",", min(random.IntN(strata), random.IntN(strata)))
	}
	schema := &table.Schema{Format: table.CSV, Columns: []string{"v", "k"}, Hint: table.DecimalHint{Point: true}}
	source := messages.NewMemory(schema, len(lines), func(dst []byte, i int) []byte { return append(dst, lines[i]...) })
	all, _, err := table.Fold(t.Context(), source, table.Query{Numbers: []int{0, 1}, Workers: workers}, newWorker)
	testkit.Check(t, err)
	return all
}

func TestAListGivesThePlainDrawOrNone(t *testing.T) {
	const capacity = 1500
	identity, served, seeds := []int32{0, 1, 2, 3, 4}, 0, uint64(40)
	for seed := range seeds {
		random := rand.New(rand.NewPCG(seed, 41))
		workers := observe(t, random, 1+int(seed%3), func() *worker {
			list := New(seed, 100, 1)
			list.capacity = capacity // It is pruned many times.
			return &worker{list: list, counters: make([]bands.Counter, strata)}
		})
		total := &worker{list: workers[0].list.Empty(), counters: make([]bands.Counter, strata)}
		for _, w := range workers {
			if w.longest > capacity {
				t.Errorf("seed %d: the list has grown to %d rows", seed, w.longest)
			}
			w.list.extend(strata) // A worker may have had no rows.
			total.list.Absorb(w.list, identity, strata)
			total.seen = append(total.seen, w.seen...)
			for id := range strata {
				total.counters[id].Merge(&w.counters[id], bandLimit)
			}
		}
		for id := range strata {
			total.counters[id].Bands(bandLimit)
		}
		// Odd seeds ask for about as many rows as are listed, where a wrong answer would be likeliest.
		most := []int64{25, 300}[seed%2]
		draw := []stats.Draw{stats.Spread, stats.Plain}[seed/2%2]
		plan := drawtest.Plan(random, draw, drawtest.Populations(total.seen, strata, bandLimit), most)
		got, isWhole := total.list.Draw(plan, identity, total.counters)
		switch {
		case !isWhole && most == 25:
			t.Errorf("seed %d: the list falls short of a small sample", seed)
		case !isWhole:
		case !drawtest.SameRows(got, reservoir.Plain(plan, seed, total.seen)):
			t.Errorf("seed %d: the rows differ from the plain twin's", seed)
		default:
			served++
		}
	}
	if served == int(seeds) {
		t.Error("the list never fell short, so that case is not tested")
	}
}

func TestAListGivesUpWithoutBandsAndSoDoesOneThatAbsorbsIt(t *testing.T) {
	given := observe(t, rand.New(rand.NewPCG(1, 1)), 1, func() *worker { return &worker{list: New(1, 100, 1)} })[0].list
	other := New(1, 100, 1)
	other.Absorb(given, nil, strata)
	if _, isWhole := other.Draw(&reservoir.Plan{}, nil, make([]bands.Counter, strata)); given.IsActive() || isWhole {
		t.Error("a list that lacks rows still serves")
	}
}

func TestTheTwinsAdmitTheSameRows(t *testing.T) {
	testkit.WithAndWithoutVectors(func() {
		random := rand.New(rand.NewPCG(2, 2))
		for count := range 100 {
			l := New(1, 100, 1)
			l.limits = []uint32{0, lottery.LimitFor(0.3), lottery.LimitFor(1), lottery.NoLimit}
			var from, want rowList
			for range count {
				id, value, hash := random.Int32N(4), random.Float64(), random.Uint64()
				from = rowList{append(from.ids, id), append(from.values, value), append(from.hashes, hash)}
				if lottery.Below(hash, l.limits[id]) == 1 {
					want = rowList{append(want.ids, id), append(want.values, value), append(want.hashes, hash)}
				}
			}
			l.admit(from)
			if got := l.lists[0]; !slices.Equal(got.ids, want.ids) || !slices.Equal(got.values, want.values) || !slices.Equal(got.hashes, want.hashes) {
				t.Fatalf("of %d rows: got %v, want %v", count, got, want)
			}
		}
	})
}
