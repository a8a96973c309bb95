package stratify

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"example.com/strata/internal/testkit"
	"example.com/strata/rows"
	"example.com/strata/stats"
)

// drawBothWays returns the sample from the shortlist, or "" if that fell short, and from a full pass 2.
func drawBothWays(t *testing.T, files *rows.Files, spec Spec, next NextDraw, workers int) (quick, full string) {
	t.Helper()
	s, err := Measure(t.Context(), files, spec, Run{Workers: workers, Next: &next})
	testkit.Check(t, err)
	p := plan(t, s, next.Budget)
	sample, err := p.drawFromShortlist(t.Context(), files, next.Seed, Run{Workers: workers})
	if testkit.Check(t, err); sample != nil {
		quick = csvOf(t, sample)
	}
	sample, err = p.Draw(t.Context(), files, next.Seed, Run{Workers: workers})
	testkit.Check(t, err)
	return quick, csvOf(t, sample)
}

func TestTheShortlistGivesWhatPass2Gives(t *testing.T) {
	text := sales(150_000) + "ragged\n1,a0,b0,5,oops\n2,A0 ,b0,7,1\n3,constant,b0,1,1\n4,constant,b0,1,1\n5,none,b0,NA,1\n"
	files := open(t, testkit.File(t, "in.csv", text), rows.Options{SplitBytes: 40_000, Rules: rows.Rules{SkipBad: true}})
	testkit.WithAndWithoutVectors(func() {
		for i, c := range []struct {
			keys   string
			budget Budget
		}{
			{"a,b", Budget{Rows: 30}}, {"a,b", Budget{Rows: 4000}}, {"a", Budget{Rows: 900, Draw: stats.Plain}},
			{"y", Budget{Rows: 3000}}, {"b", Budget{Share: 0.02, Method: Proportional}}, {"a", Budget{TargetCV: 0.002}},
		} {
			spec := specOf(c.keys, "x,y")
			spec.FoldKeys = i%2 == 0
			if quick, full := drawBothWays(t, files, spec, NextDraw{c.budget, uint64(i)}, 1+i%3); quick != full {
				t.Errorf("%+v: %d bytes from the shortlist, and %d from pass 2", c, len(quick), len(full))
			}
		}
	})
}

func TestAShortlistThatFallsShortLeavesTheDrawToPass2(t *testing.T) {
	// The last row makes one stratum of sixty need most of the sample, long after its limit fell.
	random := rand.New(rand.NewPCG(15, 15))
	text := []byte("k,v\n")
	for i := range 300_000 {
		text = fmt.Appendf(text, "%d,%d\n", i%60, 1000+random.IntN(50))
	}
	files := open(t, testkit.File(t, "in.csv", string(text)+"7,1e9\n"), rows.Options{})
	next := NextDraw{Budget{Rows: 1300}, 3}
	quick, full := drawBothWays(t, files, specOf("k", "v"), next, 1)
	if quick != "" {
		t.Fatal("the shortlist was enough, so this tests nothing")
	}
	s, err := Measure(t.Context(), files, specOf("k", "v"), Run{Workers: 1, Next: &next})
	testkit.Check(t, err)
	sample, err := plan(t, s, next.Budget).Draw(t.Context(), files, next.Seed, Run{})
	if testkit.Check(t, err); csvOf(t, sample) != full {
		t.Error("the samples differ")
	}
}

func TestAShortlistServesOnlyItsOwnSeedAndUnchangedRows(t *testing.T) {
	text, next := sales(500), NextDraw{Budget{Rows: 50}, 1}
	path := testkit.File(t, "in.csv", text)
	files := open(t, path, rows.Options{})
	draw := func(run Run, seed uint64, meanwhile func()) (*Sample, error) {
		s, err := Measure(t.Context(), files, specOf("a", "x"), run)
		testkit.Check(t, err)
		meanwhile()
		return plan(t, s, next.Budget).Draw(t.Context(), files, seed, Run{})
	}
	got, err := draw(Run{Next: &next}, 2, func() {})
	testkit.Check(t, err)
	want, err := draw(Run{}, 2, func() {})
	if testkit.Check(t, err); csvOf(t, got) != csvOf(t, want) {
		t.Error("another seed gives other rows than it would without a shortlist")
	}
	_, err = draw(Run{Next: &next}, 1, func() {
		before, _ := os.Stat(path)
		testkit.Check(t, os.WriteFile(path, []byte(strings.ReplaceAll(text, "b1", "b9")), 0o600))
		testkit.Check(t, os.Chtimes(path, before.ModTime(), before.ModTime()))
	})
	if !errors.Is(err, rows.ErrChanged) {
		t.Errorf("a changed file gives %v", err)
	}
}

func TestAHashStandsForItsPosition(t *testing.T) {
	testkit.WithAndWithoutVectors(func() {
		positions := []int64{0, 1, 2, 3, 1e6, 1e9, 1e12, 1 << 48, 1<<63 - 1}
		for i, hash := range hashesOf(nil, 0xfeed, positions) {
			if got := positionOf(0xfeed, hash); got != positions[i] {
				t.Errorf("position %d comes back as %d", positions[i], got)
			}
		}
	})
}
