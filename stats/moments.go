package stats

import (
	"math"
	"math/big"
	"math/bits"
)

// A float64 is a 53-bit integer times a power of two. Values whose exponents lie in one
// window of 48 are therefore integers below 2^101 in that window's unit, and their sums and
// sums of squares are exact in a few words, for up to 2^54 values.
const (
	windowExponents = 48
	homeExponent    = 1023 - 16 // the inline window takes 2^-16 ≤ |x| < 2^32
	mantissaBits    = 52
	exponentBias    = 1023 + mantissaBits
)

type window struct {
	sums    [2][3]uint64 // of the positive and of the negative values
	squares [4]uint64
}

type farWindow struct {
	window
	exponent int // the lowest that it takes
	next     *farWindow
}

// Moments accumulates count, sum, sum of |x| and sum of x² without rounding.
// The zero value is empty.
type Moments struct {
	count int64
	// The extremes are kept as order keys, the least complemented, so that zero means none.
	notLeast, greatest uint64
	home               window
	far                *farWindow
}

// Add counts one finite value in, and ignores NaN.
func (m *Moments) Add(x float64) {
	one := [1]Moments{*m}
	AddMoments(one[:], []int32{0}, []float64{x})
	*m = one[0]
}

// AddMoments adds each values[i] to moments[groups[i]].
func AddMoments(moments []Moments, groups []int32, values []float64) {
	groups = groups[:len(values)]
	for i, x := range values {
		if x != x {
			continue
		}
		m := &moments[groups[i]]
		raw, key := math.Float64bits(x), orderKey(x)
		m.count++
		m.notLeast, m.greatest = max(m.notLeast, ^key), max(m.greatest, key)
		mantissa := raw&(1<<mantissaBits-1) | 1<<mantissaBits
		shift := raw<<1>>(mantissaBits+1) - homeExponent
		if raw<<1 == 0 {
			mantissa, shift = 0, 0
		}
		w := &m.home
		if shift >= windowExponents {
			w, mantissa, shift = m.farPlace(raw)
		}
		hi, lo := bits.Mul64(mantissa, 1<<(shift&63))
		var carry uint64
		sum := &w.sums[raw>>63]
		sum[0], carry = bits.Add64(sum[0], lo, 0)
		sum[1], carry = bits.Add64(sum[1], hi, carry)
		sum[2], _ = bits.Add64(sum[2], 0, carry)

		p1, p0 := bits.Mul64(lo, lo)
		p3, p2 := bits.Mul64(hi, hi)
		c2, c1 := bits.Mul64(lo, hi<<1)
		p1, carry = bits.Add64(p1, c1, 0)
		p2, carry = bits.Add64(p2, c2, carry)
		p3, _ = bits.Add64(p3, 0, carry)
		w.squares[0], carry = bits.Add64(w.squares[0], p0, 0)
		w.squares[1], carry = bits.Add64(w.squares[1], p1, carry)
		w.squares[2], carry = bits.Add64(w.squares[2], p2, carry)
		w.squares[3], _ = bits.Add64(w.squares[3], p3, carry)
	}
}

// farPlace returns the window, the integer and its shift for a value outside the home window.
func (m *Moments) farPlace(raw uint64) (w *window, mantissa, shift uint64) {
	exponent := int(raw << 1 >> (mantissaBits + 1))
	if mantissa = raw & (1<<mantissaBits - 1); exponent == 0 {
		exponent = 1 // subnormal
	} else {
		mantissa |= 1 << mantissaBits
	}
	above := (exponent + windowExponents - homeExponent%windowExponents) % windowExponents
	return m.farWindow(exponent - above), mantissa, uint64(above)
}

func (m *Moments) farWindow(exponent int) *window {
	for w := m.far; w != nil; w = w.next {
		if w.exponent == exponent {
			return &w.window
		}
	}
	m.far = &farWindow{exponent: exponent, next: m.far}
	return &m.far.window
}

// Count returns the number of values.
func (m *Moments) Count() int64 { return m.count }

// Merge adds all that other has counted.
func (m *Moments) Merge(other *Moments) {
	m.count += other.count
	m.notLeast, m.greatest = max(m.notLeast, other.notLeast), max(m.greatest, other.greatest)
	m.home.merge(&other.home)
	for w := other.far; w != nil; w = w.next {
		m.farWindow(w.exponent).merge(&w.window)
	}
}

