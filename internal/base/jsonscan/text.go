package jsonscan

import (
	"bytes"
	"encoding/json"
)

// PlainText returns the part of a raw value that is its text, unless it has escapes.
func PlainText(raw []byte) (begin, end int, ok bool) {
	switch {
	case len(raw) == 0 || raw[0] == 'n':
		return 0, 0, true
	case raw[0] == '"':
		return 1, len(raw) - 1, bytes.IndexByte(raw, '\\') < 0
	}
	return 0, len(raw), true
}

// AppendText appends the text that a raw value stands for: a string without its quotes and
// escapes, nothing for null, and anything else as it is written.
func AppendText(dst, raw []byte) []byte {
	if begin, end, ok := PlainText(raw); ok {
		return append(dst, raw[begin:end]...)
	}
	var text string
	_ = json.Unmarshal(raw, &text) // Walk has validated it
	return append(dst, text...)
}

// Text is like [AppendText], but may return a part of raw.
func Text(raw []byte) []byte {
	if begin, end, ok := PlainText(raw); ok {
		return raw[begin:end]
	}
	return AppendText(nil, raw)
}
