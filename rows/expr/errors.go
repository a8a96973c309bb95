package expr

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// An Error is a mistake in an expression.
type Error struct {
	// Subject says which expression it is, and Text is all of it.
	Subject, Text string
	// Begin and End are the bytes of Text that are at fault.
	Begin, End int
	Err        error
}

// ErrorLines is the number of lines in the message of an [Error].
const ErrorLines = 4

// Error shows the place on a line of its own, with marks beneath it.
func (e *Error) Error() string {
	const around = 60
	flat := strings.NewReplacer("\n", " ", "\r", " ", "\t", " ").Replace(e.Text)
	before, wrong, after := []rune(flat[:e.Begin]), []rune(flat[e.Begin:e.End]), []rune(flat[e.End:])
	if len(before) > around {
		before = append([]rune("…"), before[len(before)-around:]...)
	}
	if len(wrong) > around {
		wrong, after = wrong[:around], []rune("…")
	}
	if len(after) > around {
		after = append(after[:around], '…')
	}
	marks := strings.Repeat(" ", len(before)) + strings.Repeat("^", max(len(wrong), 1))
	return fmt.Sprintf("%s has a mistake at character %d:\n    %s\n    %s\n%v",
		e.Subject, utf8.RuneCountInString(e.Text[:e.Begin])+1, string(before)+string(wrong)+string(after), marks, e.Err)
}

func (e *Error) Unwrap() error { return e.Err }

// A source is the text of one expression.
type source struct{ subject, text string }

// A place is a part of a source.
type place struct {
	*source
	begin, end int
}

func (p place) String() string { return p.text[p.begin:p.end] }

func (p place) through(last place) place { return place{p.source, p.begin, last.end} }

// refuse ends parsing or compiling, whose callers defer [catch].
func (p place) refuse(format string, args ...any) {
	panic(&Error{p.subject, p.text, p.begin, p.end, fmt.Errorf(format, args...)})
}

func catch(err *error) {
	switch cause := recover().(type) {
	case nil:
	case *Error:
		*err = cause
	default:
		panic(cause)
	}
}
