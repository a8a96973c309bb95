package topics

import (
	"context"
	"encoding/binary"
	"encoding/hex"
	"strings"

	"github.com/segmentio/kafka-go/protocol"
)

// metadataWithIDs is the first version of the Metadata request that tells a topic's ID.
// kafka-go lacks it, so it is written and read here.
const metadataWithIDs = 10

// topicID returns what tells a topic from an earlier one of its name, or "" before Kafka 2.8.
// No checksum covers it, so any other than the expected one must come twice.
func (c *Client) topicID(ctx context.Context, topic, expected string) (string, error) {
	for {
		var id string
		err := c.atLeader(ctx, topic, 0, func(link *conn) (err error) {
			if link.hasTopicIDs {
				id, err = link.topicID(ctx, topic)
			}
			return err
		})
		if err != nil || id == expected {
			return id, err
		}
		expected = id
	}
}

func (c *conn) topicID(ctx context.Context, topic string) (string, error) {
	const idSize = 16
	order := binary.BigEndian
	c.lastID++
	request := order.AppendUint16(make([]byte, 4), uint16(protocol.Metadata))
	request = order.AppendUint16(request, metadataWithIDs)
	request = order.AppendUint32(request, uint32(c.lastID))
	request = append(order.AppendUint16(request, uint16(len(clientID))), clientID...)
	request = append(request, 0, 2) // no tags, and one topic
	request = append(request, make([]byte, idSize)...)
	request = append(binary.AppendUvarint(request, uint64(len(topic)+1)), topic...)
	request = append(request, 0, 0, 0, 0, 0) // no tags, three options that are off, and no tags
	frame, err := c.roundTrip(ctx, request, nil, nil)
	if err != nil {
		return "", err
	}
	answer := &cursor{data: frame[frameHeader:]}
	answer.skipTags()
	c.throttle(int32(answer.int(4)))
	for brokers := answer.uvarint() - 1; brokers > 0 && !answer.failed; brokers-- {
		answer.int(4)        // node
		answer.compactText() // host
		answer.int(4)        // port
		answer.compactText() // rack
		answer.skipTags()
	}
	answer.compactText() // cluster
	answer.int(4)        // controller
	count, code, name := answer.uvarint()-1, int16(answer.int(2)), answer.compactText()
	id := hex.EncodeToString(answer.bytes(idSize))
	if answer.failed || count != 1 || name != topic {
		return "", errGarbled
	}
	if strings.Trim(id, "0") == "" {
		id = ""
	}
	return id, brokerError(code, topic, "Describe")
}
