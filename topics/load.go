package topics

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"example.com/strata/internal/base/table"
	"example.com/strata/rows"
)

// LoadSplitBytes is the [rows.Options.SplitBytes] at which one split of a file fills one batch.
const LoadSplitBytes = 768 << 10

// A Mode says what a load does about rows that the topic already has. None deletes anything.
type Mode int

const (
	// Fresh refuses a topic with other rows.
	Fresh Mode = iota
	// Append adds to them.
	Append
	// Replace makes readers pass over them.
	Replace
)

// LoadOptions say how [Client.Load] publishes. The zero value suits one broker.
type LoadOptions struct {
	Layout
	Mode        Mode
	Compression Compression
	// Workers, Reject and Progress are those of [rows.Query].
	Workers  int
	Reject   func(*rows.RowError) error
	Progress func(done float64)
}

// A LoadResult says what [Client.Load] did.
type LoadResult struct {
	Report     *rows.Report
	Partitions int
	// Unchanged says that the topic already had these rows, so that nothing was written.
	Unchanged bool
}

// Load publishes every row of source as one message of standard CSV. It reads the source twice:
// first to check it, so that bad input leaves the topic untouched, and to recognise rows that
// are there already. Until it has returned without error, readers do not count its messages.
func (c *Client) Load(ctx context.Context, topic string, source rows.Source, options LoadOptions) (*LoadResult, error) {
	codec, err := options.Compression.codec()
	if err != nil {
		return nil, err
	}
	progress := func(before, share float64) func(float64) {
		if options.Progress == nil {
			return nil
		}
		return func(done float64) { options.Progress(before + share*done) }
	}
	schema, err := c.messageSchema(ctx, topic, source, options)
	if err != nil {
		return nil, err
	}
	appendRow := rowFormat(source.Schema(), schema)
	tally, report, err := tallyRows(ctx, source, appendRow, rows.Query{Workers: options.Workers, Reject: options.Reject, Progress: progress(0, 0.2)})
	if err != nil {
		return nil, err
	}
	p, err := c.prepare(ctx, topic, Rows, options.Layout)
	if err != nil {
		return nil, err
	}
	p.entry.Schema, p.entry.Tally = schema, tally
	result := &LoadResult{Report: report, Partitions: p.partitions}
	if result.Unchanged, err = p.decide(ctx, options.Mode); err != nil {
		return nil, err
	}
	if result.Unchanged {
		if p.journal.unfinished != nil {
			err = p.record(ctx, *p.journal.unfinished, cancel)
		}
		return result, err
	}
	if err := p.beginLoad(ctx); err != nil {
		return nil, err
	}
	var sent table.Tally
	p.entry.Ranges, sent, err = p.write(ctx, topic, p.partitions, func() (table.Tally, error) {
		s := p.newStream(ctx, topic, 0, p.partitions, codec)
		_, _, err := rows.Fold(s.ctx, source, rows.Query{Workers: options.Workers, Progress: progress(0.2, 0.8)},
			func() *rowEncoder { return &rowEncoder{encoder: encoder{stream: s}, appendRow: appendRow} })
		sent, sendErr := s.close()
		return sent, cmp.Or(sendErr, err)
	})
	if err != nil {
		return nil, err
	}
	if sent != tally {
		return nil, fmt.Errorf("%w while it was being loaded; run again when nothing writes to it", rows.ErrChanged)
	}
	return result, p.finish(ctx)
}

func tallyRows(ctx context.Context, source rows.Source, appendRow rowAppender, query rows.Query) (total table.Tally, report *rows.Report, err error) {
	states, report, err := rows.Fold(ctx, source, query, func() *rowCounter { return &rowCounter{appendRow: appendRow} })
	if err != nil {
		return total, nil, err
	}
	for _, state := range states {
		total.Add(state.tally)
	}
	if total.Rows == 0 {
		return total, nil, rows.ErrNoRows
	}
	return total, report, nil
}

type rowCounter struct {
	appendRow rowAppender
	tally     table.Tally
	text      []byte
}

func (r *rowCounter) Add(batch *rows.Batch) error {
	for row := range int(batch.NumRows()) {
		r.text = r.appendRow(r.text[:0], batch, row)
		count(&r.tally, r.text)
	}
	return nil
}

// A rowEncoder sends the rows split by split, so the topic is the same for any number of workers.
type rowEncoder struct {
	encoder
	appendRow rowAppender
	text      []byte
}

func (r *rowEncoder) Add(batch *rows.Batch) error {
	for row := range int(batch.NumRows()) {
		r.text = r.appendRow(r.text[:0], batch, row)
		if err := r.add(r.text); err != nil {
			return err
		}
	}
	return nil
}

