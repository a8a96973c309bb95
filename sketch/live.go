package sketch

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"example.com/strata/internal/base/keys"
	"example.com/strata/rows"
)

// Live keeps sketches up to date over one source after another, and tells what each interval
// brought. It is not safe for concurrent use.
type Live struct {
	total, recent *state
}

// NewLive starts from nothing or, if saved is not nil, from a table of the same spec. Ids are
// hashed as text unless the spec says otherwise, since no stream shows what is still to come.
// first tells the columns; it is not read.
func NewLive(ctx context.Context, first rows.Source, spec Spec, saved *Table) (*Live, error) {
	p, err := newPlan(ctx, first, spec, rows.Query{Workers: 1})
	if err != nil {
		return nil, err
	}
	for i := range p.Columns {
		if c := &p.Columns[i]; !c.Kind.takesNumbers() {
			c.Hash = cmp.Or(c.Hash, Text)
		}
	}
	l := &Live{total: p.newState()}
	l.EndInterval()
	if saved == nil {
		return l, nil
	}
	if !slices.Equal(saved.Keys, p.Keys) || !slices.Equal(saved.Columns, p.Columns) {
		return nil, fmt.Errorf("the checkpoint has other sketches, sizes or keys (%v by %q); give the same flags, or another file", saved.names(), saved.Keys)
	}
	for _, group := range saved.Groups {
		p.used.Add(p.bytesAt(group.Rows))
	}
	return l, l.total.mergeAll(saved.Groups)
}

// Add reads a source with the first one's columns. After an error, the sketches hold a part of it.
func (l *Live) Add(ctx context.Context, source rows.Source) (*rows.Report, error) {
	l.total.source, l.recent.source = source, source
	// A new schema of a topic may put its columns before the derived ones.
	current, err := newPlan(ctx, source, l.total.Spec, l.total.query)
	if err != nil {
		return nil, err
	}
	query := current.query
	if len(query.Numbers) > 0 {
		// Left to find the conventions itself, a fold might start again, and count rows twice.
		report, err := rows.Scan(ctx, source, rows.Query{Numbers: query.Numbers})
		if err != nil {
			return nil, err
		}
		query.Conventions = report.Conventions
	}
	_, report, err := rows.Fold(ctx, source, query, func() bothStates { return bothStates{l} })
	return report, err
}

type bothStates struct{ *Live }

func (b bothStates) Add(batch *rows.Batch) error {
	return cmp.Or(b.total.Add(batch), b.recent.Add(batch))
}

// Table returns the totals. Its sketches go on changing with each Add.
func (l *Live) Table() *Table { return l.total.table(l.total.Keys) }

// Recent returns the sketch of a group's rows in this interval, or nil unless the column is an
// HLL or a theta sketch.
func (l *Live) Recent(key []string, column int) Set {
	c := l.total.Columns[column]
	at := slices.Index(l.recent.Columns, c)
	if at < 0 {
		return nil
	}
	if id := l.recent.index.Find([]byte(keys.Join(key))); id >= 0 {
		return l.recent.list[id].Sketches[at].(Set)
	}
	return must(New(c.Kind, c.Size)).(Set)
}

// EndInterval starts the next interval, in which each [Bloom.New] also counts from zero.
func (l *Live) EndInterval() {
	all := l.total.plan
	p := &plan{Spec: Spec{Keys: all.Keys, MaxBytes: all.MaxBytes}, source: all.source}
	for i, column := range all.Columns {
		if column.Kind == KindHLL || column.Kind == KindTheta {
			p.Columns, p.ids = append(p.Columns, column), append(p.ids, all.ids[i])
		}
	}
	l.recent = p.newState()
	for _, group := range l.total.list {
		for _, sketch := range group.Sketches {
			if filter, ok := sketch.(*Bloom); ok {
				filter.New = 0
			}
		}
	}
}
