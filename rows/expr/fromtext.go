package expr

import (
	"bytes"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"github.com/apache/arrow/go/v17/arrow/decimal128"

	"example.com/strata/internal/base/number"
	"example.com/strata/internal/base/value"
)

var truths = map[string]int64{"true": 1, "t": 1, "yes": 1, "y": 1, "1": 1, "false": 0, "f": 0, "no": 0, "n": 0, "0": 0}

// parse sets a row to the value of a text, as a cast reads it.
func (v *Vector) parse(row int, text []byte) (ok bool) {
	trimmed := bytes.Trim(text, " \t\n\v\f\r")
	switch v.Type.Kind {
	case value.Boolean:
		v.Integers[row], ok = truths[string(bytes.ToLower(text))]
	case value.Integer:
		v.Integers[row], ok = parseInteger(trimmed)
	case value.Decimal:
		v.Decimals[row], _, ok = parseDecimal(trimmed, v.Type.Scale)
		ok = ok && v.Decimals[row].FitsInPrecision(int32(v.Type.Precision))
	case value.Float:
		x, err := strconv.ParseFloat(string(withoutUnderscores(trimmed)), v.Type.Bits)
		v.Floats[row], ok = x, (err == nil || math.IsInf(x, 0)) && !bytes.ContainsAny(trimmed, "xX")
	default:
		v.Integers[row], ok = parseMoment(trimmed, v.Type)
	}
	return ok
}

var groupedDigits = regexp.MustCompile(`\d(_\d+)+`)

func withoutUnderscores(text []byte) []byte {
	if bytes.IndexByte(text, '_') < 0 {
		return text
	}
	return groupedDigits.ReplaceAllFunc(text, func(digits []byte) []byte { return bytes.ReplaceAll(digits, []byte("_"), nil) })
}

func parseInteger(text []byte) (int64, bool) {
	if x, ok := number.ParseInteger(text); ok {
		return x, true
	}
	if len(text) > 2 && text[0] == '0' && (text[1]|0x20 == 'x' || text[1]|0x20 == 'b') {
		x, err := strconv.ParseInt(string(text), 0, 64)
		return x, err == nil
	}
	digits, _, ok := parseDecimal(text, 0)
	x, fits := asInt64(digits)
	return x, ok && fits
}

// decimalSyntax bounds the exponent, on whose size the time of exact arithmetic depends.
var decimalSyntax = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?$`)

// parseDecimal rounds a number to a scale, with halves away from zero.
func parseDecimal(text []byte, scale int) (digits decimal128.Num, isExact, ok bool) {
	text = withoutUnderscores(text)
	if !decimalSyntax.Match(text) {
		return digits, false, false
	}
	exact, ok := new(big.Rat).SetString(string(text))
	if !ok {
		return digits, false, false
	}
	exact.Mul(exact, new(big.Rat).SetInt(decimal128.GetScaleMultiplier(scale).BigInt()))
	rounded, _ := new(big.Int).SetString(exact.FloatString(0), 10)
	digits, ok = fromBig(rounded)
	return digits, exact.IsInt(), ok
}

var looseMoment = regexp.MustCompile(`^(\d{4})([-/ ])(\d\d?)([-/ ])(\d\d?)(?:(?:T| +)(\d\d?):(\d\d?)(?::(\d\d?)(\.\d+)?)?(Z|[-+][\d:]+| UTC)?)?$`)

// standardMoment rewrites forms such as 2024/1/31 8:30, and leaves out the zone unless it is wanted.
func standardMoment(text []byte, keepsZone bool) []byte {
	parts := looseMoment.FindStringSubmatch(string(text))
	if parts == nil || parts[2] != parts[4] {
		return text
	}
	decimals, zone := parts[9][:min(len(parts[9]), 1+value.Nanos)], strings.TrimSuffix(parts[10], " UTC")
	if !keepsZone {
		zone = ""
	}
	return fmt.Appendf(nil, "%s-%02s-%02sT%02s:%02s:%02s%s%s", parts[1], parts[3], parts[5], parts[6], parts[7], parts[8], decimals, zone)
}

func parseMoment(text []byte, t value.Type) (int64, bool) {
	moment, ok := value.ParseMoment(text)
	if !ok || moment.Zone != 0 && t.Zone == "" {
		moment, ok = value.ParseMoment(standardMoment(text, t.Zone != ""))
	}
	if t.Kind == value.Date {
		days, _ := value.FloorDivide(moment.Seconds, secondsPerDay)
		return days, ok && isDay(days)
	}
	moment.Nanos -= moment.Nanos % int64(math.Pow10(value.Nanos-t.Scale))
	ticks, fits := moment.Ticks(t.Scale)
	return ticks, ok && fits
}

func isDay(days int64) bool { return days > math.MinInt32 && days < math.MaxInt32 }

// fitsExactly reports whether a cast would neither round a literal nor drop its time or zone.
func fitsExactly(literal string, t value.Type) bool {
	text := []byte(strings.TrimSpace(literal))
	switch t.Kind {
	case value.Integer, value.Decimal:
		_, isExact, ok := parseDecimal(text, t.Scale)
		return ok && isExact
	case value.Date, value.Timestamp:
		moment, ok := value.ParseMoment(standardMoment(text, true))
		isMidnight := moment.Seconds%secondsPerDay == 0 && moment.Nanos == 0
		keepsZone := t.Zone != "" || moment.Zone == 0 || moment.Zone == 'Z'
		return ok && keepsZone && (isMidnight || t.Kind == value.Timestamp)
	}
	return true
}
