package beam

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	urfave "github.com/urfave/cli/v2"

	"example.com/strata/internal/cli"
	"example.com/strata/internal/cli/clitest"
	"example.com/strata/internal/command/csvload"
	"example.com/strata/internal/command/pass1"
	"example.com/strata/internal/command/pass2"
	"example.com/strata/internal/command/sample"
	"example.com/strata/internal/command/sketch"
	"example.com/strata/internal/kafkatest"
	"example.com/strata/internal/testkit"
	"example.com/strata/internal/testkit/storetest"
	"example.com/strata/internal/testkit/typedtable"
)

// The tests run on Prism with a fake Kafka, unless they are given Beam's options and
// $STRATA_TEST_KAFKA, as .ci/run does for Flink.
func TestMain(m *testing.M) {
	flag.Parse()
	beam.Init()
	os.Exit(m.Run())
}

func onBeam(t *testing.T, line string) testkit.Result {
	return clitest.Run(t, Command(), line+" -tasks 5 -shards 3")
}

func here(t *testing.T, command *urfave.Command, line string) testkit.Result {
	cli.NewExecutor = nil
	return clitest.Run(t, command, line).OK(t)
}

// input has quoted lines that look like rows, so that some guesses at a part's start are wrong,
// and shows its decimal mark only at the end.
func input(t *testing.T) string {
	var text strings.Builder
	text.WriteString("id;k;v;note\n")
	for i := range 170_000 {
		note := ""
		if i%2000 == 0 {
			note = `"` + strings.Repeat("1;x;1;\n", 6000) + `"`
		}
		fmt.Fprintf(&text, "%d;g%d;%d.%03d;%s\n", i, i*i%1300, 1+i%17, i*7%1000, note)
	}
	return testkit.File(t, "in.csv", text.String()+"last;g1;0,5;\n")
}

func same(t *testing.T, what string, got, want testkit.Result) {
	t.Helper()
	if got.OK(t).Out != want.Out || len(want.Lines()) < 10 {
		t.Errorf("%s differ:\n%.400s\nwant\n%.400s", what, got.Out, want.Out)
	}
}

const spec, budget = " -keys k -aggr v ", " -M 3000 -seed 9 "

func TestTopicsGiveTheLocalResultsInAnyMix(t *testing.T) {
	cluster := kafkatest.New(t)
	ip := " -ip " + cluster.Address
	first := ip + spec + "-json -input-topic " + cluster.Topic("in") + " -output-topic " + cluster.Topic("statistics")
	second := ip + budget + "-draw balanced -aggr-topic " + cluster.Topic("statistics") + " -output-topic " + cluster.Topic("sample")
	here(t, csvload.Command(), input(t)+ip+" -partitions 3 -topic "+cluster.Topic("in"))
	statistics, drawn := here(t, pass1.Command(), first), here(t, pass2.Command(), second)
	same(t, "Beam's pass 2 after a local pass 1", onBeam(t, "pass2"+second), drawn)
	same(t, "the statistics", onBeam(t, "pass1"+first), statistics)
	same(t, "a local pass 2 after Beam's pass 1", here(t, pass2.Command(), second), drawn)
}

func TestFilesGiveTheLocalResults(t *testing.T) {
	path := input(t)
	same(t, "the samples", onBeam(t, "sample "+path+spec+budget), here(t, sample.Command(), path+spec+budget))
	const sketches = " -keys k -theta id -hll id -json"
	same(t, "the sketches", onBeam(t, "sketch "+path+sketches), here(t, sketch.Command(), path+sketches))
	onBeam(t, "stats "+path+" -keys k -aggr id").Refused(t, cli.Failed, `"last" is not a number`, "line 680002")
}

func TestDeclaredTypesGiveTheLocalResults(t *testing.T) {
	const spec, budget = " -keys key,day -aggr money ", " -M 300 -seed 9 -format arrow "
	table, cluster := typedtable.New(t, 1, 40_000), kafkatest.New(t)
	ip, path := " -ip "+cluster.Address, table.WriteParquet(t)
	want := here(t, sample.Command(), path+spec+budget)
	table.CheckSample(t, want.Out, 300)
	here(t, csvload.Command(), path+ip+" -topic "+cluster.Topic("in"))
	onBeam(t, "pass1"+ip+spec+"-input-topic "+cluster.Topic("in")+" -output-topic "+cluster.Topic("statistics")).OK(t)
	for _, line := range []string{"sample " + path + spec, "pass2" + ip + " -aggr-topic " + cluster.Topic("statistics") + " -output-topic " + cluster.Topic("sample")} {
		if onBeam(t, line+budget).OK(t).Out != want.Out {
			t.Errorf("%s gives another sample", line)
		}
	}
}

func TestAFilteredFolderOfObjectsGivesTheLocalSample(t *testing.T) {
	fake := storetest.Start(t)
	for month := range 4 {
		path := typedtable.New(t, uint64(month), 3000).WriteParquet(t)
		fake.Put(fmt.Sprintf("t/month=%d/part.parquet", month), []byte(testkit.Read(t, path)))
	}
	const line = "s3://lake/t/ -filter month>0 -keys month -aggr money -M 100 -seed 9"
	same(t, "the samples", onBeam(t, "sample "+line), here(t, sample.Command(), line))
}

func TestABalancedDrawWithOutliersIsTheLocalOne(t *testing.T) {
	line := testkit.Lognormal(t, 60_000) + " -keys shop -aggr amount,fee -draw balanced" + budget
	same(t, "the samples", onBeam(t, "sample "+line), here(t, sample.Command(), line))
}

func TestInferredTypesAreTheLocalOnes(t *testing.T) {
	line := input(t) + spec + budget + "-format jsonl"
	same(t, "the samples", onBeam(t, "sample "+line), here(t, sample.Command(), line))
}

func TestABundleThatFailsOnceChangesNothing(t *testing.T) {
	path := input(t)
	var tasks atomic.Int32
	afterTask = func() error {
		// Five tasks locate the parts; then one of pass 1 fails.
		if n := tasks.Add(1); n == 8 {
			return errors.New("a passing fault")
		}
		return nil
	}
	defer func() { afterTask = func() error { return nil } }()
	line := path + spec + budget + "-decimal ,"
	retries := " -retries 1"
	if flag.Lookup("runner").Value.String() == "flink" {
		retries = " -retries 0" // Flink must retry the bundle itself
	}
	same(t, "the samples", onBeam(t, "sample "+line+retries), here(t, sample.Command(), line))
	if tasks.Load() <= 15 {
		t.Errorf("%d tasks ran, so none was tried again", tasks.Load())
	}
}
