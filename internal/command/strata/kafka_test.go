package strata_test

import (
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/strata/internal/cli"
	"example.com/strata/internal/cli/clitest"
	"example.com/strata/internal/command/cat"
	"example.com/strata/internal/command/csvload"
	"example.com/strata/internal/command/pass1"
	"example.com/strata/internal/command/pass2"
	"example.com/strata/internal/command/plan"
	"example.com/strata/internal/command/sample"
	"example.com/strata/internal/command/stats"
	"example.com/strata/internal/kafkatest"
	"example.com/strata/internal/testkit"
)

// jobs holds the flags that point each command at a test's own topics.
type jobs struct{ load, first, second, ip, statistics, sample string }

func newJobs(c *kafkatest.Cluster) jobs {
	ip, input, statistics, sample := " -ip "+c.Address+" ", c.Topic("in"), c.Topic("statistics"), c.Topic("sample")
	return jobs{ip + "-topic " + input + " ", ip + "-input-topic " + input + " -output-topic " + statistics + " ",
		ip + "-aggr-topic " + statistics + " -output-topic " + sample + " ", ip, statistics, sample}
}

func TestTheFlinkJobsCommandLines(t *testing.T) {
	t.Setenv("STRATA_IP", kafkatest.NewFake(t).Address)
	clitest.Run(t, csvload.Command(), "-csv-path "+testkit.Population+" -topic input-topic-job1 -p 4 -header-exists 1").OK(t, "Loaded 70,080 rows")
	clitest.Run(t, pass1.Command(), "-all-attributes Year,District.Code,District.Name,Neighborhood.Code,Neighborhood.Name,Gender,Age,Number -keys District.Name,District.Code -aggr Number -p 4 -windows-time 60").OK(t, "10 strata")
	drawn := clitest.Run(t, pass2.Command(), "-p 4 -windows-time 60").OK(t, "Drew 20 of 70,080 rows")
	if stored := clitest.Run(t, cat.Command(), "output-topic-job2 -header").OK(t); stored.Out != drawn.Out || len(stored.Lines()) != 21 {
		t.Errorf("the topic holds\n%s", stored.Out)
	}
}

func TestTopicsGiveWhatFilesGive(t *testing.T) {
	const spec, budget = " -keys k -group-by g -aggr v,w:2 -bad-rows skip ", " -M 60 -draw tail -seed 5 "
	text := "Title\n\nk;g;v;w;note\n"
	for i := range 4000 {
		text += fmt.Sprintf("k%d;g%d;%d.%03d;%d,5;\"two\nlines\"\n", i%3, i%2, 1+i%7, i%1000, i%11)
	}
	path, j := testkit.File(t, "in.csv", text+"k1;g1;-9999;x;\n"), newJobs(kafkatest.New(t))
	clitest.Run(t, csvload.Command(), j.load+"-decimal , -na -9999", path).OK(t)
	want := clitest.Run(t, stats.Command(), spec+"-decimal , -na -9999 -json", path).OK(t).Out
	if got := clitest.Run(t, pass1.Command(), j.first+spec+"-json").OK(t, "1 bad row").Out; got != want || clitest.Run(t, cat.Command(), j.ip+j.statistics).OK(t).Out != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	if clitest.Run(t, pass2.Command(), j.second+budget).OK(t).Out != clitest.Run(t, sample.Command(), spec+budget+"-decimal , -na -9999", path).OK(t).Out {
		t.Error("the samples differ")
	}
	if clitest.Run(t, plan.Command(), j.ip+"-M 60 -aggr-topic "+j.statistics).OK(t).Out != clitest.Run(t, plan.Command(), spec+"-M 60 -decimal , -na -9999", path).OK(t).Out {
		t.Error("the plans differ")
	}
}

func TestKafkaJobsRefuseClearly(t *testing.T) {
	cluster := kafkatest.New(t)
	j, path := newJobs(cluster), testkit.File(t, "in.csv", "k,v\na,1\nb,2\nb,3\n")
	clitest.Run(t, pass2.Command(), j.second).Refused(t, cli.Failed, "run pass1 first")
	clitest.Run(t, pass1.Command(), j.first+"-keys k -aggr v").Refused(t, cli.Failed, cluster.Topic("in"), "does not exist")
	clitest.Run(t, csvload.Command(), j.load, testkit.File(t, "empty.csv", "k,v\n")).Refused(t, cli.Failed, "no rows")
	clitest.Run(t, csvload.Command(), j.load, path).OK(t)
	clitest.Run(t, pass1.Command(), j.first+"-keys k -aggr v").OK(t)
	clitest.Run(t, pass2.Command(), j.second).OK(t)
	clitest.Run(t, pass2.Command(), j.second+"-M 1").Refused(t, cli.Failed, "too few for 2 strata", "-M")
	clitest.Run(t, cat.Command(), j.ip+j.sample).Refused(t, cli.Failed, "unfinished")
	clitest.Run(t, pass2.Command(), j.second+"-input-topic other").Refused(t, cli.Failed, "pass1 read the topic")
	clitest.Run(t, pass1.Command(), j.first+"-keys k -aggr v -all-attributes v,k").Refused(t, cli.Failed, "contradicts")
	clitest.Run(t, pass2.Command(), j.second).Refused(t, cli.Failed, "unfinished", "pass1")
	clitest.Run(t, pass1.Command(), j.first+"-keys v -aggr k").Refused(t, cli.Failed, "partition 0, offset 0", `"a" is not a number`)
	clitest.Run(t, pass1.Command(), j.first+"-keys k -aggr v").OK(t)
	cluster.Produce(cluster.Client(), cluster.Topic("in"), 0, "c,4")
	clitest.Run(t, pass2.Command(), j.second).OK(t, "Drew 3 of 3 rows", "Left out 1 message")
}

func TestAFileWithoutAHeader(t *testing.T) {
	j := newJobs(kafkatest.New(t))
	clitest.Run(t, csvload.Command(), j.load+"-header-exists 0", testkit.File(t, "in.csv", "a,1\nb,2\n")).OK(t, "Loaded 2 rows")
	clitest.Run(t, pass1.Command(), j.first+"-keys k -aggr v").Refused(t, cli.Failed, "-all-attributes")
	clitest.Run(t, pass1.Command(), j.first+"-keys k -aggr v -all-attributes k,v").OK(t)
	if got := clitest.Run(t, pass2.Command(), j.second).OK(t).Out; !strings.HasPrefix(got, "k,v,_stratum,_stratum_rows,_weight\na,1,") {
		t.Errorf("got %q", got)
	}
}

func TestAFailedCommitDoesNotFailAJob(t *testing.T) {
	cluster := kafkatest.NewFake(t)
	cluster.Fake.ControlKey(int16(kmsg.FindCoordinator), func(request kmsg.Request) (kmsg.Response, error, bool) {
		response := request.ResponseKind().(*kmsg.FindCoordinatorResponse)
		response.ErrorCode = kerr.GroupAuthorizationFailed.Code
		return response, nil, true
	})
	j := newJobs(cluster)
	clitest.Run(t, csvload.Command(), j.load, testkit.File(t, "in.csv", "k,v\na,1\n")).OK(t)
	clitest.Run(t, pass1.Command(), j.first+"-keys k -aggr v").OK(t, "no offsets were committed", "Read on the group")
}

func TestNoBroker(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.Check(t, err)
	testkit.Check(t, listener.Close())
	clitest.Run(t, pass2.Command(), "-ip "+listener.Addr().String()).Refused(t, cli.Failed, "no Kafka broker", "strata broker")
}
