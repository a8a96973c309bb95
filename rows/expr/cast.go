package expr

import (
	"bytes"
	"math"
	"strconv"
	"strings"

	"github.com/apache/arrow/go/v17/arrow/decimal128"

	"example.com/strata/internal/base/value"
)

// sqlTypes has the names that mean something else in SQL than they do to [value.Named], or nothing there.
var sqlTypes = map[string]value.Type{
	"int": {Kind: value.Integer, Bits: 32}, "integer": {Kind: value.Integer, Bits: 32}, "smallint": {Kind: value.Integer, Bits: 16},
	"float": float32Type, "real": float32Type, "decimal": {Kind: value.Decimal, Precision: 18, Scale: 3}, "datetime": timestampType,
}

func typeNamed(name string) (value.Type, bool) {
	name = strings.Replace(name, "numeric", "decimal", 1)
	if t, ok := sqlTypes[name]; ok {
		return t, true
	}
	t, err := value.Named(name)
	return t, err == nil && !isOpaque(t)
}

func isTypeName(name string) bool {
	_, ok := typeNamed(name)
	return ok
}

func castByName(t *term, operand *node) *node {
	named, _ := typeNamed(t.value)
	n := cast(t.place, operand, workingType(named))
	if n.literal != nil {
		return asColumn(n)
	}
	if n.doubt != nil {
		return textNode(t.place, n.appendSQL, n)
	}
	if named.Kind == value.Integer && named.Bits < 64 {
		wide, limit := n, int64(1)<<(named.Bits-1)
		n = partial(t.place, value.Int64Type, "it is too large for "+t.value, func(n *node, row int) bool {
			n.Integers[row] = wide.Integers[row]
			return -limit <= n.Integers[row] && n.Integers[row] < limit
		}, wide)
	}
	if t.op != tryCastTerm || n == operand {
		return n
	}
	convertAll := n.run
	n.run = func() {
		convertAll()
		n.Nulls, n.Failures = n.Nulls.or(n.Failures), operand.Failures
	}
	return n
}

const (
	microsPerSecond = 1_000_000
	secondsPerDay   = 24 * 60 * 60
	microsPerDay    = microsPerSecond * secondsPerDay
)

// cast returns from as another type.
func cast(at place, from *node, to value.Type) *node {
	var n *node
	switch kind := from.Type.Kind; {
	case from.Type.Equal(to):
		return from
	case kind == value.Null:
		return nullNode(at, to, from)
	case isOpaque(from.Type):
	case to.Kind == value.Text:
		return textNode(at, from.appendSQL, from)
	case kind == value.Text:
		return partial(at, to, "it is no "+to.String(), func(n *node, row int) bool { return n.parse(row, from.Text(row)) }, from)
	case isMoment(from.Type) != isMoment(to):
	case isMoment(to):
		n = castMoment(at, from, to)
	case to.Kind == value.Boolean:
		return compare(at, "<>", []*node{from, integerConstant(at, value.Int64Type, 0)})
	case to.Kind == value.Float:
		n = castToFloat(at, from, to)
	case to.Kind == value.Decimal:
		n = castToDecimal(at, from, to)
	default:
		n = castToInteger(at, from)
	}
	if n == nil {
		at.refuse("%s cannot be cast to %s", from.Type, to)
	}
	n.isMonotone = from.isMonotone
	return n
}

const outOfRange = "the result is out of range"

func castToFloat(at place, from *node, to value.Type) *node {
	switch from.Type.Kind {
	case value.Float:
		return partial(at, to, outOfRange, func(n *node, row int) bool {
			x := from.Floats[row]
			if n.Floats[row] = x; to.Bits == 32 {
				n.Floats[row] = float64(float32(x))
			}
			return math.IsInf(x, 0) || !math.IsInf(n.Floats[row], 0)
		}, from)
	case value.Decimal:
		return floatNode(at, to, func(row int) float64 { return value.DecimalFloat(from.Decimals[row], from.Type.Scale) }, from)
	}
	n := newNode(at, to, from)
	n.run = func() {
		for row, x := range from.Integers[:len(n.Floats)] {
			n.Floats[row] = float64(x)
		}
		n.narrow()
	}
	return n
}

