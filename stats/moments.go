package stats

import (
	"math"
	"math/bits"

	"example.com/strata/internal/vector"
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

// AddMoments adds each values[i] to moments[groups[i]].
func AddMoments(moments []Moments, groups []int32, values []float64) {
	add := addHome
	if vector.Enabled {
		add = addHomeVector
	}
	if !add(moments, groups[:len(values)], values) {
		return
	}
	for i, x := range values {
		if m, raw := &moments[groups[i]], math.Float64bits(x); homeShift(raw) >= windowExponents && x == x && x != 0 {
			w, mantissa, shift := m.farPlace(raw)
			m.add(w, x, mantissa, shift)
		}
	}
}

// addHome adds the zeros and the values in the home window, and reports whether there are others.
func addHome(moments []Moments, groups []int32, values []float64) (skipped bool) {
	for i, x := range values {
		raw := math.Float64bits(x)
		mantissa, shift := raw&(1<<mantissaBits-1)|1<<mantissaBits, homeShift(raw)
		if raw<<1 == 0 {
			mantissa, shift = 0, 0
		}
		if m := &moments[groups[i]]; shift < windowExponents {
			m.add(&m.home, x, mantissa, shift)
		} else {
			skipped = true
		}
	}
	return skipped
}

func homeShift(raw uint64) uint64 { return raw<<1>>(mantissaBits+1) - homeExponent }

// add counts x, whose magnitude is mantissa·2^shift in the window's unit.
func (m *Moments) add(w *window, x float64, mantissa, shift uint64) {
	m.count++
	m.notLeast, m.greatest = max(m.notLeast, ^orderKey(x)), max(m.greatest, orderKey(x))
	hi, lo := bits.Mul64(mantissa, 1<<(shift&63))
	var carry uint64
	sum := &w.sums[math.Float64bits(x)>>63]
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
