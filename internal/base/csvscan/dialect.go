package csvscan

import "bytes"

// A Dialect is how a text departs from RFC 4180. Text that does not pays nothing for it.
type Dialect struct {
	Delimiter byte
	// NoQuotes makes every quote text.
	NoQuotes bool
	// Escape, unless it is 0, makes text of a quote, delimiter, line end or escape that follows it.
	// Before any other byte it is text itself.
	Escape byte
	// PadsQuotes says that a quote after nothing but spaces always opens a field. Otherwise it
	// does only if the field is closed on the same line.
	PadsQuotes bool
}

// escapes reports whether text has, at an offset, an escape that acts on the next byte.
func (d Dialect) escapes(text []byte, at int) bool {
	if d.Escape == 0 || text[at] != d.Escape || at+1 == len(text) {
		return false
	}
	next := text[at+1]
	return next == '"' || next == d.Escape || d.isSeparator(next)
}

func (d Dialect) isSeparator(c byte) bool { return c == d.Delimiter || IsNewline(c) }

// hideEscaped takes the escaped bytes of one strip out of its masks.
func (s *Scanner) hideEscaped(base, size int) {
	m := s.masks
	for at := 0; at < size; at++ {
		if base+at == s.literal {
			keep := ^(uint64(1) << (at % blockSize))
			m.delimiter[at/blockSize] &= keep
			m.newline[at/blockSize] &= keep
			m.quote[at/blockSize] &= keep
			continue
		}
		skipped := bytes.IndexByte(s.data[base+at:base+size], s.Escape)
		if skipped < 0 {
			return
		}
		at += skipped
		if s.escapes(s.data, base+at) {
			s.literal, s.Loose = base+at+1, true
		}
	}
}

// opensPadded reports whether a quote in the middle of a field opens it, as in a, "b".
func (s *Scanner) opensPadded(at int) bool {
	start := len(bytes.TrimRight(s.data[:at], " "))
	if s.Delimiter == ' ' || start == at {
		return false
	}
	if start > 0 && (!s.isSeparator(s.data[start-1]) || s.isEscaped(start-1)) {
		return false
	}
	if s.PadsQuotes {
		return true
	}
	for at++; at+1 < len(s.data) && !IsNewline(s.data[at]); at++ {
		if s.escapes(s.data, at) || s.data[at] == '"' && s.data[at+1] == '"' {
			at++
		} else if s.data[at] == '"' {
			return s.endsField(at + 1)
		}
	}
	return false
}

// isEscaped reports whether an odd number of escapes comes before an offset.
func (s *Scanner) isEscaped(at int) bool {
	count := 0
	for s.Escape != 0 && count < at && s.data[at-count-1] == s.Escape {
		count++
	}
	return count%2 == 1
}

// endsField reports whether only spaces lie between an offset and the next separator.
func (s *Scanner) endsField(at int) bool {
	rest := bytes.TrimLeft(s.data[at:], " ")
	return s.Delimiter != ' ' && len(rest) > 0 && s.isSeparator(rest[0])
}

// hasQuotedNewline reports whether a line end in so many blocks lies within quotes.
func (m *strip) hasQuotedNewline(blocks int) bool {
	var hidden uint64
	for i := range blocks {
		hidden |= m.newline[i] &^ m.lineEnd[i]
	}
	return hidden != 0
}

// AppendText appends the text that a raw field stands for.
func (d Dialect) AppendText(dst, field []byte) []byte {
	inner, isQuoted := d.inner(field)
	for at := 0; at < len(inner); at++ {
		if d.escapes(inner, at) || isQuoted && inner[at] == '"' && at+1 < len(inner) {
			at++
		}
		dst = append(dst, inner[at])
	}
	return dst
}

// IsQuoted reports whether a raw field is in quotes.
func (d Dialect) IsQuoted(field []byte) bool {
	_, isQuoted := d.inner(field)
	return isQuoted
}

// inner returns a field without its quotes and the spaces around them, if it has any.
func (d Dialect) inner(field []byte) (_ []byte, isQuoted bool) {
	trimmed := bytes.Trim(field, " ")
	if d.NoQuotes || len(trimmed) < 2 || trimmed[0] != '"' {
		return field, false
	}
	for at := 1; at < len(trimmed); at++ {
		switch {
		case d.escapes(trimmed, at):
			at++
		case trimmed[at] != '"':
		case at+1 == len(trimmed):
			return trimmed[1:at], true
		case trimmed[at+1] == '"':
			at++
		default:
			return field, false
		}
	}
	return field, false
}
