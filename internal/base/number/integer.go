package number

import (
	"encoding/binary"
	"strconv"
)

// ParseInteger reads an int64 written in the plainest way: no plus sign, space or leading zero.
func ParseInteger(text []byte) (value int64, ok bool) {
	digits := text
	if len(text) > 1 && text[0] == '-' {
		digits = text[1:]
	}
	if len(digits) == 0 || digits[0] == '0' && len(text) > 1 {
		return 0, false
	}
	rest := digits
	if cap(rest) >= 8 {
		// Eight digits at once spare a mispredicted branch at the end of most numbers.
		count := min(len(rest), 8)
		word := (binary.LittleEndian.Uint64(rest[:8]) ^ '0'*eachByte) << ((64 - 8*count) & 63)
		if !allDigits(word) {
			return 0, false
		}
		value, rest = int64(eightDigits(word)), rest[count:]
	}
	for _, c := range rest {
		if c-'0' > 9 {
			return 0, false
		}
		value = 10*value + int64(c-'0')
	}
	if len(digits) > 18 {
		value, err := strconv.ParseInt(string(text), 10, 64)
		return value, err == nil
	}
	if len(digits) < len(text) {
		value = -value
	}
	return value, true
}
