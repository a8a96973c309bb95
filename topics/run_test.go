package topics

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"example.com/strata/internal/testkit"
)

func TestRuns(t *testing.T) {
	f := newFixture(t)
	result := func(name string, count int) Result {
		return Result{Count: count, Input: &Bounds{Topic: name}, Design: []byte(strings.Repeat(name, count)),
			AppendMessage: func(dst []byte, i int) []byte { return fmt.Appendf(dst, "%s %d", name, i) }}
	}
	begin := func() *Run {
		run, err := f.client.BeginRun(t.Context(), f.topic, Statistics)
		testkit.Check(t, err)
		return run
	}
	if _, err := f.client.NewestRun(t.Context(), f.topic, Statistics); !errors.Is(err, ErrNoRun) {
		t.Errorf("before any run: %v", err)
	}
	testkit.Check(t, begin().Finish(t.Context(), result("old", 5)))
	slow, quick := begin(), begin()
	_, err := f.client.NewestRun(t.Context(), f.topic, Statistics)
	testkit.Fails(t, err, "unfinished")
	testkit.Check(t, quick.Finish(t.Context(), result("quick", 400_000)))
	if err := slow.Finish(t.Context(), result("slow", 10)); !errors.Is(err, ErrSuperseded) {
		t.Errorf("the overtaken run: %v", err)
	}
	stored, err := f.client.NewestRun(t.Context(), f.topic, Statistics)
	if testkit.Check(t, err); stored.Input.Topic != "quick" || string(stored.Design) != strings.Repeat("quick", 400_000) {
		t.Errorf("the newest run is of %q, with a design of %d bytes", stored.Input.Topic, len(stored.Design))
	}
	count := 0
	testkit.Check(t, f.client.Print(t.Context(), f.topic, false, nil, func(message []byte) error {
		if count++; string(message) != fmt.Sprint("quick ", count-1) {
			return fmt.Errorf("message %d is %q", count, message)
		}
		return nil
	}))
	if _, err := f.client.BeginRun(t.Context(), f.topic, Sample); count != 400_000 || err == nil {
		t.Errorf("%d messages; a sample in the statistics' topic gives %v", count, err)
	}
}

func TestCommit(t *testing.T) {
	f := newFixture(t)
	f.mustLoad(numbered("a", 7), LoadOptions{})
	source, err := f.open(Window{})
	testkit.Check(t, err)
	f.Eventually("a commit", func() bool { return f.client.Commit(t.Context(), f.Topic("group"), source.Bounds()) == nil })
	if offsets, err := f.Admin.FetchOffsets(t.Context(), f.Topic("group")); offsets[f.topic][0].At != 7 {
		t.Errorf("%v, %v", offsets, err)
	}
}
