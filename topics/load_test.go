package topics

import (
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/strata/internal/testkit"
	"example.com/strata/rows"
)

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

func TestAppendMatchesColumnsByName(t *testing.T) {
	f := newFixture(t)
	f.mustLoad([]string{"a,1"}, LoadOptions{})
	appendFile := func(text string) error {
		files, err := rows.Open(t.Context(), []string{testkit.File(t, "in", text)}, rows.Options{})
		testkit.Check(t, err)
		defer files.Close()
		_, err = f.client.Load(t.Context(), f.topic, files, LoadOptions{Mode: Append})
		return err
	}
	for _, text := range []string{"v;k\n2;b\n", `{"v":3,"k":"c"}`, "v;k\n2;b\n"} {
		testkit.Check(t, appendFile(text))
	}
	testkit.Fails(t, appendFile("v,other\n4,d\n"), "needs the columns")
	f.holds([]string{"a,1", "b,2", "c,3"})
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
