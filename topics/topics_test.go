package topics

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/strata/internal/kafkatest"
	"example.com/strata/internal/testkit"
	"example.com/strata/rows"
)

type fixture struct {
	*kafkatest.Cluster
	t      *testing.T
	client *Client
	topic  string
}

func newFixture(t *testing.T) *fixture { return on(t, kafkatest.New(t)) }

func on(t *testing.T, cluster *kafkatest.Cluster) *fixture {
	t.Parallel()
	client, err := Connect(t.Context(), Config{Brokers: []string{cluster.Address}})
	testkit.Check(t, err)
	t.Cleanup(client.Close)
	return &fixture{cluster, t, client, cluster.Topic("in")}
}

func numbered(key string, count int) (lines []string) {
	for i := range count {
		lines = append(lines, fmt.Sprintf("%s,%d", key, i))
	}
	return lines
}

func (f *fixture) load(ctx context.Context, lines []string, options LoadOptions) (*LoadResult, error) {
	files, err := rows.Open(ctx, []string{testkit.File(f.t, "in.csv", "k,v\n"+strings.Join(lines, "\n"))}, rows.Options{SplitBytes: 2000})
	testkit.Check(f.t, err)
	defer files.Close()
	return f.client.Load(ctx, f.topic, files, options)
}

func (f *fixture) mustLoad(lines []string, options LoadOptions) *LoadResult {
	f.t.Helper()
	result, err := f.load(f.t.Context(), lines, options)
	testkit.Check(f.t, err)
	return result
}

// abandon stops a load half way through its writing.
func (f *fixture) abandon(lines []string, mode Mode) {
	f.t.Helper()
	ctx, cancel := context.WithCancel(f.t.Context())
	defer cancel()
	_, err := f.load(ctx, lines, LoadOptions{Mode: mode, Workers: 1, Progress: func(done float64) {
		if done > 0.7 {
			cancel()
		}
	}})
	testkit.Fails(f.t, err, "canceled")
}

type lister struct {
	all     *[]string
	pending []string
}

func (l *lister) Add(batch *rows.Batch) error {
	for row := range int(batch.NumRows()) {
		l.pending = append(l.pending, string(batch.AppendRow(nil, row)))
	}
	return nil
}

func (l *lister) EndSplit() error {
	*l.all, l.pending = append(*l.all, l.pending...), nil
	return nil
}

func (f *fixture) list(source *Source, err error) (all []string, _ *rows.Report, _ error) {
	if err != nil {
		return nil, nil, err
	}
	_, report, err := rows.Fold(f.t.Context(), source, rows.Query{Workers: 3}, func() *lister { return &lister{all: &all} })
	return all, report, err
}

func (f *fixture) open(window Window) (*Source, error) {
	return f.client.Open(f.t.Context(), f.topic, window, rows.Options{Columns: []string{"k", "v"}})
}

func (f *fixture) holds(want ...[]string) {
	f.t.Helper()
	got, _, err := f.list(f.open(Window{}))
	if testkit.Check(f.t, err); !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(slices.Concat(want...)))) {
		f.t.Fatalf("the topic holds %d rows, want %d: %.300q", len(got), len(slices.Concat(want...)), strings.Join(got, " "))
	}
}

func (f *fixture) refuses(phrases ...string) {
	f.t.Helper()
	_, _, err := f.list(f.open(Window{}))
	testkit.Fails(f.t, err, phrases...)
}

func TestALoadReadsBackInOrderAndAnotherClientAgrees(t *testing.T) {
	f, lines := newFixture(t), numbered("a", 70_000)
	f.mustLoad(lines, LoadOptions{Workers: 4})
	got, _, err := f.list(f.open(Window{}))
	if testkit.Check(t, err); !slices.Equal(got, lines) {
		t.Errorf("read %d other rows", len(got))
	}
	consumer := f.Client(kgo.ConsumeTopics(f.topic))
	for got = nil; len(got) < len(lines); {
		consumer.PollFetches(t.Context()).EachRecord(func(r *kgo.Record) { got = append(got, string(r.Value)) })
	}
	if !slices.Equal(got, lines) {
		t.Errorf("franz-go read %d other rows", len(got))
	}
}

