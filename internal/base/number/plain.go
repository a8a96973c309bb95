package number

import (
	"encoding/binary"
	"math"
	"math/bits"

	"example.com/strata/internal/base/vector"
)

// A Span is a byte range of a buffer.
type Span struct{ Begin, End uint32 }

// Known says which evidence of a column's convention the caller already has.
type Known struct {
	Mark bool // a value that proves the decimal mark
	Open bool // a value that reads both ways
}

const (
	eachByte = 0x0101010101010101
	maxExact = 1 << 53
)

var powersOfTen = [32]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10,
	1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19}

var divisors = [8]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7}

// ParsePlain converts the fields of the form -123.45, and sets empty ones to NaN, which it reports.
// It calls other for each of the rest, in order. Those include a whole number beyond int64, and a
// value that adds to what is known, which other may update. Data needs 8 bytes of capacity beyond every span.
func ParsePlain(data []byte, spans []Span, mark byte, known *Known, out []float64, other func(i int)) (anyEmpty bool) {
	done, anyOther := 0, false
	if vector.AVX2 {
		done, anyOther, anyEmpty = parseShort(data, spans, out[:len(spans)], mark, known.Mark)
	}
	if vector.AVX512 && done < len(spans) {
		moreOthers, moreEmpty := parseVector(data, spans[done:], out[done:len(spans)], mark, known.Mark)
		done, anyOther, anyEmpty = len(spans), anyOther || moreOthers, anyEmpty || moreEmpty
	}
	for i := 0; anyOther && i < done; i++ {
		if math.IsNaN(out[i]) && spans[i].End > spans[i].Begin && parseRun(data, spans[i:i+1], mark, *known, out[i:]) == 0 {
			other(i)
		}
	}
	for i := done; i < len(spans); i++ {
		i += parseRun(data, spans[i:], mark, *known, out[i:])
		switch {
		case i == len(spans):
		case spans[i].End == spans[i].Begin:
			out[i], anyEmpty = math.NaN(), true
		default:
			other(i)
		}
	}
	return anyEmpty
}

// parseRun converts fields until it meets one that is not plain, and returns how many it did.
func parseRun(data []byte, spans []Span, mark byte, known Known, out []float64) int {
	data, out = data[:cap(data)], out[:len(spans)]
	marks := uint64(mark^'0') * eachByte
	for i, span := range spans {
		var negative uint32
		if data[span.Begin] == '-' {
			negative = 1
		}
		begin := span.Begin + negative
		size := uint(span.End - begin)
		var value float64
		var decimals uint
		if size-1 < 8 {
			// Without branches: lengths and the mark's place change from row to row.
			word := (binary.LittleEndian.Uint64(data[begin:begin+8]) ^ '0'*eachByte) << ((64 - 8*size) & 63)
			x := word ^ marks
			found := (x - eachByte) &^ x & (0x80 * eachByte)
			found &= -found
			below, through := found>>7-1, found<<1-1
			if found == 0 {
				below, through = 0, 0
			}
			word = word&below<<8 | word&^through
			decimals = uint(bits.LeadingZeros64(found|1)) >> 3 & 7
			if found == 0 {
				decimals = 0
			}
			if !allDigits(word) || found>>63 != 0 {
				return i
			}
			value = float64(int64(eightDigits(word))) / divisors[decimals]
		} else {
			var ok bool
			if value, decimals, ok = parseLong(data, begin, span.End, mark); !ok {
				return i
			}
		}
		if !known.Mark && decimals > 0 && (!known.Open || !readsBothWays(int(size-decimals-1), int(decimals), data[begin])) {
			return i
		}
		out[i] = math.Float64frombits(math.Float64bits(value) | uint64(negative)<<63)
	}
	return len(spans)
}

// allDigits reports whether every byte is 0 to 9.
func allDigits(word uint64) bool {
	return (word+0x76*eachByte|word)&(0x80*eachByte) == 0
}

// eightDigits reads bytes of 0 to 9 as a number, the lowest byte being the first digit.
func eightDigits(word uint64) uint64 {
	word = word * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	word = word * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
	return word * (10000<<32 + 1) >> 32
}

// parseLong reads up to 19 significant digits and 19 decimals, which covers what programs
// print for a float64.
func parseLong(data []byte, begin, end uint32, mark byte) (value float64, decimals uint, ok bool) {
	if end <= begin {
		return 0, 0, false
	}
	mantissa, at := appendDigits(0, data, begin, end)
	count := at - begin
	if count > 19 || mantissa > math.MaxInt64 {
		return 0, 0, false
	}
	if at < end {
		if mantissa == 0 {
			count = 0
		}
		decimals = uint(end - at - 1)
		if data[at] != mark || decimals == 0 || uint(count)+decimals > 19 {
			return 0, 0, false
		}
		if mantissa, at = appendDigits(mantissa, data, at+1, end); at < end {
			return 0, 0, false
		}
	}
	return divide(mantissa, powersOfTen[decimals&31]), decimals, true
}

func appendDigits(mantissa uint64, data []byte, at, end uint32) (uint64, uint32) {
	for at < end {
		word := binary.LittleEndian.Uint64(data[at:]) ^ '0'*eachByte
		others := (word + 0x76*eachByte | word) & (0x80 * eachByte)
		count := min(uint32(bits.TrailingZeros64(others))>>3, end-at)
		mantissa = mantissa*powersOfTen[count&31] + eightDigits(word<<(64-8*count))
		if at += count; count < 8 {
			break
		}
	}
	return mantissa, at
}

// divide returns a/b correctly rounded, for b a power of ten.
func divide(a, b uint64) float64 {
	if a < maxExact {
		return float64(int64(a)) / float64(b)
	}
	shiftA, shiftB := bits.LeadingZeros64(a), bits.LeadingZeros64(b)
	a, b = a<<shiftA, b<<shiftB
	// The quotient has 62 or 63 bits; a set last bit stands for the remainder when rounding.
	quotient, remainder := bits.Div64(a>>2, a<<62, b)
	if remainder != 0 {
		quotient |= 1
	}
	return float64(int64(quotient)) * math.Float64frombits(uint64(1023-62+shiftB-shiftA)<<52)
}
