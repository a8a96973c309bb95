// Command framed serves the benchmark of registered schemas. It is the registry, it writes orders
// as Avro or Protobuf, and it is the peer: franz-go with hamba/avro, or with generated Protobuf code.
package main

//go:generate protoc --go_out=. order.proto

import (
	"context"
	_ "embed"
	"fmt"
	"log"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"strconv"

	"github.com/hamba/avro/v2"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"
	"google.golang.org/protobuf/proto"
)

//go:embed order.proto
var protobufText string

// The fields have the names of the generated structs, into which hamba/avro reads too.
const avroText = `{"type": "record", "name": "Order", "fields": [
	{"name": "Id", "type": "long"}, {"name": "Placed", "type": "long"}, {"name": "Shop", "type": "string"},
	{"name": "Buyer", "type": ["null", {"type": "record", "name": "Buyer", "fields": [
		{"name": "Id", "type": "long"}, {"name": "City", "type": "string"}, {"name": "Country", "type": "string"}]}]},
	{"name": "Product", "type": "string"}, {"name": "Quantity", "type": "int"}, {"name": "Total", "type": "double"},
	{"name": "Coupon", "type": ["null", "string"]}, {"name": "Paid", "type": "boolean"}]}`

var avroSchema = avro.MustParse(avroText)

type format struct {
	frame  []byte
	encode func(*Order) ([]byte, error)
	decode func([]byte, *Order) error
}

// formats are by the name of their topic.
var formats = map[string]format{
	"avro": {
		[]byte{0, 0, 0, 0, 1},
		func(order *Order) ([]byte, error) { return avro.Marshal(avroSchema, order) },
		func(data []byte, order *Order) error { return avro.Unmarshal(avroSchema, data, order) },
	},
	"protobuf": {
		[]byte{0, 0, 0, 0, 2, 0},
		func(order *Order) ([]byte, error) { return proto.Marshal(order) },
		func(data []byte, order *Order) error { return proto.Unmarshal(data, order) },
	},
}

func main() {
	if len(os.Args) == 3 && os.Args[1] == "registry" {
		registry := srfake.NewRegistry()
		registry.SeedSchema("avro-value", 1, 1, sr.Schema{Schema: avroText})
		registry.SeedSchema("protobuf-value", 1, 2, sr.Schema{Schema: protobufText, Type: sr.TypeProtobuf})
		log.Fatal(http.ListenAndServe(os.Args[2], registry.Handler()))
	}
	if len(os.Args) != 5 || formats[os.Args[3]].frame == nil {
		log.Fatal("usage: framed registry ADDRESS, or framed produce|consume ADDRESS avro|protobuf COUNT")
	}
	run := consume
	if os.Args[1] == "produce" {
		run = produce
	}
	count, err := strconv.Atoi(os.Args[4])
	if err == nil {
		err = run(os.Args[2], os.Args[3], count)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func randomOrder(random *rand.Rand, id int64) *Order {
	order := &Order{
		Id: id, Placed: 1_780_000_000_000 + 20*id, Shop: "shop-" + strconv.Itoa(random.IntN(100)),
		Buyer:   &Buyer{Id: random.Int64N(1e7), City: "city-" + strconv.Itoa(random.IntN(1000)), Country: "DE"},
		Product: "product-" + strconv.Itoa(random.IntN(1e5)), Quantity: 1 + random.Int32N(9), Total: float64(random.IntN(1e5)) / 100, Paid: random.IntN(10) > 0,
	}
	if random.IntN(5) == 0 {
		order.Coupon = new("SPRING")
	}
	return order
}

func produce(address, topic string, count int) error {
	client, err := kgo.NewClient(kgo.SeedBrokers(address), kgo.DefaultProduceTopic(topic), kgo.AllowAutoTopicCreation(),
		kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.MaxBufferedRecords(200_000))
	if err != nil {
		return err
	}
	defer client.Close()
	done := func(_ *kgo.Record, err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	f, random := formats[topic], rand.New(rand.NewPCG(1, 2))
	for id := range int64(count) {
		payload, err := f.encode(randomOrder(random, id))
		if err != nil {
			return err
		}
		client.Produce(context.Background(), kgo.SliceRecord(slices.Concat(f.frame, payload)), done)
	}
	return client.Flush(context.Background())
}

// consume decodes every order into one struct, asks no registry, and prints the mean total.
func consume(address, topic string, count int) error {
	client, err := kgo.NewClient(kgo.SeedBrokers(address), kgo.ConsumeTopics(topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()),
		kgo.FetchMaxPartitionBytes(4<<20))
	if err != nil {
		return err
	}
	defer client.Close()
	f, order, sum := formats[topic], &Order{}, 0.0
	for seen := 0; seen < count; {
		fetches := client.PollFetches(context.Background())
		if err := fetches.Err(); err != nil {
			return err
		}
		for record := range fetches.RecordsAll() {
			if err := f.decode(record.Value[len(f.frame):], order); err != nil {
				return err
			}
			seen, sum = seen+1, sum+order.Total
		}
	}
	fmt.Println(sum / float64(count))
	return nil
}
