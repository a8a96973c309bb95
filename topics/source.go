package topics

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sort"

	"example.com/strata/internal/base/messages"
	"example.com/strata/internal/base/table"
	"example.com/strata/rows"
)

// A Source is a bounded topic as a table, with one row in each message.
type Source struct {
	view   *view
	schema *rows.Schema
	// Newer counts the offsets beyond the bounds, which are left out: after [Client.Reopen],
	// what has arrived since.
	Newer int64

	splitOffsets int64
	// firstSplit and firstPosition have an entry for each partition, and one more for the total.
	firstSplit    []int
	firstPosition []int64
	// earlier is the report of the first reading, if this is a second.
	earlier *rows.Report
	// timeline is shared with the sources from [Source.Within].
	timeline *timeline
}

// Open bounds a topic at its committed end. The table has the rows of its complete loads and of
// all other producers, or else those of its newest run. It refuses while the newest load is
// unfinished. Of options, only the rules, the delimiter and the columns apply.
func (c *Client) Open(ctx context.Context, topic string, window Window, options rows.Options) (*Source, error) {
	v, err := c.bound(ctx, topic, window)
	if err != nil {
		return nil, err
	}
	schema, err := v.describe(ctx, options)
	if err != nil {
		return nil, fmt.Errorf("topic %q: %w", topic, err)
	}
	return newSource(v, schema), nil
}

func (c *Client) bound(ctx context.Context, topic string, window Window) (*view, error) {
	j, ranges, err := c.snapshot(ctx, topic)
	if err != nil {
		return nil, err
	}
	if j.unfinished != nil {
		return nil, j.unfinishedError(topic)
	}
	return c.current(ctx, topic, j, ranges, window)
}

func (v *view) describe(ctx context.Context, options rows.Options) (*rows.Schema, error) {
	loads := v.journal.live
	if len(loads) == 0 || loads[0].Schema == nil {
		return v.describeOthers(ctx, nil, options)
	}
	schema := *loads[0].Schema
	for _, load := range loads {
		schema.Hint = schema.Hint.Merge(load.Schema.Hint)
		schema.Types, _ = widenTypes(schema.Types, load.Schema.Types) // Appending has checked them.
	}
	types := map[string]rows.Type{}
	maps.Copy(types, schema.Rules.Types)
	maps.Copy(types, options.Types)
	schema.Rules = rows.Rules{
		SkipBad:     options.SkipBad,
		MaxBadShare: options.MaxBadShare,
		Types:       types,
		Filter:      options.Filter,
		Derive:      options.Derive,
		Decimal:     cmp.Or(options.Decimal, schema.Rules.Decimal),
		Missing:     slices.Concat(schema.Rules.Missing, options.Missing),
		MaxRowBytes: cmp.Or(options.MaxRowBytes, schema.Rules.MaxRowBytes),
		MaxColumns:  cmp.Or(options.MaxColumns, schema.Rules.MaxColumns),
	}
	return &schema, schema.Name(options.Columns)
}

// Reopen returns the rows that an earlier [Source] had, given its bounds, its schema and the
// report of reading it. It refuses, with the cause, if they are no longer all there. earlier
// is nil if this is a part of the first reading.
func (c *Client) Reopen(ctx context.Context, bounds *Bounds, schema *rows.Schema, earlier *rows.Report) (*Source, error) {
	j, now, err := c.snapshot(ctx, bounds.Topic)
	if err != nil {
		return nil, err
	}
	v := &view{client: c, Bounds: *bounds}
	var newer int64
	for p, r := range now {
		if p < len(bounds.Ranges) {
			r.Begin = max(r.Begin, bounds.Ranges[p].End)
		}
		newer += max(r.End-r.Begin, 0)
	}
	for p, r := range bounds.Ranges {
		switch {
		case p >= len(now) || now[p].End < r.End:
			return nil, v.changedError("it was re-created or cut back")
		case now[p].Begin > r.Begin && r.End > r.Begin:
			return nil, v.changedError(fmt.Sprintf("retention or compaction has deleted offsets %d to %d of partition %d", r.Begin, now[p].Begin-1, p))
		}
	}
	if j.unreadable == nil && isReplaced(bounds, j) {
		return nil, v.changedError("its load was replaced")
	}
	if earlier == nil {
		v.journal = j
	}
	source := newSource(v, schema)
	source.Newer, source.earlier = newer, earlier
	return source, nil
}

