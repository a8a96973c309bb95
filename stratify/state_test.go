package stratify

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"example.com/strata/internal/base/value"
	"example.com/strata/internal/testkit"
	"example.com/strata/rows"
	"example.com/strata/stats"
)

func add(t *testing.T, s *State, text string) {
	t.Helper()
	seen, _ := s.Rows()
	_, err := s.Add(t.Context(), Input{Source: sourceOf(text), Name: fmt.Sprint(seen, len(text), text[len(text)/2:])}, Run{})
	testkit.Check(t, err)
}

func mustDraw(t *testing.T, s *State, budget Budget, seed uint64) *Sample {
	t.Helper()
	sample, err := s.Draw(t.Context(), budget, seed, Run{})
	testkit.Check(t, err)
	return sample
}

func bytesOf(t *testing.T, s *State) []byte {
	var out bytes.Buffer
	testkit.Check(t, s.Save(&out, []byte(`"note"`)))
	return out.Bytes()
}

func restored(t *testing.T, s *State) *State {
	loaded, note, err := LoadState(bytesOf(t, s))
	if testkit.Check(t, err); string(note) != `"note"` {
		t.Errorf("the note is %s", note)
	}
	return loaded
}

// cut returns a text's rows in so many parts, each under the header.
func cut(text string, parts int, random *rand.Rand) (pieces []string) {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	ends := append(random.Perm(len(lines) - 1)[:parts-1], len(lines)-1)
	slices.Sort(ends)
	begin := 0
	for _, end := range ends {
		pieces, begin = append(pieces, strings.Join(append(lines[:1:1], lines[1+begin:1+end]...), "\n")), end
	}
	return pieces
}

func TestAStateHasTheStatisticsOfOnePassHoweverItIsCutAndMerged(t *testing.T) {
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 1))
		text, spec := sales(3000), specOf("a,b", "x,y")
		if spec.Cube, spec.FoldKeys = seed%2 == 0, seed%3 == 0; spec.FoldKeys {
			text = strings.Replace(text, ",a1,", ", A1,", 600)
		}
		var states []*State
		for range 1 + seed%4 {
			states = append(states, &State{Spec: spec, Budget: Budget{Rows: 40}, Seed: seed})
		}
		for _, piece := range cut(text, 1+random.IntN(20), random) {
			at := random.IntN(len(states))
			add(t, states[at], piece)
			states[at] = restored(t, states[at])
		}
		for _, other := range states[1:] {
			testkit.Check(t, states[0].Merge(t.Context(), other))
		}
		got, err := states[0].Statistics(t.Context(), Run{})
		testkit.Check(t, err)
		want := mustMeasure(t, sourceOf(text), spec)
		if !reflect.DeepEqual(got.Strata, want.Strata) || got.Gamma != want.Gamma || !reflect.DeepEqual(got.Schema.Types, want.Schema.Types) {
			t.Errorf("seed %d: γ is %v and not %v, or the strata or the types %v differ from %v", seed, got.Gamma, want.Gamma, got.Schema.Types, want.Schema.Types)
		}
	}
}

func TestEveryMethodAndDrawGivesThePlansSizes(t *testing.T) {
	s := &State{Spec: specOf("a,b", "x,y"), Budget: Budget{Rows: 200}}
	for _, piece := range cut(sales(20_000), 5, rand.New(rand.NewPCG(1, 1))) {
		add(t, s, piece)
	}
	for _, method := range Methods {
		for _, draw := range stats.Draws {
			sample := mustDraw(t, s, Budget{Rows: 200, Method: method, Draw: draw}, 3)
			sizes, weights := make([]int64, len(sample.Strata)), make([]float64, len(sample.Strata))
			for _, row := range sample.Rows {
				sizes[row.Stratum]++
				weights[row.Stratum] += row.Weight
			}
			if want := plan(t, sample.Statistics, Budget{Rows: 200, Method: method, Draw: draw}).Sizes; !slices.Equal(sizes, want) {
				t.Errorf("%s, %s: the sizes are %v, and not %v", method, draw, sizes, want)
			}
			for c, weight := range weights {
				if !draw.KeepsOutliers() {
					testkit.Near(t, "a stratum's weight", weight, float64(sample.Strata[c].Rows), 1e-9)
				}
			}
		}
	}
}

