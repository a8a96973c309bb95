package topics

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"example.com/strata/internal/base/table"
	"example.com/strata/rows"
)

// tailOffsets is the most of one partition that a step of a tail reads, so that a long backlog
// is worked off in pieces. A step goes further only to finish a load.
const tailOffsets = 1 << 20

var (
	// ErrReplaced says that rows before a [Position] no longer count, so that whatever was made
	// of them is out of date.
	ErrReplaced = errors.New("the rows that were read have been replaced")
	// ErrMissed says that messages after a [Position] are gone.
	ErrMissed = errors.New("messages were deleted before they were read")
)

// A Position is how far a topic has been read. It can be stored as JSON.
type Position struct {
	Topic string `json:"topic"`
	// Since lets a position without offsets start after the messages that are older. Some older
	// ones may still be read; [Source.Within] leaves those out.
	Since time.Time `json:"since,omitzero"`
	// Offsets has the next offset of each partition.
	Offsets []int64 `json:"offsets"`
	// TopicID and Landmarks tell the topic from another of its name. Positions of format 1 have
	// neither, and older brokers give no ID.
	TopicID   string     `json:"topic_id,omitempty"`
	Landmarks []Landmark `json:"landmarks,omitempty"`
	// Schema is nil until the topic has had a row.
	Schema *rows.Schema `json:"schema,omitempty"`
}

// A Step is the rows that follow a position.
type Step struct {
	// Source is nil if there are none yet. It may be folded many times.
	Source *Source
	// Next is the position after them, and Lag counts the offsets beyond that. A fold of Source
	// checks its loads, so Next is to be adopted only after one has succeeded.
	Next Position
	Lag  int64
	// Waiting says why nothing moves on, if a load holds the tail back.
	Waiting string
}

// Tail returns the next rows of an unbounded topic, without waiting for any. A position with no
// offsets starts where [Client.Open] would. A step holds each of its loads whole.
//
// It fails with [ErrReplaced] or [ErrMissed] if the position can never be continued, and with
// [ErrUnreachable] if trying again may help.
func (c *Client) Tail(ctx context.Context, from Position, options rows.Options) (*Step, error) {
	j, now, err := c.snapshot(ctx, from.Topic)
	if err != nil {
		return nil, err
	}
	if j.unfinished != nil {
		return waitingStep(from, now, j.unfinishedError(from.Topic)), nil
	}
	id, err := c.topicID(ctx, from.Topic, from.TopicID)
	if err != nil {
		return nil, err
	}
	if id != from.TopicID && id != "" && from.TopicID != "" {
		return nil, replacedError(from.Topic, "it was deleted and created again")
	}
	v, err := c.nextView(ctx, from, j, now)
	if errors.Is(err, errHeldBack) {
		return waitingStep(from, now, err), nil
	}
	if err != nil {
		return nil, err
	}
	step := &Step{Next: Position{Topic: from.Topic, TopicID: id, Schema: from.Schema}}
	for p, r := range v.Ranges {
		step.Next.Offsets = append(step.Next.Offsets, r.End)
		step.Lag += now[p].End - r.End
	}
	if v.landmarks, err = c.moveLandmarks(ctx, from, v.Ranges, now); err != nil {
		return nil, err
	}
	step.Next.Landmarks = v.landmarks
	if !slices.ContainsFunc(v.Ranges, Range.hasOffsets) {
		return step, nil
	}
	step.Next.Schema, err = v.continueSchema(ctx, from.Schema, options)
	if errors.Is(err, rows.ErrNoRows) {
		return step, nil
	}
	if err != nil {
		return nil, err
	}
	step.Source = newSource(v, step.Next.Schema).Within(Window{})
	return step, nil
}

func waitingStep(from Position, now []Range, reason error) *Step {
	step := &Step{Next: from, Waiting: reason.Error()}
	for p, r := range now {
		if p < len(from.Offsets) {
			r.Begin = max(r.Begin, from.Offsets[p])
		}
		step.Lag += max(r.End-r.Begin, 0)
	}
	return step
}

