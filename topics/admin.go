package topics

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol/createtopics"
)

// lookUp returns the leader of each partition from fresh metadata, in one attempt.
func (c *Client) lookUp(ctx context.Context, topic string) ([]int32, error) {
	response, err := c.describe(ctx, topic)
	if err != nil {
		return nil, err
	}
	if len(response.Topics) != 1 || response.Topics[0].Name != topic {
		return nil, errGarbled
	}
	if err := brokerError(response.Topics[0].ErrorCode, topic, "Describe"); err != nil {
		return nil, err
	}
	const unlisted = -2
	leaders := slices.Repeat([]int32{unlisted}, len(response.Topics[0].Partitions))
	for _, p := range response.Topics[0].Partitions {
		if uint(p.PartitionIndex) < uint(len(leaders)) {
			leaders[p.PartitionIndex] = p.LeaderID
		}
	}
	if len(leaders) == 0 || slices.Contains(leaders, unlisted) {
		return nil, errGarbled
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.leaders[topic] = leaders
	return leaders, nil
}

func (c *Client) forget(topic string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	delete(c.leaders, topic)
}

func (c *Client) leader(ctx context.Context, topic string, partition int32) (_ string, err error) {
	c.mutex.Lock()
	leaders := c.leaders[topic]
	c.mutex.Unlock()
	if int(partition) >= len(leaders) {
		if leaders, err = c.lookUp(ctx, topic); err != nil {
			return "", err
		}
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if int(partition) >= len(leaders) || c.brokers[leaders[partition]] == "" {
		return "", fmt.Errorf("partition %d of %q has no leader", partition, topic)
	}
	return c.brokers[leaders[partition]], nil
}

func isMissing(err error) bool { return errors.Is(err, kafka.UnknownTopicOrPartition) }

// partitions returns how many partitions a topic has. A missing topic fails at once.
func (c *Client) partitions(ctx context.Context, topic string) (count int, err error) {
	err = c.retry(ctx, c.config.Patience, func() error {
		leaders, err := c.lookUp(ctx, topic)
		if count = len(leaders); isMissing(err) {
			return final(err)
		}
		return err
	})
	return count, err
}

// A Layout says how a topic is made, if it does not exist yet.
type Layout struct {
	// Partitions is 1 if zero, which keeps the rows in order. Reading uses every core regardless.
	Partitions int
	// ReplicationFactor is the cluster's default if zero.
	ReplicationFactor int
}

// ensure creates a topic and its journal where they are missing, and returns the topic's
// number of partitions.
func (c *Client) ensure(ctx context.Context, topic string, layout Layout) (partitions int, err error) {
	replication := int16(cmp.Or(layout.ReplicationFactor, -1))
	deletes := createtopics.RequestConfig{Name: "cleanup.policy", Value: "delete"} // messages have no key to compact by
	wanted := []createtopics.RequestTopic{
		{Name: topic, NumPartitions: int32(cmp.Or(layout.Partitions, 1)), ReplicationFactor: replication, Configs: []createtopics.RequestConfig{deletes}},
		{Name: JournalTopic(topic), NumPartitions: journalPartitions, ReplicationFactor: replication,
			Configs: []createtopics.RequestConfig{deletes, {Name: "retention.ms", Value: "-1"}, {Name: "retention.bytes", Value: "-1"}}},
	}
	counts := make([]int, len(wanted))
	err = c.retry(ctx, c.config.Patience, func() error {
		var missing []createtopics.RequestTopic
		for i, want := range wanted {
			leaders, err := c.lookUp(ctx, want.Name)
			if counts[i] = len(leaders); isMissing(err) {
				missing = append(missing, want)
			} else if err != nil {
				return err
			}
		}
		if len(missing) == 0 {
			return nil
		}
		return cmp.Or(c.create(ctx, missing), fmt.Errorf("the new topic %q is not ready", topic))
	})
	if err == nil && counts[1] < journalPartitions {
		err = fmt.Errorf("the topic %q needs %d partitions", JournalTopic(topic), journalPartitions)
	}
	return counts[0], err
}

func (c *Client) create(ctx context.Context, topics []createtopics.RequestTopic) error {
	cluster, err := c.describe(ctx)
	if err != nil {
		return err
	}
	c.mutex.Lock()
	controller := cmp.Or(c.brokers[cluster.ControllerID], c.seeds[0])
	c.mutex.Unlock()
	response, err := askAt[*createtopics.Response](ctx, c, controller, &createtopics.Request{Topics: topics, TimeoutMs: c.brokerTimeout()})
	if err != nil {
		return err
	}
	for _, result := range response.Topics {
		if err := brokerError(result.ErrorCode, result.Name, "Create"); err != nil && !errors.Is(err, kafka.TopicAlreadyExists) {
			return fmt.Errorf("creating a topic: %w", withDetail(err, result.ErrorMessage))
		}
	}
	return nil
}

// brokerTimeout is how long a broker may work on a request: a little less than it may be silent.
func (c *Client) brokerTimeout() int32 { return int32(c.config.Patience.Milliseconds() / 4) }