func TestCodecsPartitionsAndASmallMessageLimit(t *testing.T) {
	f := newFixture(t)
	f.Create(f.topic, 20, "max.message.bytes", "700")
	var all [][]string
	for _, codec := range []Compression{"none", "gzip", "snappy", "lz4", "zstd"} {
		all = append(all, numbered(string(codec), 5000))
		if result := f.mustLoad(all[len(all)-1], LoadOptions{Mode: Append, Compression: codec}); result.Partitions != 20 {
			t.Errorf("%d partitions", result.Partitions)
		}
	}
	f.holds(all...)
	_, err := f.load(t.Context(), []string{strings.Repeat("x", 900) + ",1"}, LoadOptions{Mode: Append})
	testkit.Fails(t, err, "max.message.bytes")
}

func TestAgainAppendAndReplace(t *testing.T) {
	f, a, b, c := newFixture(t), numbered("a", 900), numbered("b", 900), numbered("c", 10)
	f.mustLoad(a, LoadOptions{Layout: Layout{Partitions: 3}})
	for _, mode := range []Mode{Fresh, Append, Replace} {
		if !f.mustLoad(a, LoadOptions{Mode: mode}).Unchanged {
			t.Errorf("mode %d wrote the same file again", mode)
		}
	}
	_, err := f.load(t.Context(), b, LoadOptions{})
	testkit.Fails(t, err, "-append", "-replace")
	f.holds(a)
	f.mustLoad(b, LoadOptions{Mode: Append})
	f.Produce(f.Client(), f.topic, 1, "other,1")
	f.holds(a, b, []string{"other,1"})
	f.mustLoad(c, LoadOptions{Mode: Replace})
	f.holds(c)
	count := 0
	testkit.Check(t, f.client.Print(t.Context(), f.topic, true, nil, func([]byte) error { count++; return nil }))
	if count != 1811 {
		t.Errorf("%d messages are left; none should be deleted", count)
	}
}

func TestAnUnfinishedLoadIsRefusedUntilItIsRunAgain(t *testing.T) {
	f, a, b := newFixture(t), numbered("a", 9000), numbered("b", 9000)
	f.abandon(a, Fresh)
	f.refuses("unfinished", "csvload")
	f.mustLoad(a, LoadOptions{})
	f.holds(a)
	f.abandon(b, Replace)
	f.refuses("unfinished")
	f.mustLoad(a, LoadOptions{})
	f.holds(a)
	f.abandon(b, Append)
	f.mustLoad(b, LoadOptions{Mode: Append})
	f.holds(a, b)
}

func TestBadInputLeavesTheTopicAlone(t *testing.T) {
	f, a := newFixture(t), numbered("a", 10)
	f.mustLoad(a, LoadOptions{})
	_, err := f.load(t.Context(), append(numbered("b", 5000), "ragged"), LoadOptions{Mode: Replace})
	testkit.Fails(t, err, "line 5002")
	f.holds(a)
}

func TestRowsOfAnotherProducerNeedADecision(t *testing.T) {
	f := newFixture(t)
	f.Create(f.topic, 1)
	f.Produce(f.Client(), f.topic, 0, "other,1")
	_, err := f.load(t.Context(), numbered("a", 5), LoadOptions{})
	testkit.Fails(t, err, "another producer", "-append")
}

func TestALoadThatIsNoLongerWhole(t *testing.T) {
	f, a := newFixture(t), numbered("a", 900)
	f.mustLoad(a, LoadOptions{})
	f.Expire(f.topic, 0, 5)
	f.refuses("no longer whole", "retention")
	if f.mustLoad(a, LoadOptions{}).Unchanged {
		t.Error("the lost rows were not written again")
	}
	f.holds(a)
	f.Delete(JournalTopic(f.topic))
	f.refuses("journal", "deleted")
	f.mustLoad(a, LoadOptions{Mode: Replace})
	f.Delete(f.topic)
	f.Create(f.topic, 1)
	f.Produce(f.Client(), f.topic, 0, numbered("b", 3000)...)
	f.refuses("no longer whole", "re-created")
}

