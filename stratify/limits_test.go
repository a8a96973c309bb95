package stratify

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"example.com/strata/internal/testkit"
	"example.com/strata/rows"
)

// scattered has about so many strata, in any order and spelling, with values of every magnitude.
func scattered(random *rand.Rand, strata, count int) string {
	text := []byte("k,x,y\n")
	values := slices.Concat(testkit.RandomValues(random), testkit.RandomValues(random))
	for range count {
		id := random.IntN(strata)
		prefix := []string{"k", "K", "a key that is too long for its slot "}[(id+random.IntN(20)/19)%3]
		text = fmt.Appendf(text, "%s%d,%.3f,%v\n", prefix, id, 100*random.ExpFloat64(), values[random.IntN(len(values))])
	}
	return string(text)
}

func saved(t *testing.T, s *Statistics) string {
	var stored bytes.Buffer
	testkit.Check(t, s.Save(&stored))
	return stored.String()
}

// leastMemory returns the lowest limit that lets pass 1 of a source through.
func leastMemory(t *testing.T, source rows.Source, spec Spec) int64 {
	query, err := spec.query(source.Schema(), Run{Workers: 1})
	testkit.Check(t, err)
	states, _, err := rows.Fold(t.Context(), source, query, func() *tally { return newTally(&spec) })
	testkit.Check(t, err)
	return spec.passBytes(states[0].size())
}

func TestALimitOnMemoryChangesNoResultAndRefusesAtAnyWorkers(t *testing.T) {
	// The strata have all their bands, fewer as more appear, and none.
	for seed, c := range []struct {
		keys, rows int
		share      float64
	}{{40, 10_000, 0.05}, {700, 10_000, 0.3}, {3000, 15_000, 0.5}, {1_000_000, 70_000, 0.98}} {
		random := rand.New(rand.NewPCG(uint64(seed), 21))
		files := open(t, testkit.File(t, "in.csv", scattered(random, c.keys, c.rows)), rows.Options{SplitBytes: 20_000})
		spec, budget := specOf("k", "x,y"), Budget{Share: c.share}
		spec.FoldKeys, spec.NoTypes = seed == 2, true
		want, err := Draw(t.Context(), files, spec, budget, 5, Run{Workers: 1})
		testkit.Check(t, err)
		wantStatistics, wantRows, least := saved(t, want.Statistics), csvOf(t, want), leastMemory(t, files, spec)
		for _, workers := range []int{2, 16} {
			// At this limit a worker keeps less than a quarter of the strata to itself.
			spec.MaxMemory = least
			got, err := Draw(t.Context(), files, spec, budget, 5, Run{Workers: workers})
			testkit.Check(t, err)
			if saved(t, got.Statistics) != wantStatistics || csvOf(t, got) != wantRows {
				t.Errorf("seed %d: %d workers give another result", seed, workers)
			}
			spec.MaxMemory--
			_, err = Measure(t.Context(), files, spec, Run{Workers: workers})
			testkit.Fails(t, err, "of memory", "-max-memory")
		}
	}
}

func TestAPassThatStartsAgainCountsNoRowTwice(t *testing.T) {
	// Only the last row shows that the commas are decimal marks.
	var text strings.Builder
	text.WriteString("k;v\n")
	for i := range 20_000 {
		fmt.Fprintf(&text, "%d;1,250\n", i%2000)
	}
	files := open(t, testkit.File(t, "in.csv", text.String()+"0;1,25\n"), rows.Options{SplitBytes: 5000})
	spec := specOf("k", "v")
	spec.MaxMemory = 1_400_000
	s, err := Measure(t.Context(), files, spec, Run{Workers: 4})
	testkit.Check(t, err)
	if got := s.Strata[1]; got.Rows != 10 || got.Values.Mean != 1.25 {
		t.Errorf("%d rows with the mean %v", got.Rows, got.Values.Mean)
	}
}

func liveBytes() int64 {
	runtime.GC()
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	return int64(memory.HeapAlloc)
}

func TestAllWorkersTogetherStayWithinTheLimit(t *testing.T) {
	const strata, aggregates, workers = 3000, 50, 16
	spec := Spec{Keys: []string{"k"}, NoBands: true, NoTypes: true, MaxMemory: 60_000_000}
	text := []byte("k")
	for j := range aggregates {
		spec.Aggregates = append(spec.Aggregates, Aggregate{Column: fmt.Sprint("v", j)})
		text = fmt.Append(text, ",v", j)
	}
	for i := range strata * workers {
		text = fmt.Appendf(text, "\n%d%s", i%strata, strings.Repeat(",1", aggregates))
	}
	files := open(t, testkit.File(t, "in.csv", string(text)), rows.Options{SplitBytes: 100_000})
	before, held := liveBytes(), int64(0)
	atEnd := func(done float64) {
		if done == 1 {
			held = liveBytes() - before
		}
	}
	_, err := Measure(t.Context(), files, spec, Run{Workers: workers, Progress: atEnd})
	testkit.Check(t, err)
	if held < strata*aggregates*100 || held > spec.MaxMemory {
		t.Errorf("%d bytes are held at the end of the rows", held)
	}
}

func TestGroupingsCountAgainstMemory(t *testing.T) {
	source, spec := sourceOf(sales(2000)), specOf("id,a,b,y", "x")
	spec.MaxMemory = 2 << 20
	mustMeasure(t, source, spec)
	spec.Cube = true
	_, err := Measure(t.Context(), source, spec, Run{})
	testkit.Fails(t, err, "16 groupings of 2000 strata", "2 MiB", "-max-memory")
}
