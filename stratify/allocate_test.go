package stratify

import (
	"errors"
	"fmt"
	"math"
	"testing"

	"example.com/strata/internal/testkit"
	"example.com/strata/rows"
	"example.com/strata/stats"
	"example.com/strata/stratify/internal/allocate"
)

func TestMinimaxMatchesStratallo(t *testing.T) {
	var c struct {
		PerDomain             []int `json:"strata_per_domain"`
		S, Total, Kappa, Want []float64
		Sizes                 []int64 `json:"N"`
		Budget                int64   `json:"n"`
	}
	testkit.ReadJSON(t, testkit.Outside(t, "reference/alloc_minimax.json"), &c)
	s := &Statistics{Spec: Spec{Keys: []string{"d", "h"}, GroupBys: [][]string{{"d"}}, Aggregates: []Aggregate{{"x", 1}}}, Report: rows.Report{Rows: allocate.Sum(c.Sizes)}}
	for d, count := range c.PerDomain {
		s.Spec.GroupWeights = append(s.Spec.GroupWeights, GroupWeight{map[string]string{"d": fmt.Sprint(d)}, 1 / c.Kappa[d]})
		mean := c.Total[d] / float64(allocate.Sum(c.Sizes[len(s.Strata):][:count]))
		for range count {
			h := len(s.Strata)
			n := c.Sizes[h]
			values := stats.Summary{Count: n, Mean: mean, MeanAbs: mean, StdDev: c.S[h] * math.Sqrt(float64(n-1)/float64(n))}
			s.Strata = append(s.Strata, Stratum{Key: NewKey(fmt.Sprint(d), fmt.Sprint(h)), Population: stats.Population{Rows: n, Values: values}})
		}
	}
	for h, got := range plan(t, s, Budget{Rows: c.Budget, Method: Minimax, MinRows: 1}).Sizes {
		if math.Abs(float64(got)-c.Want[h]) >= 1 {
			t.Errorf("stratum %d gets %d, want %v", h, got, c.Want[h])
		}
	}
}

func TestMinimaxHasTheLeastWorstError(t *testing.T) {
	s := mustMeasure(t, sourceOf(sales(90)), specOf("a", "x,y"))
	worst := func(sizes []int64) float64 {
		return Point((&Plan{Statistics: s, Budget: Budget{Draw: stats.Plain}, Sizes: sizes}).Forecasts()).Worst
	}
	high := []int64{s.Strata[0].Rows, s.Strata[1].Rows, s.Strata[2].Rows}
	for total := int64(3); total < 90; total += 7 {
		testkit.Near(t, "the worst error", worst(plan(t, s, Budget{Rows: total, Method: Minimax, MinRows: 1}).Sizes), testkit.LeastCost([]int64{1, 1, 1}, high, total, worst), 1e-12)
	}
}

func TestBaselines(t *testing.T) {
	// Congressional's shares are the largest of 60:30:10, 1/3 each, 1/3:1/6:1/2 and 3/7:1/2:1/14.
	s := &Statistics{Spec: Spec{Keys: []string{"a", "b"}, GroupBys: [][]string{{"a", "b"}}, Aggregates: []Aggregate{{"x", 1}}}, Report: rows.Report{Rows: 10000}}
	for i, key := range []Key{NewKey("p", "u"), NewKey("p", "v"), NewKey("q", "u")} {
		n := []int64{6000, 3000, 1000}[i]
		s.Strata = append(s.Strata, Stratum{Key: key, Population: stats.Population{Rows: n, Values: stats.Summary{Count: n, MeanAbs: float64(1 + i), StdDev: []float64{1, 2, 4}[i]}}})
	}
	for method, want := range map[Method]string{Proportional: "[96 48 16]", Equal: "[54 53 53]", Neyman: "[60 60 40]", Congressional: "[60 50 50]"} {
		if got := fmt.Sprint(plan(t, s, Budget{Rows: 160, Method: method}).Sizes); got != want {
			t.Errorf("%s: got %s, want %s", method, got, want)
		}
	}
}

func TestFloor(t *testing.T) {
	text := "k,v\ntiny,1\n"
	for i := range 200 {
		text += fmt.Sprintf("constant,5\nvaried,%d\n", i)
	}
	s := mustMeasure(t, sourceOf(text), specOf("k", "v"))
	for want, budget := range map[string]Budget{"[10 1 109]": {Rows: 120}, "[1 1 118]": {Rows: 120, MinRows: 1}, "[200 1 200]": {Rows: 1e9}, "[3 1 36]": {Share: 0.1}} {
		if got := fmt.Sprint(plan(t, s, budget).Sizes); got != want {
			t.Errorf("%+v: got %s, want %s", budget, got, want)
		}
	}
	_, err := s.Plan(Budget{Rows: 10, MinRows: 5})
	if tooSmall := (*BudgetError)(nil); !errors.As(err, &tooSmall) || tooSmall.Needed != 11 {
		t.Errorf("got %v", err)
	}
}

func TestTargetIsMetAndNoRowIsSpare(t *testing.T) {
	const target = 0.03
	for _, groupBys := range [][][]string{{{"a", "b"}}, {{"a"}, {"b"}}} {
		spec := Spec{GroupBys: groupBys, Aggregates: []Aggregate{{Column: "x"}, {Column: "y"}}}
		s, totals := mustMeasure(t, sourceOf(sales(20000)), spec), map[stats.Draw]int64{}
		for _, draw := range stats.Draws {
			p := plan(t, s, Budget{TargetCV: target, Draw: draw})
			if totals[draw] = p.Rows(); Point(p.Forecasts()).Worst > target*(1+1e-9) {
				t.Errorf("%v, %s: the worst error is %v", groupBys, draw, Point(p.Forecasts()).Worst)
			}
			for c := range p.Sizes {
				if p.Sizes[c]--; p.Sizes[c] > 0 && Point(p.Forecasts()).Worst <= target {
					t.Errorf("%v, %s: stratum %d has a row to spare", groupBys, draw, c)
				}
				p.Sizes[c]++
			}
		}
		smaller := plan(t, s, Budget{Rows: totals[stats.Plain] * 98 / 100, Method: Minimax, Draw: stats.Plain, MinRows: 1})
		if 2*totals[stats.Spread] > totals[stats.Plain] || Point(smaller.Forecasts()).Worst <= target {
			t.Errorf("%v: sizes %v are not the smallest", groupBys, totals)
		}
	}
}
