package topics

import (
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/metadata"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/strata/internal/kafkatest"
)

func TestDamagedTrafficGivesTheRowsOrAnError(t *testing.T) {
	var proxy kafkatest.Proxy
	f := on(t, kafkatest.NewFake(t, proxy.Front(t)))
	// A damaged length makes one side wait for bytes that never come, so silence is kept short.
	// Patience is not, so that a busy machine causes no failure.
	f.client.silence = 200 * time.Millisecond
	lines, injected, survived := numbered("a", 3000), 0, 0
	const runs = 30
	for seed := range uint64(runs) {
		f.topic = f.Topic("in") + string(rune('a'+seed/26)) + string(rune('a'+seed%26))
		proxy.Schedule(seed, 0.03, 3, kafkatest.Cut, kafkatest.Corrupt, kafkatest.Corrupt)
		_, loadErr := f.load(t.Context(), lines, LoadOptions{})
		injected += proxy.Schedule(seed, 0.1, 3, kafkatest.Cut, kafkatest.Corrupt, kafkatest.Corrupt)
		got, _, err := f.list(f.open(Window{}))
		if err == nil && !sameRows(got, lines) {
			t.Fatalf("seed %d: %d rows pass for all; the load's error was %v", seed, len(got), loadErr)
		}
		if injected += proxy.Schedule(0, 0, 0); err == nil && loadErr == nil {
			survived++
		}
	}
	// Damage to an error code or a name is a refusal that no client could tell from a true one.
	if injected < 2*runs || survived < runs/3 {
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

func TestASilentBrokerEndsInAnError(t *testing.T) {
	f := on(t, kafkatest.NewFake(t))
	f.mustLoad(numbered("a", 10), LoadOptions{})
	f.impatient(300 * time.Millisecond)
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
		link := &conn{monitor: &monitor{}, versions: map[protocol.ApiKey]int16{protocol.Metadata: 4 + int16(len(body)%5), protocol.Fetch: 4 + int16(len(body)%8)}}
		if response, err := decode[*metadata.Response](link, protocol.Metadata, frame); err == nil && len(response.Brokers)+len(response.Topics) > len(body) {
			t.Fatal("more entries than bytes")
		}
		if records, aborted, err := readFetchResponse(link, frame, "", 0); err == nil {
			result := &fetched{}
			if _, _, err := result.keepCommitted(records, aborted); err == nil && result.next <= 0 {
				t.Fatal("a fetch without progress")
			}
		}
	})
}