// nextView returns the messages of the step after a position.
func (c *Client) nextView(ctx context.Context, from Position, j *journal, now []Range) (*view, error) {
	unread, err := c.unread(ctx, from, j, now)
	if err != nil {
		return nil, err
	}
	v := &view{client: c, journal: j, Bounds: Bounds{Topic: from.Topic, Loads: map[string]table.Tally{}}, cut: map[string]bool{}}
	for _, r := range unread {
		v.Ranges = append(v.Ranges, Range{r.Begin, min(r.End, r.Begin+tailOffsets)})
	}
	// The newest load comes first, since taking it whole may bring in older ones.
	for _, load := range slices.Backward(j.live) {
		v.loadsOnly = load.Kind != Rows
		isBegun := load.isBegunBefore(unread)
		if !isBegun && load.endsAfter(now) {
			if err := c.checkRanges(ctx, from.Topic, load, now); err != nil {
				return nil, err
			}
		}
		if !load.overlaps(v.Ranges) {
			v.Loads[load.ID] = table.Tally{}
			continue
		}
		v.Loads[load.ID], v.cut[load.ID] = load.Tally, isBegun
		for p, written := range load.Ranges[:min(len(load.Ranges), len(now))] {
			v.Ranges[p].End = max(v.Ranges[p].End, min(written.End, now[p].End))
		}
	}
	return v, nil
}

// unread returns the offsets after a position.
func (c *Client) unread(ctx context.Context, from Position, j *journal, now []Range) ([]Range, error) {
	unread := slices.Clone(now)
	for p, offset := range from.Offsets {
		if p >= len(now) || now[p].End < offset {
			return nil, replacedError(from.Topic, "it ends before where it was read to, so it was re-created or cut back")
		}
		unread[p].Begin = offset
	}
	// Partitions that are new since the position have been read up to offset 0.
	for p := len(from.Offsets); p < len(now); p++ {
		unread[p].Begin = 0
	}
	isReplaced := len(j.live) > 0 && j.live[0].Replaces && !j.live[0].isBegunBefore(unread)
	if isReplaced && from.Schema != nil {
		return nil, replacedError(from.Topic, j.live[0].Kind.job()+" has written it anew")
	}
	if from.Offsets == nil {
		v, err := c.current(ctx, from.Topic, j, now, Window{From: from.Since})
		if err != nil {
			return nil, err
		}
		return v.Ranges, nil
	}
	for p := range unread {
		r := &unread[p]
		if isReplaced && p < len(j.live[0].Ranges) {
			r.Begin = min(max(r.Begin, j.live[0].Ranges[p].Begin), r.End)
		}
		if r.Begin < now[p].Begin {
			return nil, fmt.Errorf("topic %q: %w: offsets %d to %d of partition %d", from.Topic, ErrMissed, r.Begin, now[p].Begin-1, p)
		}
	}
	return unread, nil
}

func replacedError(topic, cause string) error {
	return fmt.Errorf("topic %q: %w: %s", topic, ErrReplaced, cause)
}

// continueSchema returns the schema of a step, given that of the steps before, if any.
func (v *view) continueSchema(ctx context.Context, schema *rows.Schema, options rows.Options) (_ *rows.Schema, err error) {
	if schema == nil {
		if schema, err = v.describe(ctx, options); err != nil {
			return nil, err
		}
	} else if len(v.Loads) == 0 {
		if schema, err = v.describeOthers(ctx, schema, options); err != nil {
			return nil, fmt.Errorf("topic %q: %w", v.Topic, err)
		}
	}
	if !schema.SameExpressions(&rows.Schema{Rules: options.Rules}) {
		return nil, fmt.Errorf("topic %q: %w", v.Topic, table.ErrOtherExpressions)
	}
	for _, load := range v.journal.live {
		if schema.Declared && load.Schema != nil {
			wide, _ := widenTypes(schema.Input().Types, load.Schema.Types) // Appending has checked them.
			schema.Types = slices.Concat(wide, schema.Types[len(wide):])
		}
	}
	schema.Rules.SkipBad = options.SkipBad
	// A step may be a single message, so its share of bad ones says nothing.
	schema.Rules.MaxBadShare = 1
	return schema, nil
}
