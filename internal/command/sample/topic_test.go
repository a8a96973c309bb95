package sample_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"

	"example.com/strata/internal/cli"
	"example.com/strata/internal/cli/clitest"
	"example.com/strata/internal/command/sample"
	"example.com/strata/internal/kafkatest"
	"example.com/strata/internal/testkit"
	"example.com/strata/internal/testkit/wiretest"
	"example.com/strata/stratify"
	"example.com/strata/topics"
)

func produce(cluster *kafkatest.Cluster, topic string, count int, age time.Duration) {
	var records []*kgo.Record
	for i := range count {
		value := fmt.Appendf(nil, `{"k":"k%d","v":%d,"age":"%v"}`, i%3, i%50, age)
		records = append(records, &kgo.Record{Topic: topic, Partition: int32(i % 2), Value: value, Timestamp: time.Now().Add(-age)})
	}
	cluster.Send(cluster.Client(), records...)
}

func TestATopicIsSampledAtOnceOrAddedToAState(t *testing.T) {
	cluster := kafkatest.New(t)
	t.Chdir(t.TempDir())
	topic, published := cluster.Topic("in"), cluster.Topic("out")
	cluster.Create(topic, 2)
	flags := fmt.Sprintf("-ip %s -topic %s -keys k -aggr v -M 30", cluster.Address, topic)
	produce(cluster, topic, 900, 72*time.Hour)
	strataSample(t, "%s -output-topic %s", flags, published).OK(t, "Drew 30 of 900 rows into the topic")
	client, err := topics.Connect(t.Context(), topics.Config{Brokers: []string{cluster.Address}})
	testkit.Check(t, err)
	defer client.Close()
	run, err := client.NewestRun(t.Context(), published, topics.Sample)
	testkit.Check(t, err)
	_, err = stratify.LoadDesign(run.Design)
	testkit.Check(t, err)
	strataSample(t, "%s -state s", flags).OK(t, "Added 900 rows")
	produce(cluster, topic, 500, 30*time.Hour)
	produce(cluster, topic, 70, 0)
	produce(cluster, topic, 200, 5*time.Hour)
	produce(cluster, topic, 8, -20*time.Minute)
	strataSample(t, "%s -state s", flags).OK(t, "Added 778 rows", "Drew 30 of 1,678 rows")
	strataSample(t, "%s -window 2d", flags).OK(t, "Drew 30 of 778 rows", "in steps of 2h")
	if out := strataSample(t, "%s -window 24h -state w", flags).OK(t, "Drew 30 of 278 rows").Out; strings.Contains(out, "30h") || !strings.Contains(out, "5h") {
		t.Errorf("the sample is\n%s", out)
	}
	strataSample(t, "%s -window 12h -state w", flags).Refused(t, cli.Failed, "another -window")
	cluster.Delete(topic)
	cluster.Create(topic, 2)
	produce(cluster, topic, 2000, 0)
	strataSample(t, "%s -state s", flags).Refused(t, cli.Failed, "delete s to start afresh")
}

func TestAFollowerReplacesItsSampleAndLetsOldRowsGo(t *testing.T) {
	cluster := kafkatest.New(t)
	t.Chdir(t.TempDir())
	topic := cluster.Topic("in")
	cluster.Create(topic, 2)
	flags := fmt.Sprintf("-ip %s -topic %s -keys k -aggr v -M 30 -follow -interval 20ms -out s.csv", cluster.Address, topic)
	for _, count := range []int64{600, 1200} {
		produce(cluster, topic, 600, 0)
		clitest.RunUntil(t, sample.Command(), flags+" -state s", func() bool { return sampledRows() == count }).OK(t, fmt.Sprintf("%d00 rows in all", count%1000/100))
	}
	testkit.Check(t, os.Remove("s.csv.design.json"))
	hadSample := false
	clitest.RunUntil(t, sample.Command(), flags+" -window 2s", func() bool {
		if !hadSample {
			produce(cluster, topic, 3, 0)
			hadSample = sampledRows() > 0
		}
		_, err := os.Stat("s.csv")
		return hadSample && err != nil
	}).OK(t, "The window has no rows, so s.csv was removed")
}

// sampledRows returns how many rows s.csv stands for.
func sampledRows() int64 {
	data, _ := os.ReadFile("s.csv.design.json")
	if design, err := stratify.LoadDesign(data); err == nil {
		return design.Report.Rows
	}
	return 0
}

func TestAWindowThatWasEmptyKeepsItsSpecAndFilter(t *testing.T) {
	cluster := kafkatest.New(t)
	t.Chdir(t.TempDir())
	topic := cluster.Topic("in")
	cluster.Create(topic, 2)
	flags := fmt.Sprintf("-ip %s -topic %s -state s -out s.csv", cluster.Address, topic)
	hadSample := false
	clitest.RunUntil(t, sample.Command(), flags+" -keys K -aggr v -filter v<10 -M 30 -follow -interval 20ms -window 1s", func() bool {
		_, err := os.Stat("s.csv")
		if hadSample = hadSample || err == nil; !hadSample {
			produce(cluster, topic, 3, 0)
		}
		return hadSample && err != nil
	}).OK(t, "The window has no rows")
	strataSample(t, "%s -keys v -aggr v", flags).Refused(t, cli.Failed, "other keys")
	var drawn []byte
	clitest.RunUntil(t, sample.Command(), flags+" -follow -interval 20ms", func() bool {
		produce(cluster, topic, 50, 0)
		drawn, _ = os.ReadFile("s.csv")
		return drawn != nil
	}).OK(t)
	for _, row := range testkit.Records(t, string(drawn)) {
		if len(row["v"]) > 1 {
			t.Fatalf("the filter is lost: %v", row)
		}
	}
}

