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
				trial, err := census.draw(t.Context(), sample.Plan, false, seed, true)
				testkit.Check(t, err)
				isSame := func(row stratify.Row, picked int) bool { return row.Position == census.positions[picked] }
				if int64(len(sample.Rows)) != budget.Rows || !slices.EqualFunc(sample.Rows, trial.picked, isSame) {
					t.Errorf("%v, %+v: the rows differ", aggregates, budget)
				}
			}
		}
	}
}

func TestOutliersOfEveryAggregateAreKeptAndAllRowsWeighedRightly(t *testing.T) {
	for _, draw := range []stats.Draw{stats.Tail, stats.Balanced} {
		t.Run(string(draw), func(t *testing.T) { checkFrequencies(t, draw) })
	}
}

func checkFrequencies(t *testing.T, draw stats.Draw) {
	census, _ := lognormalCensus(t, 3000, "age", "amount", "fee")
	plan, err := census.Plan(stratify.Budget{Rows: 150, Draw: draw})
	testkit.Check(t, err)
	const trials = 600
	drawn, weights := make([]float64, 3000), make([]float64, 3000)
	for seed := range uint64(trials) {
		trial, err := census.draw(t.Context(), plan, false, seed, false)
		testkit.Check(t, err)
		if len(trial.picked) != 150 {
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
	total := 0.0
	for row, count := range drawn {
		total += count * weights[row] / trials
		p := 1 / weights[row]
		if count > 0 && math.Abs(count-trials*p) > 5*math.Sqrt(trials*p*(1-p))+min(weights[row]-1, 2) {
			t.Fatalf("a row of weight %v was drawn %v times in %d", weights[row], count, trials)
		}
	}
	testkit.Near(t, "the mean total weight", total, 3000, 0.005)
	for _, values := range census.values[1:] {
		for _, x := range slices.Sorted(slices.Values(values))[len(values)-1:] {
			if weight := weights[slices.Index(values, x)]; weight != 1 {
				t.Errorf("the outlier %v has weight %v", x, weight)
			}
		}
	}
}