func TestTooLargeADrawSaysWhatIsPossible(t *testing.T) {
	s := &State{Spec: specOf("a,b", "x"), Budget: Budget{Rows: 50}}
	add(t, s, sales(20_000))
	for _, budget := range []Budget{{Rows: 5000}, {Rows: 5000, Draw: stats.Balanced}, {Rows: 5000, Method: Proportional}, {Rows: 5000, Method: Equal}} {
		_, err := s.Draw(t.Context(), budget, 1, Run{})
		refusal, isRefused := errors.AsType[*ReserveError](err)
		if !isRefused || refusal.Most < 50 {
			t.Fatalf("%+v: %v", budget, err)
		}
		budget.Rows = refusal.Most
		if sample := mustDraw(t, s, budget, 1); int64(len(sample.Rows)) != refusal.Most {
			t.Errorf("%+v gives %d rows", budget, len(sample.Rows))
		}
	}
}

// Each row's weight, counted as 0 when it is not drawn, must have the mean 1. The order is a hard
// one: early rows are calm, and so were thinned more than later plans would have wanted.
func TestWeightsAreUnbiased(t *testing.T) {
	testkit.ManyTrials(t)
	const count, parts, trials = 1200, 6, 1500
	random := rand.New(rand.NewPCG(5, 5))
	var days [3]string
	for id := range count {
		key, x := id%2, 100+random.NormFloat64()
		if key == 1 {
			x = 10 * math.Exp(random.NormFloat64())
		} else if id >= 2*count/3 {
			x = 100 * math.Exp(2*random.NormFloat64())
		}
		days[id*len(days)/count] += fmt.Sprintf("\n%d,k%d,%.3f", id, key, x)
	}
	var sums, squares [4][2 * parts]float64
	for seed := range uint64(trials) {
		s := &State{Spec: specOf("k", "x"), Budget: Budget{Rows: 8}, Seed: seed}
		for _, day := range days {
			add(t, s, "id,k,x"+day)
		}
		for d, draw := range stats.Draws {
			var totals [2 * parts]float64
			for _, row := range mustDraw(t, s, Budget{Rows: 16, Draw: draw}, seed).Rows {
				id, _ := strconv.Atoi(string(row.Text[:bytes.IndexByte(row.Text, ',')]))
				totals[id%2*parts+id*parts/count] += row.Weight / (count / 2 / parts)
			}
			for part, total := range totals {
				sums[d][part] += total
				squares[d][part] += total * total
			}
		}
	}
	for d, draw := range stats.Draws {
		for part, sum := range sums[d] {
			mean := sum / trials
			if stdErr := math.Sqrt((squares[d][part]/trials - mean*mean) / trials); math.Abs(mean-1) > 4*stdErr {
				t.Errorf("%s: part %d has the mean weight %.3f ± %.3f", draw, part, mean, stdErr)
			}
		}
	}
}

func TestAStateDoesNotDependOnWorkersOrKernels(t *testing.T) {
	path := testkit.File(t, "in.csv", sales(40_000))
	var first []byte
	testkit.WithAndWithoutVectors(func() {
		for _, workers := range []int{1, 2, 7} {
			s := &State{Spec: specOf("a,b", "x,y"), Budget: Budget{Rows: 100}, Seed: 9}
			_, err := s.Add(t.Context(), Input{Source: open(t, path, rows.Options{SplitBytes: 4096})}, Run{Workers: workers})
			testkit.Check(t, err)
			sample := csvOf(t, mustDraw(t, s, Budget{Rows: 100, Draw: stats.Balanced}, 1))
			if all := append(bytesOf(t, s), sample...); first == nil {
				first = all
			} else if !bytes.Equal(all, first) {
				t.Errorf("%d workers give another state or sample", workers)
			}
		}
	})
}

