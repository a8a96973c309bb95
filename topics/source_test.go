package topics

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/strata/internal/testkit"
	"example.com/strata/rows"
)

func TestOtherPeoplesTopics(t *testing.T) {
	f := newFixture(t)
	f.Create(f.topic, 8, "max.message.bytes", "9000000")
	var want [][]string
	for i, codec := range []kgo.CompressionCodec{kgo.NoCompression(), kgo.GzipCompression(), kgo.SnappyCompression(), kgo.Lz4Compression(), kgo.ZstdCompression()} {
		want = append(want, numbered(fmt.Sprint("codec", i), 40_000>>i))
		f.Produce(f.Client(kgo.ProducerBatchCompression(codec)), f.topic, int32(i), want[i]...)
	}
	f.Expire(f.topic, 1, 123)
	want[1] = want[1][123:]
	large := strings.Repeat("x", 6<<20) + ",1"
	f.Send(f.Client(kgo.ProducerBatchMaxBytes(8<<20), kgo.ProducerBatchCompression(kgo.NoCompression())),
		&kgo.Record{Topic: f.topic, Partition: 5, Key: []byte("tombstone")},
		&kgo.Record{Topic: f.topic, Partition: 5, Key: []byte("key"), Value: []byte(large), Headers: []kgo.RecordHeader{{Key: markHeader, Value: []byte("mirrored/-5")}}})
	f.holds(append(want, []string{large})...)
}

func TestTransactions(t *testing.T) {
	f := newFixture(t)
	f.Create(f.topic, 1)
	one, two := f.Client(kgo.TransactionalID(f.Topic("one"))), f.Client(kgo.TransactionalID(f.Topic("two")))
	write := func(client *kgo.Client, lines []string) {
		testkit.Check(t, client.BeginTransaction())
		f.Produce(client, f.topic, 0, lines...)
	}
	end := func(client *kgo.Client, commit kgo.TransactionEndTry) {
		testkit.Check(t, client.EndTransaction(t.Context(), commit))
	}
	write(one, numbered("aborted", 50_000)) // longer than a split
	write(two, numbered("a", 10))
	end(one, kgo.TryAbort)
	write(one, numbered("b", 10))
	end(two, kgo.TryCommit)
	end(one, kgo.TryCommit)
	write(two, numbered("aborted", 3))
	end(two, kgo.TryAbort)
	f.AwaitMarkers(f.topic)
	f.holds(numbered("a", 10), numbered("b", 10))
	write(one, numbered("open", 3))
	f.holds(numbered("a", 10), numbered("b", 10))
	f.mustLoad(numbered("c", 10), LoadOptions{Mode: Append})
	f.refuses("open transaction")
}

