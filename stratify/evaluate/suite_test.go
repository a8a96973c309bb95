package evaluate_test

import (
	"slices"
	"strings"
	"testing"

	"example.com/strata/internal/testkit"
	"example.com/strata/rows"
	"example.com/strata/stats"
	"example.com/strata/stratify"
	"example.com/strata/stratify/evaluate"
)

func takeCensus(t testing.TB, path, keys, aggregates string, filter *evaluate.Filter) *evaluate.Census {
	spec := stratify.Spec{Keys: strings.Split(keys, ",")}
	for name := range strings.SplitSeq(aggregates, ",") {
		spec.Aggregates = append(spec.Aggregates, stratify.Aggregate{Column: name})
	}
	return censusOf(t, path, spec, filter)
}

func censusOf(t testing.TB, path string, spec stratify.Spec, filter *evaluate.Filter) *evaluate.Census {
	source, err := rows.Open(t.Context(), []string{path}, rows.Options{})
	testkit.Check(t, err)
	t.Cleanup(source.Close)
	statistics, err := stratify.Measure(t.Context(), source, spec, stratify.Run{})
	testkit.Check(t, err)
	census, err := evaluate.NewCensus(t.Context(), statistics, source, filter, stratify.Run{})
	testkit.Check(t, err)
	return census
}

func TestGeneratedQueriesHaveHonestIntervals(t *testing.T) {
	testkit.ManyTrials(t)
	census := takeCensus(t, testkit.Lognormal(t, 20_000), "shop", "amount,fee", nil)
	suite, err := evaluate.NewSuite(t.Context(), census, 3, 1)
	testkit.Check(t, err)
	for _, draw := range stats.Draws {
		plan, err := census.Plan(stratify.Budget{Rows: 1000, Draw: draw})
		testkit.Check(t, err)
		verdicts, err := suite.Judge(t.Context(), plan, 12, 1)
		testkit.Check(t, err)
		families := evaluate.ByFamily(verdicts)
		if len(families) != 54 {
			t.Fatalf("%d families", len(families))
		}
		for _, v := range families {
			if v.Given > 200 && v.Coverage() < 0.9 || v.FalselyExact > 0 || v.OfAggregate && v.LargeUnknown() > 0.05 || v.Groups == 0 {
				t.Errorf("%s, %+v: %d of %d intervals cover, %d are falsely exact, and %d of %d large groups have one",
					draw, v.Family, v.Covered, v.Given, v.FalselyExact, v.LargeGiven, v.Large)
			}
		}
	}
}

func TestASuiteDependsOnItsSeedAlone(t *testing.T) {
	census := takeCensus(t, testkit.Population, "District.Name", "Number", nil)
	plan, err := census.Plan(stratify.Budget{Rows: 200})
	testkit.Check(t, err)
	covered := func(seed uint64) (counts []int) {
		suite, err := evaluate.NewSuite(t.Context(), census, 1, seed)
		testkit.Check(t, err)
		verdicts, err := suite.Judge(t.Context(), plan, 2, 1)
		testkit.Check(t, err)
		for _, v := range verdicts {
			counts = append(counts, v.Covered)
		}
		return counts
	}
	if first := covered(1); !slices.Equal(first, covered(1)) || slices.Equal(first, covered(2)) {
		t.Error("the queries do not follow the seed")
	}
}
