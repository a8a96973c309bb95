package jsonscan

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// value validates any value without looking at its keys.
func (w *Walker) value(at, depth int) int {
	data := w.data
	if at >= len(data) {
		return ^at
	}
	switch data[at] {
	case '"':
		return skipString(data, at)
	case '[':
		return w.container(at, depth+1, ']')
	case '{':
		return w.container(at, depth+1, '}')
	case 't':
		return skipWord(data, at, "true")
	case 'f':
		return skipWord(data, at, "false")
	case 'n':
		return skipWord(data, at, "null")
	case 'N': // Python's json module writes it, and the infinities.
		return skipWord(data, at, "NaN")
	case 'I':
		return skipWord(data, at, "Infinity")
	case '-':
		if at+1 < len(data) && data[at+1] == 'I' {
			w.isInteger = false
			return skipWord(data, at, "-Infinity")
		}
	}
	return w.number(at)
}

func (w *Walker) container(at, depth int, closer byte) int {
	if depth > w.maxDepth {
		return w.fail(at, ErrTooDeep)
	}
	data := w.data
	if at = skipSpace(data, at+1); at < len(data) && data[at] == closer {
		return at + 1
	}
	for {
		if closer == '}' {
			if _, at = skipKey(data, at); at < 0 {
				return at
			}
		}
		if at = w.value(at, depth); at < 0 {
			return at
		}
		if at = skipSpace(data, at); at < len(data) && data[at] == closer {
			return at + 1
		}
		if at == len(data) || data[at] != ',' {
			return ^at
		}
		at = skipSpace(data, at+1)
	}
}

// skipKey returns the end of the key's string and the start of its value.
func skipKey(data []byte, at int) (end, after int) {
	if at == len(data) || data[at] != '"' {
		return 0, ^at
	}
	if end = skipString(data, at); end < 0 {
		return 0, end
	}
	if at = skipSpace(data, end); at == len(data) || data[at] != ':' {
		return 0, ^at
	}
	return end, skipSpace(data, at+1)
}

func skipSpace(data []byte, at int) int {
	for at < len(data) && data[at] <= ' ' && 1<<data[at]&uint64(1<<' '|1<<'\t'|1<<'\n'|1<<'\r') != 0 {
		at++
	}
	return at
}

func skipWord(data []byte, at int, word string) int {
	if len(data)-at < len(word) || string(data[at:at+len(word)]) != word {
		return ^at
	}
	return at + len(word)
}

const (
	eachByte = 0x0101010101010101
	highBits = 0x80 * eachByte
)

// skipString needs no length check: the line end after data is a control character.
func skipString(data []byte, at int) int {
	padded := data[:cap(data)]
	for at++; ; {
		word := binary.LittleEndian.Uint64(padded[at : at+8])
		quote, slash := word^'"'*eachByte, word^'\\'*eachByte
		special := ((quote - eachByte) | (slash - eachByte) | (word - ' '*eachByte)) &^ word & highBits
		if special == 0 {
			at += 8
			continue
		}
		at += bits.TrailingZeros64(special) >> 3
		if padded[at] == '"' {
			return at + 1
		}
		if at = skipEscape(data, at); at < 0 {
			return at
		}
	}
}

func skipEscape(data []byte, at int) int {
	if at+1 >= len(data) || data[at] != '\\' {
		return ^at
	}
	switch data[at+1] {
	case '"', '\\', '/', 'b', 'f', 'n', 'r', 't':
		return at + 2
	case 'u':
		if at+6 <= len(data) && len(bytes.TrimLeft(data[at+2:at+6], "0123456789abcdefABCDEF")) == 0 {
			return at + 6
		}
	}
	return ^at
}

func (w *Walker) number(at int) int {
	padded := w.data[:cap(w.data)]
	if padded[at] == '-' {
		at++
	}
	end := skipDigits(padded, at)
	if end == at || padded[at] == '0' && end > at+1 {
		return ^at
	}
	w.isInteger = padded[end] != '.' && padded[end]|0x20 != 'e'
	if w.isInteger {
		return end
	}
	if padded[end] == '.' {
		if at, end = end+1, skipDigits(padded, end+1); end == at {
			return ^at
		}
	}
	if padded[end]|0x20 == 'e' {
		if at = end + 1; padded[at] == '+' || padded[at] == '-' {
			at++
		}
		if end = skipDigits(padded, at); end == at {
			return ^at
		}
	}
	return end
}

func skipDigits(padded []byte, at int) int {
	for {
		word := binary.LittleEndian.Uint64(padded[at:at+8]) ^ '0'*eachByte
		if others := (word + 0x76*eachByte | word) & highBits; others != 0 {
			return at + bits.TrailingZeros64(others)>>3
		}
		at += 8
	}
}
