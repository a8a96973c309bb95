package stratify

import (
	"bytes"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/optimize"

	"example.com/strata/internal/testkit"
	"example.com/strata/rows"
)

func TestPopulationMatchesTheFlinkJob(t *testing.T) {
	s := mustMeasure(t, open(t, testkit.Outside(t, "population.csv"), rows.Options{}), specOf("District.Name,District.Code", "Number"))
	sizes := plan(t, s, Budget{Rows: 20}).Sizes
	references := testkit.Records(t, testkit.Read(t, testkit.Outside(t, "reference/population_pass1.csv")))
	for _, want := range references {
		c := slices.IndexFunc(s.Strata, func(s Stratum) bool { return s.Key == NewKey(want["District.Name"], want["District.Code"]) })
		got := s.Strata[c]
		for name, value := range map[string]float64{"count": float64(got.Rows), "mean": got.Values.Mean, "stddev": got.Values.StdDev, "gamma_i": got.Gamma, "gamma": s.Gamma} {
			reference, _ := strconv.ParseFloat(want[name], 64)
			testkit.Near(t, name, value, reference, 1e-12)
		}
		if size := 2 + map[string]int64{"Eixample": -1, "Sant Andreu": 1}[want["District.Name"]]; sizes[c] != size {
			t.Errorf("%v gets %d rows, want %d", got.Key, sizes[c], size)
		}
	}
	if len(s.Strata) != len(references) {
		t.Errorf("%d strata", len(s.Strata))
	}
}

func TestFilesAsTheirPublishersSavedThem(t *testing.T) {
	for _, c := range []struct {
		name, key, value, encoding string
		rows, strata               int
		sum                        float64
	}{
		{"bcn_unemployment_utf8_bom.csv", "Nom_Districte", "Pes_atur", "", 803, 10, 6738.5},
		{"btw21_semicolon_comment_rows.csv", "Land", "Fläche am 31.12.2019 (km²)", "", 316, 17, 1072736.4},
		{"cancer_sites_utf16_tab.csv", "Site", "Count", "", 81, 81, 327017730},
		{"hmrc_spend_quoted_thousands.csv", "Expense area", "Amount", "", 188, 20, 51884636.79},
		{"hefce_posts_cp1252.csv", "Unit", "Payscale Minimum (£)", "windows-1252", 82, 3, 2902719},
		{"worldbank_population_title_rows.csv", "Indicator Code", "2016", "", 264, 1, 78835762094},
	} {
		options := rows.Options{Encoding: c.encoding}
		if strings.HasPrefix(c.name, "btw21") {
			options.Totals = rows.KeepTotals // It has a row for each state and one for the country.
		}
		s, sum := mustMeasure(t, open(t, testkit.Outside(t, "wild/"+c.name), options), specOf(c.key, c.value)), 0.0
		for _, stratum := range s.Strata {
			sum += float64(stratum.Values.Count) * stratum.Values.Mean
		}
		if testkit.Near(t, c.name, sum, c.sum, 1e-12); int(s.Report.Rows) != c.rows || len(s.Strata) != c.strata {
			t.Errorf("%s: %d rows in %d strata", c.name, s.Report.Rows, len(s.Strata))
		}
	}
}