func (r *rowEncoder) EndSplit() error { return r.flush() }

// decide reports whether the topic has these rows already, and otherwise sets whether they
// replace what it has, or refuses.
func (p *publication) decide(ctx context.Context, mode Mode) (unchanged bool, err error) {
	live, load := p.journal.live, &p.entry
	ranges, err := p.client.committed(ctx, p.topic)
	if err != nil {
		return false, err
	}
	loaded := slices.ContainsFunc(live, func(e *entry) bool {
		isSame := e.Tally == load.Tally && sameMeaning(e.Schema, load.Schema)
		// Replacing is how a topic gains or loses declared types.
		return isSame && (mode != Replace || slices.EqualFunc(e.Schema.Types, load.Schema.Types, sameType))
	})
	untouched := !slices.ContainsFunc(ranges, func(r Range) bool { return r.End > 0 })
	if load.Replaces = mode == Replace || untouched; untouched || mode == Replace && (!loaded || len(live) > 1) {
		return false, nil
	}
	v, err := p.client.current(ctx, p.topic, p.journal, ranges, Window{})
	var read map[string]table.Tally
	if err == nil && loaded {
		read, err = v.verify(ctx)
	}
	gone := errors.Is(err, errGone)
	switch {
	case gone && mode == Replace:
		return false, nil
	case gone && loaded && len(live) == 1:
		load.Replaces = true
		return false, p.checkNoOtherRows(ctx, ranges)
	case gone:
		return false, fmt.Errorf("%w with -replace", err)
	case err != nil:
		return false, err
	case loaded:
		return mode != Replace || read[""].Rows == 0, nil
	case len(live) > 0 && live[0].Kind != Rows:
		return false, fmt.Errorf("the topic %q holds results of %s; choose another, or use -replace", p.topic, live[0].Kind.job())
	case len(live) > 0 && mode == Fresh:
		return false, fmt.Errorf("the topic %q already holds another file, or this one with another -na, -decimal or -type; use -append to add this one, or -replace to read only this one from now on", p.topic)
	case len(live) > 0 && !sameMeaning(live[0].Schema, load.Schema):
		return false, fmt.Errorf("cannot append to the topic %q: it needs the columns %q, and the same -decimal, -na and -type", p.topic, live[0].Schema.Columns)
	case len(live) > 0 && !typesAgree(live, load.Schema):
		return false, fmt.Errorf("cannot append to the topic %q: its loads declared their columns' types, which this input does not have; use -replace, or another topic", p.topic)
	case mode == Append:
		return false, nil
	}
	load.Replaces = true
	return false, p.checkNoOtherRows(ctx, ranges)
}

func sameMeaning(a, b *rows.Schema) bool {
	if a == nil || !slices.Equal(a.Columns, b.Columns) {
		return false
	}
	sameNumbers := a.Rules.Decimal == b.Rules.Decimal && slices.Equal(a.Rules.Missing, b.Rules.Missing)
	sameDerived := a.Declared || maps.EqualFunc(a.Derived, b.Derived, rows.Type.Equal)
	return sameNumbers && sameDerived && maps.EqualFunc(a.Rules.Types, b.Rules.Types, rows.Type.Equal)
}

func sameType(a, b table.ColumnType) bool { return a.Equal(b.Type) }

// checkNoOtherRows refuses if the topic has current messages that belong to no known load.
func (p *publication) checkNoOtherRows(ctx context.Context, ranges []Range) error {
	if live := p.journal.live; len(live) > 0 && live[0].Replaces {
		for i, r := range live[0].Ranges[:min(len(live[0].Ranges), len(ranges))] {
			if r.End <= ranges[i].End {
				ranges[i].Begin = max(ranges[i].Begin, r.Begin)
			}
		}
	}
	v := &view{client: p.client, journal: p.journal, Bounds: Bounds{Topic: p.topic, Ranges: ranges}}
	others, err := v.head(ctx, 1)
	if err == nil && len(others) > 0 {
		return fmt.Errorf("the topic %q already holds messages of another producer; use -append to add to them, or -replace to read only this file from now on", p.topic)
	}
	return err
}

// beginLoad withdraws if another load has ended since this one decided what to do.
func (p *publication) beginLoad(ctx context.Context) error {
	marker, before := entry{ID: p.id, Kind: Rows}, len(p.journal.completed)
	if err := p.record(ctx, marker, begin); err != nil {
		return err
	}
	if len(p.journal.completed) == before {
		return nil
	}
	return cmp.Or(p.record(ctx, marker, cancel), fmt.Errorf("topic %q: %w", p.topic, ErrSuperseded))
}
