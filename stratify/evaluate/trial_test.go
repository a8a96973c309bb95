package evaluate

import (
	"math"
	"slices"
	"testing"

	"example.com/strata/internal/testkit"
	"example.com/strata/rows"
	"example.com/strata/stats"
	"example.com/strata/stratify"
)

func lognormalCensus(t *testing.T, count int, aggregates ...string) (*Census, rows.Source) {
	source, err := rows.Open(t.Context(), []string{testkit.Lognormal(t, count)}, rows.Options{})
	testkit.Check(t, err)
	t.Cleanup(source.Close)
	spec := stratify.Spec{Keys: []string{"shop"}}
	for _, name := range aggregates {
		spec.Aggregates = append(spec.Aggregates, stratify.Aggregate{Column: name})
	}
	statistics, err := stratify.Measure(t.Context(), source, spec, stratify.Run{})
	testkit.Check(t, err)
	census, err := NewCensus(t.Context(), statistics, source, nil, stratify.Run{})
	testkit.Check(t, err)
	return census, source
}

func TestATrialHasTheRowsOfARealDraw(t *testing.T) {
	for _, aggregates := range [][]string{{"amount"}, {"amount", "fee", "stay"}} {
		census, source := lognormalCensus(t, 20_000, aggregates...)
		for _, draw := range stats.Draws {
			for seed := range uint64(3) {
				budget := stratify.Budget{Rows: 30 << (3 * seed), Draw: draw}
				sample, err := stratify.Draw(t.Context(), source, census.Spec, budget, seed, stratify.Run{Workers: 3})
				testkit.Check(t, err)
				trial, err := census.draw(sample.Plan, false, seed)
				testkit.Check(t, err)
				isSame := func(row stratify.Row, picked int) bool { return row.Position == census.positions[picked] }
				if int64(len(sample.Rows)) != budget.Rows || !slices.EqualFunc(sample.Rows, trial.picked, isSame) {
					t.Errorf("%v, %+v: the rows differ", aggregates, budget)
				}
			}
		}
	}
}

func TestATailDrawKeepsTheOutliersOfEveryAggregateAndWeighsAllRowsRightly(t *testing.T) {
	census, _ := lognormalCensus(t, 3000, "age", "amount", "fee")
	plan, err := census.Plan(stratify.Budget{Rows: 600, Draw: stats.Tail})
	testkit.Check(t, err)
	const trials = 600
	drawn, weights := make([]float64, 3000), make([]float64, 3000)
	for seed := range uint64(trials) {
		trial, err := census.draw(plan, false, seed)
		testkit.Check(t, err)
		if len(trial.picked) != 600 {
			t.Fatalf("%d rows", len(trial.picked))
		}
		for i, row := range trial.picked {
			if weights[row] != 0 && weights[row] != trial.rows[i].Weight {
				t.Fatalf("a row's weight depends on the seed")
			}
			drawn[row]++
			weights[row] = trial.rows[i].Weight
		}
	}
	for row, count := range drawn {
		p := 1 / weights[row]
		if count == 0 || math.Abs(count-trials*p) > 5*math.Sqrt(trials*p*(1-p)) {
			t.Fatalf("a row of weight %v was drawn %v times in %d", weights[row], count, trials)
		}
	}
	for _, values := range census.values[1:] {
		for _, x := range slices.Sorted(slices.Values(values))[len(values)-5:] {
			if weight := weights[slices.Index(values, x)]; weight != 1 {
				t.Errorf("the outlier %v has weight %v", x, weight)
			}
		}
	}
}