func TestWindowGoesByEachMessagesTime(t *testing.T) {
	f, start := newFixture(t), time.Now().Add(-time.Hour).Truncate(time.Second)
	f.Create(f.topic, 2)
	var records []*kgo.Record
	for _, second := range []int{1, 4, 2, 9, 5, 3, 8} {
		records = append(records, &kgo.Record{Topic: f.topic, Value: fmt.Appendf(nil, "a,%d", second), Timestamp: start.Add(time.Duration(second) * time.Second)})
	}
	f.Send(f.Client(), records...)
	f.mustLoad(numbered("now", 3), LoadOptions{Mode: Append})
	got, _, err := f.list(f.open(Window{start.Add(3 * time.Second), start.Add(8 * time.Second)}))
	if fmt.Sprint(got) != "[a,4 a,5 a,3]" {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestJSONMessages(t *testing.T) {
	f := newFixture(t)
	f.Create(f.topic, 1)
	f.Produce(f.Client(), f.topic, 0, `{"k":"a","at":{"x":1}}`, "{\n  \"at\": {\"x\": 2.5},\n  \"k\": \"b,c\"\n}\n")
	source, err := f.client.Open(t.Context(), f.topic, Window{}, rows.Options{})
	got, _, err := f.list(source, err)
	if fmt.Sprint(got, source.Schema().Columns) != `[a,1 "b,c",2.5] [k at.x]` {
		t.Errorf("got %v, %v", got, err)
	}
}

// firstPass reads the topic, and returns what reads it again.
func (f *fixture) firstPass() func() (*Source, []string, error) {
	first, err := f.open(Window{})
	_, report, err := f.list(first, err)
	testkit.Check(f.t, err)
	return func() (*Source, []string, error) {
		second, err := f.client.Reopen(f.t.Context(), first.Bounds(), first.Schema(), report)
		got, _, err := f.list(second, err)
		return second, got, err
	}
}

func TestBetweenThePasses(t *testing.T) {
	a := numbered("a", 100)
	for cause, change := range map[string]func(f *fixture){
		"retention or compaction has deleted offsets 0 to 9": func(f *fixture) { f.Expire(f.topic, 0, 10) },
		"its load was replaced":                              func(f *fixture) { f.mustLoad(numbered("b", 5), LoadOptions{Mode: Replace}) },
		"re-created or cut back":                             func(f *fixture) { f.Delete(f.topic); f.Create(f.topic, 1) },
		"other messages, so it was re-created": func(f *fixture) {
			f.Delete(f.topic)
			f.Create(f.topic, 1)
			f.Produce(f.Client(), f.topic, 0, numbered("b", 100)...)
		},
	} {
		t.Run(cause, func(t *testing.T) {
			f := newFixture(t)
			f.Create(f.topic, 1)
			f.Produce(f.Client(), f.topic, 0, a...)
			again := f.firstPass()
			change(f)
			_, _, err := again()
			if testkit.Fails(t, err, cause); !errors.Is(err, rows.ErrChanged) {
				t.Error("it is not ErrChanged")
			}
		})
	}
}

func TestNewRowsAndPartitionsAreLeftOutAndCounted(t *testing.T) {
	f, a := newFixture(t), numbered("a", 100)
	f.mustLoad(a, LoadOptions{})
	again := f.firstPass()
	_, err := f.Admin.CreatePartitions(t.Context(), 1, f.topic)
	testkit.Check(t, err)
	f.AwaitPartitions(f.topic, 2)
	f.Produce(f.Client(), f.topic, 1, "new,1", "new,2")
	f.mustLoad(numbered("b", 5), LoadOptions{Mode: Append})
	source, got, err := again()
	if testkit.Check(t, err); !slices.Equal(got, a) || source.Newer != 7 {
		t.Errorf("%d rows, %d newer", len(got), source.Newer)
	}
}

func TestCompaction(t *testing.T) {
	f := newFixture(t)
	f.Create(f.topic, 1, "cleanup.policy", "compact", "segment.ms", "100", "min.cleanable.dirty.ratio", "0", "min.compaction.lag.ms", "3600000")
	producer := f.Client()
	write := func(key, value string) {
		f.Send(producer, &kgo.Record{Topic: f.topic, Key: []byte(key), Value: []byte(value)})
	}
	for i := range 30 {
		write(fmt.Sprint(i%3), fmt.Sprintf("k%d,%d", i%3, i))
	}
	again := f.firstPass()
	_, err := f.Admin.AlterTopicConfigs(t.Context(), []kadm.AlterConfig{{Name: "min.compaction.lag.ms", Value: new("0")}}, f.topic)
	testkit.Check(t, err)
	var got []string
	f.Eventually("compaction", func() bool {
		time.Sleep(100 * time.Millisecond)
		if write("roll", ""); f.Fake != nil {
			f.Fake.Compact()
		}
		got, _, err = f.list(f.open(Window{}))
		return err != nil || len(got) == 3
	})
	if fmt.Sprint(got) != "[k0,27 k1,28 k2,29]" {
		t.Errorf("got %v, %v", got, err)
	}
	_, _, err = again()
	testkit.Fails(t, err, "compaction")
}

func TestAMistypedTopicIsNotCreated(t *testing.T) {
	f := newFixture(t)
	f.refuses(f.topic, "does not exist")
	if listed, _ := f.Admin.ListTopics(t.Context()); listed.Has(f.topic) {
		t.Error("it exists now")
	}
}
