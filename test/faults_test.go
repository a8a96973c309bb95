//go:build system

package test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"example.com/strata/internal/kafkatest"
	"example.com/strata/internal/kafkatest/schedule"
	"example.com/strata/internal/testkit"
)

var (
	schedules     = flag.Int("schedules", 20, "how many fault schedules to run")
	firstSchedule = flag.Int("first-schedule", 0, "the seed of the first")
	faultsPort    = flag.Int("faults-port", 19300, "the first of the 30 ports that they use")
)

// Strata reaches each broker through a proxy; the brokers reach each other directly.
const proxiedSettings = `
listeners=PLAINTEXT://127.0.0.1:%[1]d,CONTROLLER://127.0.0.1:%[2]d,PROXIED://127.0.0.1:%[3]d
advertised.listeners=PLAINTEXT://127.0.0.1:%[1]d,PROXIED://127.0.0.1:%[4]d
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,PROXIED:PLAINTEXT
broker.heartbeat.interval.ms=500
broker.session.timeout.ms=4000
log.segment.delete.delay.ms=1000
log.cleaner.backoff.ms=100
log.cleaner.dedupe.buffer.size=4000000
`

// kinds repeats so that every kind comes up in a short run, and the slow ones seldom.
var kinds = strings.Fields("kill cut corrupt stall move kill corrupt restart kill cut corrupt move kill stall corrupt lose-broker kill corrupt cut")

// A trial is one run of the three jobs under one kind of fault.
type trial struct {
	*kafka
	t      *testing.T
	proxy  *kafkatest.Proxy
	random *rand.Rand
	kind   string
	topic  string
	counts map[string]int
}

func TestKafkaFaults(t *testing.T) {
	port := *faultsPort
	k := startKafka(t, port, 3, func(own int) string { return fmt.Sprintf(proxiedSettings, own, own+1, own+2, own+3) })
	proxy := &kafkatest.Proxy{}
	for own := port; own < port+30; own += 10 {
		listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", own+3))
		testkit.Check(t, err)
		proxy.Serve(t, listener, fmt.Sprint("127.0.0.1:", own+2))
	}
	t.Setenv("STRATA_IP", fmt.Sprintf("127.0.0.1:%d,127.0.0.1:%d,127.0.0.1:%d", port+3, port+13, port+23))
	var lines []string
	for i := range 150_000 {
		lines = append(lines, fmt.Sprintf("%07d,group-%d,%d,some more text to fill the row", i, i%7, i*i%1013))
	}
	path := testkit.File(t, "in.csv", "id,k,v,note\n"+strings.Join(lines, "\n"))
	statistics, counts := run(t, "strata stats %s -keys k -aggr v -json", path).OK(t).Out, map[string]int{}

	for seed := *firstSchedule; seed < *firstSchedule+*schedules && !t.Failed(); seed++ {
		kind := kinds[seed%len(kinds)]
		t.Run(fmt.Sprint(seed, "-", kind), func(t *testing.T) {
			tr := &trial{k, t, proxy, rand.New(rand.NewPCG(uint64(seed), 0)), kind, fmt.Sprint("run", seed), counts}
			replicas, victim := 3, seed/len(kinds)%3
			if kind == "restart" {
				replicas = 1 // so that no other broker can take over
			}
			tr.untilDone(victim == 0, tr.topic, func(got []string) bool { return slices.Equal(sorted(got), lines) },
				"csvload %s -topic %s -partitions %d -replication-factor %d", path, tr.topic, 1+tr.random.IntN(3), replicas)
			tr.untilDone(victim == 1, tr.topic+"-statistics", func(got []string) bool { return strings.Join(got, "\n")+"\n" == statistics },
				"pass1 -input-topic %s -output-topic %[1]s-statistics -keys k -aggr v", tr.topic)
			tr.untilDone(victim == 2, tr.topic+"-sample", func(got []string) bool { return isSampleOf(lines, got, 30_000) },
				"pass2 -aggr-topic %s-statistics -output-topic %[1]s-sample -M 30000", tr.topic)
			_, _ = k.Admin.DeleteTopics(t.Context(), tr.topic, tr.topic+".strata", tr.topic+"-statistics", tr.topic+"-statistics.strata", tr.topic+"-sample", tr.topic+"-sample.strata")
		})
	}
	t.Log(counts)
	t.Run("histories", func(t *testing.T) {
		schedule.RunAll(t, false, func(t *testing.T, seed uint64) schedule.World { return newWorld(t, k, proxy, seed) })
	})
	t.Run("versions", func(t *testing.T) { testOtherBrokersVersions(t, proxy) })
	t.Run("quotas", func(t *testing.T) { testQuotas(t, k) })
}

func newWorld(t *testing.T, k *kafka, proxy *kafkatest.Proxy, seed uint64) schedule.World {
	tr := &trial{kafka: k, t: t}
	describe := func(topic string) kadm.TopicDetail {
		described, err := k.Admin.ListTopics(t.Context(), topic)
		testkit.Check(t, err)
		return described[topic]
	}
	upsets := map[string]func(string){"moved leaders": func(topic string) { tr.moveLeaders(describe(topic)) }}
	// A broker takes long to start.
	if seed%25 == 24 {
		upsets = map[string]func(string){"a killed broker": func(topic string) {
			leader := describe(topic).Partitions[0].Leader
			k.script("kill %d", leader).wait().OK(t)
			tr.revive(leader)
		}}
	}
	return schedule.World{Cluster: kafkatest.At(t, k.Address), Proxy: proxy, Proxied: strings.Split(os.Getenv("STRATA_IP"), ","), Upsets: upsets}
}

