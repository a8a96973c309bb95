package expr

import (
	"math"

	"example.com/strata/internal/base/value"
)

func init() {
	floats := map[string]func(float64) float64{"sqrt": math.Sqrt, "exp": math.Exp, "ln": math.Log, "log": log10, "log10": log10, "log2": math.Log2}
	for name, f := range floats {
		functions[name] = function{1, 1, 0, func(at place, args []*node) *node {
			x := asFloat(at, args[0])
			return floatNode(at, value.Float64Type, func(row int) float64 { return f(x.Floats[row]) }, x)
		}}
	}
	functions["pow"] = function{2, 2, 0, power}
	functions["power"] = functions["pow"]
	functions["abs"] = function{1, 1, 0, absolute}
	functions["sign"] = function{1, 1, 0, sign}
	functions["round"] = function{1, 2, 0, round}
	functions["floor"] = wholeFunction(math.Floor, roundsDown, false)
	functions["ceil"] = wholeFunction(math.Ceil, roundsUp, false)
	functions["ceiling"] = functions["ceil"]
	functions["trunc"] = wholeFunction(math.Trunc, truncates, true)
}

// log10 is exact for powers of ten, where [math.Log10] is not, so that floor(log(1000)) is 3.
func log10(x float64) float64 {
	logarithm := math.Log10(x)
	if whole := math.Round(logarithm); math.Abs(whole) < 400 && math.Pow10(int(whole)) == x {
		return whole
	}
	return logarithm
}

func power(at place, args []*node) *node {
	x, y := asFloat(at, args[0]), asFloat(at, args[1])
	return floatNode(at, value.Float64Type, func(row int) float64 { return math.Pow(x.Floats[row], y.Floats[row]) }, x, y)
}

func absolute(at place, args []*node) *node {
	x := asNumber(at, args[0])
	return partial(at, x.Type, outOfRange, func(n *node, row int) bool {
		switch x.Type.Kind {
		case value.Float:
			n.Floats[row] = math.Abs(x.Floats[row])
		case value.Decimal:
			n.Decimals[row] = x.Decimals[row].Abs()
		default:
			n.Integers[row] = max(x.Integers[row], -x.Integers[row])
			return n.Integers[row] >= 0
		}
		return true
	}, x)
}

func sign(at place, args []*node) *node {
	x := asFloat(at, args[0])
	return integerNode(at, value.Int64Type, func(row int) int64 { return bit(x.Floats[row] > 0) - bit(x.Floats[row] < 0) }, x)
}

func wholeFunction(ofFloat func(float64) float64, ofDecimal rounding, keepsIntegers bool) function {
	return function{1, 1, 0, func(at place, args []*node) *node {
		x := asNumber(at, args[0])
		switch {
		case x.Type.Kind == value.Decimal:
			return partial(at, decimalType(0), "", func(n *node, row int) bool {
				n.Decimals[row] = dropDigits(x.Decimals[row], x.Type.Scale, ofDecimal)
				return true
			}, x)
		case x.Type.Kind == value.Float:
			return floatNode(at, x.Type, func(row int) float64 { return ofFloat(x.Floats[row]) }, x)
		case keepsIntegers:
			return x
		}
		return asFloat(at, x)
	}}
}

// round takes halves away from zero.
func round(at place, args []*node) *node {
	x, digits := asNumber(at, args[0]), 0
	if len(args) > 1 {
		digits = args[1].constantInteger()
	}
	switch {
	case x.Type.Kind == value.Float:
		return floatNode(at, x.Type, func(row int) float64 { return roundFloat(x.Floats[row], digits) }, x)
	case digits >= x.Type.Scale:
		return x
	case x.Type.Kind == value.Integer:
		return cast(at, roundDecimal(at, convert(x, decimalType(0)), digits), x.Type)
	}
	return roundDecimal(at, x, digits)
}

// roundFloat rounds the exact value of x. That of 0.15 is just below a half, though 0.15 * 10 is one.
func roundFloat(x float64, digits int) float64 {
	unit := math.Pow10(max(digits, -digits))
	scaled := float64(x * unit)
	lost := math.FMA(x, unit, -scaled)
	if digits < 0 {
		scaled = x / unit
		lost = math.FMA(-scaled, unit, x)
	}
	// Such a value has no digit left to round.
	if !(math.Abs(scaled) < 1<<53) {
		return x
	}
	whole := math.Round(scaled)
	if math.Abs(whole-scaled) == 0.5 && lost != 0 && math.Signbit(lost) != math.Signbit(x) {
		whole = math.Trunc(scaled)
	}
	switch {
	case digits >= 0:
		return whole / unit
	case whole == 0:
		return whole
	}
	return whole * unit
}

func roundDecimal(at place, x *node, digits int) *node {
	return partial(at, decimalType(max(digits, 0)), outOfRange, func(n *node, row int) (fits bool) {
		n.Decimals[row], fits = rescale(dropDigits(x.Decimals[row], x.Type.Scale-digits, roundsAway), max(-digits, 0))
		return fits
	}, x)
}
