// Package csvscan finds the fields of RFC 4180 text without copying it.
//
// A kernel turns each 64 bytes into bit masks, a prefix XOR of the quote mask hides
// what is quoted, and the remaining separators are flattened into offsets. Beyond the
// RFC, a line may end in LF, CRLF or CR, and a quote inside an unquoted field is text.
package csvscan

import (
	"math/bits"
	"slices"
)

// Padding is the spare capacity that scanned data must have, since kernels read whole blocks.
const Padding = blockSize

// stripBlocks keeps the masks and the text that they describe in the first-level cache.
const stripBlocks = 128

// A Scanner indexes one piece of text at a time and reuses its memory for the next.
type Scanner struct {
	Delimiter byte
	Kernel    Kernel

	// Ends holds the offset of the separator after each field. Blank lines have none.
	Ends []uint32
	// Starts holds the offset of each row, after Arrange.
	Starts []uint32

	// NonASCII, Quoted and Escaped are false only if the text has no such byte, no
	// quote, and no doubled quote inside a quoted field.
	NonASCII, Quoted, Escaped bool

	data     []byte
	rowCount int
	flaws    []uint32 // offsets of text that follows a closing quote
	blocks   [stripBlocks]block
	masks    [stripBlocks]uint64
}

// New returns a scanner with the fastest kernel.
func New(delimiter byte) *Scanner {
	return &Scanner{Delimiter: delimiter, Kernel: Kernels[0]}
}

// carry is what a block needs to know of the byte before it.
type carry struct {
	inside  uint64 // all ones within quotes
	edge    uint64 // 1 after a separator or a quote that is not text
	closing uint64 // 1 after a closing quote
	newline uint64 // 1 after a line end
}

// Scan indexes the rows of data that start before stop, and returns the offset at which
// the next row starts. Data must begin at a row. If it ends before the last of those
// rows does, the result is -1; Arrange then gives the complete rows only.
func (s *Scanner) Scan(data []byte, stop int) int {
	s.data, s.Ends, s.flaws, s.rowCount = data, s.Ends[:0], s.flaws[:0], 0
	s.NonASCII, s.Quoted, s.Escaped = false, false, false
	if stop <= 0 {
		s.data = data[:0]
		return 0
	}
	state := carry{edge: 1, newline: 1}
	for base := 0; base < len(data); {
		// Near stop, short strips avoid scanning text that belongs to the next split.
		size := min(len(data)-base, stripBlocks*blockSize, max(stop-base, 4*blockSize))
		blocks := s.blocks[:(size+blockSize-1)/blockSize]
		end := base + len(blocks)*blockSize
		if s.Kernel.classify(data[base:end], s.Delimiter, blocks) {
			s.NonASCII = true
		}
		if end > len(data) {
			last, keep := &blocks[len(blocks)-1], ^uint64(0)>>(end-len(data))
			*last = block{last.delimiter & keep, last.newline & keep, last.quote & keep}
		}
		s.resolve(blocks, base, &state)
		masks := s.masks[:len(blocks)]
		cut := -1
		if end >= stop {
			masks, cut = s.cut(blocks, base, stop-1)
		}
		s.Ends = slices.Grow(s.Ends, (len(masks)+1)*blockSize)
		count := s.Kernel.flatten(masks, uint32(base), s.Ends[len(s.Ends):cap(s.Ends)])
		s.Ends = s.Ends[:len(s.Ends)+count]
		for i, mask := range masks {
			s.rowCount += bits.OnesCount64(mask & blocks[i].newline)
		}
		if cut >= 0 {
			return s.finish(cut)
		}
		base = end
	}
	return -1
}

// resolve hides quoted separators, and leaves in s.masks the separators that end a field.
func (s *Scanner) resolve(blocks []block, base int, state *carry) {
	inside, edgeBefore, closingBefore, newlineBefore := state.inside, state.edge, state.closing, state.newline
	var quotes, escapes uint64
	masks := s.masks[:len(blocks)]
	for i := range blocks {
		b := &blocks[i]
		edge := b.delimiter | b.newline | b.quote
		separators, newline := edge, b.newline
		if b.quote|inside|closingBefore != 0 {
			quoted := prefixXOR(b.quote) ^ inside
			for {
				// A quote that opens in the middle of a field is text, as in 5" pipe.
				bare := b.quote & quoted &^ (edge<<1 | edgeBefore)
				if bare == 0 {
					break
				}
				first := bare & -bare
				b.quote, edge, quoted, quotes = b.quote^first, edge^first, quoted^-first, 1
			}
			closing := b.quote &^ quoted
			afterClosing := closing<<1 | closingBefore
			for flaw := afterClosing &^ edge; flaw != 0; flaw &= flaw - 1 {
				s.flaws = append(s.flaws, uint32(base+i*blockSize+bits.TrailingZeros64(flaw)))
			}
			quotes |= b.quote
			escapes |= afterClosing & b.quote
			inside, closingBefore = uint64(int64(quoted)>>63), closing>>63
			separators, newline = edge&^(quoted|b.quote), newline&^quoted
			b.newline = newline
		}
		masks[i] = separators &^ (newline & (newline<<1 | newlineBefore))
		edgeBefore, newlineBefore = edge>>63, newline>>63
	}
	*state = carry{inside, edgeBefore, closingBefore, newlineBefore}
	s.Quoted = s.Quoted || quotes != 0
	s.Escaped = s.Escaped || escapes != 0
}

func prefixXOR(x uint64) uint64 {
	x ^= x << 1
	x ^= x << 2
	x ^= x << 4
	x ^= x << 8
	x ^= x << 16
	return x ^ x<<32
}

// cut finds the first line end at or after from, and drops the separators beyond it.
func (s *Scanner) cut(blocks []block, base, from int) (masks []uint64, at int) {
	from = max(from-base, 0)
	for i := from / blockSize; i < len(blocks); i++ {
		newline := blocks[i].newline & (^uint64(0) << max(from-i*blockSize, 0))
		if newline != 0 {
			s.masks[i] &= newline ^ (newline - 1)
			return s.masks[:i+1], base + i*blockSize + bits.TrailingZeros64(newline)
		}
	}
	return s.masks[:len(blocks)], -1
}

func (s *Scanner) finish(lineEnd int) int {
	if s.data[lineEnd] == '\r' && lineEnd+1 == len(s.data) {
		return -1 // an LF may follow
	}
	next := afterLineEnd(s.data, lineEnd)
	s.data = s.data[:next]
	return next
}

func afterLineEnd(data []byte, at int) int {
	if data[at] == '\r' && at+1 < len(data) && data[at+1] == '\n' {
		return at + 2
	}
	return at + 1
}

// IsNewline reports whether c ends a line.
func IsNewline(c byte) bool { return c == '\n' || c == '\r' }
