package term

import (
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

func isUnsafe(r rune) bool {
	return unicode.IsControl(r) || r >= utf8.RuneSelf && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Printable writes control characters as escapes.
func Printable(text string) string { return escape(text, isUnsafe) }

func escape(text string, unsafe func(rune) bool) string {
	if !strings.ContainsFunc(text, unsafe) && utf8.ValidString(text) {
		return text
	}
	var escaped strings.Builder
	for _, r := range text {
		if unsafe(r) {
			quoted := strconv.QuoteRuneToASCII(r)
			escaped.WriteString(quoted[1 : len(quoted)-1])
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}

// Guard returns w, or if that is a terminal, a writer that escapes all control characters but
// line ends and tabs. Each write must hold whole characters.
func Guard(w io.Writer) io.Writer {
	if IsTerminal(w) {
		return guard{w}
	}
	return w
}

type guard struct{ w io.Writer }

func (g guard) Write(p []byte) (int, error) {
	_, err := io.WriteString(g.w, escape(string(p), func(r rune) bool { return r != '\n' && r != '\t' && isUnsafe(r) }))
	return len(p), err
}
