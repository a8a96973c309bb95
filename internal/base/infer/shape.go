package infer

import (
	"bytes"
	"math/bits"

	"example.com/strata/internal/base/number"
	"example.com/strata/internal/base/value"
)

// A form is a set of ways in which cells are written.
type form uint32

const (
	marker form = 1 << iota // NA and the like
	word

	integer     // -12, with up to 15 digits, which any float holds
	wideInteger // one that needs an int64
	longInteger // one that needs a decimal
	fraction    // -12.50, and 1.25e-05 as programs write it
	irregular   // any other number: 1,250 or +5 or £3
	code        // digits that a number would not give back: 007

	lowerBoolean
	titleBoolean
	upperBoolean

	date
	minutesAfterT
	minutesAfterSpace
	secondsAfterT
	secondsAfterSpace
	local
	utc
	offset
	beyondNanos // a time that an int64 of nanoseconds cannot hold

	numbers  = integer | wideInteger | longInteger | fraction | irregular
	booleans = lowerBoolean | titleBoolean | upperBoolean
	moments  = date | minutesAfterT | minutesAfterSpace | secondsAfterT | secondsAfterSpace
)

// floatDigits is the most digits that a float64 always gives back.
const floatDigits = 15

// printedDigits is the most significant digits with which programs print a float64.
const printedDigits = 17

// outdoesFloat reports that a fraction cannot have come from a float64, which may then take it for another.
func outdoesFloat(digits []byte) bool {
	if len(digits) <= printedDigits+1 {
		return false
	}
	if digits[0] != '0' {
		return true
	}
	return len(bytes.TrimLeft(digits[len("0."):], "0")) > printedDigits
}

// A shape describes one cell, or many.
type shape struct {
	Forms form
	// Scales has bit n set for a cell with n digits after the point, and Padded for one whose last
	// such digit is 0.
	Scales, Padded uint32
}

// mostScale is more decimals than programs print of a float64 without an exponent.
const mostScale = 24

func (s *shape) merge(other shape) {
	s.Forms |= other.Forms
	s.Scales |= other.Scales
	s.Padded |= other.Padded
}

// mixesScales reports whether some cell might be another with zeros added, as 3.10 is 3.1.
func (s *shape) mixesScales() bool {
	return s.Padded != 0 && bits.Len32(s.Padded)-1 > bits.TrailingZeros32(s.Scales)
}

func withDecimals(forms form, count int, last byte) shape {
	s := shape{Forms: forms, Scales: 1 << count}
	if count > 0 && last == '0' {
		s.Padded = s.Scales
	}
	return s
}

func (s *shape) timestampType() value.Type {
	t := value.Type{Kind: value.Timestamp, Scale: value.Micros}
	if s.Scales>>(value.Micros+1) != 0 {
		t.Scale = value.Nanos
	}
	if s.Forms&(utc|offset) != 0 {
		t.Zone = "UTC"
	}
	if t.Zone != "" && s.Forms&(local|date) != 0 || t.Scale == value.Nanos && s.Forms&beyondNanos != 0 {
		return value.TextType
	}
	return t
}

func shapeOf(text []byte, rules *Rules) shape {
	switch {
	case len(text) == 0:
		return shape{}
	case rules.MissingNumbers && rules.IsMissing(text):
		return shape{Forms: marker}
	}
	if s, ok := plainShape(text, rules.Mark); ok {
		return s
	}
	switch string(text) {
	case "true", "false":
		return shape{Forms: lowerBoolean}
	case "True", "False":
		return shape{Forms: titleBoolean}
	case "TRUE", "FALSE":
		return shape{Forms: upperBoolean}
	}
	if moment, ok := value.ParseMoment(text); ok && text[len("2024")] == '-' && text[0] != '-' {
		return momentShape(moment)
	}
	if rules.IsMissing(text) {
		return shape{Forms: marker}
	}
	if _, ok := number.Parse(text, rules.Mark); !ok {
		return shape{Forms: word}
	}
	// Among whole numbers, 65- and 2020- are more often open ranges than debts.
	if digits := number.CountDigits(text); string(text[digits:]) == "-" {
		return shape{Forms: word}
	}
	if digits := bytes.TrimLeft(bytes.TrimSpace(text), "+-"); number.CountDigits(digits) == len(digits) && hasLeadingZero(digits) {
		return shape{Forms: code}
	}
	return shape{Forms: irregular}
}

func hasLeadingZero(digits []byte) bool { return len(digits) > 1 && digits[0] == '0' }

// plainShape describes a number as a program writes it.
func plainShape(text []byte, mark byte) (shape, bool) {
	digits := bytes.TrimPrefix(text, []byte{'-'})
	whole := number.CountDigits(digits)
	rest := digits[whole:]
	switch {
	case whole == 0 || hasLeadingZero(digits[:whole]) || string(text) == "-0":
		return shape{}, false
	case len(rest) == 0:
		return shape{Forms: integerForm(text, whole), Scales: 1}, true
	}
	scale := 0
	if rest[0] == mark {
		scale = number.CountDigits(rest[1:])
		if scale == 0 {
			return shape{}, false
		}
		rest = rest[1+scale:]
	}
	if len(rest) == 0 {
		return withDecimals(fraction, scale, text[len(text)-1]), whole <= floatDigits && scale <= mostScale && !outdoesFloat(digits)
	}
	// Codes such as 12E3 have no sign in their exponent.
	isExponent := len(rest) > 2 && rest[0]|0x20 == 'e' && (rest[1] == '+' || rest[1] == '-') && number.CountDigits(rest[2:]) == len(rest)-2
	return shape{Forms: fraction}, isExponent && whole == 1 && len(rest) <= len("e+99")
}

func integerForm(text []byte, digits int) form {
	if digits <= floatDigits {
		return integer
	}
	if _, fits := number.ParseInteger(text); fits {
		return wideInteger
	}
	if digits <= value.MaxPrecision {
		return longInteger
	}
	return code
}

func momentShape(m value.Moment) shape {
	var forms form
	switch {
	case m.Separator == 0:
		forms = date
	case m.Separator == 'T' && m.HasSeconds:
		forms = secondsAfterT
	case m.Separator == 'T':
		forms = minutesAfterT
	case m.HasSeconds:
		forms = secondsAfterSpace
	default:
		forms = minutesAfterSpace
	}
	switch {
	case m.Zone == 'Z':
		forms |= utc
	case m.Zone != 0:
		forms |= offset
	case m.Separator != 0:
		forms |= local
	}
	if _, fits := m.Ticks(value.Nanos); !fits {
		forms |= beyondNanos
	}
	lastDigit := m.Nanos
	for range value.Nanos - m.Decimals {
		lastDigit /= 10
	}
	return withDecimals(forms, m.Decimals, '0'+byte(lastDigit%10))
}
