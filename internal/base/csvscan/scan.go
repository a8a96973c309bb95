// Package csvscan finds the fields of RFC 4180 text without copying it.
//
// A kernel turns each 64 bytes into bit masks, a prefix XOR of the quote mask hides
// what is quoted, and the remaining separators are flattened into offsets. Beyond the
// RFC, a line may end in LF, CRLF or CR, and a quote inside an unquoted field is text.
// A [Dialect] allows more.
package csvscan

import (
	"math/bits"
	"slices"
	"sync"
)

// Padding is the spare capacity that scanned data must have, since kernels read whole blocks.
const Padding = blockSize

// A Scanner indexes one piece of text at a time and reuses its memory for the next.
type Scanner struct {
	Dialect
	Kernel Kernel
	// WatchBreaks prepares Broken.
	WatchBreaks bool
	// WatchIntegers prepares [Scanner.IntegerColumns], at some cost.
	WatchIntegers bool
	// KeepsBlank makes a row of a line with nothing but delimiters and spaces.
	KeepsBlank bool
	// Header, if set, is the text of a row that [Scanner.Arrange] leaves out wherever it recurs.
	Header []byte

	// Ends holds the offset of the separator after each field. Blank lines have none.
	Ends []uint32
	// Starts holds the offset of each row, after Arrange.
	Starts []uint32

	// NonASCII, Quoted and Escaped are false only if the text has no such byte, no
	// quote, and no doubled quote inside a quoted field.
	NonASCII, Quoted, Escaped bool
	// Loose is false only if no field needs [Dialect.AppendText], for an escape or for spaces
	// around its quotes. Broken is false only if no quoted field has a line end.
	Loose, Broken bool

	data     []byte
	rowCount int
	literal  int      // offset of the last escaped byte
	flaws    []uint32 // offsets of text that follows a closing quote
	masks    *strip
	regular  bool     // every line was a full row
	flags    []uint64 // a bit for each field; see [Kernel.flagFields]
	flagged  fieldCarry
}

// New returns a scanner with the fastest kernel.
func New(delimiter byte) *Scanner {
	return &Scanner{Dialect: Dialect{Delimiter: delimiter}, Kernel: Kernels[0]}
}

// strips serves all scanners, since a job with many small files makes several for each.
var strips = sync.Pool{New: func() any { return new(strip) }}

// carry is what a block needs to know of the byte before it, and what all blocks so far had.
type carry struct {
	inside  uint64 // all ones within quotes
	edge    uint64 // 1 after a separator or a quote that is not text
	closing uint64 // 1 after a closing quote
	newline uint64 // 1 after a line end

	quotes, escapes uint64 // not zero if there was any
	rows            int
}

// Scan indexes the rows of data that start before stop, and returns the offset at which
// the next row starts. Data must begin at a row. If it ends before the last of those
// rows does, the result is -1; Arrange then gives the complete rows only.
func (s *Scanner) Scan(data []byte, stop int) int {
	s.data, s.Ends, s.flaws, s.rowCount = data, s.Ends[:0], s.flaws[:0], 0
	s.NonASCII, s.Quoted, s.Escaped = false, false, false
	s.Loose, s.Broken, s.literal = false, false, -1
	s.flags, s.flagged = s.flags[:0], fieldCarry{separators: 1 << 63}
	if stop <= 0 {
		s.data = data[:0]
		return 0
	}
	s.masks = strips.Get().(*strip)
	defer strips.Put(s.masks)
	state := carry{edge: 1, newline: 1}
	for base := 0; base < len(data); {
		// Near stop, short strips avoid scanning text that belongs to the next split.
		size := min(len(data)-base, stripBlocks*blockSize, max(stop-base, 4*blockSize))
		blocks := (size + blockSize - 1) / blockSize
		end := base + blocks*blockSize
		s.mask(data[base:min(end, len(data))], base, &state)
		cut := -1
		if end >= stop {
			blocks, cut = s.cut(blocks, base, stop-1, &state)
		}
		s.Ends = slices.Grow(s.Ends, (blocks+1)*blockSize)
		count := s.Kernel.flatten(s.masks.fieldEnd[:blocks], uint32(base), s.Ends[len(s.Ends):cap(s.Ends)])
		s.Ends, s.rowCount, s.Quoted, s.Escaped = s.Ends[:len(s.Ends)+count], state.rows, state.quotes != 0, state.escapes != 0
		if s.WatchIntegers && s.Kernel.flagFields != nil {
			s.flagFields(data[base:base+blocks*blockSize], blocks)
		}
		if cut >= 0 {
			return s.finish(cut)
		}
		base = end
	}
	return -1
}

