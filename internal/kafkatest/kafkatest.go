// Package kafkatest gives tests a cluster, and another client with which to act on it.
package kafkatest

import (
	"context"
	"crypto/rand"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/strata/internal/testkit"
)

// A Cluster is where a test's topics live.
type Cluster struct {
	Address string
	// Fake is nil on a real cluster.
	Fake  *kfake.Cluster
	Admin *kadm.Client

	t      *testing.T
	client *kgo.Client
	prefix string
}

// New returns the Kafka at $STRATA_TEST_KAFKA, which must then answer, or else a fake one.
func New(t *testing.T) *Cluster {
	t.Helper()
	if address := os.Getenv("STRATA_TEST_KAFKA"); address != "" {
		return At(t, address)
	}
	return NewFake(t)
}

// NewFake returns three brokers in this process, whose requests a test can intercept.
func NewFake(t *testing.T, options ...kfake.Opt) *Cluster {
	t.Helper()
	fake, err := kfake.NewCluster(options...)
	testkit.Check(t, err)
	t.Cleanup(fake.Close)
	c := At(t, fake.ListenAddrs()[0])
	c.Fake = fake
	return c
}

// At returns the cluster at an address.
func At(t *testing.T, address string) *Cluster {
	c := &Cluster{Address: address, t: t, prefix: "test-" + strings.ToLower(rand.Text()[:8]) + "-"}
	c.client = c.Client()
	c.Admin = kadm.NewClient(c.client)
	return c
}

// Topic returns a topic name that no other test uses.
func (c *Cluster) Topic(name string) string { return c.prefix + name }

// Client returns a franz-go client that sends each record to the partition that it names.
func (c *Cluster) Client(options ...kgo.Opt) *kgo.Client {
	c.t.Helper()
	client, err := kgo.NewClient(append([]kgo.Opt{
		kgo.SeedBrokers(c.Address), kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.MetadataMinAge(20 * time.Millisecond),
		kgo.RetryBackoffFn(func(int) time.Duration { return 20 * time.Millisecond }), kgo.UnknownTopicRetries(100), kgo.ProducerLinger(0),
	}, options...)...)
	testkit.Check(c.t, err)
	c.t.Cleanup(client.Close)
	return client
}

// Create makes a topic with settings given as name, value, name, value, and waits until it serves.
func (c *Cluster) Create(topic string, partitions int32, settings ...string) {
	c.t.Helper()
	configs := map[string]*string{}
	for i := 0; i < len(settings); i += 2 {
		configs[settings[i]] = &settings[i+1]
	}
	c.Eventually("creating "+topic, func() bool {
		_, err := c.Admin.CreateTopic(c.t.Context(), partitions, -1, configs, topic)
		return err == nil
	})
	c.AwaitPartitions(topic, int(partitions))
}

// AwaitPartitions waits until so many partitions of a topic serve.
func (c *Cluster) AwaitPartitions(topic string, count int) {
	c.Eventually(topic+" to serve", func() bool {
		ends, err := c.Admin.ListEndOffsets(c.t.Context(), topic)
		return err == nil && ends.Error() == nil && len(ends[topic]) == count && c.allBrokersSee(topic, count)
	})
}

// allBrokersSee reports whether each broker has learnt that a topic has so many partitions.
func (c *Cluster) allBrokersSee(topic string, partitions int) bool {
	request := &kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{{Topic: &topic}}}
	cluster, err := request.RequestWith(c.t.Context(), c.client)
	if err != nil {
		return false
	}
	for _, broker := range cluster.Brokers {
		seen, err := request.RequestWith(c.t.Context(), c.client.Broker(int(broker.NodeID)))
		if err != nil || len(seen.Topics[0].Partitions) != partitions {
			return false
		}
	}
	return true
}

// AwaitMarkers waits until no transaction is open in a topic.
func (c *Cluster) AwaitMarkers(topic string) {
	c.Eventually("the markers", func() bool {
		committed, err := c.Admin.ListCommittedOffsets(c.t.Context(), topic)
		ends, endsErr := c.Admin.ListEndOffsets(c.t.Context(), topic)
		isSettled := err == nil && endsErr == nil && ends.Error() == nil
		ends.Each(func(end kadm.ListedOffset) {
			isSettled = isSettled && committed[topic][end.Partition].Offset == end.Offset
		})
		return isSettled
	})
}

// Delete removes a topic, and waits until it is gone.
func (c *Cluster) Delete(topic string) {
	c.t.Helper()
	_, err := c.Admin.DeleteTopic(c.t.Context(), topic)
	testkit.Check(c.t, err)
	c.Eventually(topic+" to go", func() bool { return c.allBrokersSee(topic, 0) })
}

// Expire deletes a partition's messages below an offset, as retention does.
func (c *Cluster) Expire(topic string, partition int32, below int64) {
	c.t.Helper()
	var offsets kadm.Offsets
	offsets.AddOffset(topic, partition, below, -1)
	responses, err := c.Admin.DeleteRecords(c.t.Context(), offsets)
	testkit.Check(c.t, err)
	testkit.Check(c.t, responses.Error())
}

// Produce writes messages with a client.
func (c *Cluster) Produce(client *kgo.Client, topic string, partition int32, messages ...string) {
	c.t.Helper()
	var records []*kgo.Record
	for _, message := range messages {
		records = append(records, &kgo.Record{Topic: topic, Partition: partition, Value: []byte(message)})
	}
	c.Send(client, records...)
}

// ProduceKeyed is Produce with each message as its own key, as a compacted topic needs.
func (c *Cluster) ProduceKeyed(client *kgo.Client, topic string, partition int32, messages ...string) {
	c.t.Helper()
	var records []*kgo.Record
	for _, message := range messages {
		records = append(records, &kgo.Record{Topic: topic, Partition: partition, Key: []byte(message), Value: []byte(message)})
	}
	c.Send(client, records...)
}

// Send writes records with a client.
func (c *Cluster) Send(client *kgo.Client, records ...*kgo.Record) {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(c.t.Context(), time.Minute)
	defer cancel()
	testkit.Check(c.t, client.ProduceSync(ctx, records...).FirstErr())
}

// Eventually waits for a condition, for up to two minutes.
func (c *Cluster) Eventually(what string, holds func() bool) {
	c.t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			c.t.Fatalf("waited in vain for %s", what)
		}
	}
}
