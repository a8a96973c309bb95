package parallel

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
)

// eachSize runs a test with counts around the grain, on several numbers of processors.
func eachSize(test func(count int)) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, processors := range []int{1, 2, 7} {
		runtime.GOMAXPROCS(processors)
		for _, count := range []int{0, 1, grain - 1, 2 * grain, 2*grain + 1, 20_011} {
			test(count)
		}
	}
}

func appendNumbers(dst []byte, from, to int) []byte {
	for i := from; i < to; i++ {
		dst = fmt.Appendln(dst, i)
	}
	return dst
}

func TestEveryItemIsVisitedOnce(t *testing.T) {
	eachSize(func(count int) {
		visits := make([]int, count)
		Ranges(count, func(from, to int) {
			for i := from; i < to; i++ {
				visits[i]++
			}
		})
		err := ForEach(count, func(i int) error {
			visits[i] += 10
			return nil
		})
		if err != nil || !slices.Equal(visits, slices.Repeat([]int{11}, count)) {
			t.Errorf("%d items: an item was missed or visited twice (%v)", count, err)
		}
	})
}

func TestWriteKeepsTheOrder(t *testing.T) {
	eachSize(func(count int) {
		var out strings.Builder
		if err := Write(&out, count, appendNumbers); err != nil || out.String() != string(appendNumbers(nil, 0, count)) {
			t.Errorf("%d items are written wrongly (%v)", count, err)
		}
	})
}

// A failingWriter fails once, at one of its writes.
type failingWriter struct{ writes, failAt int }

var errFull = errors.New("full")

func (w *failingWriter) Write(p []byte) (int, error) {
	w.writes++
	if w.writes == w.failAt {
		return 0, errFull
	}
	return len(p), nil
}

func TestWriteStopsAtTheFirstError(t *testing.T) {
	eachSize(func(count int) {
		for failAt := 1; ; failAt++ {
			w := &failingWriter{failAt: failAt}
			err := Write(w, count, func(dst []byte, _, _ int) []byte { return dst })
			if w.writes < failAt {
				return
			}
			if !errors.Is(err, errFull) || w.writes != failAt {
				t.Fatalf("%d items: %v after %d writes, of which number %d failed", count, err, w.writes, failAt)
			}
		}
	})
}

func TestForEachStopsSoonAfterAnError(t *testing.T) {
	eachSize(func(count int) {
		var calls atomic.Int64
		err := ForEach(count, func(int) error {
			calls.Add(1)
			return errFull
		})
		if count > 0 && !errors.Is(err, errFull) || int(calls.Load()) > runtime.GOMAXPROCS(0) {
			t.Errorf("%d items: %v after %d calls", count, err, calls.Load())
		}
	})
}

func TestReduceMergesAllInOrder(t *testing.T) {
	for count := 1; count < 20; count++ {
		var items []*string
		for i := range count {
			items = append(items, new(fmt.Sprint(i)))
		}
		Each(items, func(item *string) { *item += "\n" })
		if got := *Reduce(items, func(into, from *string) { *into += *from }); got != string(appendNumbers(nil, 0, count)) {
			t.Errorf("got %q", got)
		}
	}
}

func TestWorkersDefaultToTheProcessors(t *testing.T) {
	if all := runtime.GOMAXPROCS(0); Workers(0) != all || Workers(-1) != all || Workers(99) != 99 {
		t.Errorf("got %d, %d and %d", Workers(0), Workers(-1), Workers(99))
	}
}
