package topics

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/fetch"

	"example.com/strata/topics/internal/recordbatch"
)

const (
	// fetchBytes is large enough that the cut-off batch at the end of a response wastes little.
	fetchBytes = 4 << 20
	// leastFetchBytes is asked for when little is wanted. Brokers always send one whole batch.
	leastFetchBytes = 64 << 10
)

// A fetched is one response: the committed batches of messages from some offset on.
type fetched struct {
	frame   []byte
	batches []recordbatch.Batch
	// first is the batch at the offset asked for, committed or not.
	first recordbatch.Batch
	// from and next are the offsets asked for and reached.
	from, next int64
	err        error
}

type abortedTransaction struct{ producerID, first int64 }

// errOutOfRange says that a partition no longer has an offset.
var errOutOfRange = errors.New("retention has deleted them, or the topic was re-created")

// fetch gets the batches at an offset, which must be below the partition's end.
func (s *scanner) fetch(ctx context.Context, partition int32, offset int64, size int, into *fetched) error {
	c, topic := s.client, s.topic
	request := &fetch.Request{
		ReplicaID: -1, MaxWaitTime: min(c.brokerTimeout(), 500), MinBytes: 1, IsolationLevel: readCommitted, SessionEpoch: -1,
		// The embedded broker leaves out aborted transactions if this limit, and not the partition's, ends a response.
		MaxBytes: math.MaxInt32,
		Topics: []fetch.RequestTopic{{Topic: topic, Partitions: []fetch.RequestPartition{
			{Partition: partition, CurrentLeaderEpoch: -1, FetchOffset: offset, LogStartOffset: -1, PartitionMaxBytes: int32(size)},
		}}},
	}
	if s.seesOpenTransactions {
		request.IsolationLevel = readUncommitted
	}
	var doubted []int64
	began := time.Now()
	err := c.atLeader(ctx, topic, partition, func(link *conn) error {
		for {
			frame, err := link.exchange(ctx, request, nil, into.frame)
			if err != nil {
				return err
			}
			*into = fetched{frame: frame, batches: into.batches[:0], from: offset, next: offset}
			records, aborted, err := readFetchResponse(link, frame, topic, partition)
			if errors.Is(err, errThrottled) {
				// Less may fit the quota.
				limit := &request.Topics[0].Partitions[0].PartitionMaxBytes
				*limit = max(*limit/4, 1)
				return c.checkStarved(began)
			}
			if err != nil {
				return err
			}
			c.lastFetched.Store(time.Now().UnixNano())
			firsts, regular, err := into.keepCommitted(records, aborted)
			// No checksum covers a batch's offset. Compaction leaves gaps, and so would a damaged
			// one; they are believed when a second answer has the same.
			if err != nil || regular || len(firsts) <= len(doubted) && slices.Equal(firsts, doubted[:len(firsts)]) {
				return err
			}
			doubted = firsts
		}
	})
	if errors.Is(err, kafka.OffsetOutOfRange) {
		err = fmt.Errorf("the messages are gone: %w", errOutOfRange)
	}
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("%s: %w", describeOffset(topic, int(partition), offset), err)
	}
	return err
}

func describeOffset(topic string, partition int, offset int64) string {
	return fmt.Sprintf("topic %s, partition %d, offset %d", topic, partition, offset)
}

// readFetchResponse reads the answer for one partition, leaving the records where they are.
func readFetchResponse(link *conn, frame []byte, topic string, partition int32) (records []byte, aborted []abortedTransaction, err error) {
	c := &cursor{data: frame[frameHeader:]}
	throttle := int32(c.int(4))
	link.throttle(throttle)
	version := link.versions[protocol.Fetch]
	if version >= 7 {
		if err := brokerError(int16(c.int(2)), topic, "Read"); err != nil {
			return nil, nil, err
		}
		c.int(4) // session
	}
	topics := c.int(4)
	if topics == 0 && throttle > 0 {
		return nil, nil, errThrottled
	}
	if topics != 1 || string(c.bytes(c.int(2))) != topic || c.int(4) != 1 || c.int(4) != int64(partition) {
		return nil, nil, errGarbled
	}
	if err := brokerError(int16(c.int(2)), topic, "Read"); err != nil {
		return nil, nil, err
	}
	highWatermark := c.int(8)
	c.int(8) // last stable offset
	if version >= 5 {
		c.int(8) // first offset
	}
	for count := c.int(4); count > 0 && !c.failed; count-- {
		aborted = append(aborted, abortedTransaction{c.int(8), c.int(8)})
	}
	if version >= 11 {
		c.int(4) // preferred replica
	}
	switch records = c.bytes(c.int(4)); {
	case c.failed || len(c.data) > 0:
		return nil, nil, errGarbled
	case len(records) == 0 && throttle > 0:
		return nil, nil, errThrottled
	case len(records) == 0:
		return nil, nil, fmt.Errorf("the partition has nothing there and ends at offset %d: it was cut back, or the topic was re-created", highWatermark)
	}
	return records, aborted, nil
}

