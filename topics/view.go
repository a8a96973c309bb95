package topics

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"example.com/strata/internal/base/table"
)

// Bounds fix which messages of a topic are read. They can be stored as JSON.
type Bounds struct {
	Topic  string  `json:"topic"`
	Ranges []Range `json:"ranges"`
	// Loads are those whose messages count, by ID, with what each must add up to. Messages of
	// other loads are passed over; those that belong to no load count.
	Loads map[string]table.Tally `json:"loads,omitempty"`
	Window
}

// A Window keeps the messages with From ≤ timestamp < To. A zero time is no bound.
type Window struct {
	From time.Time `json:"from,omitzero"`
	To   time.Time `json:"to,omitzero"`
}

func (w Window) milliseconds() (from, to int64) {
	from, to = -1<<63, 1<<63-1
	if !w.From.IsZero() {
		from = w.From.UnixMilli()
	}
	if !w.To.IsZero() {
		to = w.To.UnixMilli()
	}
	return from, to
}

// A view is the messages within some bounds.
type view struct {
	client *Client
	Bounds
	// journal, if set, makes a message of a load that it does not know an error.
	journal *journal
	// loadsOnly passes over messages that belong to no load, and everything over none at all.
	loadsOnly, everything bool
	// cut has the loads of which the ranges hold only the rest, which cannot be checked. A
	// position of format 1 may lie within a load.
	cut map[string]bool
	// landmarks, if set, are records that a walk must find unchanged.
	landmarks []Landmark
}

// snapshot returns a topic's journal and committed ranges as they both were at one moment.
func (c *Client) snapshot(ctx context.Context, topic string) (*journal, []Range, error) {
	j := newJournal()
	if _, err := c.catchUp(ctx, topic, j); err != nil {
		return nil, nil, err
	}
	for {
		ranges, err := c.committed(ctx, topic)
		if err != nil || j.unreadable != nil {
			return j, ranges, err
		}
		if changed, err := c.catchUp(ctx, topic, j); err != nil || !changed {
			return j, ranges, err
		}
	}
}

// errGone marks the refusal of a load that is no longer whole.
var errGone = errors.New("is no longer whole")

// errHeldBack marks the refusal of a load that cannot be read yet.
var errHeldBack = errors.New("an open transaction holds a load back")

// current returns the view of what a topic holds now: its complete loads since the last that
// replaced, and what others wrote since then.
func (c *Client) current(ctx context.Context, topic string, j *journal, ranges []Range, window Window) (*view, error) {
	v := &view{client: c, journal: j, Bounds: Bounds{Topic: topic, Ranges: slices.Clone(ranges), Loads: map[string]table.Tally{}, Window: window}}
	if !window.From.IsZero() {
		firsts, err := c.offsets(ctx, topic, len(ranges), max(window.From.UnixMilli(), 0), readCommitted)
		if err != nil {
			return nil, err
		}
		for p, first := range firsts {
			if r := &v.Ranges[p]; first < 0 || first > r.End {
				r.Begin = r.End
			} else {
				r.Begin = max(r.Begin, first)
			}
		}
	}
	for _, load := range j.live {
		v.loadsOnly = load.Kind != Rows
		wanted := !load.Time.Before(window.From)
		if wanted {
			if err := c.checkRanges(ctx, topic, load, ranges); err != nil {
				return nil, err
			}
			v.Loads[load.ID] = load.Tally
		}
		for p, written := range load.Ranges[:min(len(load.Ranges), len(ranges))] {
			r := &v.Ranges[p]
			if load.Replaces {
				r.Begin = min(max(r.Begin, written.Begin), r.End)
			}
			if wanted { // it is read whole, to be checked, even if the window cuts it
				r.Begin = min(r.Begin, max(written.Begin, ranges[p].Begin))
			}
		}
	}
	return v, nil
}

// checkRanges refuses, before any reading, a load whose offsets cannot all be there.
func (c *Client) checkRanges(ctx context.Context, topic string, load *entry, now []Range) error {
	left, cause := int64(0), "retention has deleted some of its messages"
	for p, written := range load.Ranges {
		if p < len(now) {
			left += max(0, min(written.End, now[p].End)-max(written.Begin, now[p].Begin))
		}
		if p >= len(now) || now[p].End < written.End {
			cause = "the topic was re-created or cut back"
		}
	}
	if left >= load.Tally.Rows && !load.endsAfter(now) {
		return nil
	}
	ends, err := c.offsets(ctx, topic, len(now), latest, readUncommitted)
	if err != nil {
		return err
	}
	for p, written := range load.Ranges[:min(len(load.Ranges), len(now))] {
		if now[p].End < written.End && ends[p] >= written.End {
			return marked(errHeldBack, "another producer's open transaction in partition %d of %q holds back what %s wrote; try again when it has ended", p, topic, load.Kind.job())
		}
	}
	return goneError(topic, load.Kind, cause)
}

func goneError(topic string, kind Kind, cause string) error {
	return fmt.Errorf("what %s wrote to the topic %q %w: %s; run %[1]s again", kind.job(), topic, errGone, cause)
}

// checkLoads compares what was read with what the loads wrote.
func (v *view) checkLoads(read map[string]table.Tally) error {
	for id, want := range v.Loads {
		kind := Rows
		if v.journal != nil && len(v.journal.live) > 0 {
			kind = v.journal.live[0].Kind
		}
		switch got := read[id]; {
		case v.cut[id]:
		case got.Rows > want.Rows:
			return marked(errGone, "the topic %q holds more messages than %s wrote (%d for %d), so the broker has stored some twice; run %[2]s again", v.Topic, kind.job(), got.Rows, want.Rows)
		case got.Rows < want.Rows:
			return goneError(v.Topic, kind, fmt.Sprintf("%d of its %d messages are there, so retention has deleted some, or the topic was re-created", got.Rows, want.Rows))
		case got != want:
			return goneError(v.Topic, kind, "its messages differ from those written")
		}
	}
	return nil
}