func TestKeysAreText(t *testing.T) {
	s := mustMeasure(t, sourceOf("a,b,v\n870,,1\n0870,,1\n,,1\n\"a,b\",c,1\na,\"b,c\",1\nA ,\"b,c\",1"), specOf("a,b", "v"))
	var got [][]string
	for _, stratum := range s.Strata {
		got = append(got, stratum.Key.Values())
	}
	if want := [][]string{{"", ""}, {"0870", ""}, {"870", ""}, {"A ", "b,c"}, {"a", "b,c"}, {"a,b", "c"}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestFoldedKeysTakeTheirCommonestSpelling(t *testing.T) {
	spec, source := specOf("k", "v"), sourceOf("k,v\nPARIS,1\n Paris,2\n Paris,3\nparis ,6\nRome,1")
	spec.FoldKeys = true
	s := mustMeasure(t, source, spec)
	if len(s.Strata) != 2 || s.Strata[0].Key != "Paris" || s.Strata[0].Values.Mean != 3 {
		t.Fatalf("%+v", s.Strata)
	}
	sample, err := plan(t, s, Budget{Share: 1}).Draw(t.Context(), source, 1, Run{})
	testkit.Check(t, err)
	testkit.Contains(t, csvOf(t, sample), "PARIS,1,1,4,1\n Paris,2,1,4,1\n Paris,3,1,4,1\nparis ,6,1,4,1\nRome,1,2,1,1\n")
}

func TestGamma(t *testing.T) {
	s := mustMeasure(t, sourceOf("k,v\nhalf,1\nhalf,3\nhalf,NA\nhalf,\nmixed,-1\nmixed,1\nnone,null\nplain,1\nplain,3\nzero,0\nzero,0"), specOf("k", "v"))
	for c, want := range []float64{math.Sqrt2 / 2, 1, 0, 0.5, 0} {
		testkit.Near(t, "γ of "+s.Strata[c].Key.String(), s.Strata[c].Gamma, want, 1e-15)
	}
	testkit.Near(t, "γ", s.Gamma, 1.5+math.Sqrt2/2, 1e-15)
}

func TestPrioritiesAddAsSquares(t *testing.T) {
	source := sourceOf(sales(2000))
	x, y := mustMeasure(t, source, specOf("a", "x")), mustMeasure(t, source, specOf("a", "y"))
	spec := specOf("a", "x,y")
	spec.Aggregates[1].Priority, spec.GroupWeights = 4, []GroupWeight{{map[string]string{"a": "a1"}, 9}}
	for c, stratum := range mustMeasure(t, source, spec).Strata {
		testkit.Near(t, "γ", stratum.Gamma, []float64{1, 3, 1}[c]*math.Hypot(x.Strata[c].Gamma, 2*y.Strata[c].Gamma), 1e-14)
	}
	spec.GroupWeights[0].Key["a"] = "a7"
	_, err := Measure(t.Context(), source, spec, Run{})
	testkit.Fails(t, err, `a = "a7"`, "no such group")
}

// The objective is written here from the variance of each group's average, not from γ.
func TestSeveralGroupingsMatchANumericalMinimiser(t *testing.T) {
	spec := specOf("a,b", "x,y")
	spec.Cube, spec.Aggregates[1].Priority = true, 4
	s := mustMeasure(t, sourceOf(sales(5000)), spec)
	shares := func(logs []float64) (shares []float64) {
		total := 0.0
		for _, x := range logs {
			total += math.Exp(x)
		}
		for _, x := range logs {
			shares = append(shares, math.Exp(x)/total)
		}
		return shares
	}
	objective := func(logs []float64) (sum float64) {
		for _, keep := range [][2]int{{0, 0}, {2, 0}, {0, 2}, {2, 2}} {
			for j, priority := range []float64{1, 4} {
				variance, count, magnitude := map[string]float64{}, map[string]float64{}, map[string]float64{}
				for c, share := range shares(logs) {
					key, v := s.Strata[c].Key.Values(), s.Strata[c].Aggregate(j)
					group, n := key[0][:keep[0]]+key[1][:keep[1]], float64(v.Count)
					variance[group] += n * n * v.StdDev * v.StdDev / (share * n / float64(s.Strata[c].Rows))
					count[group] += n
					magnitude[group] += n * v.MeanAbs
				}
				for group, n := range count {
					sum += priority * variance[group] / (n * n) / (magnitude[group] / n) / (magnitude[group] / n)
				}
			}
		}
		return sum
	}
	result, err := optimize.Minimize(optimize.Problem{Func: objective}, make([]float64, len(s.Strata)), nil, &optimize.NelderMead{SimplexSize: 0.5})
	testkit.Check(t, err)
	for c, share := range shares(result.X) {
		testkit.Near(t, "share of "+s.Strata[c].Key.String(), s.Strata[c].Gamma/s.Gamma, share, 1e-4)
	}
}

func TestTooManyStrata(t *testing.T) {
	spec := specOf("id", "x")
	spec.MaxStrata = 100
	_, err := Measure(t.Context(), sourceOf(sales(101)), spec, Run{})
	testkit.Fails(t, err, "more than 100 strata", "-max-strata")
}

func TestStoredDesignsReadBackWhole(t *testing.T) {
	spec := specOf("a,b", "x,y")
	spec.GroupBys = [][]string{{"b"}, {}}
	design := &Design{Plan: plan(t, mustMeasure(t, sourceOf(sales(3000)), spec), Budget{Rows: 100}), Seed: math.MaxUint64}
	var stored bytes.Buffer
	testkit.Check(t, design.Save(&stored))
	loaded, err := LoadDesign(stored.Bytes())
	testkit.Check(t, err)
	for c := range design.Strata {
		// A design leaves out the exact sums, which only merging needs.
		design.Strata[c].Values.Exact = ""
		design.Strata[c].Others[0].Exact = ""
	}
	if !reflect.DeepEqual(loaded.Statistics, design.Statistics) || fmt.Sprint(loaded.Sizes, loaded.Budget, loaded.Seed) != fmt.Sprint(design.Sizes, design.Budget, design.Seed) {
		t.Errorf("got %+v\nwant %+v", loaded.Statistics, design.Statistics)
	}
	for old, replacement := range map[string]string{`"format":2`: `"format":3`, `"count":[`: `"count":[5,`, `"bands":[[`: `"bands":[[9`, "}}\n": ""} {
		if _, err := LoadDesign(bytes.Replace(stored.Bytes(), []byte(old), []byte(replacement), 1)); err == nil {
			t.Errorf("a design with %q for %q is accepted", replacement, old)
		}
	}
}
