//go:build system

package test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/strata/internal/testkit"
)

func sorted(lines []string) []string { return slices.Sorted(slices.Values(lines)) }

func TestKafkaInterop(t *testing.T) {
	k := startKafka(t, 19100, 1, func(int) string { return "log.cleaner.backoff.ms=200\n" })
	t.Setenv("STRATA_IP", k.Address)
	consume := func(topic string) []string {
		return sorted(k.script("run org.apache.kafka.tools.consumer.ConsoleConsumer --bootstrap-server %s --topic %s --from-beginning --isolation-level read_committed --timeout-ms 8000",
			k.Address, topic).wait().OK(t).Lines())
	}

	t.Run("the in-process suites", func(t *testing.T) {
		t.Setenv("STRATA_TEST_KAFKA", k.Address)
		if result := shell(t, root, "env -u STRATA_IP go test -count=1 ./topics ./internal/command/strata ./internal/command/csvload ./internal/command/pass1 ./internal/command/pass2"); result.Status != 0 {
			t.Fatal(result.Out, result.Notes)
		}
	})

	t.Run("what others write", func(t *testing.T) {
		k.Create("others", 3)
		lines := func(key string) (text string) {
			for i := range 2000 {
				text += fmt.Sprintf("%s,%d\n", key, i)
			}
			return text
		}
		producer := "org.apache.kafka.tools.ConsoleProducer"
		if strings.HasPrefix(os.Getenv("KAFKA_VERSION"), "3.") {
			producer = "kafka.tools.ConsoleProducer"
		}
		for _, codec := range []string{"none", "gzip", "snappy", "lz4", "zstd"} {
			java := k.prepareScript("run %s --bootstrap-server %s --topic others --compression-codec %s", producer, k.Address, codec)
			kcat := prepare(t, "kcat", "-P", "-b", k.Address, "-t", "others", "-z", codec)
			java.Stdin, kcat.Stdin = strings.NewReader(lines("java-"+codec)), strings.NewReader(lines("kcat-"+codec))
			java.start().wait().OK(t)
			kcat.start().wait().OK(t)
		}
		franz := k.Client(kgo.TransactionalID("franz"))
		for i, commit := range []kgo.TransactionEndTry{kgo.TryCommit, kgo.TryAbort, kgo.TryCommit} {
			testkit.Check(t, franz.BeginTransaction())
			k.Produce(franz, "others", int32(i%2), strings.Fields(lines(fmt.Sprint("franz-", i)))...)
			testkit.Check(t, franz.EndTransaction(t.Context(), commit))
		}
		testkit.Check(t, franz.BeginTransaction())
		k.Produce(franz, "others", 2, "open,1")
		want := consume("others")
		if got := sorted(run(t, "strata cat others").OK(t).Lines()); !slices.Equal(got, want) || len(want) != 24000 {
			t.Errorf("%d rows, and the console consumer shows %d", len(got), len(want))
		}
		run(t, "pass1 -input-topic others -all-attributes k,v -keys k -aggr v").OK(t, "Read 24,000 rows", "12 strata")
	})

	t.Run("what csvload writes", func(t *testing.T) {
		var want []string
		for _, codec := range []string{"none", "gzip", "snappy", "lz4", "zstd"} {
			lines := slices.Repeat([]string{codec + `,"é, ""x""",1`}, 30_000)
			run(t, "csvload -topic loaded -partitions 2 -append -compression %s %s", codec, testkit.File(t, "in.csv", "a,b,c\n"+strings.Join(lines, "\n"))).OK(t)
			want = append(want, lines...)
		}
		if got := consume("loaded"); !slices.Equal(got, sorted(want)) {
			t.Errorf("the console consumer shows %d other rows", len(got))
		}
	})

	t.Run("the real population", func(t *testing.T) {
		path := testkit.Outside(t, "population.csv")
		run(t, "csvload -csv-path %s -topic input-topic-job1 -p 4", path).OK(t)
		if got := len(run(t, "kcat -C -b %s -t input-topic-job1 -e -q", k.Address).OK(t).Lines()); got != 70080 {
			t.Errorf("kcat counts %d messages", got)
		}
		const spec = "-keys District.Name,District.Code -aggr Number"
		got := run(t, "pass1 -all-attributes Year,District.Code,District.Name,Neighborhood.Code,Neighborhood.Name,Gender,Age,Number %s -p 4 -windows-time 60", spec).OK(t, "γ = 7.64953761033804")
		if got.Out != run(t, "strata stats %s %s", path, spec).Out || run(t, "pass2 -p 4 -windows-time 60 -seed 1").OK(t).Out != run(t, "strata sample %s %s -seed 1", path, spec).Out {
			t.Error("the topic and the file give different results")
		}
	})

	t.Run("a million strata and millions of rows", func(t *testing.T) {
		text := []byte("k,v\n")
		for i := range 3_000_000 {
			text = fmt.Appendf(text, "user-%d,%d\n", i%1_000_000, i%977)
		}
		run(t, "csvload -topic many %s", testkit.File(t, "many.csv", string(text))).OK(t)
		run(t, "pass1 -input-topic many -keys k -aggr v").OK(t, "1,000,000 strata")
		run(t, "pass2 -M 2500000 -out /dev/null").OK(t)
		if strata, rows := run(t, "strata cat output-topic-job1").Lines(), run(t, "strata cat output-topic-job2").Lines(); len(strata) != 1e6 || len(rows) != 2.5e6 {
			t.Errorf("%d strata and %d rows", len(strata), len(rows))
		}
	})
}
