package topics

import (
	"errors"
	"net"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/metadata"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/strata/internal/kafkatest"
	"example.com/strata/internal/testkit"
)

// disguised makes a fake broker advertise its proxy's address.
type disguised struct {
	net.Listener
	address net.Addr
}

func (d disguised) Addr() net.Addr { return d.address }

func TestDamagedTrafficGivesTheRowsOrAnError(t *testing.T) {
	var proxy kafkatest.Proxy
	f := on(t, kafkatest.NewFake(t, kfake.ListenFn(func(string, string) (net.Listener, error) {
		broker, err := net.Listen("tcp", "127.0.0.1:0")
		testkit.Check(t, err)
		front, err := net.Listen("tcp", "127.0.0.1:0")
		testkit.Check(t, err)
		proxy.Serve(t, front, broker.Addr().String())
		return disguised{broker, front.Addr()}, nil
	})))
	f.client.config.Patience = 600 * time.Millisecond
	lines, injected, survived := numbered("a", 3000), 0, 0
	for seed := range uint64(40) {
		f.topic = f.Topic("in") + string(rune('a'+seed/26)) + string(rune('a'+seed%26))
		proxy.Schedule(seed, 0.03, 3, kafkatest.Cut, kafkatest.Corrupt, kafkatest.Corrupt)
		_, loadErr := f.load(t.Context(), lines, LoadOptions{})
		injected += proxy.Schedule(seed, 0.1, 3, kafkatest.Cut, kafkatest.Corrupt, kafkatest.Corrupt)
		got, _, err := f.list(f.open(Window{}))
		if err == nil && !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(lines))) {
			t.Fatalf("seed %d: %d rows pass for all; the load's error was %v", seed, len(got), loadErr)
		}
		if injected += proxy.Schedule(0, 0, 0); err == nil && loadErr == nil {
			survived++
		}
	}
	if injected < 100 || survived < 25 {
		t.Errorf("%d faults, and %d runs without an error", injected, survived)
	}
}

func TestLeadersMoveAndRequestsAreRefusedForAWhile(t *testing.T) {
	f, lines := on(t, kafkatest.NewFake(t)), numbered("a", 9000)
	var requests atomic.Int32
	f.Fake.ControlKey(int16(kmsg.Produce), func(request kmsg.Request) (kmsg.Response, error, bool) {
		f.Fake.KeepControl()
		switch asked := request.(*kmsg.ProduceRequest); requests.Add(1) % 5 {
		case 1:
			return nil, errors.New("hang up"), true
		case 3:
			response := asked.ResponseKind().(*kmsg.ProduceResponse)
			response.Topics = []kmsg.ProduceResponseTopic{{Topic: asked.Topics[0].Topic,
				Partitions: []kmsg.ProduceResponseTopicPartition{{Partition: asked.Topics[0].Partitions[0].Partition, ErrorCode: kerr.NotEnoughReplicas.Code}}}}
			return response, nil, true
		}
		return nil, nil, false
	})
	f.mustLoad(lines, LoadOptions{Layout: Layout{Partitions: 4}, Progress: func(float64) { f.Fake.ShufflePartitionLeaders() }})
	f.Fake.ShufflePartitionLeaders()
	f.holds(lines)
}

func TestThrottlingIsHonouredAndIsNoStall(t *testing.T) {
	f, lines := on(t, kafkatest.NewFake(t, kfake.NumBrokers(1))), numbered("a", 10)
	f.mustLoad(lines, LoadOptions{})
	f.client.config.Patience = 600 * time.Millisecond
	var early atomic.Bool
	var notBefore time.Time
	left := 8
	f.Fake.ControlKey(int16(kmsg.Fetch), func(request kmsg.Request) (kmsg.Response, error, bool) {
		f.Fake.KeepControl()
		early.Store(early.Load() || time.Now().Before(notBefore))
		if left--; left < 0 {
			return nil, nil, false
		}
		response := request.ResponseKind().(*kmsg.FetchResponse)
		response.ThrottleMillis, notBefore = 100, time.Now().Add(100*time.Millisecond)
		return response, nil, true
	})
	if f.holds(lines); early.Load() {
		t.Error("a request came before the throttle had passed")
	}
}

func TestASilentBrokerEndsInAnError(t *testing.T) {
	f := on(t, kafkatest.NewFake(t))
	f.mustLoad(numbered("a", 10), LoadOptions{})
	f.client.config.Patience = 300 * time.Millisecond
	f.Fake.ControlKey(int16(kmsg.Fetch), func(kmsg.Request) (kmsg.Response, error, bool) {
		f.Fake.KeepControl()
		return nil, nil, true
	})
	f.refuses("no progress", "-windows-time")
}

func TestRetriableErrorsAreThoseOfTheProtocol(t *testing.T) {
	// Codes above these belong to requests that are never sent.
	for code := int16(1); code <= 89; code++ {
		err := kerr.TypedErrorForCode(code)
		if isFinal(brokerError(code, "t", "Read")) && err.Retriable {
			t.Errorf("%s is not retried", err.Message)
		}
	}
}

func FuzzResponses(f *testing.F) {
	f.Add([]byte("\x00\x00\x00\x00\x7f\xff\xff\xff"))
	f.Add(make([]byte, 22))
	f.Fuzz(func(t *testing.T, body []byte) {
		frame := append([]byte{0, 0, byte((len(body) + 4) >> 8), byte(len(body) + 4), 0, 0, 0, 1}, body...)
		if response, err := decode[*metadata.Response](&conn{monitor: &monitor{}}, protocol.Metadata, frame); err == nil && len(response.Brokers)+len(response.Topics) > len(body) {
			t.Fatal("more entries than bytes")
		}
		if records, aborted, err := readFetchResponse(&conn{monitor: &monitor{}}, frame, "", 0); err == nil {
			result := &fetched{}
			if _, _, err := result.keepCommitted(records, aborted); err == nil && result.next <= 0 {
				t.Fatal("a fetch without progress")
			}
		}
	})
}
