package topics

import (
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/strata/internal/kafkatest"
	"example.com/strata/internal/testkit"
)

// refuseFetches answers as Kafka does over a quota, while isOver says so: with a delay and no data.
func (f *fixture) refuseFetches(delay time.Duration, isOver func(size int32) bool) {
	f.Fake.ControlKey(int16(kmsg.Fetch), func(request kmsg.Request) (kmsg.Response, error, bool) {
		f.Fake.KeepControl()
		response := request.ResponseKind().(*kmsg.FetchResponse)
		response.ThrottleMillis = int32(delay.Milliseconds())
		return response, nil, isOver(request.(*kmsg.FetchRequest).Topics[0].Partitions[0].PartitionMaxBytes)
	})
}

func TestThrottlingIsHonouredAndIsNoStall(t *testing.T) {
	f, lines := on(t, kafkatest.NewFake(t, kfake.NumBrokers(1))), numbered("a", 10)
	f.mustLoad(lines, LoadOptions{})
	f.client.config.Patience = 600 * time.Millisecond
	var isEarly atomic.Bool
	var notBefore time.Time
	left := 8
	f.refuseFetches(100*time.Millisecond, func(int32) bool {
		if time.Now().Before(notBefore) {
			isEarly.Store(true)
		}
		if left--; left >= 0 {
			notBefore = time.Now().Add(100 * time.Millisecond)
		}
		return left >= 0
	})
	if f.holds(lines); isEarly.Load() || f.client.Health().ThrottledUntil.IsZero() {
		t.Errorf("a request came before the throttle had passed, or it is not shown: %+v", f.client.Health())
	}
}

func TestAConnectionMayBeMutedForLongerThanThePatience(t *testing.T) {
	var proxy kafkatest.Proxy
	f, lines := on(t, kafkatest.NewFake(t, kfake.NumBrokers(1), proxy.Front(t))), numbered("a", 400)
	f.client.silence = time.Second
	f.client.config.Patience = time.Second
	var requests atomic.Int32
	f.Fake.ControlKey(int16(kmsg.Produce), func(request kmsg.Request) (kmsg.Response, error, bool) {
		f.Fake.KeepControl()
		proxy.Throttle(0)
		if request.(*kmsg.ProduceRequest).Topics[0].Topic == f.topic && requests.Add(1) == 1 {
			proxy.Throttle(4500 * time.Millisecond)
		}
		return nil, nil, false
	})
	f.mustLoad(lines, LoadOptions{})
	if f.holds(lines); requests.Load() != 2 {
		t.Errorf("two batches took %d requests, each of which counts against the quota", requests.Load())
	}
}

func TestFetchesShrinkToFitAQuota(t *testing.T) {
	f, lines := on(t, kafkatest.NewFake(t, kfake.NumBrokers(1))), numbered("a", 900)
	f.mustLoad(lines, LoadOptions{})
	f.refuseFetches(time.Millisecond, func(size int32) bool { return size > 10_000 })
	f.holds(lines)
}

func TestAQuotaThatLetsNoBatchThroughEndsInAnError(t *testing.T) {
	f := on(t, kafkatest.NewFake(t, kfake.NumBrokers(1)))
	f.mustLoad(numbered("a", 10), LoadOptions{})
	f.client.config.Patience, f.client.quotaWindow = 200*time.Millisecond, 0
	f.refuseFetches(20*time.Millisecond, func(int32) bool { return true })
	_, _, err := f.list(f.open(Window{}))
	if testkit.Fails(t, err, "consumer_byte_rate", "-windows-time"); !errors.Is(err, ErrUnreachable) {
		t.Error("it is not ErrUnreachable")
	}
}
