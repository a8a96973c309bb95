package topics

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"example.com/strata/internal/base/table"
	"example.com/strata/rows"
)

// Within returns the source's rows whose message time is in a window. They keep their positions,
// and a fold still checks each load whole. Once a source from Within has been folded, those
// made from it or beside it fetch only the splits that reach into their windows.
func (s *Source) Within(window Window) *Source {
	s.timeline.begin()
	narrow, v := *s, *s.view
	if v.From.IsZero() || window.From.After(v.From) {
		v.From = window.From
	}
	if v.To.IsZero() || !window.To.IsZero() && window.To.Before(v.To) {
		v.To = window.To
	}
	narrow.view, narrow.earlier = &v, nil
	return &narrow
}

// Times returns, in order, the beginning of each step of time that holds a message of the
// source, whatever its window. It needs a complete fold of a source from [Source.Within] or
// [Client.Tail]. Steps are those of [time.Time.Truncate]. Times are kept to the second, so a
// step that is no whole number of seconds may be listed and empty.
func (s *Source) Times(step time.Duration) []time.Time {
	var starts []time.Time
	var next time.Time // the end of the last step in starts
	for _, second := range s.timeline.seconds() {
		begin, end := time.Unix(second, 0).UTC(), time.Unix(second+1, 0)
		if len(starts) == 0 || begin.After(next) {
			next = begin.Truncate(step)
		}
		for ; next.Before(end); next = next.Add(step) {
			starts = append(starts, next)
		}
	}
	return starts
}

// A timeline remembers when the messages of each split were written.
type timeline struct {
	mutex sync.Mutex
	// splits is nil until somebody needs it.
	splits map[rows.Split]splitTimes
}

type splitTimes struct {
	seconds []int64 // in order
	loads   map[string]table.Tally
}

func (t *timeline) begin() {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.splits == nil {
		t.splits = map[rows.Split]splitTimes{}
	}
}

// lookUp returns what is known of a split, or else whether it is wanted.
func (t *timeline) lookUp(split rows.Split) (times splitTimes, isKnown, isWanted bool) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	times, isKnown = t.splits[split]
	return times, isKnown, !isKnown && t.splits != nil
}

func (t *timeline) add(split rows.Split, seconds []int64, loads map[string]table.Tally) {
	slices.Sort(seconds)
	times := splitTimes{slices.Clone(slices.Compact(seconds)), maps.Clone(loads)}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.splits[split] = times
}

func (t *timeline) seconds() (all []int64) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	for _, times := range t.splits {
		all = append(all, times.seconds...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func (t splitTimes) reachInto(window Window) bool {
	from, to := window.milliseconds()
	first, _ := slices.BinarySearch(t.seconds, secondOf(from))
	return first < len(t.seconds) && t.seconds[first] <= secondOf(to-1)
}

func secondOf(milliseconds int64) int64 {
	if milliseconds < 0 {
		return (milliseconds+1)/1000 - 1
	}
	return milliseconds / 1000
}

// walkTimed is walk for a whole split. It adds to the timeline, and passes over a split that is
// known to lie outside the window.
func (w *walker) walkTimed(ctx context.Context, split rows.Split, line *timeline, visit func(message []byte, offset int64) error) error {
	known, isKnown, isWanted := line.lookUp(split)
	if isKnown && !known.reachInto(w.Window) {
		maps.Copy(w.read, known.loads)
		return nil
	}
	w.keepsSeconds, w.seconds = isWanted, w.seconds[:0]
	err := w.walk(ctx, split.Part, Range{split.Begin, split.End}, visit)
	if err == nil && isWanted {
		line.add(split, w.seconds, w.read)
	}
	return err
}

func (w *walker) noteTime(milliseconds int64) {
	if second := secondOf(milliseconds); len(w.seconds) == 0 || second != w.seconds[len(w.seconds)-1] {
		w.seconds = append(w.seconds, second)
	}
}