func TestTwoLoadersAtOnceNeverMix(t *testing.T) {
	f, files := newFixture(t), [][]string{numbered("a", 20_000), numbered("b", 20_000)}
	var errs [2]error
	var group sync.WaitGroup
	for i := range files {
		group.Go(func() { _, errs[i] = f.load(t.Context(), files[i], LoadOptions{}) })
	}
	group.Wait()
	if errs[0] == nil == (errs[1] == nil) {
		t.Fatalf("exactly one should succeed: %v", errs)
	}
	f.holds(files[slices.Index(errs[:], nil)])
}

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
	settled := func() bool {
		committed, _ := f.Admin.ListCommittedOffsets(t.Context(), f.topic)
		ends, _ := f.Admin.ListEndOffsets(t.Context(), f.topic)
		return committed[f.topic][0].Offset == ends[f.topic][0].Offset
	}
	write(one, numbered("aborted", 50_000)) // longer than a split
	write(two, numbered("a", 10))
	end(one, kgo.TryAbort)
	write(one, numbered("b", 10))
	end(two, kgo.TryCommit)
	end(one, kgo.TryCommit)
	write(two, numbered("aborted", 3))
	end(two, kgo.TryAbort)
	f.Eventually("the markers", settled)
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

func TestRuns(t *testing.T) {
	f := newFixture(t)
	result := func(name string, count int) Result {
		return Result{Count: count, Input: &Bounds{Topic: name}, Design: []byte(strings.Repeat(name, count)),
			AppendMessage: func(dst []byte, i int) []byte { return fmt.Appendf(dst, "%s %d", name, i) }}
	}
	begin := func() *Run {
		run, err := f.client.BeginRun(t.Context(), f.topic, Statistics)
		testkit.Check(t, err)
		return run
	}
	if _, err := f.client.NewestRun(t.Context(), f.topic, Statistics); !errors.Is(err, ErrNoRun) {
		t.Errorf("before any run: %v", err)
	}
	testkit.Check(t, begin().Finish(t.Context(), result("old", 5)))
	slow, quick := begin(), begin()
	_, err := f.client.NewestRun(t.Context(), f.topic, Statistics)
	testkit.Fails(t, err, "unfinished")
	testkit.Check(t, quick.Finish(t.Context(), result("quick", 400_000)))
	if err := slow.Finish(t.Context(), result("slow", 10)); !errors.Is(err, ErrSuperseded) {
		t.Errorf("the overtaken run: %v", err)
	}
	stored, err := f.client.NewestRun(t.Context(), f.topic, Statistics)
	if testkit.Check(t, err); stored.Input.Topic != "quick" || string(stored.Design) != strings.Repeat("quick", 400_000) {
		t.Errorf("the newest run is of %q, with a design of %d bytes", stored.Input.Topic, len(stored.Design))
	}
	count := 0
	testkit.Check(t, f.client.Print(t.Context(), f.topic, false, nil, func(message []byte) error {
		if count++; string(message) != fmt.Sprint("quick ", count-1) {
			return fmt.Errorf("message %d is %q", count, message)
		}
		return nil
	}))
	if _, err := f.client.BeginRun(t.Context(), f.topic, Sample); count != 400_000 || err == nil {
		t.Errorf("%d messages; a sample in the statistics' topic gives %v", count, err)
	}
}

func TestAMistypedTopicIsNotCreated(t *testing.T) {
	f := newFixture(t)
	f.refuses(f.topic, "does not exist")
	if listed, _ := f.Admin.ListTopics(t.Context()); listed.Has(f.topic) {
		t.Error("it exists now")
	}
}

func TestCommit(t *testing.T) {
	f := newFixture(t)
	f.mustLoad(numbered("a", 7), LoadOptions{})
	source, err := f.open(Window{})
	testkit.Check(t, err)
	f.Eventually("a commit", func() bool { return f.client.Commit(t.Context(), f.Topic("group"), source.Bounds()) == nil })
	if offsets, err := f.Admin.FetchOffsets(t.Context(), f.Topic("group")); offsets[f.topic][0].At != 7 {
		t.Errorf("%v, %v", offsets, err)
	}
}
