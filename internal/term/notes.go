// Package term writes for people: summaries, tables and a progress bar. Text from an input
// never reaches a terminal with its control characters intact.
package term

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"
)

// Notes writes lines of a summary, and a progress bar if they go to a terminal.
type Notes struct {
	w        io.Writer
	terminal bool

	mutex   sync.Mutex
	showing bool
}

// NewNotes returns notes that go to w.
func NewNotes(w io.Writer) *Notes { return &Notes{w: w, terminal: IsTerminal(w)} }

// IsTerminal reports whether a person reads w as it is written.
func IsTerminal(w any) bool {
	file, isFile := w.(*os.File)
	return isFile && term.IsTerminal(int(file.Fd()))
}

// Printf writes one line.
func (n *Notes) Printf(format string, args ...any) {
	n.EndProgress()
	fmt.Fprintln(n.w, Printable(fmt.Sprintf(format, args...)))
}

// Table writes a table between empty lines.
func (n *Notes) Table(t Table) {
	n.Printf("")
	_ = t.Write(n.w) // as for any note, there is nowhere to report a failure
	n.Printf("")
}

// Progress returns what draws a bar for one step, or nil. Quick steps never show one.
func (n *Notes) Progress(label string) func(done float64) {
	if !n.terminal {
		return nil
	}
	const width, interval = 30, 100 * time.Millisecond
	next := time.Now().Add(2 * interval)
	return func(done float64) {
		n.mutex.Lock()
		defer n.mutex.Unlock()
		if now := time.Now(); now.After(next) {
			next, n.showing = now.Add(interval), true
			fmt.Fprintf(n.w, "\r%s [%-*s] %3.0f%%\x1b[K", label, width, strings.Repeat("=", int(done*width)), 100*done)
		}
	}
}

// EndProgress erases the bar.
func (n *Notes) EndProgress() {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if n.showing {
		n.showing = false
		fmt.Fprint(n.w, "\r\x1b[K")
	}
}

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

// Count writes a whole number with its thousands grouped.
func Count(n int64) string {
	digits := strconv.FormatInt(n, 10)
	for at := len(digits) - 3; at > 0 && digits[at-1] != '-'; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}

// Plural writes a count with its noun.
func Plural[N int | int64](n N, noun string) string {
	switch {
	case n == 1:
	case noun == "stratum":
		noun = "strata"
	default:
		noun += "s"
	}
	return Count(int64(n)) + " " + noun
}

// Number writes about six significant digits, and a dash for NaN.
func Number(x float64) string {
	switch size := math.Abs(x); {
	case math.IsNaN(x):
		return "-"
	case size >= 1e5 && size < 1e15:
		return strconv.FormatFloat(x, 'f', 1, 64)
	}
	return strconv.FormatFloat(x, 'g', 6, 64)
}

// Percent writes a share with two or three significant digits, and a dash for NaN.
func Percent(share float64) string {
	switch percent := 100 * share; {
	case math.IsNaN(share):
		return "-"
	case math.Abs(percent) >= 1:
		return strconv.FormatFloat(percent, 'f', 1, 64) + "%"
	default:
		return strconv.FormatFloat(percent, 'g', 2, 64) + "%"
	}
}

// Key shows a key's value so that an empty one, and outer spaces, can be seen.
func Key(value string) string {
	if value == "" || strings.TrimSpace(value) != value {
		return `"` + value + `"`
	}
	return value
}

// A JSONNumber is null where JSON has no number for it.
type JSONNumber float64

// MarshalJSON implements [json.Marshaler].
func (n JSONNumber) MarshalJSON() ([]byte, error) {
	if math.IsNaN(float64(n)) || math.IsInf(float64(n), 0) {
		return []byte("null"), nil
	}
	return json.Marshal(float64(n))
}
