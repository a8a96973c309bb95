package report

import (
	"math"
	"strconv"
)

// maxTicks is as many labels as fit side by side on a phone.
const maxTicks = 6

type scale int

const (
	// middle puts everything halfway, as in a lane.
	middle scale = iota
	// linear always has a tick at 0, and whole has no ticks between whole numbers.
	linear
	whole
	logarithmic
	// unmarked is linear without ticks.
	unmarked
)

// An axis places values from least to most along one side of a chart.
type axis struct {
	Label string
	Ticks []tick

	scale       scale
	least, most float64
}

type tick struct {
	Value float64
	Label string
}

// Percent says how far along the axis a value lies.
func (a axis) Percent(value float64) float64 {
	switch a.scale {
	case middle:
		return 50
	case logarithmic:
		return 100 * math.Log(value/a.least) / math.Log(a.most/a.least)
	}
	return 100 * (value - a.least) / (a.most - a.least)
}

// fit sets the range and the ticks for values from least to most.
func (a *axis) fit(least, most float64) {
	var values []float64
	switch a.scale {
	case middle:
	case unmarked:
		a.least, a.most = least-1, most+1
	case logarithmic:
		// This margin leaves room for a tick around even a single value.
		const margin = 1.5
		a.least, a.most = least/margin, most*margin
		values = logarithmicTicks(a.least, a.most)
	default:
		values = linearTicks(min(least, 0), max(most, 0), a.scale == whole)
		a.least, a.most = values[0], values[len(values)-1]
	}
	for _, value := range values {
		a.Ticks = append(a.Ticks, tick{value, shortNumber(value)})
	}
}

// linearTicks returns the multiples of the smallest round step that span a range around 0 with few ticks.
func linearTicks(least, most float64, onlyWhole bool) (ticks []float64) {
	if least == most {
		most = 1
	}
	power := int(math.Floor(math.Log10((most - least) / maxTicks)))
	if onlyWhole {
		power = max(power, 0)
	}
	for ; ; power++ {
		for _, digit := range []float64{1, 2, 5} {
			step := digit * math.Pow10(power)
			first, last := int(math.Floor(least/step)), int(math.Ceil(most/step))
			if last-first >= maxTicks {
				continue
			}
			for i := first; i <= last; i++ {
				ticks = append(ticks, float64(i)*step)
			}
			return ticks
		}
	}
}

// logarithmicTicks returns the most round numbers of a range that fit.
func logarithmicTicks(least, most float64) (ticks []float64) {
	within := func(stride int, digits ...float64) (ticks []float64) {
		for power := int(math.Floor(math.Log10(least))); math.Pow10(power) <= most; power++ {
			for _, digit := range digits {
				if value := digit * math.Pow10(power); power%stride == 0 && least <= value && value <= most {
					ticks = append(ticks, value)
				}
			}
		}
		return ticks
	}
	for _, digits := range [][]float64{{1, 2, 3, 5}, {1, 2, 5}, {1, 3}} {
		if ticks = within(1, digits...); len(ticks) <= maxTicks {
			return ticks
		}
	}
	for stride := 1; len(ticks) > maxTicks; stride++ {
		ticks = within(stride, 1)
	}
	return ticks
}

// shortNumber writes a round number in few characters, such as 20k.
func shortNumber(value float64) string {
	for _, unit := range []struct {
		size   float64
		suffix string
	}{{1e9, "G"}, {1e6, "M"}, {1e3, "k"}} {
		if size := math.Abs(value); size >= unit.size && size < 1000*unit.size {
			return strconv.FormatFloat(value/unit.size, 'g', 3, 64) + unit.suffix
		}
	}
	return strconv.FormatFloat(value, 'g', 3, 64)
}
