package expr

import (
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"example.com/strata/internal/base/value"
)

// Timestamps with a zone are taken in UTC, so that every machine gives the same result.

func timeOfDay(days int64) time.Time { return time.Unix(days*secondsPerDay, 0).UTC() }

func dayOf(year int, month time.Month, day int) int64 {
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC).Unix() / secondsPerDay
}

func quarterOf(t time.Time) int { return (int(t.Month()) + 2) / 3 }

func isoWeekday(t time.Time) int { return (int(t.Weekday())+6)%7 + 1 }

func isoWeek(t time.Time) int {
	_, week := t.ISOWeek()
	return week
}

func isoYear(t time.Time) int {
	year, _ := t.ISOWeek()
	return year
}

func weekday(t time.Time) int { return int(t.Weekday()) }

var dayParts = map[string]func(time.Time) int{
	"year": time.Time.Year, "quarter": quarterOf, "month": func(t time.Time) int { return int(t.Month()) }, "day": time.Time.Day,
	"week": isoWeek, "isoyear": isoYear, "isodow": isoWeekday, "dayofweek": weekday, "dayofyear": time.Time.YearDay,
}

// clockUnits has the microseconds of each unit within a day, and how many of it make the next.
var clockUnits = map[string]struct{ micros, count int64 }{
	"hour": {3600 * microsPerSecond, 24}, "minute": {60 * microsPerSecond, 60}, "second": {microsPerSecond, 60},
}

// firstDays gives the day on which a longer unit starts.
var firstDays = map[string]func(time.Time) int64{
	"year":    func(t time.Time) int64 { return dayOf(t.Year(), time.January, 1) },
	"quarter": func(t time.Time) int64 { return dayOf(t.Year(), time.Month(3*quarterOf(t)-2), 1) },
	"month":   func(t time.Time) int64 { return dayOf(t.Year(), t.Month(), 1) },
	"week":    func(t time.Time) int64 { return dayOf(t.Year(), t.Month(), t.Day()+1-isoWeekday(t)) },
	"day":     func(t time.Time) int64 { return dayOf(t.Date()) },
}

// unitsPerYear is for the units whose length varies.
var unitsPerYear = map[string]int{"year": 1, "quarter": 4, "month": 12}

func partNames() []string {
	return slices.Concat(slices.Sorted(maps.Keys(dayParts)), slices.Sorted(maps.Keys(clockUnits)), []string{"epoch"})
}

func init() {
	for _, name := range partNames() {
		functions[name] = function{1, 1, 0, func(at place, args []*node) *node { return datePart(at, name, args[0]) }}
	}
	functions["date_part"] = function{2, 2, 0, func(at place, args []*node) *node {
		return datePart(at, unitOf(args[0], partNames()), args[1])
	}}
	functions["date_trunc"] = function{2, 2, 0, dateTrunc}
	functions["date_diff"] = function{3, 3, 0, dateDiff}
	functions["datediff"] = functions["date_diff"]
	functions["to_timestamp"] = function{1, 1, 0, func(at place, args []*node) *node {
		return fromEpoch(at, asFloat(at, args[0]), microsPerSecond, instantType)
	}}
	functions["epoch_ms"] = function{1, 1, 0, func(at place, args []*node) *node {
		return fromEpoch(at, asInteger(at, args[0]), microsPerSecond/1000, timestampType)
	}}
}

var (
	units       = []string{"year", "quarter", "month", "week", "day", "hour", "minute", "second"}
	unitAliases = map[string]string{"dow": "dayofweek", "doy": "dayofyear"}
)

func unitOf(n *node, known []string) string {
	name := strings.TrimSuffix(strings.ToLower(n.constantText()), "s")
	if alias, ok := unitAliases[name]; ok {
		name = alias
	}
	if !slices.Contains(known, name) {
		n.refuse("this must be one of %s", strings.Join(known, ", "))
	}
	return name
}