func TestLateMessagesJoinTheirStepOfTheWindow(t *testing.T) {
	cluster := kafkatest.New(t)
	t.Chdir(t.TempDir())
	topic := cluster.Topic("in")
	cluster.Create(topic, 2)
	random, counts, total := rand.New(rand.NewPCG(1, 1)), map[string]float64{}, 0
	for range 4 {
		for range 12 {
			// No age is in the step at the window's edge.
			age, count := time.Duration(random.IntN(15))*3*time.Hour+2*time.Hour+30*time.Minute, 1+random.IntN(40)
			produce(cluster, topic, count, age)
			if age < 24*time.Hour {
				counts[age.String()] += float64(count)
				total += count
			}
		}
		out := strataSample(t, "-ip %s -topic %s -keys age -aggr v -M 30 -window 24h -state s", cluster.Address, topic).OK(t, fmt.Sprintf(" of %d rows", total)).Out
		found := map[string]float64{}
		for _, row := range testkit.Records(t, out) {
			found[row["age"]], _ = strconv.ParseFloat(row["_stratum_rows"], 64)
		}
		if !maps.Equal(found, counts) {
			t.Fatalf("the sample stands for %v, and not for %v", found, counts)
		}
	}
}

func TestAFollowerTakesANewVersionOfARegisteredSchema(t *testing.T) {
	registry := srfake.New()
	defer registry.Close()
	registry.SeedSchema("sales", 1, 1, sr.Schema{Schema: wiretest.Record("Sale", "city 'string'", "amount 'int'")})
	registry.SeedSchema("sales", 2, 2, sr.Schema{Schema: wiretest.Record("Sale", "city 'string'", "amount 'long'", "unit 'string','default':'EUR'")})
	cluster := kafkatest.New(t)
	t.Chdir(t.TempDir())
	topic := cluster.Topic("in")
	cluster.Create(topic, 1)
	config := testkit.File(t, "client.properties", "schema.registry.url="+registry.URL())
	flags := fmt.Sprintf("-ip %s -topic %s -config %s -keys city -aggr twice -derive twice=2*amount -M 30 -seed 1", cluster.Address, topic, config)
	old, newer := wiretest.Framed(1, wiretest.Avro("", 4)), wiretest.Framed(2, wiretest.Avro("Ulm", 1<<40, "USD"))
	for i, message := range []string{old, newer, old} {
		cluster.Produce(cluster.Client(), topic, 0, message)
		clitest.RunUntil(t, sample.Command(), flags+" -follow -interval 20ms -state s -out s.csv", func() bool { return sampledRows() == int64(i+1) }).OK(t)
	}
	// The first row was kept before any schema had a unit, and gets the default all the same.
	want := `city,amount,twice,unit,_stratum,_stratum_rows,_weight
"",4,8,EUR,1,2,1
"",4,8,EUR,1,2,1
Ulm,1099511627776,2199023255552,USD,2,1,1
`
	wiretest.Equal(t, testkit.Read(t, "s.csv"), want)
}

func TestEachStepOfAWindowGetsTheDefaultsOfNewColumns(t *testing.T) {
	registry := srfake.New()
	defer registry.Close()
	fields := []string{"city 'string'", "amount 'int'", "unit 'string','default':'EUR'", "channel 'string','default':'shop'"}
	registry.SeedSchema("sales", 1, 1, sr.Schema{Schema: wiretest.Record("Sale", fields[:2]...)})
	registry.SeedSchema("sales", 2, 2, sr.Schema{Schema: wiretest.Record("Sale", fields...)})
	cluster := kafkatest.New(t)
	t.Chdir(t.TempDir())
	topic := cluster.Topic("in")
	cluster.Create(topic, 1)
	config := testkit.File(t, "client.properties", "schema.registry.url="+registry.URL())
	// The derived column gives the state's columns another order than the topic's.
	flags := fmt.Sprintf("-ip %s -topic %s -config %s -keys city -derive twice=2*amount -M 30 -window 24h -state s", cluster.Address, topic, config)
	send := func(message string, age time.Duration) {
		cluster.Send(cluster.Client(), &kgo.Record{Topic: topic, Value: []byte(message), Timestamp: time.Now().Add(-age)})
	}
	send(wiretest.Framed(1, wiretest.Avro("A", 1)), 10*time.Hour)
	send(wiretest.Framed(1, wiretest.Avro("B", 2)), 0)
	strataSample(t, "%s", flags).OK(t)
	send(wiretest.Framed(2, wiretest.Avro("C", 3, "USD", "web")), 0)
	testkit.Contains(t, strataSample(t, "%s", flags).OK(t).Out, "twice,unit,channel,", "A,1,2,EUR,shop,", "B,2,4,EUR,shop,", "C,3,6,USD,web,")
}
