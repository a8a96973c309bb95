package topics

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"example.com/strata/internal/base/table"
)

// acknowledge notes where the broker says that it has put a batch.
func (p *producer) acknowledge(to topicPartition, stored Range, nextSequence int32) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.sequences[to] = nextSequence
	receipts := p.receipts[to]
	if last := len(receipts) - 1; last >= 0 && receipts[last].End == stored.Begin {
		receipts[last].End = stored.End
	} else {
		p.receipts[to] = append(receipts, stored)
	}
}

// fillsExactly reports whether the acknowledged batches lie end to end and make up the ranges.
// Then none is missing, and there is no room for a double.
func (p *producer) fillsExactly(topic string, ranges []Range) bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for partition, r := range ranges {
		receipts := p.receipts[topicPartition{topic, int32(partition)}]
		if !slices.Equal(receipts, []Range{r}) && (len(receipts) > 0 || r.hasOffsets()) {
			return false
		}
	}
	return true
}

// confirm refuses unless the ranges hold exactly what was sent. An acknowledgement alone does not
// prove that: a broker may lose a batch afterwards, or forget it and take it again. If other
// producers wrote in between, or anything is amiss, the messages are read back.
func (p *producer) confirm(ctx context.Context, topic string, ranges []Range, sent table.Tally) error {
	if p.fillsExactly(topic, ranges) {
		return nil
	}
	v := &view{client: p.client, loadsOnly: true, Bounds: Bounds{Topic: topic, Ranges: ranges, Loads: map[string]table.Tally{p.id: sent}}}
	w := v.newWalker()
	w.scanner.seesOpenTransactions = true
	for partition, r := range ranges {
		if err := w.walk(ctx, partition, r, func([]byte, int64) error { return nil }); err != nil {
			return fmt.Errorf("checking what was written: %w", err)
		}
	}
	stored := w.read[p.id]
	if stored == sent {
		return nil
	}
	return storedError(topic, sent.Rows, stored.Rows)
}

func storedError(topic string, sent, stored int64) error {
	cause := map[int]string{
		-1: "its disk may be full, it may have lost them in a crash, or the topic was re-created",
		0:  "they are not the same, so it has lost some and stored others twice",
		+1: "it has stored some twice, as it may after a crash",
	}[cmp.Compare(stored, sent)]
	return fmt.Errorf("the broker acknowledged %d messages for the topic %q and holds %d: %s; they do not count, so run the job again", sent, topic, stored, cause)
}
