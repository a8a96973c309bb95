package expr

import (
	"math"
	"math/big"

	"github.com/apache/arrow/go/v17/arrow/decimal128"

	"example.com/strata/internal/base/value"
)

// Decimals have up to 38 digits. Those that fit 64 bits, as nearly all do, take a quicker way.

func asInt64(x decimal128.Num) (int64, bool) {
	small := int64(x.LowBits())
	return small, x.HighBits() == small>>63
}

func fitsDecimal(x decimal128.Num) bool {
	_, isSmall := asInt64(x)
	return isSmall || x.HighBits() != math.MinInt64 && x.FitsInPrecision(value.MaxPrecision)
}

func fromBig(x *big.Int) (decimal128.Num, bool) {
	if x.BitLen() > 127 {
		return decimal128.Num{}, false
	}
	digits := decimal128.FromBigInt(x)
	return digits, fitsDecimal(digits)
}

// wholeDecimal converts a float without a fraction.
func wholeDecimal(x float64) (decimal128.Num, bool) {
	switch size := math.Abs(x); {
	case size < 1<<63:
		return decimal128.FromI64(int64(x)), true
	case size < 1e38:
		whole, _ := big.NewFloat(x).Int(nil)
		return fromBig(whole)
	}
	return decimal128.Num{}, false
}

// addDecimals may wrap around, but only to a value of more than 38 digits.
func addDecimals(a, b decimal128.Num) (decimal128.Num, bool) {
	sum := a.Add(b)
	return sum, fitsDecimal(sum)
}

func multiplyDecimals(a, b decimal128.Num) (decimal128.Num, bool) {
	_, isSmallA := asInt64(a)
	if _, isSmallB := asInt64(b); isSmallA && isSmallB {
		return a.Mul(b), true
	}
	return fromBig(new(big.Int).Mul(a.BigInt(), b.BigInt()))
}

// divideDecimals rounds toward zero. The divisor is not zero.
func divideDecimals(a, b decimal128.Num) (quotient, remainder decimal128.Num) {
	x, isSmallA := asInt64(a)
	if y, isSmallB := asInt64(b); isSmallA && isSmallB && y > 0 {
		return decimal128.FromI64(x / y), decimal128.FromI64(x % y)
	}
	whole, rest := new(big.Int).QuoRem(a.BigInt(), b.BigInt(), new(big.Int))
	return decimal128.FromBigInt(whole), decimal128.FromBigInt(rest)
}

// A rounding says whether a remainder, which is a part of unit, takes a value away from zero.
type rounding func(remainder, unit decimal128.Num) bool

func roundsAway(remainder, unit decimal128.Num) bool {
	return !remainder.Abs().Less(unit.Sub(remainder.Abs()))
}

func roundsDown(remainder, _ decimal128.Num) bool { return remainder.Sign() < 0 }

func roundsUp(remainder, _ decimal128.Num) bool { return remainder.Sign() > 0 }

func truncates(_, _ decimal128.Num) bool { return false }

// dropDigits divides by a power of ten.
func dropDigits(x decimal128.Num, count int, round rounding) decimal128.Num {
	if count > value.MaxPrecision {
		return decimal128.Num{}
	}
	unit := decimal128.GetScaleMultiplier(count)
	quotient, remainder := divideDecimals(x, unit)
	if round(remainder, unit) {
		return quotient.Add(decimal128.FromI64(int64(remainder.Sign())))
	}
	return quotient
}

// rescale gives a decimal so many more digits after the point, or fewer.
func rescale(x decimal128.Num, more int) (decimal128.Num, bool) {
	if more < 0 {
		return dropDigits(x, -more, roundsAway), true
	}
	return multiplyDecimals(x, decimal128.GetScaleMultiplier(min(more, value.MaxPrecision)))
}
