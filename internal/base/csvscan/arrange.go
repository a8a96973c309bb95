package csvscan

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"
)

// A Row is one record of the scanned text.
type Row struct {
	Start int
	Ends  []uint32 // valid until the next call on the scanner
	// Flawed says that text follows the closing quote of a field.
	Flawed bool
	// BlankBefore counts the empty lines between this row and the one before.
	BlankBefore int
}

// End is the offset of the row's line end.
func (r Row) End() int { return int(r.Ends[len(r.Ends)-1]) }

// Each calls visit for every complete row, and returns the number of empty lines after the last.
func (s *Scanner) Each(visit func(Row)) (blank int) {
	data, flaws := s.data, s.flaws
	start, first := 0, 0
	skipBlank := func() (count int) {
		for ; start < len(data) && IsNewline(data[start]); count++ {
			start = afterLineEnd(data, start)
		}
		return count
	}
	for i, end := range s.Ends {
		if data[end] == s.Delimiter {
			continue
		}
		row := Row{BlankBefore: skipBlank(), Ends: s.Ends[first : i+1]}
		row.Start = start
		for ; len(flaws) > 0 && flaws[0] < end; flaws = flaws[1:] {
			row.Flawed = true
		}
		visit(row)
		start, first = afterLineEnd(data, int(end)), i+1
	}
	return skipBlank()
}

// Arrange leaves in Starts and Ends the rows that have width fields, so that field j of
// row i ends at Ends[i·width+j]. With trailing, a row may have one more, empty field.
// Rows of nothing but delimiters and spaces are counted as blank, and repeats of the header are
// counted too; reject gets all others.
func (s *Scanner) Arrange(width int, trailing bool, reject func(Row)) (blank, headers int) {
	s.regular = len(s.flaws) == 0 && len(s.Ends) == s.rowCount*width && s.arrangeRegular(width)
	if s.regular {
		return 0, 0
	}
	s.Starts = s.Starts[:0]
	kept := s.Ends[:0]
	after := s.Each(func(row Row) {
		blank += row.BlankBefore
		fits := len(row.Ends) == width ||
			trailing && len(row.Ends) == width+1 && len(bytes.TrimLeft(s.data[row.Ends[width-1]+1:row.End()], " ")) == 0
		switch {
		case s.isBlank(row.Start):
			blank++
		case s.isHeader(s.data[row.Start:row.End()]):
			headers++
		case fits && !row.Flawed:
			s.Starts = append(s.Starts, uint32(row.Start))
			kept = append(kept, row.Ends[:width]...)
		default:
			reject(row)
		}
	})
	s.Ends = kept
	return blank + after, headers
}

// arrangeRegular is the quick route for text in which every line is a full row.
func (s *Scanner) arrangeRegular(width int) bool {
	s.Starts = slices.Grow(s.Starts[:0], s.rowCount)[:s.rowCount]
	data, ends, starts, delimiter := s.data, s.Ends, s.Starts, s.Delimiter
	start, last := 0, width-1
	headerStart, headerMask := s.headerStart()
	for i := range starts {
		end := int(ends[last])
		last += width
		word := binary.LittleEndian.Uint64(data[start : start+8])
		if first := byte(word); first <= ' ' || first == delimiter || first == byteOrderMark[0] || word&headerMask == headerStart {
			if s.isBlank(start) || s.isHeader(data[start:end]) {
				return false
			}
		}
		starts[i] = uint32(start)
		if start = end + 1; data[end] != '\n' {
			if data[end] == delimiter {
				return false
			}
			start = afterLineEnd(data, end)
		}
	}
	return start == len(data)
}

func (s *Scanner) isBlank(start int) bool {
	if s.KeepsBlank {
		return false
	}
	for _, c := range s.data[start:] {
		if c != s.Delimiter && c != ' ' && c != '\t' {
			return IsNewline(c)
		}
	}
	return true
}

// AppendUnquoted is a quicker [Dialect.AppendText] for a field of RFC 4180.
func AppendUnquoted(dst, field []byte) []byte {
	if len(field) < 2 || field[0] != '"' {
		return append(dst, field...)
	}
	for field = field[1 : len(field)-1]; ; {
		quote := bytes.IndexByte(field, '"')
		if quote < 0 || quote+1 == len(field) {
			return append(dst, field...)
		}
		dst, field = append(dst, field[:quote+1]...), field[quote+2:]
	}
}

// Fields returns the row's fields as text.
func (s *Scanner) Fields(row Row) []string {
	fields := make([]string, len(row.Ends))
	start, whole := row.Start, string(s.data[row.Start:row.End()])
	for i, end := range row.Ends {
		fields[i] = whole[start-row.Start : int(end)-row.Start]
		if s.Escape != 0 || strings.IndexByte(fields[i], '"') >= 0 {
			fields[i] = string(s.AppendText(nil, s.data[start:end]))
		}
		start = int(end) + 1
	}
	return fields
}

// byteOrderMark comes before each header of files that were joined with cat.
const byteOrderMark = "\xef\xbb\xbf"

func (s *Scanner) isHeader(row []byte) bool {
	return s.Header != nil && bytes.Equal(bytes.TrimPrefix(row, []byte(byteOrderMark)), s.Header)
}

// headerStart returns the header's first bytes as a word, and a mask of them. Without a header,
// nothing under the mask equals the word.
func (s *Scanner) headerStart() (word, mask uint64) {
	if s.Header == nil {
		return 1, 0
	}
	var start [8]byte
	size := copy(start[:], s.Header)
	return binary.LittleEndian.Uint64(start[:]), ^uint64(0) >> (64 - 8*size)
}
