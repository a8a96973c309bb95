package sample_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/strata/internal/cli"
	"example.com/strata/internal/cli/clitest"
	"example.com/strata/internal/command/sample"
	"example.com/strata/internal/kafkatest"
	"example.com/strata/internal/testkit"
	"example.com/strata/stratify"
	"example.com/strata/topics"
)

func strataSample(t *testing.T, format string, args ...any) testkit.Result {
	return clitest.Run(t, sample.Command(), fmt.Sprintf(format, args...))
}

func dayFile(t *testing.T, day int) string {
	text := []byte("row,day,k,v\n")
	for i := range 2000 {
		text = fmt.Appendf(text, "%d,%d,k%d,%d\n", i, day, i%2, i%50)
	}
	return testkit.File(t, "day.csv", string(text))
}

func TestAStateRemembersItsFlags(t *testing.T) {
	t.Chdir(t.TempDir())
	strataSample(t, "%s -state s -keys k -aggr twice -derive twice=2*v -filter row<1000 -na 49 -M 40 -draw tail -method equal -seed 4", dayFile(t, 1)).OK(t)
	second := dayFile(t, 2)
	first := strataSample(t, "%s -state s", second).OK(t, "Drew 40 of 1,998 rows", "method equal, draw tail", "seed 4", "38 missing values")
	if again := strataSample(t, "-state s").OK(t); again.Out != first.Out {
		t.Error("a draw alone gives another sample")
	}
	strataSample(t, "-state s -M 100 -draw balanced -out s.parquet -report r.html -summary s.json").OK(t, "Drew 100 of")
	strataSample(t, "-state s -M 1900").Refused(t, cli.Failed, "it can give up to")
	for flags, want := range map[string]string{"-keys day -aggr twice": "other keys", "-keys k": "other keys", "-filter row<5": "another -filter", "-na 7": "markers"} {
		strataSample(t, "%s -state s %s", dayFile(t, 3), flags).Refused(t, cli.Failed, want)
	}
	for flags, want := range map[string]string{
		"-state new": "needs the size", "-state s -out s -format csv": "must differ", "-state s -rest r.csv": "-rest", "-window 1d": "-topic", "-follow": "-topic", "-interval 1s": "-follow",
	} {
		strataSample(t, "%s %s", second, flags).Refused(t, cli.WrongUsage, want)
	}
	strataSample(t, "-state missing").Refused(t, cli.Failed, "missing")
}

func TestFilesOfOneShapeGetTheirOwnLuck(t *testing.T) {
	var drawn [2][]string
	for day := range drawn {
		for _, row := range testkit.Records(t, strataSample(t, "%s -state %s/s -keys k -aggr v -M 40 -seed 1", dayFile(t, day), t.TempDir()).OK(t).Out) {
			drawn[day] = append(drawn[day], row["row"])
		}
	}
	if shared := slices.DeleteFunc(drawn[0], func(row string) bool { return !slices.Contains(drawn[1], row) }); len(shared) > 6 {
		t.Errorf("both have the rows %v", shared)
	}
}

func TestADrawThatFailsLosesNoRows(t *testing.T) {
	t.Chdir(t.TempDir())
	strataSample(t, "%s -state s -keys k -aggr v -M 1 -rejects bad.csv", testkit.File(t, "in.csv", "k,v\na,1\nb,2\nc,x\n")).Refused(t, cli.Failed, "too few")
	testkit.Contains(t, testkit.Read(t, "bad.csv"), "c,x")
	strataSample(t, "-state s -M 2").OK(t, "Drew 2 of 2 rows")
}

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
	topic, output := cluster.Topic("in"), cluster.Topic("out")
	cluster.Create(topic, 2)
	flags := fmt.Sprintf("-ip %s -topic %s -keys k -aggr v -M 30", cluster.Address, topic)
	produce(cluster, topic, 900, 72*time.Hour)
	strataSample(t, "%s -output-topic %s", flags, output).OK(t, "Drew 30 of 900 rows into the topic")
	client, err := topics.Connect(t.Context(), topics.Config{Brokers: []string{cluster.Address}})
	testkit.Check(t, err)
	defer client.Close()
	run, err := client.NewestRun(t.Context(), output, topics.Sample)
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
	sampled := func() int64 {
		data, _ := os.ReadFile("s.csv.design.json")
		if design, err := stratify.LoadDesign(data); err == nil {
			return design.Report.Rows
		}
		return 0
	}
	flags := fmt.Sprintf("-ip %s -topic %s -keys k -aggr v -M 30 -follow -interval 20ms -out s.csv", cluster.Address, topic)
	for _, count := range []int64{600, 1200} {
		produce(cluster, topic, 600, 0)
		clitest.RunUntil(t, sample.Command(), flags+" -state s", func() bool { return sampled() == count }).OK(t, fmt.Sprintf("%d00 rows in all", count%1000/100))
	}
	testkit.Check(t, os.Remove("s.csv.design.json"))
	hadSample := false
	clitest.RunUntil(t, sample.Command(), flags+" -window 2s", func() bool {
		if !hadSample {
			produce(cluster, topic, 3, 0)
			hadSample = sampled() > 0
		}
		_, err := os.Stat("s.csv")
		return hadSample && err != nil
	}).OK(t, "The window has no rows, so s.csv was removed")
}
