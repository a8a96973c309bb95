// Command franz is a peer in the benchmarks: it publishes a file's lines, or only consumes a
// topic, with franz-go. Like csvload, it is idempotent and waits for all replicas.
package main

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"log"
	"os"
	"strconv"

	"github.com/twmb/franz-go/pkg/kgo"
)

func main() {
	if len(os.Args) != 5 {
		log.Fatal("usage: franz produce ADDRESS TOPIC FILE, or franz consume ADDRESS TOPIC COUNT")
	}
	run := consume
	if os.Args[1] == "produce" {
		run = produce
	}
	if err := run(os.Args[2], os.Args[3], os.Args[4]); err != nil {
		log.Fatal(err)
	}
}

func produce(address, topic, path string) error {
	client, err := kgo.NewClient(kgo.SeedBrokers(address), kgo.DefaultProduceTopic(topic), kgo.AllowAutoTopicCreation(),
		kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.MaxBufferedRecords(200_000))
	if err != nil {
		return err
	}
	defer client.Close()
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	lines := bufio.NewScanner(file)
	lines.Buffer(make([]byte, 1<<20), 1<<20)
	lines.Scan() // the header
	done := func(_ *kgo.Record, err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	for lines.Scan() {
		client.Produce(context.Background(), kgo.SliceRecord(bytes.Clone(lines.Bytes())), done)
	}
	return client.Flush(context.Background())
}

func consume(address, topic, wanted string) error {
	count, err := strconv.Atoi(wanted)
	if err != nil {
		return err
	}
	client, err := kgo.NewClient(kgo.SeedBrokers(address), kgo.ConsumeTopics(topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()),
		kgo.FetchMaxPartitionBytes(4<<20))
	if err != nil {
		return err
	}
	defer client.Close()
	seen := 0
	for seen < count {
		fetches := client.PollFetches(context.Background())
		if err := fetches.Err(); err != nil {
			return err
		}
		seen += fetches.NumRecords()
	}
	fmt.Println(seen)
	return nil
}
