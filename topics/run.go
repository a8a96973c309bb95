package topics

import (
	"context"
	"errors"
	"fmt"

	"example.com/strata/internal/base/table"
	"example.com/strata/rows"
	"example.com/strata/topics/internal/recordbatch"
)

// designChunkBytes is the size of the messages that a design is cut into.
const designChunkBytes = 64 << 10

// A Run is a result on its way into a topic. From its beginning until it is finished, readers
// refuse the topic, so a job that fails never leaves an older result passing for the newest.
type Run struct{ publication *publication }

// BeginRun creates the topic if need be, and marks the beginning of a run in it.
func (c *Client) BeginRun(ctx context.Context, topic string, kind Kind) (*Run, error) {
	p, err := c.prepare(ctx, topic, kind, Layout{})
	if err != nil {
		return nil, err
	}
	if live := p.journal.live; len(live) > 0 && live[0].Kind != kind {
		return nil, fmt.Errorf("the topic %q holds what %s wrote; choose another -output-topic", topic, live[0].Kind.job())
	}
	return &Run{p}, p.record(ctx, p.entry, begin)
}

// A Result is what a run publishes.
type Result struct {
	// Count messages are made by AppendMessage. They all go to the first partition, in order.
	Count         int
	AppendMessage func(dst []byte, i int) []byte
	// Schema describes the messages if they are CSV rows.
	Schema *rows.Schema
	// Input and Design are kept in the journal, for [Client.NewestRun].
	Input  *Bounds
	Design []byte
}

// Finish publishes the result, and then marks it as whole.
func (r *Run) Finish(ctx context.Context, result Result) (err error) {
	p := r.publication
	e := &p.entry
	e.Replaces, e.Schema, e.Input = true, result.Schema, result.Input
	e.Ranges, e.Tally, err = p.write(ctx, p.topic, p.partitions, func() (table.Tally, error) {
		return p.newStream(ctx, p.topic, 0, 1, recordbatch.None).sendAll(result.Count, result.AppendMessage)
	})
	if err != nil {
		return err
	}
	journal, design := JournalTopic(p.topic), result.Design
	ranges, tally, err := p.write(ctx, journal, journalPartitions, func() (table.Tally, error) {
		return p.newStream(ctx, journal, designPartition, 1, recordbatch.Snappy).sendAll((len(design)+designChunkBytes-1)/designChunkBytes,
			func(dst []byte, i int) []byte {
				return append(dst, design[i*designChunkBytes:min((i+1)*designChunkBytes, len(design))]...)
			})
	})
	if err != nil {
		return err
	}
	e.DesignRange, e.DesignTally = ranges[designPartition], tally
	return p.finish(ctx)
}

// A StoredRun is a finished run.
type StoredRun struct {
	ID     string
	Input  *Bounds
	Design []byte
}

// ErrNoRun says that a topic holds no run of the kind asked for.
var ErrNoRun = errors.New("there is no run")

// NewestRun returns the newest run of a topic. It refuses if that is unfinished.
func (c *Client) NewestRun(ctx context.Context, topic string, kind Kind) (*StoredRun, error) {
	j, ranges, err := c.snapshot(ctx, topic)
	switch {
	case err != nil && !isMissing(err):
		return nil, err
	case err == nil && j.unreadable != nil:
		return nil, j.unreadable
	case err == nil && j.unfinished != nil:
		return nil, j.unfinishedError(topic)
	case err != nil || len(j.live) == 0 || j.live[0].Kind != kind:
		return nil, fmt.Errorf("%w of %s in the topic %q; run %[2]s first", ErrNoRun, kind.job(), topic)
	}
	e := j.live[0]
	for p, r := range e.Ranges {
		if p >= len(ranges) || ranges[p].End < r.End {
			return nil, goneError(topic, kind, "the topic was re-created")
		}
	}
	run := &StoredRun{ID: e.ID, Input: e.Input}
	v := &view{client: c, journal: j, loadsOnly: true, Bounds: Bounds{
		Topic: JournalTopic(topic), Ranges: []Range{designPartition: e.DesignRange}, Loads: map[string]table.Tally{e.ID: e.DesignTally},
	}}
	_, err = v.each(ctx, func(chunk []byte, _ int64) error {
		run.Design = append(run.Design, chunk...)
		return nil
	})
	return run, err
}
