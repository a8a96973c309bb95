package topics

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"example.com/strata/rows"
	"example.com/strata/topics/internal/recordbatch"
)

// Bounds fix which messages of a topic are read. They can be stored as JSON.
type Bounds struct {
	Topic  string  `json:"topic"`
	Ranges []Range `json:"ranges"`
	// Loads are those whose messages count, by ID, with what each must add up to. Messages of
	// other loads are passed over; those that belong to no load count.
	Loads map[string]rows.Tally `json:"loads,omitempty"`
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
	// partial says that the ranges may cut a load, which then cannot be checked.
	partial bool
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

// current returns the view of what a topic holds now: its complete loads since the last that
// replaced, and what others wrote since then.
func (c *Client) current(ctx context.Context, topic string, j *journal, ranges []Range, window Window) (*view, error) {
	v := &view{client: c, journal: j, Bounds: Bounds{Topic: topic, Ranges: slices.Clone(ranges), Loads: map[string]rows.Tally{}, Window: window}}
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
	if left >= load.Tally.Rows {
		return nil
	}
	ends, err := c.offsets(ctx, topic, len(now), latest, readUncommitted)
	if err != nil {
		return err
	}
	for p, written := range load.Ranges[:min(len(load.Ranges), len(now))] {
		if now[p].End < written.End && ends[p] >= written.End {
			return fmt.Errorf("another producer's open transaction in partition %d of %q holds back what %s wrote; try again when it has ended", p, topic, load.Kind.job())
		}
	}
	return goneError(topic, load.Kind, cause)
}

func goneError(topic string, kind Kind, cause string) error {
	return fmt.Errorf("what %s wrote to the topic %q %w: %s; run %[1]s again", kind.job(), topic, errGone, cause)
}

// checkLoads compares what was read with what the loads wrote.
func (v *view) checkLoads(read map[string]rows.Tally) error {
	for id, want := range v.Loads {
		kind := Rows
		if v.journal != nil && len(v.journal.live) > 0 {
			kind = v.journal.live[0].Kind
		}
		switch got := read[id]; {
		case v.partial:
		case got.Rows != want.Rows:
			return goneError(v.Topic, kind, fmt.Sprintf("%d of its %d messages are there, so retention has deleted some, or the topic was re-created", got.Rows, want.Rows))
		case got != want:
			return goneError(v.Topic, kind, "its messages differ from those written")
		}
	}
	return nil
}

// A walker visits the messages of a view, and tallies them by load; "" stands for no load.
type walker struct {
	*view
	scanner     scanner
	read        map[string]rows.Tally
	fingerprint uint64
}

func (v *view) newWalker() *walker {
	return &walker{view: v, scanner: scanner{client: v.client, topic: v.Topic}, read: map[string]rows.Tally{}}
}

// walk visits a range of one partition. A tombstone's message is nil.
func (w *walker) walk(ctx context.Context, partition int, r Range, visit func(message []byte, offset int64) error) error {
	records := &w.scanner.records
	from, to := w.milliseconds()
	return w.scanner.scan(ctx, partition, r, func(batch recordbatch.Batch) error {
		if !records.Next() {
			return nil
		}
		load := loadOf(batch, &records.Record)
		if _, counts := w.Loads[load]; !counts && !w.everything && (load != "" || w.loadsOnly) {
			return w.checkKnown(load)
		}
		tally, fingerprint := w.read[load], w.fingerprint
		for more := true; more && records.Offset < r.End; more = records.Next() {
			if records.Offset < r.Begin {
				continue
			}
			hash := count(&tally, records.Value)
			if records.Timestamp < from || records.Timestamp >= to {
				continue
			}
			fingerprint += rows.Mix(hash, records.Offset^int64(partition)<<48)
			if err := visit(records.Value, records.Offset); err != nil {
				return err
			}
		}
		w.read[load], w.fingerprint = tally, fingerprint
		return nil
	})
}

func (v *view) checkKnown(load string) error {
	switch {
	case load == "" || v.journal == nil || v.journal.begun[load]:
		return nil
	case v.journal.unreadable != nil:
		return fmt.Errorf("Strata wrote to the topic %q, and only its journal tells whether that is complete: %w", v.Topic, v.journal.unreadable) //nolint:staticcheck // a name
	}
	return fmt.Errorf("what Strata wrote to the topic %q %w: its journal %q was deleted; run csvload again with -replace", v.Topic, errGone, JournalTopic(v.Topic))
}

// errEnough ends a walk early.
var errEnough = errors.New("enough")

// each visits all messages in order, and then checks the loads. visit may return errEnough.
func (v *view) each(ctx context.Context, visit func(message []byte, offset int64) error) (read map[string]rows.Tally, err error) {
	w := v.newWalker()
	for p, r := range v.Ranges {
		if err := w.walk(ctx, p, r, visit); errors.Is(err, errEnough) {
			return w.read, nil
		} else if err != nil {
			return nil, err
		}
	}
	return w.read, v.checkLoads(w.read)
}

// verify reads all messages only to check the loads.
func (v *view) verify(ctx context.Context) (read map[string]rows.Tally, err error) {
	return v.each(ctx, func([]byte, int64) error { return nil })
}

// head returns copies of the first messages.
func (v *view) head(ctx context.Context, most int) (messages [][]byte, err error) {
	size := 0
	_, err = v.each(ctx, func(message []byte, _ int64) error {
		if len(message) > 0 {
			messages, size = append(messages, slices.Clone(message)), size+len(message)
		}
		if len(messages) == most || size > 1<<20 {
			return errEnough
		}
		return nil
	})
	return messages, err
}

// Print calls visit with each message of a topic's current rows, or of its newest run, after
// checking that they are whole. If they are CSV with known columns, header gets those first.
// With everything, it visits all committed messages, whatever the journal says.
func (c *Client) Print(ctx context.Context, topic string, everything bool, header func(columns []string) error, visit func(message []byte) error) error {
	j, ranges, err := c.snapshot(ctx, topic)
	if err != nil {
		return err
	}
	v := &view{client: c, Bounds: Bounds{Topic: topic, Ranges: ranges}, everything: true}
	if !everything {
		if j.unfinished != nil {
			return j.unfinishedError(topic)
		}
		if v, err = c.current(ctx, topic, j, ranges, Window{}); err != nil {
			return err
		}
	}
	if len(v.Loads) > 0 {
		if _, err := v.verify(ctx); err != nil {
			return err
		}
		if schema := j.live[0].Schema; schema != nil && !schema.Unnamed && header != nil {
			if err := header(schema.Columns); err != nil {
				return err
			}
		}
	}
	_, err = v.each(ctx, func(message []byte, _ int64) error {
		if message == nil {
			return nil
		}
		return visit(message)
	})
	return err
}
