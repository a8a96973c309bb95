package topics

import (
	"context"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"

	"example.com/strata/internal/base/table"
	"example.com/strata/topics/internal/recordbatch"
)

// A stream deals batches to partitions in turn, and sends them in the background.
type stream struct {
	stamp  recordbatch.Stamp
	ctx    context.Context
	group  *errgroup.Group
	queues []chan recordbatch.Batch
	free   chan []byte
	dealt  int
	tally  table.Tally
}

// maxSenders bounds the connections and the batches in flight.
const maxSenders = 16

func (p *producer) newStream(ctx context.Context, topic string, firstPartition, partitions int, codec recordbatch.Codec) *stream {
	s := &stream{stamp: p.stamp, queues: make([]chan recordbatch.Batch, min(partitions, maxSenders)), free: make(chan []byte, 4*maxSenders)}
	s.stamp.Codec = codec
	s.group, s.ctx = errgroup.WithContext(ctx)
	for sender := range s.queues {
		s.queues[sender] = make(chan recordbatch.Batch, 1)
		s.group.Go(func() error {
			partition := sender
			for batch := range s.queues[sender] {
				if err := p.send(s.ctx, topicPartition{topic, int32(firstPartition + partition)}, batch, &s.stamp); err != nil {
					return err
				}
				select {
				case s.free <- batch:
				default:
				}
				if partition += len(s.queues); partition >= partitions {
					partition = sender
				}
			}
			return nil
		})
	}
	return s
}

// close waits until all is sent, and returns the tally of the messages.
func (s *stream) close() (table.Tally, error) {
	for _, queue := range s.queues {
		close(queue)
	}
	return s.tally, s.group.Wait()
}

// An encoder gathers messages into batches. Encoders may work side by side, but must flush
// one at a time.
type encoder struct {
	stream  *stream
	builder recordbatch.Builder
	open    bool
	ready   []recordbatch.Batch
	tally   table.Tally
}

// count adds a message to a tally, which does not depend on order or on batching.
func count(tally *table.Tally, message []byte) (hash uint64) {
	hash = xxh3.Hash(message)
	tally.Rows++
	tally.Digest += hash
	return hash
}

func (e *encoder) add(message []byte) error {
	if e.open && e.builder.Size()+len(message) > batchBytes {
		if err := e.finishBatch(); err != nil {
			return err
		}
	}
	if !e.open {
		var buffer []byte
		select {
		case buffer = <-e.stream.free:
		default:
		}
		e.builder.Reset(&e.stream.stamp, buffer)
		e.open = true
	}
	e.builder.Add(message)
	count(&e.tally, message)
	return nil
}

func (e *encoder) finishBatch() error {
	batch, err := e.builder.Finish()
	e.ready, e.open = append(e.ready, batch), false
	return err
}

// sendReady passes the finished batches on.
func (e *encoder) sendReady() error {
	s := e.stream
	for _, batch := range e.ready {
		select {
		case s.queues[s.dealt%len(s.queues)] <- batch:
			s.dealt++
		case <-s.ctx.Done():
			return context.Cause(s.ctx)
		}
	}
	s.tally.Add(e.tally)
	e.ready, e.tally = e.ready[:0], table.Tally{}
	return nil
}

func (e *encoder) flush() error {
	if e.open {
		if err := e.finishBatch(); err != nil {
			return err
		}
	}
	return e.sendReady()
}

// sendAll sends count messages in order and closes the stream.
func (s *stream) sendAll(count int, appendMessage func(dst []byte, i int) []byte) (table.Tally, error) {
	e := encoder{stream: s}
	var message []byte
	var err error
	for i := 0; i < count && err == nil; i++ {
		message = appendMessage(message[:0], i)
		if err = e.add(message); err == nil && len(e.ready) > 0 {
			err = e.sendReady()
		}
	}
	if err == nil {
		err = e.flush()
	}
	tally, sendErr := s.close()
	if sendErr != nil {
		err = sendErr
	}
	return tally, err
}
