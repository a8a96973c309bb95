package stratify

import (
	"context"
	"errors"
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
		errs[j+1] = quotas.OtherMeanError(other, len(s.Others))
	}
}

// A Forecast is what a plan promises for the groups of one grouping.
type Forecast struct {
	*Grouping
	// Rows and Drawn count each group's rows in the input and in the sample.
	Rows, Drawn []int64
	errors      []float64
}

func (f *Forecast) aggregates() int { return len(f.Statistics.Spec.Aggregates) }

// Error returns the standard error of a group's mean of the j-th aggregate, relative to its
// mean |x|. Times [stats.Z], it is the error that 95% of samples stay within.
func (f *Forecast) Error(group, j int) float64 {
	return math.Sqrt(f.errors[group*f.aggregates()+j])
}

// Summary returns the mean and the worst of all errors, over groups and aggregates with values.
func (f *Forecast) Summary() (mean, worst float64) {
	point := f.point()
	return point.Mean, point.Worst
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

func (p *Plan) forecast(groupings []*Grouping) []*Forecast {
	errs, counts := p.strataErrors(), p.counts()
	forecasts := make([]*Forecast, len(groupings))
	_ = parallel.ForEach(len(groupings), func(q int) error {
		g := groupings[q]
		forecasts[q] = g.forecastErrors(errs)
		forecasts[q].Rows, forecasts[q].Drawn = g.sum(counts), g.sum(p.Sizes)
		return nil
	})
	return forecasts
}

// strataErrors returns the relative standard error of each aggregate of each stratum.
func (p *Plan) strataErrors() []float64 {
	aggregates := len(p.Spec.Aggregates)
	if aggregates == 0 {
		return nil
	}
	errs := make([]float64, len(p.Strata)*aggregates)
	parallel.Ranges(len(p.Strata), func(from, to int) {
		var quotas stats.Quotas
		for c := from; c < to; c++ {
			p.Strata[c].meanErrors(&quotas, p.Budget.Draw, p.Sizes[c], errs[c*aggregates:])
		}
	})
	return errs
}

// forecastErrors returns a forecast without its counts of rows.
func (g *Grouping) forecastErrors(strataErrors []float64) *Forecast {
	f := &Forecast{Grouping: g, errors: make([]float64, g.Len()*len(g.Statistics.Spec.Aggregates))}
	g.addSquares(f.errors, strataErrors)
	return f
}

// A CurvePoint is the expected relative standard error at one budget, over all groupings.
type CurvePoint struct {
	Rows int64
	// Mean and Worst are those of all aggregates together, and Aggregates has each one's own.
	Mean, Worst float64
	Aggregates  []Accuracy
}

// Point returns the mean and the worst error of the forecasts of one plan.
func Point(forecasts []*Forecast) CurvePoint {
	point, _ := pointOf(len(forecasts), func(q int) (*Forecast, error) { return forecasts[q], nil })
	point.Rows = allocate.Sum(forecasts[0].Drawn)
	return point
}

// pointOf sums up so many forecasts, and keeps none of them.
func pointOf(count int, forecast func(q int) (*Forecast, error)) (point CurvePoint, err error) {
	each := make([]CurvePoint, count)
	err = parallel.ForEach(count, func(q int) error {
		f, err := forecast(q)
		if err == nil {
			each[q] = f.point()
		}
		return err
	})
	if err != nil {
		return point, err
	}
	point.Aggregates = make([]Accuracy, len(each[0].Aggregates))
	for _, own := range each {
		point.Mean += own.Mean / float64(count)
		point.Worst = max(point.Worst, own.Worst)
		for j, accuracy := range own.Aggregates {
			point.Aggregates[j].add(accuracy, count)
		}
	}
	return point, nil
}

// Curve returns the errors of a draw at budgets from an eighth of the plan's to 32 times it,
// as far as those are possible and leave a choice. It reports to [Run.Planning].
func (p *Plan) Curve(ctx context.Context, draw stats.Draw, run Run) ([]CurvePoint, error) {
	budget := p.asked
	budget.Share, budget.TargetCV, budget.Draw = 0, 0, draw
	if budget.Method == "" && p.asked.TargetCV > 0 {
		budget.Method = Minimax
	}
	if budget.RowsEach > 0 {
		budget.RowsEach, budget.Method = 0, Equal
	}
	var sizes []int64
	for power := -3; power <= 5 && len(p.Spec.Aggregates) > 0; power++ {
		if size := int64(math.Ldexp(float64(p.Rows()), power)); size > 0 && size < p.Report.Rows {
			sizes = append(sizes, size)
		}
	}
	var curve []CurvePoint
	for i, size := range sizes {
		budget.Rows = size
		point, err := p.pointAt(task{ctx, run.Planning}.part(i, len(sizes)), budget)
		if _, isTooSmall := errors.AsType[*BudgetError](err); isTooSmall {
			continue
		}
		if err != nil {
			return nil, err
		}
		curve = append(curve, point)
	}
	return curve, nil
}

func (s *Statistics) pointAt(work task, budget Budget) (CurvePoint, error) {
	plan, err := s.plan(work, budget)
	if err != nil {
		return CurvePoint{}, err
	}
	groupings, errs := s.Groupings(), plan.strataErrors()
	point, err := pointOf(len(groupings), func(q int) (*Forecast, error) {
		return groupings[q].forecastErrors(errs), work.reach(1, 1)
	})
	point.Rows = plan.Rows()
	return point, err
}