// mask fills the masks for the text of one strip.
func (s *Scanner) mask(text []byte, base int, state *carry) {
	blocks, m := (len(text)+blockSize-1)/blockSize, s.masks
	if s.Kernel.classify(text[:blocks*blockSize], s.Delimiter, m) {
		s.NonASCII = true
	}
	last, keep := blocks-1, ^uint64(0)>>(blocks*blockSize-len(text))
	m.delimiter[last], m.newline[last], m.quote[last] = m.delimiter[last]&keep, m.newline[last]&keep, m.quote[last]&keep
	if s.NoQuotes {
		clear(m.quote[:blocks])
	}
	if s.Escape != 0 {
		s.hideEscaped(base, len(text))
	}
	done := blocks &^ 7
	if s.Kernel.resolve == nil || !s.Kernel.resolve(m, done, state) {
		done = 0
	}
	s.resolve(done, blocks, base, state)
	if s.WatchBreaks && state.quotes != 0 && m.hasQuotedNewline(blocks) {
		s.Broken = true
	}
}

// resolve sets the ends of fields and lines in some blocks, by hiding what is quoted.
func (s *Scanner) resolve(from, to, base int, state *carry) {
	c, m := *state, s.masks
	for i := from; i < to; i++ {
		newline, quote := m.newline[i], m.quote[i]
		edge := m.delimiter[i] | newline | quote
		separators := edge
		if quote|c.inside|c.closing != 0 {
			quoted := prefixXOR(quote) ^ c.inside
			c.quotes |= quote
			for padded := uint64(0); ; {
				// A quote that opens in the middle of a field is text, as in 5" pipe.
				bare := quote & quoted &^ (edge<<1 | c.edge | padded)
				if bare == 0 {
					break
				}
				first := bare & -bare
				if s.opensPadded(base + i*blockSize + bits.TrailingZeros64(first)) {
					padded, s.Loose = padded|first, true
					continue
				}
				quote, edge, quoted = quote^first, edge^first, quoted^-first
			}
			closing := quote &^ quoted
			afterClosing := closing<<1 | c.closing
			for flaw := afterClosing &^ edge; flaw != 0; flaw &= flaw - 1 {
				s.noteAfterQuote(base + i*blockSize + bits.TrailingZeros64(flaw))
			}
			c.escapes |= afterClosing & quote
			c.inside, c.closing = uint64(int64(quoted)>>63), closing>>63
			separators, newline = edge&^(quoted|quote), newline&^quoted
		}
		separators &^= newline & (newline<<1 | c.newline)
		m.fieldEnd[i], m.lineEnd[i] = separators, newline
		c.edge, c.newline, c.rows = edge>>63, newline>>63, c.rows+bits.OnesCount64(separators&newline)
	}
	*state = c
}

// noteAfterQuote judges text that follows a closing quote, which may only be spaces.
func (s *Scanner) noteAfterQuote(at int) {
	if at < len(s.data) && s.endsField(at) {
		s.Loose = true
	} else {
		s.flaws = append(s.flaws, uint32(at))
	}
}

func prefixXOR(x uint64) uint64 {
	x ^= x << 1
	x ^= x << 2
	x ^= x << 4
	x ^= x << 8
	x ^= x << 16
	return x ^ x<<32
}

// cut finds the first line end at or after from, and drops the rows beyond it.
func (s *Scanner) cut(blocks, base, from int, state *carry) (blocksLeft, at int) {
	from, m := max(from-base, 0), s.masks
	for i := from / blockSize; i < blocks; i++ {
		newline := m.lineEnd[i] & (^uint64(0) << max(from-i*blockSize, 0))
		if newline == 0 {
			continue
		}
		for j, keep := i, newline^(newline-1); j < blocks; j, keep = j+1, 0 {
			state.rows -= bits.OnesCount64(m.fieldEnd[j] & m.lineEnd[j] &^ keep)
			m.fieldEnd[j] &= keep
		}
		return i + 1, base + i*blockSize + bits.TrailingZeros64(newline)
	}
	return blocks, -1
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
