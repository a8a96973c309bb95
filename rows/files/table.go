package files

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"sort"

	"example.com/strata/internal/base/table"
	"example.com/strata/internal/base/value"
)

// A Table is one or more files read as one source.
type Table struct {
	schema  table.Schema
	options table.Options
	// first names the file that gave the columns.
	first      string
	members    []member
	spools     []spool
	firstSplit []int // for each member, and one more for the total
}

type member struct {
	file *File
	// part is nil for a file without rows.
	part  Part
	order []int
}

// Close releases the files and removes temporary copies.
func (t *Table) Close() {
	for _, m := range t.members {
		m.file.release()
	}
	for i := range t.spools {
		t.spools[i].close()
	}
}

// Schema implements rows.Source.
func (t *Table) Schema() *table.Schema { return &t.schema }

// SplitCount implements rows.Source.
func (t *Table) SplitCount() int { return t.firstSplit[len(t.members)] }

// Split implements rows.Source.
func (t *Table) Split(index int) table.Split {
	at := sort.SearchInts(t.firstSplit, index+1) - 1
	begin, end := t.members[at].part.Split(index - t.firstSplit[at])
	return table.Split{Part: at, Begin: begin, End: end}
}

// Describe implements rows.Source.
func (t *Table) Describe(place table.Place) string {
	m := &t.members[place.Part]
	return m.file.Name + ", " + m.part.Describe(place.Offset)
}

// Check implements rows.Source. It refuses a file that was written to since it was opened.
func (t *Table) Check(*table.Report) error {
	for _, m := range t.members {
		if err := m.file.check(); err != nil {
			return err
		}
	}
	return nil
}

// NewReader implements rows.Source.
func (t *Table) NewReader(sink *table.Sink) table.Reader {
	return &reader{table: t, feed: table.FeedOf(sink)}
}

// A reader hands each split to the reader of its part.
type reader struct {
	table   *Table
	feed    *table.Feed
	part    int
	current Reader
}

func (r *reader) of(part int) Reader {
	if r.current == nil || part != r.part {
		r.Close()
		m := &r.table.members[part]
		r.part, r.current = part, m.part.NewReader(r.feed, r.table.viewOf(m))
	}
	return r.current
}

func (t *Table) viewOf(m *member) View {
	view := View{Order: m.order}
	for column := range m.part.Schema().Types {
		own := m.part.Schema().Types[m.order[column]].Type
		if t.schema.Types != nil {
			if wide, ok := value.Widen(t.schema.Types[column].Type, own); ok {
				own = wide
			}
		}
		view.Types = append(view.Types, own)
	}
	return view
}

func (r *reader) Read(ctx context.Context, split table.Split) error {
	return r.of(split.Part).Read(ctx, split)
}

func (r *reader) Fetch(split table.Split, memo any, rows []int, visit func(table.Chunk, int)) error {
	return r.of(split.Part).Fetch(split, memo, rows, visit)
}

func (r *reader) Close() {
	if r.current != nil {
		r.current.Close()
	}
}

// Arrange puts the columns in the order of names, if those are the same columns. For JSON Lines, a
// fold must have found them all.
func (t *Table) Arrange(names []string) {
	order, err := table.MatchColumns(names, t.schema.Columns)
	if err != nil {
		return
	}
	t.schema.Columns, t.schema.Types = slices.Clone(names), rearranged(t.schema.Types, order)
	for i := range t.members {
		t.members[i].order = rearranged(t.members[i].order, order)
	}
}

func rearranged[T any](items []T, order []int) (arranged []T) {
	for i := range items {
		arranged = append(arranged, items[order[i]])
	}
	return arranged
}

// Names returns the files' names.
func (t *Table) Names() (names []string) {
	for _, m := range t.members {
		names = append(names, m.file.Name)
	}
	return names
}

// Layouts says, for people, how the files are read. Files that are read alike share an entry.
func (t *Table) Layouts() (layouts []string) {
	for _, m := range t.members {
		if m.part != nil && !slices.Contains(layouts, m.part.Layout()) {
			layouts = append(layouts, m.part.Layout())
		}
	}
	return layouts
}

// Reopening returns the arguments with which [Open] gives the same table on another machine
// that has the same files.
func (t *Table) Reopening() (paths []string, options table.Options, err error) {
	for _, m := range t.members {
		if m.file.opened == nil {
			return nil, options, fmt.Errorf("%s must be decoded as a whole, so a cluster cannot share it out; store it as plain UTF-8 or Parquet, or load it into a topic", m.file.Name)
		}
		path, err := filepath.Abs(m.file.Name)
		if err != nil {
			return nil, options, err
		}
		paths = append(paths, path)
	}
	options = t.options
	// The files are open, so they have no totals to refuse, and the search need not be repeated.
	options.Totals = cmp.Or(options.Totals, table.KeepTotals)
	return paths, options, nil
}
