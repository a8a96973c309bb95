package infer

import (
	"encoding/binary"
	"math"
	"math/bits"
	"unsafe"

	"example.com/strata/internal/base/number"
	"example.com/strata/internal/base/value"
)

// Known returns how many cells, from the first, surely show nothing new. It is the quick twin of
// [shapeOf] for the commonest forms, and reads eight bytes at a time.
func (p *Profile) Known(data []byte, spans []number.Span, rules *Rules) int {
	switch data, forms := data[:cap(data)], p.Seen.Forms; {
	case rules.MissingNumbers:
	case forms&fraction != 0:
		return knownFractions(data, spans, p.Seen, rules.Mark)
	case forms&integer != 0:
		return knownIntegers(data, spans)
	case forms&local != 0 && p.Seen.Scales&1 != 0:
		return knownTimestamps(data, spans, forms)
	case forms&date != 0:
		return knownDates(data, spans)
	}
	return 0
}

const eachByte = 0x0101010101010101

// notDigits sets the high bit of each of the eight bytes at an offset that is no digit.
func notDigits(data []byte, at uint32) uint64 {
	word := binary.LittleEndian.Uint64(data[at:at+8]) ^ '0'*eachByte
	return (word&(0x7f*eachByte) + 0x76*eachByte | word) & (0x80 * eachByte)
}

// digitsAt counts the digits at an offset, up to 16. They may run on beyond a cell.
func digitsAt(data []byte, at uint32) uint32 {
	if others := notDigits(data, at); others != 0 {
		return uint32(bits.TrailingZeros64(others)) / 8
	}
	return 8 + uint32(bits.TrailingZeros64(notDigits(data, at+8)))/8
}

func afterSign(data []byte, at uint32) uint32 {
	if data[at] == '-' {
		at++
	}
	return at
}

// shortIntegers counts the first cells that are one to eight digits, without a zero in front. It has
// no branch that depends on how many.
func shortIntegers(data []byte, spans []number.Span) int {
	base := unsafe.Pointer(unsafe.SliceData(data))
	for i, span := range spans {
		// The cells lie within data, whose spare capacity allows the wide load.
		word := binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(base, span.Begin))[:]) ^ '0'*eachByte
		last := span.End - span.Begin - 1
		// The first digit is lowered by its least, which is 1 unless it is the only one.
		form := &shortForms[last&7]
		if last > 7 || (word+0x76*eachByte|word|(word-form.least))&form.highBits != 0 {
			return i
		}
	}
	return len(spans)
}

var shortForms = func() (forms [8]struct{ least, highBits uint64 }) {
	for last := range forms {
		forms[last].least, forms[last].highBits = uint64(min(last, 1)), uint64(0x80*eachByte)>>(56-8*last)
	}
	return forms
}()

func knownIntegers(data []byte, spans []number.Span) int {
	for i := shortIntegers(data, spans); i < len(spans); i++ {
		span := spans[i]
		if span.Begin == span.End {
			continue
		}
		begin := afterSign(data, span.Begin)
		size := span.End - begin
		if size-1 >= floatDigits || digitsAt(data, begin) < size || span.End-span.Begin > 1 && data[begin] == '0' {
			return i
		}
	}
	return len(spans)
}

func knownFractions(data []byte, spans []number.Span, seen shape, mark byte) int {
	for i, span := range spans {
		// A short one is judged as one word, with no branch that depends on its digits.
		if size := span.End - span.Begin; size-uint32(len("0.5")) <= 8-uint32(len("0.5")) {
			word := binary.LittleEndian.Uint64(data[span.Begin:])
			others := notDigits(data, span.Begin) & (math.MaxUint64 >> (64 - 8*size))
			whole := uint32(bits.TrailingZeros64(others)) / 8
			known := seen.Scales
			if byte(word>>(8*size-8)) == '0' {
				known = seen.Padded
			}
			isOneDigit := (whole - 2) >> 31
			hasMarkWithin := others&(others-1) == 0 && whole-1 < size-2 && byte(word>>(8*whole)) == mark
			if hasMarkWithin && known>>(size-1-whole)&1 != 0 && uint32(byte(word)^'0')|isOneDigit != 0 {
				continue
			}
		}
		if span.Begin == span.End {
			continue
		}
		begin := afterSign(data, span.Begin)
		whole := digitsAt(data, begin)
		point := begin + whole
		if point == span.End && seen.Forms&integer != 0 && whole-1 < floatDigits && data[begin] != '0' {
			continue
		}
		scale := span.End - point - 1
		if whole-1 >= floatDigits || scale-1 >= min(16, printedDigits-whole) || data[point] != mark || digitsAt(data, point+1) < scale || whole > 1 && data[begin] == '0' {
			return i
		}
		known := seen.Scales
		if data[span.End-1] == '0' {
			known = seen.Padded
		}
		if known>>scale&1 == 0 {
			return i
		}
	}
	return len(spans)
}

// knownTimestamps passes local times without decimals, in one of the forms that have been seen.
func knownTimestamps(data []byte, spans []number.Span, seen form) int {
	size, separator := value.MinutesSize, byte('T')
	if seen&(secondsAfterSpace|secondsAfterT) != 0 {
		size = value.SecondsSize
	}
	if seen&secondsAfterSpace != 0 || seen&(secondsAfterT|minutesAfterT) == 0 {
		separator = ' '
	}
	return value.ReadPlainMoments(data, spans, size, separator, nil)
}

// lastSureDay has the last day of each month in any year.
var lastSureDay = [256]byte{1: 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}

// knownDates passes the dates of the years 1900 to 2099, but for leap days.
func knownDates(data []byte, spans []number.Span) int {
	const (
		template = 0x2d30302d30303030 // 0000-00-
		// Adding this sets the high bit of a digit above 9, and of a dash that is none.
		overflow             = 0x7f76767f76767676
		years1900, years2000 = 0x0901, 0x0002
	)
	for i, span := range spans {
		text := (*[10]byte)(data[span.Begin:])
		start := binary.LittleEndian.Uint64(text[:]) ^ template
		tens, ones := uint(text[8]^'0'), uint(text[9]^'0')
		month := 10*(start>>40&0xff) + start>>48&0xff
		isDate := span.End-span.Begin == uint32(len(text)) && (start+overflow|start)&(0x80*eachByte) == 0 &&
			(uint16(start) == years2000 || uint16(start) == years1900) && ones <= 9 && 10*tens+ones-1 < uint(lastSureDay[byte(month)])
		if !isDate && span.Begin != span.End {
			return i
		}
	}
	return len(spans)
}
