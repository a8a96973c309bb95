package topics

import (
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/strata/internal/kafkatest"
	"example.com/strata/internal/testkit"
	"example.com/strata/rows"
)

// onBatch shows each batch for a topic to intercept, which may answer it with an error or with none.
func (f *fixture) onBatch(topic string, intercept func(batch *kmsg.RecordBatch) (code int16, isAnswered bool)) {
	f.Fake.ControlKey(int16(kmsg.Produce), func(request kmsg.Request) (kmsg.Response, error, bool) {
		f.Fake.KeepControl()
		asked := request.(*kmsg.ProduceRequest).Topics[0]
		var batch kmsg.RecordBatch
		if asked.Topic != topic || batch.ReadFrom(asked.Partitions[0].Records) != nil {
			return nil, nil, false
		}
		code, isAnswered := intercept(&batch)
		response := request.ResponseKind().(*kmsg.ProduceResponse)
		response.Topics = []kmsg.ProduceResponseTopic{{Topic: topic, Partitions: []kmsg.ProduceResponseTopicPartition{{Partition: asked.Partitions[0].Partition, ErrorCode: code}}}}
		return response, nil, isAnswered
	})
}

func TestALoadFailsIfTheBrokerKeepsLessThanItAcknowledged(t *testing.T) {
	f, lines := on(t, kafkatest.NewFake(t)), numbered("a", 3000)
	f.onBatch(f.topic, func(batch *kmsg.RecordBatch) (int16, bool) { return 0, batch.FirstSequence > 1000 })
	_, err := f.load(t.Context(), lines, LoadOptions{})
	testkit.Fails(t, err, "acknowledged 3000 messages", "disk")
	f.refuses("unfinished")
}

func TestALoadFailsIfItsJournalKeepsNothing(t *testing.T) {
	f := on(t, kafkatest.NewFake(t))
	f.onBatch(JournalTopic(f.topic), func(*kmsg.RecordBatch) (int16, bool) { return 0, true })
	_, err := f.load(t.Context(), numbered("a", 3), LoadOptions{})
	testkit.Fails(t, err, "acknowledged", JournalTopic(f.topic))
}

// double stores the first batch of a partition once more, as a broker that forgot it would.
func (f *fixture) double() {
	var response fetched
	s := scanner{client: f.client, topic: f.topic}
	testkit.Check(f.t, s.fetch(f.t.Context(), 0, 0, 1, &response))
	p, err := f.client.newProducer(f.t.Context(), f.topic)
	testkit.Check(f.t, err)
	batch := slices.Clone(response.first)
	clear(batch[:8]) // the offset
	const atEpoch = 52
	batch[atEpoch]++ // A new epoch starts the sequence afresh.
	testkit.Check(f.t, p.send(f.t.Context(), topicPartition{f.topic, 0}, batch, &p.stamp))
}

func TestDoubledRowsAreRefusedByName(t *testing.T) {
	f, lines := on(t, kafkatest.NewFake(t)), numbered("a", 900)
	f.mustLoad(lines, LoadOptions{})
	caughtUp := f.follower()
	caughtUp.reaches(lines)
	f.double()
	f.refuses("stored some twice")
	testkit.Fails(t, f.follower().catchUp(), "stored some twice")
	testkit.Fails(t, caughtUp.catchUp(), "stored some twice")
	f.mustLoad(lines, LoadOptions{})
	f.holds(lines)
}

func TestALoadAmongOtherProducersIsReadBackAndCounts(t *testing.T) {
	f, lines := newFixture(t), numbered("a", 9000)
	f.Create(f.topic, 2)
	other := f.Client()
	var others []string
	f.mustLoad(lines, LoadOptions{Mode: Append, Workers: 1, Progress: func(float64) {
		f.Produce(other, f.topic, 1, "other,1")
		others = append(others, "other,1")
	}})
	f.holds(lines, others)
}

func TestARefusedJobLeavesSomebodysTopicReadable(t *testing.T) {
	f := newFixture(t)
	f.Create(f.topic, 1, "cleanup.policy", "compact")
	f.ProduceKeyed(f.Client(), f.topic, 0, "theirs,1")
	if f.Fake != nil {
		f.Fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Topic: f.topic, Err: kerr.InvalidRecord, Count: -1})
	}
	_, err := f.load(t.Context(), numbered("a", 5), LoadOptions{Mode: Append})
	testkit.Fails(t, err, "compact")
	f.holds([]string{"theirs,1"})
	run, err := f.client.BeginRun(t.Context(), f.topic, Sample)
	testkit.Check(t, err)
	result := Result{Count: 1, AppendMessage: func(dst []byte, _ int) []byte { return append(dst, 'x') }, Schema: &rows.Schema{}, Input: &Bounds{}}
	testkit.Fails(t, run.Finish(t.Context(), result), "compact")
	f.holds([]string{"theirs,1"})
}

func TestMessagesCarryTheTimeAtWhichTheyAreSent(t *testing.T) {
	f, lines := on(t, kafkatest.NewFake(t)), numbered("a", 900)
	var oldest time.Time
	f.onBatch(f.topic, func(batch *kmsg.RecordBatch) (int16, bool) {
		if oldest.IsZero() {
			time.Sleep(2 * time.Millisecond)
			oldest = time.Now().Truncate(time.Millisecond)
		}
		return kerr.InvalidTimestamp.Code, time.UnixMilli(batch.FirstTimestamp).Before(oldest)
	})
	f.mustLoad(lines, LoadOptions{})
	f.holds(lines)
}

func TestRequestVersionsAreNegotiated(t *testing.T) {
	for name, versions := range map[string]kafkatest.Versions{"Redpanda": kafkatest.Redpanda, "Event Hubs": kafkatest.EventHubs} {
		t.Run(name, func(t *testing.T) {
			var proxy kafkatest.Proxy
			proxy.Offer(versions)
			f, lines := on(t, kafkatest.NewFake(t, proxy.Front(t))), numbered("a", 900)
			f.mustLoad(lines, LoadOptions{Layout: Layout{Partitions: 3}})
			f.holds(lines)
			source, err := f.open(Window{From: time.Now().Add(-time.Hour)})
			testkit.Check(t, err)
			f.Eventually("a commit", func() bool { return f.client.Commit(t.Context(), "group", source.Bounds()) == nil })
			if refused := proxy.Offer(nil); refused > 0 {
				t.Errorf("%d requests had a version that was not offered", refused)
			}
		})
	}
}

func TestABrokerThatCannotWriteExactlyOnceCanStillBeRead(t *testing.T) {
	var proxy kafkatest.Proxy
	proxy.Offer(kafkatest.Versions{kmsg.ApiVersions: 0, kmsg.Metadata: 4, kmsg.ListOffsets: 2, kmsg.Fetch: 4, kmsg.CreateTopics: 0})
	f, lines := on(t, kafkatest.NewFake(t, proxy.Front(t))), numbered("a", 900)
	f.Create(f.topic, 1)
	f.Produce(f.Client(), f.topic, 0, lines...)
	f.holds(lines)
	_, err := f.load(t.Context(), lines, LoadOptions{Mode: Append})
	testkit.Fails(t, err, "lacks", "InitProducerId")
}
