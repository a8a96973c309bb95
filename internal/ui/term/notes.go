// Package term writes for people: summaries, tables and a progress bar. Text from an input
// never reaches a terminal with its control characters intact.
package term

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"
)

// Notes writes lines of a summary, and a progress bar if they go to a terminal.
type Notes struct {
	w        io.Writer
	terminal bool

	mutex   sync.Mutex
	showing bool
	// warnings has the first lines for [Notes.Warnings].
	warnings []string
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
	line := fmt.Sprintf(format, args...)
	fmt.Fprintln(n.w, Printable(line))
	const mostKept = 100 // A follower never ends.
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if strings.HasPrefix(line, warningPrefix) && len(n.warnings) < mostKept {
		n.warnings = append(n.warnings, line)
	}
}

const warningPrefix = "Note: "

// Warnings returns the lines that start with "Note: ", without that: of those written so far, and then of more.
func (n *Notes) Warnings(more []string) []string {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	warnings := []string{}
	for _, line := range slices.Concat(n.warnings, more) {
		if warning, ok := strings.CutPrefix(line, warningPrefix); ok {
			warnings = append(warnings, warning)
		}
	}
	return warnings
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
	var next time.Time
	return func(done float64) {
		n.mutex.Lock()
		defer n.mutex.Unlock()
		now := time.Now()
		if next.IsZero() {
			next = now.Add(2 * interval)
		}
		if now.After(next) {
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