func (w *window) merge(other *window) {
	addWords(w.sums[0][:], other.sums[0][:])
	addWords(w.sums[1][:], other.sums[1][:])
	addWords(w.squares[:], other.squares[:])
}

func addWords(sum, other []uint64) {
	var carry uint64
	for i := range sum {
		sum[i], carry = bits.Add64(sum[i], other[i], carry)
	}
}

// A Summary describes the values that a column has in one stratum. Without values it is zero.
type Summary struct {
	Count int64
	// Mean and MeanAbs, the mean of |x|, are the exact results, rounded once.
	Mean, MeanAbs float64
	// StdDev is the population deviation: the root of the exact Σ(x − mean)²/Count.
	StdDev   float64
	Min, Max float64
}

// CV returns StdDev/MeanAbs, or 0 if there is no value but 0.
func (s Summary) CV() float64 {
	if s.MeanAbs == 0 {
		return 0
	}
	return s.StdDev / s.MeanAbs
}

// Summary rounds the sums. For many moments, a [Summarizer] is quicker.
func (m *Moments) Summary() Summary { return new(Summarizer).Summary(m) }

// A Summarizer reuses its memory from one summary to the next. The zero value is ready.
type Summarizer struct {
	positive, negative, squares, count, a, b, term, remainder big.Int
}

// Summary rounds the sums of m.
func (z *Summarizer) Summary(m *Moments) Summary {
	if m.count == 0 {
		return Summary{}
	}
	lowest := homeExponent
	for w := m.far; w != nil; w = w.next {
		lowest = min(lowest, w.exponent)
	}
	z.positive.SetInt64(0)
	z.negative.SetInt64(0)
	z.squares.SetInt64(0)
	z.addWindow(&m.home, homeExponent-lowest)
	for w := m.far; w != nil; w = w.next {
		z.addWindow(&w.window, w.exponent-lowest)
	}
	unit := lowest - exponentBias
	s := Summary{Count: m.count, Min: fromOrderKey(^m.notLeast), Max: fromOrderKey(m.greatest)}
	z.count.SetInt64(m.count)

	fraction, exponent := z.ratio(z.a.Add(&z.positive, &z.negative), &z.count)
	s.MeanAbs = math.Ldexp(fraction, exponent+unit)
	if z.negative.Sign() != 0 {
		fraction, exponent = z.ratio(z.a.Sub(&z.positive, &z.negative), &z.count)
	}
	s.Mean = math.Ldexp(fraction, exponent+unit)

	z.b.Mul(&z.a, &z.a)
	z.b.Sub(z.a.Mul(&z.squares, &z.count), &z.b)
	fraction, exponent = z.ratio(&z.b, z.a.Mul(&z.count, &z.count))
	if exponent&1 != 0 {
		fraction, exponent = 2*fraction, exponent-1
	}
	s.StdDev = math.Ldexp(math.Sqrt(fraction), exponent/2+unit)
	return s
}

func (z *Summarizer) addWindow(w *window, shift int) {
	z.addShifted(&z.positive, w.sums[0][:], shift)
	z.addShifted(&z.negative, w.sums[1][:], shift)
	z.addShifted(&z.squares, w.squares[:], 2*shift)
}

func (z *Summarizer) addShifted(sum *big.Int, words []uint64, shift int) {
	digits := z.term.Bits()[:0]
	for _, word := range words {
		for bit := 0; bit < 64; bit += bits.UintSize {
			digits = append(digits, big.Word(word>>bit))
		}
	}
	sum.Add(sum, z.term.Lsh(z.term.SetBits(digits), uint(shift)))
}

// ratio returns a/b, correctly rounded, as fraction·2^exponent, so that it cannot overflow.
func (z *Summarizer) ratio(a, b *big.Int) (fraction float64, exponent int) {
	if a.Sign() == 0 {
		return 0, 0
	}
	// The quotient gets 62 or 63 bits; a set last bit stands for all that is cut off.
	exponent = a.BitLen() - b.BitLen() - 62
	z.term.Abs(a)
	inexact := exponent > 0 && a.TrailingZeroBits() < uint(exponent)
	if exponent > 0 {
		z.term.Rsh(&z.term, uint(exponent))
	} else {
		z.term.Lsh(&z.term, uint(-exponent))
	}
	z.term.QuoRem(&z.term, b, &z.remainder)
	quotient := z.term.Int64()
	if inexact || z.remainder.Sign() != 0 {
		quotient |= 1
	}
	return float64(int64(a.Sign()) * quotient), exponent
}