func isSampleOf(lines, sample []string, size int) bool {
	distinct := map[string]bool{}
	for _, line := range sample {
		row := strings.Join(strings.SplitN(line, ",", 5)[:4], ",")
		if _, found := slices.BinarySearch(lines, row); found {
			distinct[row] = true
		}
	}
	return len(sample) == size && len(distinct) == size
}

// untilDone runs a job under faults, and again without if it failed. After each run, its topic
// must read as the right result or, only if the job failed, be refused or empty.
func (tr *trial) untilDone(isVictim bool, output string, isRight func(lines []string) bool, format string, args ...any) {
	t, line := tr.t, fmt.Sprintf(format, args...)
	result := tr.runWithFault(line, isVictim)
	mustSurvive := tr.kind != "kill" && tr.kind != "corrupt"
	for attempt := 0; ; attempt++ {
		read := run(t, "strata cat %s", output)
		if (read.Status == 0 && read.Out != "" || result.Status == 0) && !isRight(read.Lines()) {
			t.Fatalf("%s ended with %d (%s), and its topic reads wrongly: %d lines, %s", line, result.Status, result.Notes, len(read.Lines()), read.Notes)
		}
		if result.Status == 0 {
			return
		}
		if tr.counts[tr.kind+": jobs run again"]++; mustSurvive || attempt > 0 {
			t.Fatalf("%s failed: %s", line, result.Notes)
		}
		result = run(t, "%s", line)
	}
}

func (tr *trial) runWithFault(line string, isVictim bool) testkit.Result {
	t := tr.t
	if fault, isTraffic := map[string]kafkatest.Fault{"cut": kafkatest.Cut, "stall": kafkatest.Stall, "corrupt": kafkatest.Corrupt}[tr.kind]; isTraffic {
		most := map[string]int{"cut": 6, "stall": 1, "corrupt": 3}[tr.kind]
		tr.proxy.Schedule(tr.random.Uint64(), 0.03, most, fault)
		defer func() { tr.counts[tr.kind] += tr.proxy.Schedule(0, 0, 0) }()
		return run(t, "%s -windows-time 6", line)
	}
	if tr.kind == "kill" {
		job := start(t, "%s", line)
		time.Sleep(time.Duration(tr.random.ExpFloat64() * float64(150*time.Millisecond)))
		_ = job.Process.Kill()
		result := job.wait()
		if result.Status != 0 {
			tr.counts["kill"]++
		}
		return result
	}
	if !isVictim && tr.kind != "move" {
		return run(t, "%s -windows-time 90", line)
	}
	// The proxy holds the job's first rows while the cluster is disturbed.
	reached, resume := make(chan struct{}), make(chan struct{})
	tr.proxy.OnRows(func() { close(reached); <-resume })
	job := start(t, "%s -windows-time 90", line)
	select {
	case <-reached:
	case <-time.After(time.Minute):
		t.Fatalf("%s moved no rows: %s", line, job.notes.String())
	}
	tr.counts[tr.kind]++
	described, err := tr.Admin.ListTopics(t.Context(), tr.topic)
	testkit.Check(t, err)
	leader := described[tr.topic].Partitions[0].Leader
	switch tr.kind {
	case "move":
		tr.moveLeaders(described[tr.topic])
		close(resume)
		return job.wait()
	case "restart":
		tr.script("%s %d", []string{"stop", "kill"}[tr.random.IntN(2)], leader).wait().OK(t)
		close(resume)
		tr.revive(leader)
		return job.wait()
	}
	tr.script("kill %d", leader).wait().OK(t)
	close(resume)
	defer tr.revive(leader)
	return job.wait()
}

func (tr *trial) moveLeaders(topic kadm.TopicDetail) {
	var assignments kadm.AlterPartitionAssignmentsReq
	for _, p := range topic.Partitions {
		assignments.Assign(topic.Topic, p.Partition, slices.Concat(p.Replicas[1:], p.Replicas[:1]))
	}
	_, err := tr.Admin.AlterPartitionAssignments(tr.t.Context(), assignments)
	testkit.Check(tr.t, err)
	tr.Eventually("a new leader", func() bool {
		_, _ = tr.Admin.ElectLeaders(tr.t.Context(), kadm.ElectPreferredReplica, kadm.TopicDetails{topic.Topic: topic}.TopicsSet())
		now, err := tr.Admin.ListTopics(tr.t.Context(), topic.Topic)
		return err == nil && now[topic.Topic].Partitions[0].Leader == topic.Partitions[0].Replicas[1]
	})
}

func (tr *trial) revive(node int32) {
	tr.script("start %d", node).wait().OK(tr.t)
	tr.Eventually("all replicas to catch up", func() bool {
		all, err := tr.Admin.ListTopicsWithInternal(tr.t.Context())
		whole := err == nil
		all.EachPartition(func(p kadm.PartitionDetail) { whole = whole && len(p.ISR) == len(p.Replicas) })
		return whole
	})
}
