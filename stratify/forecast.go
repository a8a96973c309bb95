package stratify

import (
	"math"

	"example.com/strata/internal/base/parallel"
	"example.com/strata/stats"
	"example.com/strata/stratify/internal/allocate"
)

// meanErrors sets errs to the relative standard error of each aggregate's mean in a stratum.
func (s *Stratum) meanErrors(quotas *stats.Quotas, draw stats.Draw, size int64, errs []float64) {
	quotas.Share(&s.Population, draw, size)
	errs[0] = quotas.MeanError()
	for j, other := range s.Others {
		errs[j+1] = quotas.OtherMeanError(other)
	}
}

// A Forecast is what a plan promises for the groups of one grouping.
type Forecast struct {
	*Grouping
	// Rows and Drawn count each group's rows in the input and in the sample.
	Rows, Drawn []int64
	errors      []float64
}

// Aggregates returns how many aggregates there are.
func (f *Forecast) Aggregates() int { return len(f.Statistics.Spec.Aggregates) }

// Error returns the standard error of a group's mean of the j-th aggregate, relative to its
// mean |x|. Times [stats.Z], it is the error that 95% of samples stay within.
func (f *Forecast) Error(group, j int) float64 {
	return math.Sqrt(f.errors[group*f.Aggregates()+j])
}

// Summary returns the mean and the worst of all errors, over groups and aggregates with values.
func (f *Forecast) Summary() (mean, worst float64) {
	count := 0
	for group := range f.Len() {
		for j := range f.Aggregates() {
			if f.Total(group, j).Count > 0 {
				mean, worst, count = mean+f.Error(group, j), max(worst, f.Error(group, j)), count+1
			}
		}
	}
	return mean / float64(max(count, 1)), worst
}

// Forecasts returns the expected errors of each grouping under the plan's draw.
func (p *Plan) Forecasts() []*Forecast { return p.forecast(p.Groupings()) }

// StrataForecast returns the forecast in which each stratum is a group. It is taken from the
// plan's forecasts if they have it.
func (p *Plan) StrataForecast(forecasts []*Forecast) *Forecast {
	for _, f := range forecasts {
		if f.of == nil {
			return f
		}
	}
	return p.forecast([]*Grouping{p.grouping(p.Spec.Keys)})[0]
}

func (p *Plan) forecast(groupings []*Grouping) (forecasts []*Forecast) {
	aggregates := len(p.Spec.Aggregates)
	errs := make([]float64, len(p.Strata)*aggregates)
	parallel.Ranges(len(p.Strata), func(from, to int) {
		var quotas stats.Quotas
		for c := from; c < to; c++ {
			p.Strata[c].meanErrors(&quotas, p.Budget.Draw, p.Sizes[c], errs[c*aggregates:])
		}
	})
	for _, g := range groupings {
		f := &Forecast{g, make([]int64, g.Len()), make([]int64, g.Len()), make([]float64, g.Len()*aggregates)}
		for c := range p.Strata {
			f.Rows[g.Of(c)] += p.Strata[c].Rows
			f.Drawn[g.Of(c)] += p.Sizes[c]
			g.addSquares(f.errors, c, errs[c*aggregates:(c+1)*aggregates], 1)
		}
		forecasts = append(forecasts, f)
	}
	return forecasts
}

// addSquares adds sign times a stratum's part to its group's squared relative errors.
func (g *Grouping) addSquares(squares []float64, stratum int, errs []float64, sign float64) {
	for j, err := range errs {
		part := g.share(stratum, j) * err
		squares[g.Of(stratum)*len(errs)+j] += float64(sign * part * part)
	}
}

// A CurvePoint is the expected relative standard error at one budget, over all groupings.
type CurvePoint struct {
	Rows        int64
	Mean, Worst float64
}

// Point returns the mean and the worst error of the forecasts of one plan.
func Point(forecasts []*Forecast) CurvePoint {
	point := CurvePoint{Rows: allocate.Sum(forecasts[0].Drawn)}
	for _, f := range forecasts {
		mean, worst := f.Summary()
		point.Mean, point.Worst = point.Mean+mean/float64(len(forecasts)), max(point.Worst, worst)
	}
	return point
}

// Curve returns the errors of a draw at budgets from an eighth of the plan's to 32 times it,
// as far as those are possible and leave a choice.
func (p *Plan) Curve(draw stats.Draw) (curve []CurvePoint) {
	budget := p.asked
	budget.Share, budget.TargetCV, budget.Draw = 0, 0, draw
	if budget.Method == "" && p.asked.TargetCV > 0 {
		budget.Method = Minimax
	}
	for power := -3; power <= 5; power++ {
		budget.Rows = int64(math.Ldexp(float64(p.Rows()), power))
		if other, err := p.Plan(budget); err == nil && budget.Rows < p.Report.Rows {
			curve = append(curve, Point(other.Forecasts()))
		}
	}
	return curve
}
