package beam

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"

	"example.com/strata/internal/command/pass1"
	"example.com/strata/internal/command/pass2"
	"example.com/strata/internal/command/sample"
	"example.com/strata/internal/kafkatest"
	"example.com/strata/internal/testkit"
	"example.com/strata/internal/testkit/wiretest"
)

var avroSchema = wiretest.Record("Sale", "k 'string'", "v 'long'")

func avroSale(i int) []byte { return wiretest.Avro(fmt.Sprint("g", i%20), i) }

// The second schema lies where pass1 does not glance, so a worker meets it first.
func TestWorkersNeedNoRegistry(t *testing.T) {
	cluster, registry := kafkatest.New(t), srfake.New()
	defer registry.Close()
	registry.SeedSchema("sales", 1, 1, sr.Schema{Schema: avroSchema})
	registry.SeedSchema("sales", 2, 2, sr.Schema{Schema: `syntax = "proto3"; message Sale { string k = 1; bool late = 2; }`, Type: sr.TypeProtobuf})
	var messages []string
	for i := range 4000 {
		messages = append(messages, wiretest.Framed(1, avroSale(i)))
	}
	cluster.Create(cluster.Topic("in"), 2)
	cluster.Produce(cluster.Client(), cluster.Topic("in"), 0, slices.Insert(messages, 2000, wiretest.Framed(2, []byte("\x00\x0a\x01p\x10\x01")))...)
	cluster.Produce(cluster.Client(), cluster.Topic("in"), 1, messages[:1000]...)

	ip := " -ip " + cluster.Address
	first := ip + spec + "-json -input-topic " + cluster.Topic("in") + " -output-topic " + cluster.Topic("statistics")
	second := ip + budget + "-aggr-topic " + cluster.Topic("statistics") + " -output-topic " + cluster.Topic("sample")
	onBeam(t, "pass1"+first).Refused(t, 1, "-schema-registry")
	first += " -schema-registry " + registry.URL()
	statistics, drawn := here(t, pass1.Command(), first), here(t, pass2.Command(), second)
	testkit.Contains(t, drawn.Out, "\np,,true,")
	same(t, "the statistics", onBeam(t, "pass1"+first), statistics)
	same(t, "the samples", onBeam(t, "pass2"+second), drawn)
}

// One block is longer than a split, so some workers find no marker to start from.
func TestAnAvroFileGivesTheLocalSample(t *testing.T) {
	marker := []byte(strings.Repeat("sync", 4))
	file := wiretest.Avro([]byte("Obj\x01"), 1, "avro.schema", avroSchema, 0, marker)
	for _, count := range []int{50_000, 50_000, 400_000, 50_000, 100_000} {
		var block []byte
		for i := range count {
			block = append(block, avroSale(i)...)
		}
		file = wiretest.Avro(file, count, string(block), marker)
	}
	line := testkit.File(t, "in.avro", string(file)) + spec + budget
	same(t, "the samples", onBeam(t, "sample "+line), here(t, sample.Command(), line))
}
