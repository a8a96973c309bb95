package value

import (
	"fmt"
	"math/big"
	"strconv"
)

// These write values that are in no array.

// AppendTicks appends the text of a date, a time or a timestamp that is counted in days or in the
// units of its scale, and of any other integer.
func AppendTicks(dst []byte, t *Type, ticks int64) []byte {
	switch t.Kind {
	case Date:
		return appendDate(dst, ticks)
	case Time:
		return appendClock(dst, ticks, t.Scale, t.Scale)
	case Timestamp:
		return appendTimestamp(dst, ticks, t.Scale, t.Zone != "")
	}
	return strconv.AppendInt(dst, ticks, 10)
}

// AppendInterval appends the text of an interval.
func AppendInterval(dst []byte, months, days, nanos int64) []byte {
	return fmt.Appendf(dst, intervalLayout, months, days, nanos)
}

// AppendDecimal appends the text of a decimal whose digits are big-endian, in two's complement.
func AppendDecimal(dst, digits []byte, scale int) []byte {
	if small, ok := SmallDigits(digits); ok {
		return placePoint(strconv.AppendInt(dst, small, 10), len(dst), scale)
	}
	number := new(big.Int).SetBytes(digits)
	if int8(digits[0]) < 0 {
		number.Sub(number, new(big.Int).Lsh(big.NewInt(1), uint(8*len(digits))))
	}
	return placePoint(number.Append(dst, 10), len(dst), scale)
}

// SmallDigits returns the digits of [AppendDecimal] as an integer, if they fit.
func SmallDigits(digits []byte) (small int64, ok bool) {
	if len(digits) > 0 && int8(digits[0]) < 0 {
		small = -1
	}
	for _, digit := range digits {
		if small<<8>>8 != small {
			return 0, false
		}
		small = small<<8 | int64(digit)
	}
	return small, true
}
