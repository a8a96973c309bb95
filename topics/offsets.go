package topics

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol/findcoordinator"
	"github.com/segmentio/kafka-go/protocol/listoffsets"
	"github.com/segmentio/kafka-go/protocol/offsetcommit"
)

// Special timestamps of a ListOffsets request, and isolation levels.
const (
	latest   = -1
	earliest = -2

	readUncommitted = 0
	readCommitted   = 1
)

// offsets returns, for each partition, the first offset with a time at or after timestamp, or
// -1. No checksum covers these answers, and a wrong one would silently move a bound, so each is
// the middle one of three.
func (c *Client) offsets(ctx context.Context, topic string, partitions int, timestamp int64, isolation int8) ([]int64, error) {
	var answers [3][]int64
	for i := range answers {
		err := c.retry(ctx, c.config.Patience, func() (err error) {
			if answers[i], err = c.listOffsets(ctx, topic, partitions, timestamp, isolation); err != nil {
				c.forget(topic)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	for p, a := range answers[0] {
		b, c := answers[1][p], answers[2][p]
		answers[0][p] = max(min(a, b), min(max(a, b), c))
	}
	return answers[0], nil
}

func (c *Client) listOffsets(ctx context.Context, topic string, partitions int, timestamp int64, isolation int8) ([]int64, error) {
	byLeader := map[string][]listoffsets.RequestPartition{}
	for p := range int32(partitions) {
		address, err := c.leader(ctx, topic, p)
		if err != nil {
			return nil, err
		}
		byLeader[address] = append(byLeader[address], listoffsets.RequestPartition{Partition: p, CurrentLeaderEpoch: -1, Timestamp: timestamp})
	}
	const unanswered = -2
	offsets := slices.Repeat([]int64{unanswered}, partitions)
	for address, asked := range byLeader {
		response, err := askAt[*listoffsets.Response](ctx, c, address,
			&listoffsets.Request{ReplicaID: -1, IsolationLevel: isolation, Topics: []listoffsets.RequestTopic{{Topic: topic, Partitions: asked}}})
		if err != nil {
			return nil, err
		}
		if len(response.Topics) != 1 || response.Topics[0].Topic != topic {
			return nil, errGarbled
		}
		for _, answer := range response.Topics[0].Partitions {
			if err := brokerError(answer.ErrorCode, topic, "Describe"); err != nil {
				return nil, err
			}
			if uint(answer.Partition) < uint(partitions) {
				offsets[answer.Partition] = answer.Offset
			}
		}
	}
	if slices.Min(offsets) < -1 || timestamp < 0 && slices.Min(offsets) < 0 {
		return nil, errGarbled
	}
	return offsets, nil
}

// A Range is the offsets of one partition from Begin up to, but without, End.
type Range struct {
	Begin int64 `json:"begin"`
	End   int64 `json:"end"`
}

func (r Range) hasOffsets() bool { return r.End > r.Begin }

// committed returns each partition's range up to its first open transaction.
func (c *Client) committed(ctx context.Context, topic string) ([]Range, error) {
	partitions, err := c.partitions(ctx, topic)
	if err != nil {
		return nil, err
	}
	begins, err := c.offsets(ctx, topic, partitions, earliest, readCommitted)
	if err != nil {
		return nil, err
	}
	ends, err := c.offsets(ctx, topic, partitions, latest, readCommitted)
	if err != nil {
		return nil, err
	}
	ranges := make([]Range, partitions)
	for p := range ranges {
		ranges[p] = Range{begins[p], max(begins[p], ends[p])}
	}
	return ranges, nil
}

// commitPatience allows a new cluster to create its offsets topic, without holding a job up for long.
const commitPatience = 3 * time.Second

// Commit stores the ends of bounds as a consumer group's offsets, for lag monitors.
func (c *Client) Commit(ctx context.Context, group string, bounds *Bounds) error {
	ctx, cancel := context.WithTimeoutCause(ctx, commitPatience, errors.New("the group's coordinator is not ready"))
	defer cancel()
	topic := offsetcommit.RequestTopic{Name: bounds.Topic}
	for p, r := range bounds.Ranges {
		topic.Partitions = append(topic.Partitions, offsetcommit.RequestPartition{PartitionIndex: int32(p), CommittedOffset: r.End, CommittedLeaderEpoch: -1})
	}
	explain := func(code int16) error {
		if kafka.Error(code) == kafka.GroupAuthorizationFailed {
			return final(fmt.Errorf("permission denied: this user needs Read on the group %q", group))
		}
		return brokerError(code, bounds.Topic, "Read")
	}
	return c.retry(ctx, commitPatience, func() error {
		coordinator, err := askAny[*findcoordinator.Response](ctx, c, &findcoordinator.Request{Key: group})
		if err != nil {
			return err
		}
		if err := explain(coordinator.ErrorCode); err != nil {
			return err
		}
		response, err := askAt[*offsetcommit.Response](ctx, c, joinAddress(coordinator.Host, coordinator.Port),
			&offsetcommit.Request{GroupID: group, GenerationID: -1, RetentionTimeMs: -1, Topics: []offsetcommit.RequestTopic{topic}})
		if err != nil {
			return err
		}
		for _, answer := range response.Topics {
			for _, p := range answer.Partitions {
				err = cmp.Or(err, explain(p.ErrorCode))
			}
		}
		return err
	})
}
