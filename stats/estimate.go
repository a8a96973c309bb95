package stats

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"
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
// StdErr, Low and High are NaN if the error cannot be estimated, and Value is NaN if the
// sample has no value to sum or average.
type Estimate struct {
	Value, StdErr, Low, High float64
	// Rows is the number of sample rows that it rests on.
	Rows int
}

// Known reports whether the error could be estimated.
func (e Estimate) Known() bool { return !math.IsNaN(e.StdErr) }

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

// A Row is one row of a sample.
type Row struct {
	// Stratum indexes the sample's populations.
	Stratum int
	Weight  float64
	// Banded is the row's value of the banded column. [Plain] samples may leave it out.
	Banded float64
}

// An Observation is the value of a sample row that belongs to a group and passes a filter.
type Observation struct {
	Row   int
	Value float64
}

// A Sample estimates aggregates of its population. It is safe for concurrent use.
type Sample struct {
	draw        Draw
	populations []Population
	rows        []Row
	sizes       []int64
	// rank orders the rows of a stratum by band; a row that was certain to be drawn has -1.
	rank   []int32
	ranked []int32 // for each stratum, how many rows have a rank
}

// NewSample prepares estimates from rows that were drawn from the populations. For a [Plain]
// sample that is queried as [OtherColumn], a population needs nothing but Rows.
func NewSample(draw Draw, populations []Population, rows []Row) (*Sample, error) {
	s := &Sample{draw, populations, rows, make([]int64, len(populations)), make([]int32, len(rows)), make([]int32, len(populations))}
	type place struct {
		stratum, row int32
		band, tie    uint64
	}
	places := make([]place, 0, len(rows))
	for i, row := range rows {
		if row.Stratum < 0 || row.Stratum >= len(populations) || !(row.Weight >= 1) {
			return nil, fmt.Errorf("sample row %d has stratum %d and weight %g", i+1, row.Stratum, row.Weight)
		}
		s.sizes[row.Stratum]++
		if s.rank[i] = -1; row.Weight > 1 {
			// Within a band the order must be arbitrary: that of the input may follow a filter.
			p := &populations[row.Stratum]
			band, tie := BandOf(row.Banded, p.Shift()), scramble(uint64(i))|1<<63
			if band == MissingBand {
				band, tie = p.meanBand(), tie&^(1<<63) // where it competed for its place
			}
			places = append(places, place{int32(row.Stratum), int32(i), band, tie})
		}
	}
	slices.SortFunc(places, func(a, b place) int {
		return cmp.Or(cmp.Compare(a.stratum, b.stratum), cmp.Compare(a.band, b.band), cmp.Compare(a.tie, b.tie))
	})
	for _, p := range places {
		s.rank[p.row] = s.ranked[p.stratum]
		s.ranked[p.stratum]++
	}
	for stratum, size := range s.sizes {
		if size == 0 || size > populations[stratum].Rows {
			return nil, fmt.Errorf("the sample has %d of the %d rows of stratum %d", size, populations[stratum].Rows, stratum+1)
		}
	}
	return s, nil
}

func scramble(x uint64) uint64 {
	x *= 0x9e3779b97f4a7c15
	return (x ^ x>>29) * 0xbf58476d1ce4e5b9
}

// Estimate estimates a statistic over the rows of any group and filter, which may cross strata.
// The observations are the sample's rows that match, each once, in any order.
//
// The standard error is the linearised one of stratified sampling. Under [Spread] and [Tail] it
// is taken from differences between rows of neighbouring bands, as for systematic samples.
// For [BandedColumn] the interval also allows for extreme values that the bands know of but
// the matching rows lack, and so is asymmetric.
func (s *Sample) Estimate(statistic Statistic, column Column, observations []Observation) Estimate {
	d := s.newDomain(statistic, observations)
	var variance, population, excessWeight float64
	constant := column == BandedColumn && statistic == Mean
	d.eachStratum(func(stratum int, observations []Observation) {
		p := &s.populations[stratum]
		variance += d.stratumVariance(stratum, observations)
		population += float64(p.Rows)
		excessWeight += float64(len(observations)) * (float64(p.Rows)/float64(s.sizes[stratum]) - 1)
		constant = constant && p.Values.Count > 0 && p.Values.Min == d.value && p.Values.Max == d.value
	})
	count := len(d.observations)
	e := Estimate{Value: d.value, StdErr: math.Sqrt(variance), Rows: count}
	switch {
	case count > 0 && (excessWeight == 0 || constant):
		// The strata seen were taken whole, or have but one value.
		return Estimate{d.value, 0, d.value, d.value, count}
	case count == 0 || math.IsNaN(variance) || count < 2 && statistic != Count:
		return d.unknown()
	}
	if statistic == Count {
		// Wilson's interval, which keeps a width when all rows, or very few, match.
		step := Z * Z * excessWeight / float64(count)
		centre, half := d.value+step*(0.5-min(d.value/population, 1)), math.Sqrt(Z*Z*variance+step*step/4)
		e.Low, e.High = max(centre-half, float64(count)), centre+half
		return e
	}
	var below, above float64
	if column == BandedColumn {
		below, above = d.unseenTails()
	}
	if variance <= 1e-24*d.value*d.value && below+above == 0 {
		return d.unknown()
	}
	t := distuv.StudentsT{Sigma: 1, Nu: float64(count - 1)}.Quantile((1 + Confidence) / 2)
	e.Low, e.High = d.value-t*math.Sqrt(variance+below), d.value+t*math.Sqrt(variance+above)
	return e
}

// EstimateStrata estimates a statistic over whole strata, without a filter. For [BandedColumn]
// and [EveryRow], the error follows from pass 1 and not from the sample, so it is known even
// for one row, and does not shrink when the sample happens to miss the outliers.
func (s *Sample) EstimateStrata(statistic Statistic, column Column, strata []int, observations []Observation) Estimate {
	if column == OtherColumn {
		return s.Estimate(statistic, column, observations)
	}
	d := s.newDomain(statistic, observations)
	if len(d.observations) == 0 {
		return d.unknown()
	}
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
		quotas.Share(p, s.draw, s.sizes[stratum])
		variance += quotas.totalVariance(y)
	}
	stdErr := scale * math.Sqrt(variance)
	return Estimate{d.value, stdErr, d.value - Z*stdErr, d.value + Z*stdErr, len(d.observations)}
}
