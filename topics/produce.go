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
}

func (c *Client) newProducer(ctx context.Context, topic string) (*producer, error) {
	p := &producer{client: c, id: rand.Text()[:16], sequences: map[topicPartition]int32{}}
	return p, c.retry(ctx, c.config.Patience, func() error {
		response, err := askAny[*initproducerid.Response](ctx, c, &initproducerid.Request{TransactionTimeoutMs: -1})
		if err != nil {
			return err
		}
		p.stamp = recordbatch.Stamp{
			ProducerID: response.ProducerID, ProducerEpoch: response.ProducerEpoch, Timestamp: time.Now().UnixMilli(),
			HeaderKey: markHeader, HeaderValue: p.id + "/" + strconv.FormatInt(response.ProducerID, 10),
		}
		return brokerError(response.ErrorCode, topic, "Write")
	})
}

// send returns once all in-sync replicas have the batch.
func (p *producer) send(ctx context.Context, to topicPartition, batch recordbatch.Batch, stamp *recordbatch.Stamp) error {
	p.mutex.Lock()
	sequence := p.sequences[to]
	p.mutex.Unlock()
	next := batch.Seal(sequence)
	err := p.client.atLeader(ctx, to.topic, to.partition, func(link *conn) error { return p.produce(ctx, link, to, batch) })
	switch tooLarge := errors.Is(err, kafka.MessageSizeTooLarge) || errors.Is(err, kafka.RecordListTooLarge); {
	case tooLarge && batch.Count() > 1:
		halves, err := batch.Halve(stamp)
		for i := 0; i < len(halves) && err == nil; i++ {
			err = p.send(ctx, to, halves[i], stamp)
		}
		return err
	case tooLarge:
		return fmt.Errorf("a message of about %d bytes is over the limit of the topic %q; raise its max.message.bytes", len(batch), to.topic)
	case errors.Is(err, kafka.OutOfOrderSequenceNumber) || errors.Is(err, kafka.UnknownProducerId):
		return fmt.Errorf("the topic %q has lost messages that it had acknowledged, or was re-created; run the job again", to.topic)
	case err != nil:
		return err
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.sequences[to] = next
	return nil
}

func (p *producer) produce(ctx context.Context, link *conn, to topicPartition, batch recordbatch.Batch) error {
	// The batch ends the request, so only its length is encoded, and it follows uncopied.
	length := bytes.NewReader(binary.BigEndian.AppendUint32(nil, uint32(len(batch))))
	frame, err := link.exchange(ctx, &rawproduce.Request{Acks: -1, Timeout: p.client.brokerTimeout(), Topics: []rawproduce.RequestTopic{
		{Topic: to.topic, Partitions: []rawproduce.RequestPartition{{Partition: to.partition, RecordSet: protocol.RawRecordSet{Reader: length}}}},
	}}, batch, nil)
	if err != nil {
		return err
	}
	response, err := decode[*produce.Response](link, protocol.Produce, frame)
	if err != nil {
		return err
	}
	if len(response.Topics) != 1 || response.Topics[0].Topic != to.topic ||
		len(response.Topics[0].Partitions) != 1 || response.Topics[0].Partitions[0].Partition != to.partition {
		return errGarbled
	}
	switch result := response.Topics[0].Partitions[0]; kafka.Error(result.ErrorCode) {
	case kafka.DuplicateSequenceNumber:
		return nil
	case kafka.InvalidRecord:
		return final(fmt.Errorf("the topic %q refuses the messages; they have no keys, so its cleanup.policy cannot be compact (%s)", to.topic, result.ErrorMessage))
	default:
		return brokerError(result.ErrorCode, to.topic, "Write")
	}
}
