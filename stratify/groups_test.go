package stratify

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"

	"example.com/strata/internal/testkit"
	"example.com/strata/stats"
)

func cubeOf(t *testing.T) *Statistics {
	spec := specOf("a,b,y", "x")
	spec.Cube = true
	return mustMeasure(t, sourceOf(sales(3000)), spec)
}

func TestAGroupingHasWhatMeasuringByItsColumnsGives(t *testing.T) {
	for _, g := range cubeOf(t).Groupings() {
		if len(g.Columns) == 0 {
			continue
		}
		direct := mustMeasure(t, sourceOf(sales(3000)), Spec{Keys: g.Columns, Aggregates: []Aggregate{{Column: "x"}}})
		if g.Len() != len(direct.Strata) {
			t.Fatalf("%v: %d groups, want %d", g.Columns, g.Len(), len(direct.Strata))
		}
		for group, want := range direct.Strata {
			got := g.Total(group, 0)
			if g.Key(group) != want.Key || got.Count != want.Values.Count {
				t.Fatalf("%v: %q has %d values, want %q with %d", g.Columns, g.Key(group), got.Count, want.Key, want.Values.Count)
			}
			testkit.Near(t, "the mean of |x|", got.MeanAbs, want.Values.MeanAbs, 1e-12)
		}
	}
}

func TestLongPlanningReportsProgressAndStopsWhenAsked(t *testing.T) {
	s, stop := cubeOf(t), errors.New("stop")
	planWith := func(budget Budget) func(context.Context, Run) error {
		return func(ctx context.Context, run Run) error {
			_, err := s.PlanContext(ctx, budget, run)
			return err
		}
	}
	for name, work := range map[string]func(context.Context, Run) error{
		"minimax":       planWith(Budget{Rows: 2000, Method: Minimax}),
		"congressional": planWith(Budget{Rows: 2000, Method: Congressional}),
		"target":        planWith(Budget{TargetCV: 0.1}),
		"curve": func(ctx context.Context, run Run) error {
			few := mustMeasure(t, sourceOf(sales(3000)), specOf("a", "x"))
			_, err := plan(t, few, Budget{Rows: 80}).Curve(ctx, stats.Spread, run)
			return err
		},
		"groupings": func(ctx context.Context, run Run) error {
			_, err := Measure(ctx, sourceOf(sales(3000)), s.Spec, run)
			return err
		},
	} {
		ctx, cancel := context.WithCancelCause(t.Context())
		var mutex sync.Mutex
		var reports []float64
		err := work(ctx, Run{Planning: func(done float64) {
			mutex.Lock()
			defer mutex.Unlock()
			reports = append(reports, done)
			if done > 0 {
				cancel(stop)
			}
		}})
		cancel(nil)
		if !errors.Is(err, stop) || slices.Max(reports) > 0.6 {
			t.Errorf("%s: %v after %v", name, err, reports)
		}
	}
}
