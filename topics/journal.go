package topics

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/segmentio/kafka-go"

	"example.com/strata/internal/base/table"
	"example.com/strata/rows"
	"example.com/strata/topics/internal/recordbatch"
)

// FormatVersion is the version of the journal's entries and of the messages that they describe.
const FormatVersion = 1

// A journal topic has the entries in one partition, where they have one order. The bulky
// designs of runs go in another, so that reading the entries stays quick.
const (
	entryPartition    = 0
	designPartition   = 1
	journalPartitions = 2
)

// JournalTopic returns the name of a topic's journal.
func JournalTopic(topic string) string { return topic + ".strata" }

// A Kind says what a load holds.
type Kind string

// The kinds. A load of statistics or of a sample is called a run, and replaces all before it.
const (
	Rows       Kind = "rows"
	Statistics Kind = "statistics"
	Sample     Kind = "sample"
)

// job names the command that writes a kind.
func (k Kind) job() string {
	return map[Kind]string{Rows: "csvload", Statistics: "pass1", Sample: "pass2"}[k]
}

type event string

const (
	begin  event = "begin"
	end    event = "end"
	cancel event = "cancel"
)

// An entry is one message of a journal. That of an end describes the whole load.
type entry struct {
	Format int       `json:"format"`
	Event  event     `json:"event"`
	ID     string    `json:"id"`
	Kind   Kind      `json:"kind"`
	Time   time.Time `json:"time"`

	// Replaces says that nothing before this load's ranges counts any more.
	Replaces bool `json:"replaces,omitempty"`
	// Ranges hold the load's messages, and any that others wrote meanwhile.
	Ranges []Range      `json:"ranges,omitempty"`
	Tally  table.Tally  `json:"messages,omitzero"`
	Schema *rows.Schema `json:"schema,omitempty"`

	// A run also has the bounds of its input, and a design.
	Input       *Bounds     `json:"input,omitempty"`
	DesignRange Range       `json:"design_range,omitzero"`
	DesignTally table.Tally `json:"design_messages,omitzero"`
}

// inAnyPartition reports whether a load's offsets and other ranges satisfy a test somewhere.
// A partition that the ranges lack is empty.
func (e *entry) inAnyPartition(ranges []Range, test func(written, other Range) bool) bool {
	for p, written := range e.Ranges {
		var other Range
		if p < len(ranges) {
			other = ranges[p]
		}
		if written.hasOffsets() && test(written, other) {
			return true
		}
	}
	return false
}

func (e *entry) isBegunBefore(ranges []Range) bool {
	return e.inAnyPartition(ranges, func(written, r Range) bool { return written.Begin < r.Begin })
}

func (e *entry) endsAfter(ranges []Range) bool {
	return e.inAnyPartition(ranges, func(written, r Range) bool { return written.End > r.End })
}

func (e *entry) overlaps(ranges []Range) bool {
	return e.inAnyPartition(ranges, func(written, r Range) bool { return max(written.Begin, r.Begin) < min(written.End, r.End) })
}

// A journal is the state that a topic's entries add up to.
type journal struct {
	// live are the complete loads since the last that replaced, that one included.
	live []*entry
	// unfinished is the newest load, if it has neither ended nor been cancelled.
	unfinished *entry
	// begun and completed hold the IDs of all loads that ever were.
	begun, completed map[string]bool
	// lastEvent has the newest event of each load, whether or not that counted.
	lastEvent map[string]event
	next      int64
	// unreadable is why the journal could not be read, if this user may not.
	unreadable error
}

func (j *journal) apply(e *entry) {
	j.lastEvent[e.ID] = e.Event
	isCurrent := j.unfinished != nil && j.unfinished.ID == e.ID
	switch {
	case e.Event == begin:
		j.unfinished, j.begun[e.ID] = e, true
	case e.Event == cancel && isCurrent:
		j.unfinished = nil
	case e.Event == end && isCurrent:
		if e.Replaces {
			j.live = nil
		}
		j.live, j.unfinished, j.completed[e.ID] = append(j.live, e), nil, true
	}
}

func newJournal() *journal {
	return &journal{begun: map[string]bool{}, completed: map[string]bool{}, lastEvent: map[string]event{}}
}

// catchUp applies the entries that are new, and reports whether there were any. A topic that
// others wrote has no journal, and a reader may not be allowed to ask for one.
func (c *Client) catchUp(ctx context.Context, topic string, j *journal) (changed bool, err error) {
	name := JournalTopic(topic)
	ranges, err := c.committed(ctx, name)
	if err == nil {
		unread := Range{max(j.next, ranges[entryPartition].Begin), ranges[entryPartition].End}
		s := scanner{client: c, topic: name, bytesPerOffset: 1 << 10}
		err = s.scan(ctx, entryPartition, unread, func(recordbatch.Batch) error {
			for s.records.Next() {
				if s.records.Offset < unread.Begin || s.records.Offset >= unread.End {
					continue
				}
				e, err := parseEntry(s.records.Value)
				if err != nil {
					return fmt.Errorf("%s: %w", describeOffset(name, entryPartition, s.records.Offset), err)
				}
				j.apply(e)
			}
			return nil
		})
		j.next, changed = max(j.next, unread.End), unread.End > unread.Begin
	}
	switch {
	case errors.Is(err, kafka.TopicAuthorizationFailed):
		j.unreadable = err
	case !isMissing(err) && !errors.Is(err, kafka.InvalidTopic) || len(j.begun) > 0:
		return changed, err
	}
	return false, nil
}

func parseEntry(message []byte) (*entry, error) {
	e := &entry{}
	err := json.Unmarshal(message, e)
	switch {
	case e.Format > FormatVersion:
		return nil, fmt.Errorf("the entry has format %d, but this release reads up to %d; upgrade Strata", e.Format, FormatVersion)
	case err != nil || e.Format < 1 || e.ID == "" || e.Event == end && (e.Schema == nil && e.Kind != Statistics || e.Input == nil && e.Kind != Rows):
		return nil, errors.New("the message is not an entry of a Strata journal; nothing else may write to this topic")
	}
	return e, nil
}

func (j *journal) unfinishedError(topic string) error {
	e := j.unfinished
	what := "run"
	if e.Kind == Rows {
		what = "load"
	}
	return fmt.Errorf("the newest %s of the topic %q, begun %s, is unfinished: %s is still at work or has failed; wait for it, or run it again",
		what, topic, e.Time.Local().Format(time.DateTime), e.Kind.job())
}
