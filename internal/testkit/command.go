package testkit

import (
	"strings"
	"testing"
)

// A Result is what a command printed, and its exit status.
type Result struct {
	Out, Notes string
	Status     int
}

// OK ends the test unless the command succeeded, with all the phrases in its notes.
func (r Result) OK(t testing.TB, phrases ...string) Result {
	t.Helper()
	if r.Status != 0 {
		t.Fatalf("exit status %d:\n%s", r.Status, r.Notes)
	}
	Contains(t, r.Notes, phrases...)
	return r
}

// Refused ends the test unless the command failed with that status and all the phrases, and
// printed no data.
func (r Result) Refused(t testing.TB, status int, phrases ...string) {
	t.Helper()
	if r.Status != status || r.Out != "" {
		t.Fatalf("exit status %d, want %d; it printed %.300q and %q", r.Status, status, r.Out, r.Notes)
	}
	Contains(t, r.Notes, phrases...)
}

// Lines returns the lines of the output.
func (r Result) Lines() []string { return strings.Split(strings.TrimSuffix(r.Out, "\n"), "\n") }
