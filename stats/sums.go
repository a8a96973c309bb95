package stats

import (
	"encoding/binary"
	"math"
	"math/big"
	"strings"
)

// sums are those of the positive values and of the negative ones, in units of 2^unit, and of the
// squares, in the square of that.
type sums struct {
	positive, negative, squares big.Int
	unit                        int
}

var one = big.NewInt(1)

func (s *sums) numbers() [3]*big.Int { return [3]*big.Int{&s.positive, &s.negative, &s.squares} }

// reduce takes the greatest unit, so that equal sums have equal bytes, and few.
func (s *sums) reduce() {
	if s.squares.Sign() == 0 {
		s.unit = 0
		return
	}
	shift := s.squares.TrailingZeroBits() / 2
	for _, sum := range [...]*big.Int{&s.positive, &s.negative} {
		if sum.Sign() != 0 {
			shift = min(shift, sum.TrailingZeroBits())
		}
	}
	s.positive.Rsh(&s.positive, shift)
	s.negative.Rsh(&s.negative, shift)
	s.squares.Rsh(&s.squares, 2*shift)
	s.unit += int(shift)
}

// lower changes to a unit that is no greater.
func (s *sums) lower(unit int) {
	shift := uint(s.unit - unit)
	s.positive.Lsh(&s.positive, shift)
	s.negative.Lsh(&s.negative, shift)
	s.squares.Lsh(&s.squares, 2*shift)
	s.unit = unit
}

// encode returns the unit as a varint, and then each sum's size as another and its big-endian bytes.
func (z *summarizer) encode() string {
	z.scratch = binary.AppendVarint(z.scratch[:0], int64(z.unit))
	for _, sum := range z.numbers() {
		size := (sum.BitLen() + 7) / 8
		z.scratch = append(binary.AppendUvarint(z.scratch, uint64(size)), make([]byte, size)...)
		sum.FillBytes(z.scratch[len(z.scratch)-size:])
	}
	if room := z.encoded.Cap(); room-z.encoded.Len() < len(z.scratch) {
		z.encoded = strings.Builder{}
		z.encoded.Grow(min(2*room, 64<<10) + len(z.scratch))
	}
	z.encoded.Write(z.scratch)
	return z.encoded.String()[z.encoded.Len()-len(z.scratch):]
}

func (s *sums) decode(exact string) bool {
	const widestUnit = 2 * exponentBias
	data := []byte(exact)
	unit, used := binary.Varint(data)
	if used <= 0 || math.Abs(float64(unit)) > widestUnit {
		return false
	}
	s.unit, data = int(unit), data[used:]
	for _, sum := range s.numbers() {
		size, used := binary.Uvarint(data)
		if used <= 0 || size > uint64(len(data)-used) {
			return false
		}
		sum.SetBytes(data[used:][:size])
		data = data[used+int(size):]
	}
	return true
}

// Merge returns the summary of the values of both, to the bit. It returns false if either lacks
// its exact sums.
func (s Summary) Merge(other Summary) (Summary, bool) {
	if other.Count == 0 {
		return s, true
	}
	if s.Count == 0 {
		return other, true
	}
	var z summarizer
	var more sums
	if !z.decode(s.Exact) || !more.decode(other.Exact) {
		return Summary{}, false
	}
	z.lower(min(z.unit, more.unit))
	more.lower(z.unit)
	for i, sum := range z.numbers() {
		sum.Add(sum, more.numbers()[i])
	}
	return z.round(Summary{Count: s.Count + other.Count, Min: min(s.Min, other.Min), Max: max(s.Max, other.Max)}), true
}