// keepCommitted drops markers and aborted transactions, as Kafka's own consumer does. It returns
// the first offset of every batch, and whether those vouch for each other by leaving no gap.
func (f *fetched) keepCommitted(records []byte, aborted []abortedTransaction) (firsts []int64, regular bool, err error) {
	slices.SortFunc(aborted, func(a, b abortedTransaction) int { return cmp.Compare(a.first, b.first) })
	var aborting []int64
	var end int64
	for regular = true; ; {
		var batch recordbatch.Batch
		if batch, records, err = recordbatch.Next(records); err != nil {
			return nil, false, err
		}
		if batch == nil {
			break
		}
		if len(firsts) > 0 && batch.First() < end {
			return nil, false, errGarbled
		}
		regular = regular && (len(firsts) == 0 && batch.First() <= f.from || batch.First() == end)
		firsts, end = append(firsts, batch.First()), batch.End()
		if f.first == nil && end > f.from {
			f.first = batch
		}
		for ; len(aborted) > 0 && aborted[0].first < end; aborted = aborted[1:] {
			aborting = append(aborting, aborted[0].producerID)
		}
		at := slices.Index(aborting, batch.ProducerID())
		switch {
		case batch.IsControl():
			if at >= 0 && batch.IsAbort() {
				aborting = slices.DeleteFunc(aborting, func(id int64) bool { return id == batch.ProducerID() })
			}
		case end > f.from && (at < 0 || !batch.IsTransactional()):
			f.batches = append(f.batches, batch)
		}
	}
	if f.next = end; end <= f.from {
		return nil, false, errGarbled
	}
	return firsts, regular && (len(firsts) > 1 || firsts[0] == f.from), nil
}

// A scanner reads offset ranges, fetching ahead while its caller works.
type scanner struct {
	client *Client
	topic  string
	// seesOpenTransactions lets a range go beyond the committed end. Aborted batches then come too.
	seesOpenTransactions bool
	buffers              [2]fetched
	// bytesPerOffset lets the last fetch of a range ask for little more than it needs.
	bytesPerOffset float64
	records        recordbatch.Reader
}

// scan calls visit for each committed batch that reaches into the range. The batch's records
// are in s.records, and include any outside the range.
func (s *scanner) scan(ctx context.Context, partition int, r Range, visit func(batch recordbatch.Batch) error) error {
	ctx, cancel := context.WithCancel(ctx)
	ready := make(chan *fetched)
	go func() {
		defer close(ready)
		for turn, offset := 0, r.Begin; offset < r.End && ctx.Err() == nil; turn++ {
			f := &s.buffers[turn%len(s.buffers)]
			size := int(min(max(s.bytesPerOffset*float64(r.End-offset), leastFetchBytes), fetchBytes))
			if f.err = s.fetch(ctx, int32(partition), offset, size, f); f.err != nil {
				ready <- f
				return
			}
			s.bytesPerOffset, offset = float64(len(f.frame))/float64(f.next-offset), f.next
			ready <- f
		}
	}()
	defer func() {
		cancel()
		for range ready { // the buffers are free only once the fetcher has ended
		}
	}()
	for f := range ready {
		if f.err != nil {
			return f.err
		}
		for _, batch := range f.batches {
			if batch.First() >= r.End {
				break
			}
			err := s.records.Reset(batch)
			if err == nil {
				if err := visit(batch); err != nil {
					return err
				}
			}
			if err := cmp.Or(err, s.records.Err()); err != nil {
				return fmt.Errorf("%s: %w", describeOffset(s.topic, partition, batch.First()), err)
			}
		}
	}
	return context.Cause(ctx)
}
