package stats

import (
	"math"
)

// A Statistic is an aggregate that a sample can estimate.
type Statistic int

// The statistics. As in SQL, they leave out missing values.
const (
	Sum Statistic = iota
	Count
	Mean
)

// An Estimate is a value for the whole population, with a [Confidence] interval.
// Low and High are NaN if no honest interval can be given, and equal only if Value is certain.
// Value is NaN if the sample has no value to sum or average, and infinite if it overflows.
type Estimate struct {
	Value, StdErr, Low, High float64
	// Rows is the number of sample rows that it rests on.
	Rows int
	// LongTail says that there is no interval because the column's tail is too long for so few rows.
	LongTail bool
}

// Known reports whether there is an interval.
func (e Estimate) Known() bool { return !math.IsNaN(e.Low) }

func certain(value float64, rows int) Estimate {
	return Estimate{Value: value, Low: value, High: value, Rows: rows}
}

func unknown(value float64, rows int) Estimate {
	return Estimate{Value: value, StdErr: math.NaN(), Low: math.NaN(), High: math.NaN(), Rows: rows}
}

// A Column says what is known of the values that are aggregated.
type Column int

const (
	// OtherColumn is any column or expression; only the sample tells of it.
	OtherColumn Column = iota
	// BandedColumn is the column whose values pass 1 counted in bands.
	BandedColumn
	// EveryRow counts rows, as COUNT(*) does.
	EveryRow
)

// An Observation is the value of a sample row that belongs to a group and passes a filter.
type Observation struct {
	Row   int
	Value float64
}

// Exact returns a statistic over whole strata from their summaries alone. Its interval has no width.
func Exact(statistic Statistic, strata []int, summary func(stratum int) Summary) Estimate {
	var count, greatest float64
	for _, stratum := range strata {
		s := summary(stratum)
		count += float64(s.Count)
		greatest = max(greatest, s.MeanAbs)
	}
	if statistic == Count {
		return certain(count, 0)
	}
	if count == 0 {
		return unknown(math.NaN(), 0)
	}
	if statistic == Mean && len(strata) == 1 {
		return certain(summary(strata[0]).Mean, 0)
	}
	// In this unit no partial sum overflows, so a mean is right even where the sum is too large.
	unit := unitFor(greatest)
	var total compensated
	for _, stratum := range strata {
		if s := summary(stratum); math.IsInf(s.Sum, 0) {
			total.add(s.Mean / unit * float64(s.Count))
		} else {
			total.add(s.Sum / unit)
		}
	}
	if statistic == Mean {
		return certain(total.value()/count*unit, 0)
	}
	return certain(total.value()*unit, 0)
}

// unitFor returns a power of two near a magnitude. Dividing by it rounds nothing.
func unitFor(magnitude float64) float64 {
	_, exponent := math.Frexp(magnitude)
	return math.Ldexp(1, exponent-1)
}

// A compensated sum carries what each addition rounds away (Neumaier, 1974).
type compensated struct{ sum, lost float64 }

func (c *compensated) add(x float64) {
	sum := c.sum + x
	if math.Abs(c.sum) >= math.Abs(x) {
		c.lost += (c.sum - sum) + x
	} else {
		c.lost += (x - sum) + c.sum
	}
	c.sum = sum
}

func (c *compensated) value() float64 { return c.sum + c.lost }

// Value estimates a statistic from the rows that match, without an interval.
func (s *Sample) Value(statistic Statistic, observations []Observation) float64 {
	d := s.newDomain(statistic, observations, 0)
	return d.value * d.unit
}

// Estimate estimates a statistic over the rows of any group and filter, which may cross strata.
// The observations are the sample's rows that match, each once, in any order.
//
// Each call takes time in proportion to the sample. For many groups, and for the narrower
// intervals that come of knowing more, prepare a [Variable] and its [Scope].
func (s *Sample) Estimate(statistic Statistic, column Column, observations []Observation) Estimate {
	return s.variableOf(column, observations).Within(nil).Estimate(statistic, observations)
}

func (s *Sample) variableOf(column Column, observations []Observation) *Variable {
	values := make([]float64, len(s.rows))
	if column == BandedColumn {
		for i, row := range s.rows {
			values[i] = row.Banded
		}
		return s.Variable(values, func(stratum int) Summary { return s.populations[stratum].Values })
	}
	if column == EveryRow {
		return s.Ones()
	}
	for i := range values {
		values[i] = math.NaN()
	}
	for _, o := range observations {
		values[o.Row] = o.Value
	}
	return s.Variable(values, nil)
}

// EstimateStrata gives the weighted statistic of the rows drawn from whole strata. For
// [BandedColumn] and [EveryRow], its error follows from pass 1 and not from the sample, so it is
// known even for one row. The true answer is then that of [Exact].
func (s *Sample) EstimateStrata(statistic Statistic, column Column, strata []int, observations []Observation) Estimate {
	if column == OtherColumn {
		return s.variableOf(column, observations).Within(strata).For(Groups{AreWhole: true}).Estimate(statistic, observations)
	}
	d := s.newDomain(statistic, observations, 0)
	value := d.value * d.unit
	if len(d.matches) == 0 {
		return unknown(value, 0)
	}
	stdErr := s.plannedError(statistic, column, strata)
	return Estimate{Value: value, StdErr: stdErr, Low: value - Z*stdErr, High: value + Z*stdErr, Rows: len(d.matches)}
}

// plannedError is the standard error that the bands predict.
func (s *Sample) plannedError(statistic Statistic, column Column, strata []int) float64 {
	var present, mean, scale float64
	for _, stratum := range strata {
		if values := s.populations[stratum].Values; values.Count > 0 {
			present += float64(values.Count)
			mean += (values.Mean - mean) * (float64(values.Count) / present)
			scale = max(scale, values.MeanAbs)
		}
	}
	if scale == 0 || statistic == Count {
		scale = 1
	}
	var quotas Quotas
	variance := 0.0
	for _, stratum := range strata {
		p := &s.populations[stratum]
		y := linear{slope: p.Values.MeanAbs / scale}
		switch {
		case column == EveryRow:
			y = linear{offset: 1, missing: 1}
		case statistic == Count:
			y = linear{offset: 1}
		case statistic == Mean:
			y = linear{slope: y.slope / present, offset: -mean / scale / present}
		}
		quotas.Share(p, s.draw, s.strata[stratum].size())
		variance += quotas.totalVariance(y)
	}
	return scale * math.Sqrt(variance)
}