func TestTheSizeOfAStateFollowsItsBudget(t *testing.T) {
	s, day := &State{Spec: specOf("a,b", "x"), Budget: Budget{Rows: 100}}, sales(4000)
	for range 50 {
		add(t, s, day)
		if _, held := s.Rows(); held < 1200 || held > 2400 {
			t.Fatalf("it holds %d rows", held)
		}
	}
}

// The second input is one split, as a row group of Parquet is, so no plan comes between its rows.
func TestASmallFirstInputDoesNotStarveTheNext(t *testing.T) {
	path := testkit.File(t, "in.csv", sales(40_000))
	for _, budget := range []Budget{{Rows: 1000}, {Share: 0.02}, {RowsEach: 100}, {TargetCV: 0.05}} {
		var held [2]int64
		for i, first := range []string{sales(0), sales(12)} {
			s := &State{Spec: specOf("a", "x"), Budget: budget}
			add(t, s, first)
			_, err := s.Add(t.Context(), Input{Source: open(t, path, rows.Options{SplitBytes: 8 << 20})}, Run{})
			testkit.Check(t, err)
			_, held[i] = s.Rows()
			if short := mustDraw(t, s, budget, 1).Short; short > 0 {
				t.Errorf("%+v: %d strata are short", budget, short)
			}
		}
		testkit.Near(t, fmt.Sprintf("the reserve of %+v", budget), float64(held[1]), float64(held[0]), 0.1)
	}
}

func TestColumnsAndTypesMayChangeBetweenInputs(t *testing.T) {
	s := &State{Spec: specOf("k", "x"), Budget: Budget{Rows: 10}}
	add(t, s, "k,x,n,blank,word\n1.0,1,1,,5\n2.5,2,2,,6")
	add(t, s, "new,X,k,n,blank,word\n\"a,\"\"b\",2.5,1.00,0.5,2024-01-02,five")
	sample := mustDraw(t, restored(t, s), Budget{Rows: 10}, 1)
	want := "k,x,n,blank,word,new,_stratum,_stratum_rows,_weight\n1.0,1,1,,5,,1,1,1\n1.00,2.5,0.5,2024-01-02,five,\"a,\"\"b\",2,1,1\n2.5,2,2,,6,,3,1,1\n"
	if got := csvOf(t, sample); got != want {
		t.Errorf("the sample is\n%s", got)
	}
	for column, kind := range []value.Kind{value.Text, value.Float, value.Float, value.Date, value.Text, value.Text} {
		if got := sample.Schema.Types[column]; got.Kind != kind {
			t.Errorf("%s is %+v", sample.Schema.Columns[column], got)
		}
	}
}

func TestAFailureLeavesAStateAsItWas(t *testing.T) {
	s := &State{Spec: specOf("k", "x"), Budget: Budget{Rows: 10}}
	add(t, s, "k,x\na,$1.5")
	before := bytesOf(t, s)
	for text, want := range map[string]string{
		"k,y\na,1": `no column "x"`, "k,x\na,1\nb,oops": "not a number", "k,x\na,\"2,5\"": "mixes decimal marks", "k,x\na,€2": "mixes currencies", "k,x,_weight\na,1,1": "_weight",
	} {
		_, err := s.Add(t.Context(), Input{Source: sourceOf(text)}, Run{})
		testkit.Fails(t, err, want)
	}
	other := &State{Spec: specOf("x", "x"), Budget: Budget{Rows: 10}}
	add(t, other, "k,x\na,1")
	testkit.Fails(t, s.Merge(t.Context(), other), "other keys or aggregates")
	if !bytes.Equal(bytesOf(t, s), before) {
		t.Error("the state has changed")
	}
}

