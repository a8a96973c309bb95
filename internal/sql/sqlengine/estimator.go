//go:build cgo

package sqlengine

import (
	"slices"

	"example.com/strata/stats"
)

const (
	// estimateFunction takes a request's code, a row's number, and its value or NaN.
	estimateFunction = "strata_estimate"
	rowColumn        = "_strata_row"
)

type part int

const (
	centre part = iota
	low
	high
)

// A request says what a call of estimateFunction is to compute.
type request struct {
	sample    int
	statistic stats.Statistic
	column    stats.Column
	// whole is 1 if every group is made of whole strata.
	whole int
	part  part
}

func (r request) code() int {
	return r.sample<<8 | int(r.statistic)<<6 | int(r.column)<<4 | r.whole<<2 | int(r.part)
}

func requestOf(code int) request {
	return request{code >> 8, stats.Statistic(code >> 6 & 3), stats.Column(code >> 4 & 3), code >> 2 & 1, part(code & 3)}
}

// An estimator gathers a group's rows for the stats package.
type estimator struct {
	engine       *Engine
	code         int
	observations []stats.Observation
}

func (e *estimator) add(args []vector, row int) error {
	e.code = int(*at[int64](args[0], row))
	e.observations = append(e.observations, stats.Observation{Row: int(*at[int64](args[1], row)), Value: *at[float64](args[2], row)})
	return nil
}

func (e *estimator) merge(from accumulator) error {
	other := from.(*estimator)
	e.code, e.observations = other.code, append(e.observations, other.observations...)
	return nil
}

func (e *estimator) result() (any, error) {
	r := requestOf(e.code)
	s := e.engine.samples[r.sample]
	var estimate stats.Estimate
	if r.whole == 1 {
		strata := make([]int, len(e.observations))
		for i, o := range e.observations {
			strata[i] = s.strata[o.Row]
		}
		slices.Sort(strata)
		estimate = s.estimator.EstimateStrata(r.statistic, r.column, slices.Compact(strata), e.observations)
	} else {
		estimate = s.estimator.Estimate(r.statistic, r.column, e.observations)
	}
	return [...]float64{centre: estimate.Value, low: estimate.Low, high: estimate.High}[r.part], nil
}
