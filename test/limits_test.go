//go:build system

package test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"

	"example.com/strata/internal/kafkatest"
	"example.com/strata/internal/testkit"
)

// megabytes returns a file of about that size, and its rows in order.
func megabytes(t *testing.T, size float64) (path string, lines []string) {
	for i := range int(size * 10_000) {
		lines = append(lines, fmt.Sprintf("%08d,%d,%s", i, i%7, strings.Repeat("x", 80)))
	}
	return testkit.File(t, "in.csv", "id,k,note\n"+strings.Join(lines, "\n")), lines
}

func holds(t *testing.T, topic string, lines []string) {
	t.Helper()
	if got := sorted(run(t, "strata cat %s", topic).OK(t).Lines()); !slices.Equal(got, lines) {
		t.Errorf("the topic %s holds %d rows, and should hold %d", topic, len(got), len(lines))
	}
}

func (k *kafka) setQuotas(t *testing.T, operations ...kadm.AlterClientQuotaOp) {
	entry := kadm.AlterClientQuotaEntry{Entity: kadm.ClientQuotaEntity{{Type: "client-id", Name: new("strata")}}, Ops: operations}
	results, err := k.Admin.AlterClientQuotas(t.Context(), []kadm.AlterClientQuotaEntry{entry})
	testkit.Check(t, err)
	testkit.Check(t, results[0].Err)
}

// testQuotas runs three jobs at once, whose delays are far longer than their -windows-time.
func testQuotas(t *testing.T, k *kafka) {
	small, smallLines := megabytes(t, 0.7)
	large, largeLines := megabytes(t, 4.5)
	k.Create("small-batches", 1, "max.message.bytes", "100000")
	k.Create("slow", 1, "message.timestamp.before.max.ms", "5000")
	run(t, "csvload -topic small-batches %s", small).OK(t)
	run(t, "csvload -topic large-batches %s", large).OK(t)
	k.setQuotas(t, kadm.AlterClientQuotaOp{Key: "producer_byte_rate", Value: 200_000}, kadm.AlterClientQuotaOp{Key: "consumer_byte_rate", Value: 60_000})
	lift := func() {
		k.setQuotas(t, kadm.AlterClientQuotaOp{Key: "producer_byte_rate", Remove: true}, kadm.AlterClientQuotaOp{Key: "consumer_byte_rate", Remove: true})
	}
	defer lift()
	k.Create("after-the-quotas", 1) // Brokers learn of changes in order.
	load := start(t, "csvload -topic slow -windows-time 4 %s", large)
	fed, starved := start(t, "strata cat -all small-batches -windows-time 4"), start(t, "strata cat large-batches -windows-time 4")
	load.wait().OK(t, "throttling")
	if got := fed.wait().OK(t, "throttling").Lines(); !slices.Equal(got, smallLines) {
		t.Errorf("the throttled reader has %d rows", len(got))
	}
	starved.wait().Refused(t, 1, "consumer_byte_rate")
	lift()
	k.Create("after-lifting", 1)
	holds(t, "slow", largeLines)
}

func testOtherBrokersVersions(t *testing.T, proxy *kafkatest.Proxy) {
	const budget = "-M 50 -seed 1"
	want := run(t, "strata sample %s %s %s", population, byDistrict, budget).OK(t).Out
	for name, versions := range map[string]kafkatest.Versions{"redpanda": kafkatest.Redpanda, "event-hubs": kafkatest.EventHubs} {
		proxy.Offer(versions)
		run(t, "csvload %s -topic %s -compression lz4", population, name).OK(t)
		run(t, "pass1 %s -from 1h -input-topic %s -output-topic %[2]s-statistics", byDistrict, name).OK(t)
		got := run(t, "pass2 %s -aggr-topic %s-statistics -output-topic %[2]s-sample", budget, name).OK(t).Out
		if refused := proxy.Offer(nil); got != want || refused > 0 {
			t.Errorf("%s: another sample, or %d requests in versions that were not offered", name, refused)
		}
	}
}
