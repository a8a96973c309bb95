package schedule

import (
	"testing"

	"example.com/strata/internal/kafkatest"
)

func TestSchedulesOnAFakeCluster(t *testing.T) {
	RunAll(t, true, func(t *testing.T, _ uint64) World {
		proxy := &kafkatest.Proxy{}
		cluster := kafkatest.NewFake(t, proxy.Front(t))
		return World{Cluster: cluster, Proxy: proxy, Proxied: cluster.Fake.ListenAddrs(), Upsets: map[string]func(string){
			"moved leaders": func(string) { cluster.Fake.ShufflePartitionLeaders() },
		}}
	})
}

func TestTheModelTellsWrongResults(t *testing.T) {
	m := model{rows: map[string]row{"a": {}, "expired": {isExpired: true}, "superseded": {isSuperseded: true}}}
	for _, wrong := range [][]string{nil, {"a", "a"}, {"a", "other"}, {"a", "expired"}} {
		if m.judgeRead(wrong) == nil {
			t.Errorf("%q passes", wrong)
		}
	}
	if m.judgeRead([]string{"a"}) != nil || m.judge([]string{"a"}, true, func(string) bool { return true }) == nil {
		t.Error("expired rows are misjudged")
	}
}
