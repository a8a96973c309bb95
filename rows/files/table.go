package files

import (
	"cmp"
	"fmt"
	"slices"
	"sort"

	"golang.org/x/sync/semaphore"

	"example.com/strata/internal/base/store"
	"example.com/strata/internal/base/table"
)

// A Table is one or more files read as one source.
type Table struct {
	schema  table.Schema
	options table.Options
	// entries are all that were asked for, and skipped those of them that are no members.
	entries, skipped []Entry
	// first names the file that gave the columns.
	first      string
	members    []member
	spools     []spool
	firstSplit []int // for each member, and one more for the total
	// gaps has the columns that some files lack, by name.
	gaps map[string]Gap
	// These are nil without objects. Fetching counts the bytes of splits whose rows are being fetched.
	cache    *store.Cache
	fetching *semaphore.Weighted
}

type member struct {
	file *File
	// part is nil for a file without rows.
	part       Part
	partitions []Partition
	// These are those of its [View].
	order     []int
	constants []*Constant
}

// Close releases the files and removes temporary copies.
func (t *Table) Close() {
	for _, m := range t.members {
		m.file.release()
	}
	for i := range t.spools {
		t.spools[i].close()
	}
	if t.cache != nil {
		t.cache.Close()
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
	r := &reader{table: t, feed: table.FeedOf(sink)}
	if t.cache != nil {
		r.lookout = t.newLookout(r.feed)
	}
	return r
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
		m := &t.members[i]
		if m.constants != nil {
			// JSON may have brought more columns since.
			m.constants = append(m.constants, make([]*Constant, len(order)-len(m.constants))...)
		}
		m.order, m.constants = rearranged(m.order, order), rearranged(m.constants, order)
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

// Reopening returns the arguments with which [OpenEntries] gives the same table on another machine
// that has the same files. They can be sent as JSON.
func (t *Table) Reopening() (entries []Entry, options table.Options, err error) {
	for _, m := range t.members {
		if m.file.opened == nil && m.file.object == nil {
			return nil, options, fmt.Errorf("%s must be decoded as a whole, so a cluster cannot share it out; store it as plain UTF-8 or Parquet, or load it into a topic", m.file.Name)
		}
	}
	for _, entry := range t.entries {
		entry, err := entry.portable()
		if err != nil {
			return nil, options, err
		}
		entries = append(entries, entry)
	}
	options = t.options
	// The files are open, so they have no totals to refuse, and the search need not be repeated.
	options.Totals = cmp.Or(options.Totals, table.KeepTotals)
	return entries, options, nil
}
