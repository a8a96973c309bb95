package stats

import (
	"math/bits"
)

// A float64 is a 53-bit integer times a power of two. Values whose exponents lie in one
// window of 48 are therefore integers below 2^101 in that window's unit, and their sums and
// sums of squares are exact in a few words.
const (
	windowExponents = 48
	homeExponent    = 1023 - 16 // the inline window takes 2^-16 ≤ |x| < 2^32
	mantissaBits    = 52
	exponentBias    = 1023 + mantissaBits
)

// A window has three numbers in base 2^52. Their digits take up carries until one reaches 2^63,
// so that adding a value is one addition of eight independent words.
type window struct {
	// digits has two of the sum of the positive values, two of the negative ones, and four of
	// the squares, the lowest first.
	digits [8]uint64
	// tops has the highest digit of each of the three.
	tops [3]uint64
}

const (
	digitBits = 52
	digitMask = 1<<digitBits - 1
)

// numberEnds says where each of a window's numbers ends in its digits.
var numberEnds = [3]int{2, 4, 8}

func (w *window) add(mantissa, shift, sign uint64) {
	low, high := mantissa<<(shift&63)&digitMask, mantissa>>((digitBits-shift)&63)
	d := &w.digits
	d[2*sign] += low
	d[2*sign+1] += high
	lowLow0, lowLow1 := multiplyDigits(low, low)
	lowHigh0, lowHigh1 := multiplyDigits(low, 2*high)
	highHigh0, highHigh1 := multiplyDigits(high, high)
	d[4] += lowLow0
	d[5] += lowLow1 + lowHigh0
	d[6] += lowHigh1 + highHigh0
	d[7] += highHigh1
	if (d[2*sign]|d[2*sign+1]|d[4]|d[5]|d[6]|d[7])>>63 != 0 {
		w.carry()
	}
}

func multiplyDigits(a, b uint64) (low, high uint64) {
	high, low = bits.Mul64(a, b<<(64-digitBits))
	return low >> (64 - digitBits), high
}

// carry leaves every digit but the tops below 2^52.
func (w *window) carry() {
	at := 0
	for number, end := range numberEnds {
		var carry uint64
		for ; at < end; at++ {
			sum := w.digits[at]&digitMask + carry
			w.digits[at], carry = sum&digitMask, w.digits[at]>>digitBits+sum>>digitBits
		}
		w.tops[number] += carry
	}
}

func (w *window) merge(other *window) {
	var all uint64
	for i, digit := range other.digits {
		w.digits[i] += digit
		all |= w.digits[i]
	}
	for i, top := range other.tops {
		w.tops[i] += top
	}
	if all>>63 != 0 {
		w.carry()
	}
}

// numbers returns the sums of the positive values, the negative ones and the squares, in base
// 2^64 with the lowest word first.
func (w window) numbers() (numbers [3][5]uint64) {
	w.carry()
	begin := 0
	for number, end := range numberEnds {
		words := &numbers[number]
		for place := 0; begin+place <= end; place++ {
			digit, word, bit := w.tops[number], place*digitBits/64, uint(place*digitBits%64)
			if begin+place < end {
				digit = w.digits[begin+place]
			}
			words[word] |= digit << bit
			words[word+1] |= digit >> (64 - bit)
		}
		begin = end
	}
	return numbers
}
