package expr

import (
	"math"
	"math/bits"

	"github.com/apache/arrow/go/v17/arrow/decimal128"

	"example.com/strata/internal/base/value"
)

func init() {
	for _, op := range []string{"+", "-", "*", "/", "//", "%"} {
		operators[op] = function{2, 2, 0, func(at place, args []*node) *node { return arithmetic(at, op, args[0], args[1]) }}
	}
	operators["unary +"] = function{1, 1, 0, func(at place, args []*node) *node { return asNumber(at, args[0]) }}
	operators["unary -"] = function{1, 1, 0, func(at place, args []*node) *node {
		return arithmetic(at, "*", asNumber(at, args[0]), integerConstant(at, value.Int64Type, -1))
	}}
}

func arithmetic(at place, op string, a, b *node) *node {
	if a.Type.Kind == value.Null || b.Type.Kind == value.Null {
		return nullNode(at, nullType, a, b)
	}
	if (op == "+" || op == "-") && (a.Type.Kind == value.Date || b.Type.Kind == value.Date) {
		return dayArithmetic(at, op, a, b)
	}
	if !a.Type.IsNumber() || !b.Type.IsNumber() {
		refuseTypes(at, op+" needs numbers, not", a, b)
	}
	kind, _ := commonType(a.Type, b.Type)
	switch {
	case kind.Kind == value.Float:
		return floatArithmetic(at, op, convert(a, kind), convert(b, kind))
	case op == "/" || op == "//" && kind.Kind == value.Decimal:
		return floatArithmetic(at, op, asFloat(at, a), asFloat(at, b))
	case kind.Kind == value.Integer:
		return integerArithmetic(at, op, a, b)
	case op == "*":
		return decimalProduct(at, convert(a, decimalType(a.Type.Scale)), convert(b, decimalType(b.Type.Scale)))
	}
	kind = decimalType(kind.Scale)
	return decimalArithmetic(at, op, convert(a, kind), convert(b, kind))
}

func floatArithmetic(at place, op string, a, b *node) *node {
	n := newNode(at, a.Type, a, b)
	n.reason = "the divisor is zero"
	n.run = func() {
		out := n.Floats
		x, y := a.Floats[:len(out)], b.Floats[:len(out)]
		switch op {
		case "+":
			for i := range out {
				out[i] = x[i] + y[i]
			}
		case "-":
			for i := range out {
				out[i] = x[i] - y[i]
			}
		case "*":
			for i := range out {
				out[i] = x[i] * y[i]
			}
		case "%":
			for i := range out {
				out[i] = math.Mod(x[i], y[i])
			}
		default:
			for i := range out {
				if out[i] = x[i] / y[i]; y[i] == 0 && op == "//" {
					n.fail(i)
				}
			}
		}
		n.narrow()
	}
	return n
}

func multiply(a, b int64) (int64, bool) {
	high, low := bits.Mul64(uint64(a), uint64(b))
	signedHigh := int64(high) - (a>>63)&b - (b>>63)&a
	return int64(low), signedHigh == int64(low)>>63
}

const badDivision = "the divisor is zero, or the result is out of range"

func integerArithmetic(at place, op string, a, b *node) *node {
	if op == "//" || op == "%" {
		return partial(at, value.Int64Type, badDivision, func(n *node, row int) bool {
			x, y := a.Integers[row], b.Integers[row]
			switch {
			case y == 0 || x == math.MinInt64 && y == -1:
				return false
			case op == "%":
				n.Integers[row] = x % y
			default:
				n.Integers[row] = x / y
			}
			return true
		}, a, b)
	}
	n := newNode(at, value.Int64Type, a, b)
	n.reason = "the result is beyond a 64-bit integer"
	n.run = func() {
		out := n.Integers
		x, y := a.Integers[:len(out)], b.Integers[:len(out)]
		switch op {
		case "+":
			for i := range out {
				if out[i] = x[i] + y[i]; (out[i]^x[i])&(out[i]^y[i]) < 0 {
					n.fail(i)
				}
			}
		case "-":
			for i := range out {
				if out[i] = x[i] - y[i]; (x[i]^y[i])&(out[i]^x[i]) < 0 {
					n.fail(i)
				}
			}
		default:
			for i := range out {
				var fits bool
				if out[i], fits = multiply(x[i], y[i]); !fits {
					n.fail(i)
				}
			}
		}
	}
	return n
}

func decimalProduct(at place, a, b *node) *node {
	scale := a.Type.Scale + b.Type.Scale
	if scale > value.MaxPrecision {
		at.refuse("the product would have more than %d decimals; cast a factor to DOUBLE", value.MaxPrecision)
	}
	return partial(at, decimalType(scale), outOfRange, func(n *node, row int) (fits bool) {
		n.Decimals[row], fits = multiplyDecimals(a.Decimals[row], b.Decimals[row])
		return fits
	}, a, b)
}

func decimalArithmetic(at place, op string, a, b *node) *node {
	reason := outOfRange
	if op == "%" {
		reason = badDivision
	}
	return partial(at, a.Type, reason, func(n *node, row int) (fits bool) {
		switch x, y := a.Decimals[row], b.Decimals[row]; {
		case op == "+":
			n.Decimals[row], fits = addDecimals(x, y)
		case op == "-":
			n.Decimals[row], fits = addDecimals(x, y.Negate())
		case y != decimal128.Num{}:
			_, n.Decimals[row] = divideDecimals(x, y)
			fits = true
		}
		return fits
	}, a, b)
}

// dayArithmetic moves a date by days, or counts the days between two.
func dayArithmetic(at place, op string, a, b *node) *node {
	if op == "+" && a.Type.Kind != value.Date {
		a, b = b, a
	}
	isDifference := op == "-" && (b.Type.Kind == value.Date || b.literal != nil)
	if isDifference {
		return integerArithmetic(at, op, needed(a, dateType, at, "a date"), convert(b, dateType))
	}
	moved := integerArithmetic(at, op, a, asInteger(at, b))
	return partial(at, dateType, outOfRange, func(n *node, row int) bool {
		n.Integers[row] = moved.Integers[row]
		return isDay(n.Integers[row])
	}, moved)
}