func castToInteger(at place, from *node) *node {
	return partial(at, value.Int64Type, outOfRange, func(n *node, row int) (fits bool) {
		switch from.Type.Kind {
		case value.Float:
			x := math.RoundToEven(from.Floats[row])
			n.Integers[row], fits = int64(x), x >= -1<<63 && x < 1<<63
		case value.Decimal:
			n.Integers[row], fits = asInt64(dropDigits(from.Decimals[row], from.Type.Scale, roundsAway))
		default:
			n.Integers[row], fits = from.Integers[row], true
		}
		return fits
	}, from)
}

func castToDecimal(at place, from *node, to value.Type) *node {
	return partial(at, to, outOfRange, func(n *node, row int) (fits bool) {
		switch from.Type.Kind {
		case value.Float:
			n.Decimals[row], fits = wholeDecimal(math.Round(from.Floats[row] * math.Pow10(to.Scale)))
		case value.Decimal:
			n.Decimals[row], fits = rescale(from.Decimals[row], to.Scale-from.Type.Scale)
		default:
			n.Decimals[row], fits = rescale(decimal128.FromI64(from.Integers[row]), to.Scale)
		}
		return fits && n.Decimals[row].FitsInPrecision(int32(to.Precision))
	}, from)
}

func ticksPerDay(t value.Type) int64 {
	if t.Kind == value.Date {
		return 1
	}
	return secondsPerDay * int64(math.Pow10(t.Scale))
}

func castMoment(at place, from *node, to value.Type) *node {
	have, want := ticksPerDay(from.Type), ticksPerDay(to)
	if want >= have {
		factor := want / have
		return partial(at, to, outOfRange, func(n *node, row int) (fits bool) {
			n.Integers[row], fits = multiply(from.Integers[row], factor)
			return fits
		}, from)
	}
	divisor := have / want
	return integerNode(at, to, func(row int) int64 {
		ticks, _ := value.FloorDivide(from.Integers[row], divisor)
		return ticks
	}, from)
}

// appendSQL appends a value as a cast to text gives it.
func (v *Vector) appendSQL(dst []byte, row int) []byte {
	switch v.Type.Kind {
	case value.Integer:
		return strconv.AppendInt(dst, v.Integers[row], 10)
	case value.Boolean:
		return strconv.AppendBool(dst, v.Integers[row] != 0)
	case value.Decimal:
		return value.AppendDecimal128(dst, v.Decimals[row], v.Type.Scale)
	case value.Float:
		return appendSQLFloat(dst, v.Floats[row], v.Type.Bits)
	case value.Date:
		return value.AppendTicks(dst, &v.Type, v.Integers[row])
	case value.Timestamp:
		start := len(dst)
		dst = value.AppendTicks(dst, &v.Type, v.Integers[row])
		dst[start+bytes.IndexByte(dst[start:], 'T')] = ' '
		if v.Type.Zone != "" {
			dst = append(bytes.TrimSuffix(dst, []byte("Z")), "+00"...)
		}
		return dst
	}
	return append(dst, v.Text(row)...)
}

func appendSQLFloat(dst []byte, x float64, bits int) []byte {
	switch size := math.Abs(x); {
	case math.IsNaN(x):
		return append(dst, "nan"...)
	case math.IsInf(x, 1):
		return append(dst, "inf"...)
	case math.IsInf(x, -1):
		return append(dst, "-inf"...)
	case size != 0 && (size < 1e-4 || size >= 1e16):
		return strconv.AppendFloat(dst, x, 'e', -1, bits)
	case x == math.Trunc(x):
		return append(strconv.AppendFloat(dst, x, 'f', -1, bits), ".0"...)
	}
	return strconv.AppendFloat(dst, x, 'f', -1, bits)
}
