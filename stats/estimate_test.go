package stats

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"example.com/strata/internal/testkit"
)

func number(text string) float64 {
	if value, err := strconv.ParseFloat(text, 64); err == nil {
		return value
	}
	return math.NaN()
}

func TestPlainEstimatesMatchRSurvey(t *testing.T) {
	schools := testkit.Records(t, testkit.Read(t, testkit.Outside(t, "reference/apistrat.csv")))
	populations, drawn := make([]Population, 3), []Row{}
	for _, school := range schools {
		stratum := strings.Index("EHM", school["stype"])
		populations[stratum].Rows = int64(number(school["fpc"]))
		drawn = append(drawn, Row{Stratum: stratum, Weight: number(school["w"])})
	}
	sample, err := NewSample(Plain, populations, drawn)
	testkit.Check(t, err)
	cases := testkit.Records(t, testkit.Read(t, testkit.Outside(t, "reference/survey_computed.csv")))
	if len(cases) != 122 {
		t.Fatalf("%d cases", len(cases))
	}
	for _, c := range cases {
		var observations []Observation
		for i, school := range schools {
			var group []string
			for _, column := range strings.FieldsFunc(c["by"], func(r rune) bool { return r == '+' }) {
				group = append(group, school[column])
			}
			if value := 1.0; strings.Join(group, ".") == c["group"] && (c["where"] == "" || number(school["meals"]) > 50) {
				if c["column"] != "" {
					value = number(school[c["column"]])
				}
				observations = append(observations, Observation{i, value})
			}
		}
		e := sample.Estimate(map[string]Statistic{"mean": Mean, "total": Sum, "count": Count}[c["stat"]], OtherColumn, observations)
		testkit.Near(t, "estimate", e.Value, number(c["estimate"]), 1e-9)
		if want := number(c["se"]); !(math.Abs(e.StdErr-want) <= 1e-9*max(want, 1)) {
			t.Errorf("%v: the standard error is %v", c, e.StdErr)
		}
	}
}

func plainSample(t *testing.T, population Population, values ...float64) (*Sample, []Observation) {
	var rows []Row
	var observations []Observation
	for i, value := range values {
		rows = append(rows, Row{Weight: float64(population.Rows) / float64(len(values)), Banded: value})
		observations = append(observations, Observation{i, value})
	}
	sample, err := NewSample(Plain, []Population{population}, rows)
	testkit.Check(t, err)
	return sample, observations
}

func TestAnErrorThatCannotBeEstimatedIsUnknown(t *testing.T) {
	for name, values := range map[string][]float64{"one row": {3}, "no variation": {3, 3, 3}, "no value": {math.NaN(), math.NaN()}} {
		sample, observations := plainSample(t, Population{Rows: 100}, values...)
		if e := sample.Estimate(Mean, OtherColumn, observations); e.Known() || !math.IsNaN(e.High) {
			t.Errorf("%s: %+v", name, e)
		}
	}
}

func TestNoVariationNeverMeansZeroWidth(t *testing.T) {
	sample, observations := plainSample(t, describe(append(slices.Repeat([]float64{3}, 99), 500), 1, MaxBands), 3, 3, 3, 3)
	for name, e := range map[string]Estimate{
		"filtered mean": sample.Estimate(Mean, BandedColumn, observations),
		"whole mean":    sample.EstimateStrata(Mean, BandedColumn, []int{0}, observations),
	} {
		if e.Value != 3 || !(e.High > 7.97) {
			t.Errorf("%s: %+v misses the true 7.97", name, e)
		}
	}
	if e := sample.Estimate(Count, EveryRow, observations); e.Value != 100 || !(e.Low < 60) || e.High != 100 {
		t.Errorf("a filter that all four rows pass: %+v", e)
	}
	if e := sample.EstimateStrata(Count, EveryRow, []int{0}, observations); e.Low != 100 || e.High != 100 {
		t.Errorf("the count of a whole stratum is known: %+v", e)
	}
}

func TestAStratumTakenWholeIsExact(t *testing.T) {
	sample, observations := plainSample(t, Population{Rows: 2}, 1, 5)
	if e := sample.Estimate(Sum, OtherColumn, observations); e != certain(6, 2) {
		t.Errorf("%+v", e)
	}
}