func isReplaced(bounds *Bounds, j *journal) bool {
	for id := range maps.Keys(bounds.Loads) {
		if !slices.ContainsFunc(j.live, func(load *entry) bool { return load.ID == id }) {
			return true
		}
	}
	if len(j.live) == 0 || !j.live[0].Replaces {
		return false
	}
	for p, r := range bounds.Ranges[:min(len(bounds.Ranges), len(j.live[0].Ranges))] {
		if r.Begin < r.End && r.Begin < j.live[0].Ranges[p].Begin {
			return true
		}
	}
	return false
}

func (v *view) changedError(cause string) error {
	return fmt.Errorf("topic %q: %w since pass 1: %s; run pass1 again", v.Topic, rows.ErrChanged, cause)
}

func newSource(v *view, schema *rows.Schema) *Source {
	s := &Source{view: v, schema: schema, firstSplit: []int{0}, firstPosition: []int64{0}, timeline: &timeline{}}
	for p, r := range v.Ranges {
		s.firstPosition = append(s.firstPosition, s.firstPosition[p]+r.End-r.Begin)
	}
	// A batch at the edge of a split is fetched twice, so splits are many batches long.
	s.splitOffsets = min(max(s.firstPosition[len(v.Ranges)]/32, 1<<15), 1<<20)
	for p, r := range v.Ranges {
		s.firstSplit = append(s.firstSplit, s.firstSplit[p]+int((r.End-r.Begin+s.splitOffsets-1)/s.splitOffsets))
	}
	return s
}

// Bounds returns what [Client.Reopen] needs to find the same messages.
func (s *Source) Bounds() *Bounds { return &s.view.Bounds }

// Schema implements [rows.Source].
func (s *Source) Schema() *rows.Schema { return s.schema }

// SplitCount implements [rows.Source].
func (s *Source) SplitCount() int { return s.firstSplit[len(s.view.Ranges)] }

// Split implements [rows.Source].
func (s *Source) Split(index int) rows.Split {
	partition := sort.SearchInts(s.firstSplit, index+1) - 1
	r := s.view.Ranges[partition]
	begin := r.Begin + int64(index-s.firstSplit[partition])*s.splitOffsets
	return rows.Split{Part: partition, Begin: begin, End: min(begin+s.splitOffsets, r.End)}
}

// Describe implements [rows.Source].
func (s *Source) Describe(place rows.Place) string {
	return describeOffset(s.view.Topic, place.Part, place.Offset)
}

// Check implements [rows.Source]. It refuses a load that is not whole and, on a second reading,
// any difference from the first.
func (s *Source) Check(report *rows.Report) error {
	count := func(r *rows.Report) int64 { return r.Rows + r.Excluded + r.Blank + r.Headers + r.Bad }
	switch {
	case s.earlier == nil || report.Fingerprint == s.earlier.Fingerprint:
		return s.view.checkLoads(report.Origins)
	case count(report) < count(s.earlier) && len(s.view.Loads) == 0:
		return s.view.changedError(fmt.Sprintf("%d of its %d messages are left, so compaction has removed some, or it was re-created", count(report), count(s.earlier)))
	}
	return s.view.changedError("the same offsets hold other messages, so it was re-created")
}

// NewReader implements [rows.Source].
func (s *Source) NewReader(sink *rows.Sink) rows.Reader {
	r := &reader{source: s, feed: table.FeedOf(sink), walker: s.view.newWalker()}
	if len(s.view.Loads) > 0 && s.schema.Framing == nil {
		r.decoder = messages.NewDecoder(sink)
	} else {
		r.decoder = messages.NewTopicDecoder(sink)
	}
	if r.add = r.decoder.Add; s.schema.Framing != nil {
		r.add = r.walker.withFrames(r.add)
	}
	return r
}

type reader struct {
	source  *Source
	feed    *table.Feed
	walker  *walker
	decoder messages.Decoder
	add     func(message []byte, offset int64) error
}

func (r *reader) Close() {}

func (r *reader) Read(ctx context.Context, split rows.Split) error {
	r.decoder.StartAt(r.source.firstPosition[split.Part] - r.walker.Ranges[split.Part].Begin)
	if err := r.walker.walkTimed(ctx, split, r.source.timeline, r.add); err != nil {
		return err
	}
	for load, tally := range r.walker.read {
		r.feed.AddOrigin(load, tally)
	}
	r.feed.AddFingerprint(r.walker.fingerprint)
	clear(r.walker.read)
	r.walker.fingerprint = 0
	return r.decoder.Flush()
}
