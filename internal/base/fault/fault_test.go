package fault

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestCuresComeInnermostFirstThroughAnyWrapping(t *testing.T) {
	inner := New(Missing, "reading: %w", io.EOF)
	err := fmt.Errorf("file: %w", &Error{Err: fmt.Errorf("line 2: %w", inner), Cure: SkipBad})
	if got := Cures(err); !slices.Equal(got, []Cure{Missing, SkipBad}) {
		t.Errorf("got %v", got)
	}
	if !errors.Is(err, io.EOF) || err.Error() != "file: line 2: reading: EOF" || Cures(io.EOF) != nil {
		t.Errorf("got %v", err)
	}
}

func TestAnExcerptIsShortWholeAndHarmless(t *testing.T) {
	for size := range 200 {
		text := "\x1b\n" + strings.Repeat("€", size)
		quoted, isCut := strings.CutSuffix(Excerpt(text), "…")
		start, err := strconv.Unquote(quoted)
		isStart := err == nil && utf8.ValidString(start) && strings.HasPrefix(text, start)
		if !isStart || len(start) > 120 || isCut == (start == text) || strings.ContainsAny(quoted, "\x1b\n") {
			t.Fatalf("%q gives %s", text, quoted)
		}
	}
}

func TestRecoverMakesAnErrorOfAPanic(t *testing.T) {
	read := func(work func()) (err error) {
		defer Recover(&err, "page")
		work()
		return nil
	}
	if err := read(func() { panic("too short") }); fmt.Sprint(err) != "damaged page: too short" {
		t.Errorf("got %v", err)
	}
	if err := read(func() {}); err != nil {
		t.Errorf("got %v", err)
	}
}
