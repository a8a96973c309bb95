// Package number reads numbers as people write them: 1e3, +5, 1,234.5, 1.234,5, £512.20,
// 5 EUR, (45.10), 45.10- and 12%.
// Values equal strconv.ParseFloat's on the same digits, to the bit.
package number

import (
	"bytes"
	"errors"
	"strconv"
	"unicode/utf8"
)

// A Reading is a number and what its text shows of the writer's convention.
type Reading struct {
	Value float64
	// Mark is the decimal mark that the text proves, '.' or ',', or else 0.
	Mark byte
	// Open is the separator in text such as 1,234 that reads both ways, or else 0.
	Open byte
	// Currency is the currency's sign or code, if there is one.
	Currency string
}

// Parse reads text, taking mark as the decimal mark where the text leaves it open.
func Parse(text []byte, mark byte) (Reading, bool) {
	var buffer [64]byte
	plain, r, ok := AppendPlain(buffer[:0], text, mark)
	if !ok {
		return r, false
	}
	var err error
	r.Value, err = strconv.ParseFloat(string(plain), 64)
	return r, err == nil
}

// IsOutOfRange reports whether text is a number, but too large for a float64.
func IsOutOfRange(text []byte, mark byte) bool {
	plain, _, ok := AppendPlain(nil, text, mark)
	_, err := strconv.ParseFloat(string(plain), 64)
	return ok && errors.Is(err, strconv.ErrRange)
}

// AppendPlain appends a number as a program would write it, with all its digits. The reading has
// no Value.
func AppendPlain(dst, text []byte, mark byte) (_ []byte, r Reading, ok bool) {
	var around affixes
	digits := around.strip(text)
	r.Currency = around.currency
	if around.isAccountingZero(digits) {
		return append(dst, '0'), r, true
	}
	if whole := cutCentsDash(digits); whole != nil {
		digits = whole
	}
	if len(digits) == 0 || around.needsCents && !hasCents(digits) {
		return dst, r, false
	}
	var exponent []byte
	if at := bytes.IndexAny(digits, "eE"); at >= 0 {
		digits, exponent = digits[:at], digits[at:]
		if len(bytes.TrimLeft(exponent[1:], "+-0123456789")) > 0 {
			return dst, r, false
		}
	}
	if around.negative {
		dst = append(dst, '-')
	}
	point := r.findPoint(digits, mark, exponent != nil)
	dst, ok = appendWhole(dst, digits[:point])
	if point < len(digits) {
		fraction := digits[point+1:]
		ok = ok && CountDigits(fraction) == len(fraction) && bytes.IndexByte(digits[:point], digits[point]) < 0
		dst = append(append(dst, '.'), fraction...)
	}
	return append(dst, exponent...), r, ok
}

// findPoint returns the index of the decimal mark, or len(digits), and notes the evidence.
func (r *Reading) findPoint(digits []byte, mark byte, hasExponent bool) int {
	last := bytes.LastIndexAny(digits, ".,")
	if last < 0 {
		return len(digits)
	}
	separator := digits[last]
	switch {
	case bytes.IndexByte(digits[:last], separator) >= 0:
		r.Mark = Other(separator)
	case !hasExponent && CountDigits(digits) == last && readsBothWays(last, len(digits)-last-1, digits[0]):
		r.Open = separator
	default:
		r.Mark = separator
	}
	if r.Mark == separator || r.Open == mark {
		return last
	}
	return len(digits)
}

// readsBothWays reports whether one separator between so many digits could group thousands.
func readsBothWays(before, after int, first byte) bool {
	return after == 3 && before >= 1 && before <= 3 && first != '0'
}

// Other returns the decimal mark that mark is not.
func Other(mark byte) byte { return '.' + ',' - mark }

// appendWhole appends the digits of a whole number, which may be grouped in threes or, with
// commas, in the Indian way: 1,23,456.
func appendWhole(dst, text []byte) ([]byte, bool) {
	lead := CountDigits(text)
	dst = append(dst, text[:lead]...)
	if lead == len(text) {
		return dst, true
	}
	separator, size := utf8.DecodeRune(text[lead:])
	if lead == 0 || lead > 3 || text[0] == '0' || !bytes.ContainsRune([]byte(".,'’ \u00a0\u202f\u2009"), separator) {
		return dst, false
	}
	inner := 0
	for text = text[lead:]; ; {
		if next, _ := utf8.DecodeRune(text); next != separator {
			return dst, false
		}
		group := CountDigits(text[size:])
		dst, text = append(dst, text[size:size+group]...), text[size+group:]
		if len(text) == 0 {
			return dst, group == 3
		}
		if inner == 0 {
			inner = group
		}
		if indian := group == 2 && separator == ',' && lead <= 2; group != inner || group != 3 && !indian {
			return dst, false
		}
	}
}

// CountDigits returns how many digits text starts with.
func CountDigits(text []byte) int {
	for i, c := range text {
		if c-'0' > 9 {
			return i
		}
	}
	return len(text)
}
