//go:build system

package test

import (
	"encoding/json"
	"slices"
	"testing"

	"example.com/strata/internal/testkit"
)

// A family is one line of strata evaluate -intervals. A figure is nil where there was nothing to count.
type family struct {
	Draw, Statistic, Of, By string
	Filters                 int
	Coverage, Width         *float64
	FalselyExact            int      `json:"falsely_exact"`
	LargeUnknown            *float64 `json:"large_unknown"`
}

func TestIntervalsHoldForGeneratedQueries(t *testing.T) {
	outside := func(name string) func(*testing.T) string {
		return func(t *testing.T) string { return testkit.Outside(t, name) }
	}
	for _, table := range []struct {
		name, flags string
		path        func(*testing.T) string
		// mayBeUnknown says that some other column has a long tail, or one value in whole groups.
		mayBeUnknown bool
	}{
		{"population", "-keys District.Name -aggr Number -M 2000", func(*testing.T) string { return testkit.Population }, true},
		{"flights", "-keys carrier -aggr arr_delay,dep_delay -M 3300", outside("flights.csv.gz"), false},
		{"diamonds", "-keys cut,color -aggr price -M 2000", outside("diamonds.csv"), false},
		{"retail", "-keys Country -aggr Quantity -M 4000", outside("retail.csv.gz"), true},
		{"lognormal", "-keys shop -aggr amount,fee -M 4000", func(t *testing.T) string { return testkit.Lognormal(t, 100_000) }, true},
	} {
		t.Run(table.name, func(t *testing.T) {
			widths := map[string][]float64{}
			for _, line := range run(t, "strata evaluate %s %s -intervals -queries 6 -trials 30 -seed 5 -json", table.path(t), table.flags).OK(t).Lines() {
				var f family
				testkit.Check(t, json.Unmarshal([]byte(line), &f))
				if !f.isHonest() || !f.isGiven(table.mayBeUnknown) {
					t.Error(line)
				}
				if kind := f.Draw + " on " + f.Of; f.Width != nil {
					widths[kind] = append(widths[kind], *f.Width)
				}
			}
			for kind, all := range widths {
				if slices.Sort(all); all[len(all)/2] > 2 {
					t.Errorf("%s: the widths are %v", kind, all)
				}
			}
			if len(widths) < 8 {
				t.Errorf("only these have widths: %v", widths)
			}
		})
	}
}

func (f *family) isHonest() bool {
	least := map[string]float64{"aggregate": 0.93, "other": 0.90}[f.Of]
	return f.FalselyExact == 0 && (f.Coverage == nil || *f.Coverage >= least)
}

func (f *family) isGiven(mayBeUnknown bool) bool {
	if f.LargeUnknown == nil {
		return true
	}
	if f.Of == "aggregate" {
		return *f.LargeUnknown <= 0.05
	}
	return mayBeUnknown || *f.LargeUnknown <= 0.10
}
