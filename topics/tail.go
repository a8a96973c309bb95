package topics

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"example.com/strata/internal/base/table"
	"example.com/strata/rows"
)

// tailOffsets is the most of one partition that a step of a tail reads, so that a long backlog
// is worked off in pieces.
const tailOffsets = 1 << 20

// A Position is how far a topic has been read. It can be stored as JSON.
type Position struct {
	Topic string `json:"topic"`
	// Offsets has the next offset of each partition.
	Offsets []int64 `json:"offsets"`
	// Schema is nil until the topic has had a row.
	Schema *rows.Schema `json:"schema,omitempty"`
}

// A Step is the rows that follow a position.
type Step struct {
	// Source is nil if there are none yet.
	Source *Source
	// Next is the position after them, and Lag counts the offsets beyond that.
	Next Position
	Lag  int64
}

// Tail returns the next rows of an unbounded topic, without waiting for any. A position with no
// offsets starts where [Client.Open] would. While a load is unfinished, nothing moves on.
func (c *Client) Tail(ctx context.Context, from Position, options rows.Options) (*Step, error) {
	j, now, err := c.snapshot(ctx, from.Topic)
	if err != nil {
		return nil, err
	}
	v := &view{client: c, journal: j, Bounds: Bounds{Topic: from.Topic, Ranges: now}}
	if from.Offsets == nil && j.unfinished == nil {
		if v, err = c.current(ctx, from.Topic, j, now, Window{}); err != nil {
			return nil, err
		}
	}
	v.partial, v.Loads = true, map[string]table.Tally{}
	for id := range j.completed {
		v.Loads[id] = table.Tally{}
	}
	step := &Step{Next: Position{from.Topic, make([]int64, len(now)), from.Schema}}
	for p, offset := range from.Offsets {
		switch {
		case p >= len(now) || now[p].End < offset:
			return nil, fmt.Errorf("the topic %q ends before where it was read to, so it was re-created or cut back; start afresh", from.Topic)
		case now[p].Begin > offset:
			return nil, fmt.Errorf("offsets %d to %d of partition %d of %q were deleted before they were read; start afresh", offset, now[p].Begin-1, p, from.Topic)
		}
		v.Ranges[p].Begin = offset
	}
	for p := range v.Ranges {
		r := &v.Ranges[p]
		end := min(r.End, r.Begin+tailOffsets)
		if j.unfinished != nil {
			end = r.Begin
		}
		step.Lag += r.End - end
		r.End, step.Next.Offsets[p] = end, end
	}
	if j.unfinished != nil {
		step.Next = from
	}
	if !slices.ContainsFunc(v.Ranges, func(r Range) bool { return r.End > r.Begin }) {
		return step, nil
	}
	if step.Next.Schema == nil {
		if step.Next.Schema, err = v.describe(ctx, options); errors.Is(err, rows.ErrNoRows) {
			return step, nil
		} else if err != nil {
			return nil, err
		}
	}
	step.Next.Schema.Rules.SkipBad = options.SkipBad
	// A step may be a single message, so its share of bad ones says nothing.
	step.Next.Schema.Rules.MaxBadShare = 1
	step.Source = newSource(v, step.Next.Schema)
	return step, nil
}