func TestForgettingLeavesTheStateOfTheLaterInputs(t *testing.T) {
	s := &State{Spec: specOf("a,b", "x"), Budget: Budget{Rows: 60}}
	days := cut(sales(30_000), 10, rand.New(rand.NewPCG(2, 2)))
	for _, day := range []int{0, 2, 1, 3, 4, 6, 5, 7, 8, 9} {
		_, err := s.Add(t.Context(), Input{Source: sourceOf(days[day]), Name: fmt.Sprint(day), Time: time.Unix(int64(day), 0)}, Run{})
		testkit.Check(t, err)
	}
	if _, held := s.Rows(); held > 5*16*60 {
		t.Errorf("ten steps hold %d rows", held)
	}
	for first := range days {
		s = restored(t, s)
		s.Forget(time.Unix(int64(first), 0))
		rest := "id,a,b,x,y" + strings.ReplaceAll(strings.Join(days[first:], ""), "id,a,b,x,y", "")
		sample, want := mustDraw(t, s, Budget{Rows: 60}, 1), mustMeasure(t, sourceOf(rest), s.Spec.plain())
		if !reflect.DeepEqual(sample.Strata, want.Strata) || sample.Short > 0 || len(sample.Rows) != 60 {
			t.Errorf("from day %d on: %d rows, %d strata short, or other statistics", first, len(sample.Rows), sample.Short)
		}
	}
}

func TestAStateThatHasForgottenAllRowsKeepsItsRules(t *testing.T) {
	s := &State{Spec: specOf("k", "x"), Budget: Budget{Rows: 10}}
	filtered := open(t, testkit.File(t, "in.csv", "k,x\na,1\na,7\n"), rows.Options{Rules: rows.Rules{Filter: "x > 5"}})
	_, err := s.Add(t.Context(), Input{Source: filtered, Time: time.Unix(1, 0)}, Run{})
	testkit.Check(t, err)
	if !s.Forget(time.Unix(2, 0)) || s.Forget(time.Unix(3, 0)) {
		t.Error("the rows were not forgotten once")
	}
	s = restored(t, s)
	testkit.Fails(t, s.CheckSpec(t.Context(), specOf("x", "x")), "other keys")
	add(t, s, "k,x\nb,2\nb,8")
	if got := csvOf(t, mustDraw(t, s, s.Budget, 1)); got != "k,x,_stratum,_stratum_rows,_weight\nb,8,1,1,1\n" {
		t.Errorf("the sample is\n%s", got)
	}
}

func TestADamagedStateIsRefused(t *testing.T) {
	s := &State{Spec: specOf("a", "x"), Budget: Budget{Rows: 5}}
	add(t, s, sales(30))
	whole := bytesOf(t, s)
	for at := range whole {
		changed := slices.Clone(whole)
		changed[at] ^= 4
		for _, data := range [][]byte{whole[:at], changed} {
			if _, _, err := LoadState(data); err == nil {
				t.Fatalf("damage at byte %d passes", at)
			}
		}
	}
	whole[len(stateMagic)]++
	_, _, err := LoadState(whole)
	testkit.Fails(t, err, "upgrade Strata")
}

// FuzzState goes past the checksum, as a file that was made to pass it would.
func FuzzState(f *testing.F) {
	s := &State{Spec: specOf("a", "x,y"), Budget: Budget{Rows: 5}}
	var out bytes.Buffer
	_, err := s.Add(f.Context(), Input{Source: sourceOf(sales(12))}, Run{})
	testkit.Check(f, errors.Join(err, s.Save(&out, nil)))
	f.Add(out.Bytes()[len(stateMagic)+1 : out.Len()-wordBytes])
	f.Fuzz(func(t *testing.T, data []byte) {
		state, _, err := restoreState(data)
		if err != nil {
			return
		}
		if sample, err := state.Draw(t.Context(), Budget{Rows: 5}, 1, Run{}); err == nil && len(sample.Rows) > 5 {
			t.Errorf("it gives %d rows", len(sample.Rows))
		}
	})
}
