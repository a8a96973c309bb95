package schedule

import (
	"context"
	"fmt"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/strata/internal/testkit"
	"example.com/strata/rows"
	"example.com/strata/topics"
)

// loadFrames is about how many requests and responses a load takes.
const loadFrames = 130

func (r *run) create() {
	var settings []string
	if r.isCompacted {
		settings = []string{"cleanup.policy", "compact", "segment.ms", "1", "min.cleanable.dirty.ratio", "0"}
	}
	r.Create(r.topic, r.partitions, settings...)
	r.replace()
}

func (r *run) loader(lines []string, mode topics.Mode) job {
	path := testkit.File(r.t, "in.csv", "k,v\n"+strings.Join(lines, "\n"))
	return func(ctx context.Context, client *topics.Client) error {
		files, err := rows.Open(ctx, []string{path}, rows.Options{SplitBytes: 500})
		if err != nil {
			return err
		}
		defer files.Close()
		_, err = client.Load(ctx, r.topic, files, topics.LoadOptions{Mode: mode, Workers: 2})
		return err
	}
}

// load appends or replaces, or loads again what retention has cut into.
func (r *run) load() {
	lines, mode := r.newLines(100+100*r.random.IntN(3)), topics.Append
	if r.isSuspect || r.random.IntN(4) == 0 {
		mode = topics.Replace
	}
	after := r.afterLoad(lines, mode == topics.Replace)
	if r.isSuspect && len(r.loads) == 1 && len(r.rows) == len(r.loads[0]) && r.random.IntN(2) == 0 {
		lines, mode = r.loads[0], topics.Fresh
		after = r.afterLoad(lines, true)
	}
	r.note("load %s", []string{topics.Fresh: "again", topics.Append: "appending", topics.Replace: "replacing"}[mode])
	var more []fault
	if r.FillDisk != nil {
		more = []fault{fullDisk, fullDisk}
	}
	f, work := r.pickFault(more...), r.loader(lines, mode)
	if err := r.under(f, loadFrames, work); err != nil {
		if !f.mayFail() {
			r.t.Fatalf("a load fails under %s", f)
		}
		r.note("failed load")
		// Its last acknowledgement may have been lost, so it may count.
		if got, err := r.list(calm); err == nil && r.judgeRead(got.lines) != nil && after.judgeRead(got.lines) != nil {
			r.t.Fatalf("after a failed load: %v, or else %v", r.judgeRead(got.lines), after.judgeRead(got.lines))
		}
		r.followBetween(after)
		testkit.Check(r.t, r.under(calm, 1, work))
	}
	r.model = after
}

// loadInVain loads into a compacted topic, which must go on being readable.
func (r *run) loadInVain() {
	r.note("load into a compacted topic")
	if r.Fake != nil {
		// Unlike Kafka, the fake takes messages without keys.
		defer r.Fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Topic: r.topic, Err: kerr.InvalidRecord, Count: -1}).Remove()
	}
	testkit.Fails(r.t, r.under([]fault{calm, cut, throttled}[r.random.IntN(3)], loadFrames, r.loader(r.newLines(100), topics.Append)), "compact")
}

// produce writes as another producer, at times in a transaction that it may abort.
func (r *run) produce() {
	var options []kgo.Opt
	if r.hasTransactions {
		options = append(options, kgo.TransactionalID(r.topic))
	}
	// A new client knows nothing of the topic before its re-creation.
	client := r.Client(options...)
	defer client.Close()
	var records []*kgo.Record
	for _, line := range r.newLines(50 * (1 + r.random.IntN(2))) {
		partition := r.random.Int32N(r.partitions)
		records = append(records, &kgo.Record{Topic: r.topic, Partition: partition, Key: fmt.Append(nil, partition, r.random.IntN(40)), Value: []byte(line)})
	}
	if r.hasTransactions {
		testkit.Check(r.t, client.BeginTransaction())
	}
	r.Send(client, records...)
	if r.hasTransactions {
		commits := r.random.IntN(2) == 0
		testkit.Check(r.t, client.EndTransaction(r.t.Context(), kgo.TransactionEndTry(commits)))
		r.AwaitMarkers(r.topic)
		if !commits {
			r.note("aborted transaction")
			return
		}
	}
	r.note("other producer")
	for _, record := range records {
		r.supersede(string(record.Key))
		r.rows[string(record.Value)] = row{key: string(record.Key), partition: record.Partition, offset: record.Offset}
	}
}

func (r *run) supersede(key string) {
	for line, old := range r.rows {
		if r.isCompacted && old.key == key {
			old.isSuperseded = true
			r.rows[line] = old
		}
	}
}

// compact makes a fake compact now. Kafka does so whenever it likes.
func (r *run) compact() {
	if r.Fake != nil {
		r.note("compaction")
		r.Fake.Compact()
		r.expiries++ // Unlike Kafka, it may move a partition's first offset.
	}
}

// expire deletes a quarter, a half or all of one partition.
func (r *run) expire() {
	if r.NeverExpires {
		return
	}
	r.note("retention")
	ends, err := r.Admin.ListEndOffsets(r.t.Context(), r.topic)
	testkit.Check(r.t, err)
	partition := r.random.Int32N(r.partitions)
	below := ends[r.topic][partition].Offset >> r.random.IntN(3)
	begins, err := r.Admin.ListStartOffsets(r.t.Context(), r.topic)
	testkit.Check(r.t, err)
	if below <= begins[r.topic][partition].Offset {
		return
	}
	r.Expire(r.topic, partition, below)
	r.isSuspect = r.isSuspect || len(r.loads) > 0
	r.expiries++
	for line, old := range r.rows {
		if !old.isLoaded && old.partition == partition && old.offset < below {
			old.isExpired = true
			r.rows[line] = old
		}
	}
}

// recreate deletes the topic, and at times forgets its journal.
func (r *run) recreate() {
	r.note("re-creation")
	keepsJournal := r.random.IntN(2) == 0
	isSuspect := keepsJournal && (r.isSuspect || len(r.loads) > 0)
	r.Delete(r.topic)
	if listed, _ := r.Admin.ListTopics(r.t.Context()); !keepsJournal && listed.Has(topics.JournalTopic(r.topic)) {
		r.Delete(topics.JournalTopic(r.topic))
	}
	r.create()
	r.isSuspect = isSuspect
	for range r.random.IntN(3) {
		r.produce()
	}
}
