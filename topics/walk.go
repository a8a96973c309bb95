package topics

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"example.com/strata/internal/base/table"
	"example.com/strata/topics/internal/recordbatch"
)

// A walker visits the messages of a view, and tallies them by load; "" stands for no load.
type walker struct {
	*view
	scanner     scanner
	read        map[string]table.Tally
	fingerprint uint64
	// seconds gathers the messages' times, if keepsSeconds is set.
	keepsSeconds bool
	seconds      []int64
}

func (v *view) newWalker() *walker {
	return &walker{view: v, scanner: scanner{client: v.client, topic: v.Topic}, read: map[string]table.Tally{}}
}

// walk visits a range of one partition. A tombstone's message is nil.
func (w *walker) walk(ctx context.Context, partition int, r Range, visit func(message []byte, offset int64) error) error {
	records := &w.scanner.records
	from, to := w.milliseconds()
	landmark := Landmark{Offset: -1}
	if partition < len(w.landmarks) {
		landmark = w.landmarks[partition]
	}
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
			if records.Offset == landmark.Offset && landmark.contradicts(landmarkOf(&records.Record)) {
				return otherMessageError(w.Topic, partition, landmark.Offset)
			}
			if w.keepsSeconds {
				w.noteTime(records.Timestamp)
			}
			hash := count(&tally, records.Value)
			if records.Timestamp < from || records.Timestamp >= to {
				continue
			}
			fingerprint += table.Mix(hash, records.Offset^int64(partition)<<48)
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
func (v *view) each(ctx context.Context, visit func(message []byte, offset int64) error) (read map[string]table.Tally, err error) {
	w := v.newWalker()
	visit = w.withFrames(visit)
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
func (v *view) verify(ctx context.Context) (read map[string]table.Tally, err error) {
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
// Avro and Protobuf come as CSV. With everything, it visits all committed messages, whatever the journal says.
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
	textOf, err := v.newPrinter(ctx, header)
	if err != nil {
		return fmt.Errorf("topic %q: %w", topic, err)
	}
	_, err = v.each(ctx, func(message []byte, offset int64) error {
		if message == nil {
			return nil
		}
		text, err := textOf(message)
		if err != nil {
			return fmt.Errorf("topic %s, offset %d: %w", topic, offset, err)
		}
		return visit(text)
	})
	return err
}
