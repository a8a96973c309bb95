package stratify

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"example.com/strata/internal/testkit"
	"example.com/strata/rows"
)

func reloaded(t *testing.T, s *Statistics) *Statistics {
	t.Helper()
	loaded, err := LoadStatistics([]byte(saved(t, s)))
	testkit.Check(t, err)
	return loaded
}

func checkSameStrata(t *testing.T, seed uint64, got, want *Statistics) {
	t.Helper()
	if len(got.Strata) != len(want.Strata) || got.Report.Rows != want.Report.Rows {
		t.Fatalf("seed %d: %d rows in %d strata, want %d in %d", seed, got.Report.Rows, len(got.Strata), want.Report.Rows, len(want.Strata))
	}
	for c := range want.Strata {
		if !reflect.DeepEqual(got.Strata[c], want.Strata[c]) {
			t.Fatalf("seed %d:\n got %#v\nwant %#v", seed, got.Strata[c], want.Strata[c])
		}
	}
	if got.Gamma != want.Gamma {
		t.Fatalf("seed %d: γ is %v, want %v", seed, got.Gamma, want.Gamma)
	}
}

func TestAnySplitOfTheRowsMergesToTheWhole(t *testing.T) {
	const header = "a,b,x,y\n"
	for seed := range uint64(150) {
		random := rand.New(rand.NewPCG(seed, 22))
		xs, ys := testkit.RandomValues(random), testkit.RandomValues(random)
		count, groups := 4+random.IntN(1<<random.IntN(14)), 1+random.IntN(1<<random.IntN(12))
		var whole strings.Builder
		parts := make([]strings.Builder, 2+random.IntN(3))
		for i := range count {
			line := fmt.Sprintf("g%d,h%d,%v,%v\n", random.IntN(groups), random.IntN(2), xs[random.IntN(len(xs))], ys[random.IntN(len(ys))])
			whole.WriteString(line)
			part := random.IntN(len(parts))
			if i < len(parts) {
				part = i // No part is empty.
			}
			parts[part].WriteString(line)
		}
		spec := specOf("a,b", "x,y")
		spec.Cube, spec.NoBands = seed%3 == 0, seed%5 == 0
		var merged *Statistics
		for _, i := range random.Perm(len(parts)) {
			part := mustMeasure(t, sourceOf(header+parts[i].String()), spec)
			if random.IntN(2) == 0 {
				loaded := reloaded(t, part)
				checkSameStrata(t, seed, loaded, part)
				part = loaded
			}
			if merged != nil {
				var err error
				part, err = merged.Merge(part)
				testkit.Check(t, err)
			}
			merged = part
		}
		want := mustMeasure(t, sourceOf(header+whole.String()), spec)
		checkSameStrata(t, seed, merged, want)
		checkSameStrata(t, seed, reloaded(t, merged), want)
	}
}

func TestMergedStatisticsDrawFromBothFiles(t *testing.T) {
	lines := strings.SplitAfter(sales(4000), "\n")
	paths := []string{testkit.File(t, "a.csv", strings.Join(lines[:1500], "")), testkit.File(t, "b.csv", lines[0]+strings.Join(lines[1500:], ""))}
	spec, budget := specOf("a,b", "x"), Budget{Rows: 200}
	merged, err := mustMeasure(t, open(t, paths[0], rows.Options{}), spec).Merge(mustMeasure(t, open(t, paths[1], rows.Options{}), spec))
	testkit.Check(t, err)
	both, err := rows.Open(t.Context(), paths, rows.Options{})
	testkit.Check(t, err)
	defer both.Close()
	got, err := plan(t, reloaded(t, merged), budget).Draw(t.Context(), both, 3, Run{})
	testkit.Check(t, err)
	want, err := Draw(t.Context(), both, spec, budget, 3, Run{})
	testkit.Check(t, err)
	if csvOf(t, got) != csvOf(t, want) || !reflect.DeepEqual(got.Schema.Types, want.Schema.Types) {
		t.Error("the samples differ")
	}
}

func TestStatisticsWithOtherWeightsDoNotMerge(t *testing.T) {
	spec := specOf("k", "v")
	plain := mustMeasure(t, sourceOf("k,v\na,1\na,3"), spec)
	spec.GroupWeights = []GroupWeight{{map[string]string{"k": "b"}, 9}}
	weighted := mustMeasure(t, sourceOf("k,v\nb,1\nb,3"), spec)
	_, err := plain.Merge(weighted)
	testkit.Fails(t, err, "other weights")
}

func TestWhatCannotMergeIsRefused(t *testing.T) {
	source := sourceOf(sales(100))
	s := mustMeasure(t, source, specOf("a", "x"))
	var stored bytes.Buffer
	testkit.Check(t, (&Design{Plan: plan(t, s, Budget{Rows: 9})}).Save(&stored))
	ofDesign, err := LoadStatistics(stored.Bytes())
	testkit.Check(t, err)
	for want, other := range map[string]*Statistics{
		"other keys":    mustMeasure(t, source, specOf("b", "x")),
		"or aggregates": mustMeasure(t, source, specOf("a", "y")),
		"other columns": mustMeasure(t, sourceOf("a,x\na0,1"), specOf("a", "x")),
		"exact sums":    ofDesign,
	} {
		_, err := s.Merge(other)
		testkit.Fails(t, err, want)
	}
}
