package stats

import (
	"iter"
	"math"
	"math/big"
	"math/bits"
	"slices"
	"strings"

	"example.com/strata/internal/base/large"
)

// A Summary describes the values that a column has in one stratum. Without values it is zero.
type Summary struct {
	Count int64
	// Sum, Mean and MeanAbs, the mean of |x|, are the exact results, rounded once. Only Sum can be infinite.
	Sum, Mean, MeanAbs float64
	// StdDev is the population deviation: the root of the exact Σ(x − mean)²/Count.
	StdDev   float64
	Min, Max float64
	// Exact has the bytes of the unrounded sums, for [Summary.Merge]. A design leaves them out.
	Exact string
}

// CV returns StdDev/MeanAbs, or 0 if there is no value but 0.
func (s Summary) CV() float64 {
	if s.MeanAbs == 0 {
		return 0
	}
	return s.StdDev / s.MeanAbs
}

// RoughCV is a quick guess at [Summary.CV]. It passes over extremely large and small values.
func (m *Moments) RoughCV(group int) float64 {
	g := &m.groups[group]
	var rough [3]float64
	for i, words := range g.home.numbers() {
		for _, word := range slices.Backward(words[:]) {
			rough[i] = rough[i]*(1<<64) + float64(word)
		}
	}
	positive, negative, squares := rough[0], rough[1], rough[2]
	if positive+negative == 0 {
		return 0
	}
	return math.Sqrt(max(squares*float64(g.count)-(positive-negative)*(positive-negative), 0)) / (positive + negative)
}

// Summaries rounds the sums of some groups, and yields each with its index among them.
func (m *Moments) Summaries(groups []int32) iter.Seq2[int, Summary] {
	return func(yield func(int, Summary) bool) {
		var z summarizer
		for i, group := range groups {
			if i%prefetchStep == 0 {
				large.Prefetch(m.groups, groups[i:min(i+prefetchStep, len(groups))])
			}
			if !yield(i, z.summary(&m.groups[group], m.firstFar(int(group)))) {
				return
			}
		}
	}
}

// A summarizer reuses its memory from one summary to the next.
type summarizer struct {
	sums
	count, a, b, term, remainder big.Int
	// encoded is shared by many summaries, which saves an allocation for each.
	encoded strings.Builder
	scratch []byte
}

func (z *summarizer) summary(m *groupMoments, far *farWindow) Summary {
	if m.count == 0 {
		return Summary{}
	}
	lowest := homeExponent
	for w := far; w != nil; w = w.next {
		lowest = min(lowest, w.exponent)
	}
	z.positive.SetInt64(0)
	z.negative.SetInt64(0)
	z.squares.SetInt64(0)
	z.addWindow(&m.home, homeExponent-lowest)
	for w := far; w != nil; w = w.next {
		z.addWindow(&w.window, w.exponent-lowest)
	}
	z.unit = lowest - exponentBias
	return z.round(Summary{Count: m.count, Min: fromOrderKey(^m.notLeast), Max: fromOrderKey(m.greatest)})
}

// round completes a summary that has its count and its extremes.
func (z *summarizer) round(s Summary) Summary {
	z.reduce()
	s.Exact = z.encode()
	unit := z.unit
	z.count.SetInt64(s.Count)

	fraction, exponent := z.ratio(z.a.Add(&z.positive, &z.negative), &z.count)
	s.MeanAbs = math.Ldexp(fraction, exponent+unit)
	if z.negative.Sign() != 0 {
		fraction, exponent = z.ratio(z.a.Sub(&z.positive, &z.negative), &z.count)
	}
	s.Mean = math.Ldexp(fraction, exponent+unit)
	if z.a.IsInt64() {
		s.Sum = math.Ldexp(float64(z.a.Int64()), unit)
	} else {
		fraction, exponent = z.ratio(&z.a, one)
		s.Sum = math.Ldexp(fraction, exponent+unit)
	}

	z.b.Mul(&z.a, &z.a)
	z.b.Sub(z.a.Mul(&z.squares, &z.count), &z.b)
	fraction, exponent = z.ratio(&z.b, z.a.Mul(&z.count, &z.count))
	if exponent&1 != 0 {
		fraction, exponent = 2*fraction, exponent-1
	}
	s.StdDev = math.Ldexp(math.Sqrt(fraction), exponent/2+unit)
	return s
}

func (z *summarizer) addWindow(w *window, shift int) {
	numbers := w.numbers()
	z.addShifted(&z.positive, numbers[0][:3], shift)
	z.addShifted(&z.negative, numbers[1][:3], shift)
	z.addShifted(&z.squares, numbers[2][:], 2*shift)
}

func (z *summarizer) addShifted(sum *big.Int, words []uint64, shift int) {
	digits := z.term.Bits()[:0]
	for _, word := range words {
		for bit := 0; bit < 64; bit += bits.UintSize {
			digits = append(digits, big.Word(word>>bit))
		}
	}
	sum.Add(sum, z.term.Lsh(z.term.SetBits(digits), uint(shift)))
}

// ratio returns a/b, correctly rounded, as fraction·2^exponent, so that it cannot overflow.
func (z *summarizer) ratio(a, b *big.Int) (fraction float64, exponent int) {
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
