package csvscan

import (
	"math/bits"
	"slices"
)

// fieldCarry is what [Kernel.flagFields] needs to know of the blocks before.
type fieldCarry struct {
	// These are masks of the last block.
	separators, signs, firstZeros uint64 //nolint:unused // The linter does not read assembly.
	// flawed is 1 if the field that goes on from there is no integer.
	flawed uint64 //nolint:unused // The linter does not read assembly.
	// fields counts the flags, and word has those after the last full word.
	fields, word uint64
}

func (s *Scanner) flagFields(data []byte, blocks int) {
	s.flags = slices.Grow(s.flags, blocks+2)
	s.Kernel.flagFields(data, s.masks, blocks, s.flags[:cap(s.flags)], &s.flagged)
	s.flags = s.flags[:s.flagged.fields/64+1]
	s.flags[len(s.flags)-1] = s.flagged.word
}

// IntegerColumns returns, in the memory of columns, whether each field of the arranged rows is
// surely always empty or a plain integer of up to 15 digits. It is empty if the scanner cannot say.
func (s *Scanner) IntegerColumns(columns []bool, width int) []bool {
	columns = columns[:0]
	if !s.regular || len(s.flags) == 0 {
		return columns
	}
	// The same bit of every width-th word belongs to the same column.
	folded := s.flags[:min(width, len(s.flags))]
	for rest := s.flags[len(folded):]; len(rest) > 0; rest = rest[min(width, len(rest)):] {
		for i, word := range rest[:min(width, len(rest))] {
			folded[i] |= word
		}
	}
	for range width {
		columns = append(columns, true)
	}
	for i, word := range folded {
		for ; word != 0; word &= word - 1 {
			columns[(64*i+bits.TrailingZeros64(word))%width] = false
		}
	}
	return columns
}
