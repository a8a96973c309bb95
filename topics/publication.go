package topics

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"example.com/strata/internal/base/table"
	"example.com/strata/topics/internal/recordbatch"
)

// A publication is a load or a run on its way into a topic.
type publication struct {
	*producer
	topic      string
	partitions int
	journal    *journal
	entry      entry
}

// prepare makes the topics and reads the journal, without writing to them.
func (c *Client) prepare(ctx context.Context, topic string, kind Kind, layout Layout) (_ *publication, err error) {
	p := &publication{topic: topic, journal: newJournal()}
	if p.partitions, err = c.ensure(ctx, topic, layout); err != nil {
		return nil, err
	}
	if err := p.catchUp(ctx, c); err != nil {
		return nil, err
	}
	if p.producer, err = c.newProducer(ctx, topic); err != nil {
		return nil, err
	}
	p.entry = entry{ID: p.id, Kind: kind}
	return p, nil
}

func (p *publication) catchUp(ctx context.Context, c *Client) error {
	if _, err := c.catchUp(ctx, p.topic, p.journal); err != nil {
		return err
	}
	return p.journal.unreadable
}

// record appends to the journal, and then reads it up to there.
func (p *publication) record(ctx context.Context, e entry, what event) error {
	e.Format, e.Event, e.Time = FormatVersion, what, time.Now().UTC()
	message, err := json.Marshal(e)
	if err != nil {
		return err
	}
	s := p.newStream(ctx, JournalTopic(p.topic), entryPartition, 1, recordbatch.None)
	if _, err := s.sendAll(1, func(dst []byte, _ int) []byte { return append(dst, message...) }); err != nil {
		return err
	}
	if err := p.catchUp(ctx, p.client); err != nil {
		return err
	}
	// Another job may have cancelled the load since.
	if last := p.journal.lastEvent[e.ID]; last != what && last != cancel {
		return storedError(JournalTopic(p.topic), 1, 0)
	}
	return nil
}

// write returns where the messages that send publishes lie, once it is sure that they do.
func (p *publication) write(ctx context.Context, topic string, partitions int, send func() (table.Tally, error)) ([]Range, table.Tally, error) {
	begins, err := p.client.offsets(ctx, topic, partitions, latest, readUncommitted)
	if err != nil {
		return nil, table.Tally{}, err
	}
	clear(p.receipts)
	tally, err := send()
	if errors.Is(err, errRefused) {
		p.withdraw(ctx)
	}
	if err != nil {
		return nil, tally, err
	}
	ends, err := p.client.offsets(ctx, topic, partitions, latest, readUncommitted)
	if err != nil {
		return nil, tally, err
	}
	ranges := make([]Range, partitions)
	for i := range ranges {
		ranges[i] = Range{begins[i], ends[i]}
	}
	return ranges, tally, p.confirm(ctx, topic, ranges, tally)
}

// withdraw cancels a job that the topic has refused. Running it again would not help, so it must
// not keep readers waiting. A run stays unfinished if an older one could pass for its result.
func (p *publication) withdraw(ctx context.Context) {
	if p.entry.Kind == Rows || len(p.journal.live) == 0 {
		// If this fails too, the refusal is still what the user needs to hear.
		_ = p.record(ctx, entry{ID: p.id, Kind: p.entry.Kind}, cancel)
	}
}

// ErrSuperseded says that another job began to write to a topic before this one had finished.
var ErrSuperseded = errors.New("another job began to write to it meanwhile, so what this one wrote does not count")

func (p *publication) finish(ctx context.Context) error {
	if err := p.record(ctx, p.entry, end); err != nil {
		return err
	}
	if !p.journal.completed[p.id] {
		return fmt.Errorf("topic %q: %w", p.topic, ErrSuperseded)
	}
	return nil
}