// byDay returns a node whose value depends on the day of a date or a timestamp alone. It works out
// each day once, since a column has few.
func byDay(at place, t value.Type, x *node, valueOf func(time.Time) int64) *node {
	type entry struct{ day, value int64 }
	var known []entry
	n := newNode(at, t, x)
	n.run = func() {
		// A power of two that holds eleven years, or less for a few rows.
		if size := min(4096, 1<<min(len(n.Integers), 12)); len(known) < size {
			known = slices.Repeat([]entry{{0, valueOf(timeOfDay(0))}}, size)
		}
		isTimestamp, mask := x.Type.Kind == value.Timestamp, int64(len(known)-1)
		for row, day := range x.Integers[:len(n.Integers)] {
			if isTimestamp {
				day, _ = value.FloorDivide(day, microsPerDay)
			}
			e := &known[day&mask]
			if e.day != day {
				*e = entry{day, valueOf(timeOfDay(day))}
			}
			n.Integers[row] = e.value
		}
	}
	return n
}

func datePart(at place, name string, x *node) *node {
	if part := dayParts[name]; part != nil {
		x = asMoment(at, x)
		n := byDay(at, value.Int64Type, x, func(t time.Time) int64 { return int64(part(t)) })
		n.isMonotone = x.isMonotone && name == "year"
		return n
	}
	x = asTimestamp(at, x)
	unit, isOfClock := clockUnits[name]
	if !isOfClock {
		return floatNode(at, value.Float64Type, func(row int) float64 { return float64(x.Integers[row]) / microsPerSecond }, x)
	}
	return integerNode(at, value.Int64Type, func(row int) int64 {
		_, micros := value.FloorDivide(x.Integers[row], microsPerDay)
		return micros / unit.micros % unit.count
	}, x)
}

func dateTrunc(at place, args []*node) *node {
	name, x := unitOf(args[0], units), asTimestamp(at, args[1])
	var n *node
	if first := firstDays[name]; first != nil {
		n = byDay(at, x.Type, x, func(t time.Time) int64 { return first(t) * microsPerDay })
	} else {
		size := clockUnits[name].micros
		n = integerNode(at, x.Type, func(row int) int64 {
			count, _ := value.FloorDivide(x.Integers[row], size)
			return count * size
		}, x)
	}
	n.isMonotone = x.isMonotone
	return n
}

// dateDiff counts the boundaries between two moments. For weeks it counts whole seven days.
func dateDiff(at place, args []*node) *node {
	name := unitOf(args[0], units)
	count := func(x *node) *node {
		if perYear, varies := unitsPerYear[name]; varies {
			return byDay(at, value.Int64Type, x, func(t time.Time) int64 { return int64(t.Year()*perYear + (int(t.Month())-1)*perYear/12) })
		}
		size := int64(microsPerDay)
		if unit, isOfClock := clockUnits[name]; isOfClock {
			size = unit.micros
		}
		return integerNode(at, value.Int64Type, func(row int) int64 {
			count, _ := value.FloorDivide(x.Integers[row], size)
			return count
		}, x)
	}
	difference := integerArithmetic(at, "-", count(asTimestamp(at, args[2])), count(asTimestamp(at, args[1])))
	if name == "week" {
		return integerArithmetic(at, "//", difference, integerConstant(at, value.Int64Type, 7))
	}
	return difference
}

// fromEpoch makes a timestamp of a count of units, each of so many microseconds, since 1970.
func fromEpoch(at place, x *node, micros int64, t value.Type) *node {
	return partial(at, t, outOfRange, func(n *node, row int) (fits bool) {
		if x.Type.Kind == value.Integer {
			n.Integers[row], fits = multiply(x.Integers[row], micros)
			return fits
		}
		ticks := math.RoundToEven(x.Floats[row] * float64(micros))
		n.Integers[row] = int64(ticks)
		return math.Abs(ticks) < 1<<63
	}, x)
}
