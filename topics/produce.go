package topics

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/compress"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/initproducerid"
	"github.com/segmentio/kafka-go/protocol/produce"
	"github.com/segmentio/kafka-go/protocol/rawproduce"

	"example.com/strata/topics/internal/recordbatch"
)

// batchBytes stays under a broker's default limit of 1 MiB. A topic with a lower one gets halves.
const batchBytes = 1000 << 10

// markHeader is the header that names the load of a batch. Its value is the load's ID, a slash
// and the producer's ID. A copy of the message that another producer wrote does not match the
// latter, and so counts as that producer's own.
const markHeader = "strata-load"

// loadOf returns the ID in the first record's mark, or "".
func loadOf(batch recordbatch.Batch, first *recordbatch.Record) string {
	id, producer, _ := bytes.Cut(first.Header(markHeader), []byte("/"))
	if len(id) == 0 || string(producer) != strconv.FormatInt(batch.ProducerID(), 10) {
		return ""
	}
	return string(id)
}

// A Compression is one of none, gzip, snappy, lz4 and zstd. Empty means none.
type Compression string

func (c Compression) codec() (recordbatch.Codec, error) {
	var codec compress.Compression
	if c != "" && (codec.UnmarshalText([]byte(c)) != nil || codec.String() != string(c) && c != "none") {
		return 0, fmt.Errorf("unknown compression %q; choose none, gzip, snappy, lz4 or zstd", string(c))
	}
	return recordbatch.Codec(codec), nil
}

// Validate reports an unknown name.
func (c Compression) Validate() error {
	_, err := c.codec()
	return err
}

type topicPartition struct {
	topic     string
	partition int32
}

// A producer writes each batch exactly once: the broker knows a repeat by its sequence number.
// That needs the batches of a partition to be sent one at a time.
type producer struct {
	client *Client
	id     string
	stamp  recordbatch.Stamp

	mutex     sync.Mutex
	sequences map[topicPartition]int32
	// receipts has the offsets of the acknowledged batches, with neighbours joined.
	receipts map[topicPartition][]Range
}

func (c *Client) newProducer(ctx context.Context, topic string) (*producer, error) {
	p := &producer{client: c, id: rand.Text()[:16], sequences: map[topicPartition]int32{}, receipts: map[topicPartition][]Range{}}
	return p, c.retry(ctx, c.config.Patience, func() error {
		response, err := askAny[*initproducerid.Response](ctx, c, &initproducerid.Request{TransactionTimeoutMs: -1})
		if err != nil {
			return err
		}
		p.stamp = recordbatch.Stamp{
			ProducerID: response.ProducerID, ProducerEpoch: response.ProducerEpoch,
			HeaderKey: markHeader, HeaderValue: p.id + "/" + strconv.FormatInt(response.ProducerID, 10),
		}
		return brokerError(response.ErrorCode, topic, "Write")
	})
}

// errRefused marks messages that a topic will not take, however often they are sent.
var errRefused = errors.New("the topic refuses the messages")

// send returns once all in-sync replicas have the batch.
func (p *producer) send(ctx context.Context, to topicPartition, batch recordbatch.Batch, stamp *recordbatch.Stamp) error {
	p.mutex.Lock()
	sequence := p.sequences[to]
	p.mutex.Unlock()
	var next int32
	var first int64
	staleTimes := 0
	err := p.client.atLeader(ctx, to.topic, to.partition, func(link *conn) (err error) {
		if err := link.awaitTurn(ctx); err != nil {
			return err
		}
		// Topics may refuse old timestamps, so each attempt has a new one.
		next = batch.Seal(sequence, time.Now().UnixMilli())
		first, err = p.produce(ctx, link, to, batch)
		if errors.Is(err, kafka.InvalidTimestamp) && staleTimes < 2 {
			staleTimes++
			return errThrottled // The batch may have grown old while a quota held it.
		}
		return err
	})
	switch tooLarge := errors.Is(err, kafka.MessageSizeTooLarge) || errors.Is(err, kafka.RecordListTooLarge); {
	case tooLarge && batch.Count() > 1:
		halves, err := batch.Halve(stamp)
		for i := 0; i < len(halves) && err == nil; i++ {
			err = p.send(ctx, to, halves[i], stamp)
		}
		return err
	case tooLarge:
		return marked(errRefused, "a message of about %d bytes is over the limit of the topic %q; raise its max.message.bytes", len(batch), to.topic)
	case errors.Is(err, kafka.OutOfOrderSequenceNumber) || errors.Is(err, kafka.UnknownProducerId):
		return fmt.Errorf("the topic %q has lost messages that it had acknowledged, or was re-created; run the job again", to.topic)
	case errors.Is(err, kafka.InvalidRecord):
		return marked(errRefused, "the topic %q refuses the messages; they have no keys, so its cleanup.policy cannot be compact: %w", to.topic, err)
	case errors.Is(err, kafka.InvalidTimestamp):
		return marked(errRefused, "the topic %q refuses messages with this machine's time; check its clock: %w", to.topic, err)
	case errors.As(err, new(kafka.Error)) && !errors.Is(err, ErrUnreachable):
		return marked(errRefused, "%w", err)
	case err != nil:
		return err
	}
	p.acknowledge(to, Range{first, first + int64(batch.Count())}, next)
	return nil
}

// produce returns the offset at which the broker says that it has put the batch.
func (p *producer) produce(ctx context.Context, link *conn, to topicPartition, batch recordbatch.Batch) (first int64, err error) {
	// The batch ends the request, so only its length is encoded, and it follows uncopied.
	length := bytes.NewReader(binary.BigEndian.AppendUint32(nil, uint32(len(batch))))
	frame, err := link.exchange(ctx, &rawproduce.Request{Acks: -1, Timeout: p.client.brokerTimeout(), Topics: []rawproduce.RequestTopic{
		{Topic: to.topic, Partitions: []rawproduce.RequestPartition{{Partition: to.partition, RecordSet: protocol.RawRecordSet{Reader: length}}}},
	}}, batch, nil)
	if err != nil {
		return 0, err
	}
	response, err := decode[*produce.Response](link, protocol.Produce, frame)
	if err != nil {
		return 0, err
	}
	if len(response.Topics) != 1 || response.Topics[0].Topic != to.topic ||
		len(response.Topics[0].Partitions) != 1 || response.Topics[0].Partitions[0].Partition != to.partition {
		return 0, errGarbled
	}
	result := response.Topics[0].Partitions[0]
	if kafka.Error(result.ErrorCode) == kafka.DuplicateSequenceNumber {
		return result.BaseOffset, nil
	}
	return result.BaseOffset, withDetail(brokerError(result.ErrorCode, to.topic, "Write"), result.ErrorMessage)
}
