package files

import (
	"context"
	"slices"
	"sort"

	"example.com/strata/internal/base/store"
	"example.com/strata/internal/base/table"
)

// A Range is the bytes of a file from Begin up to, but without, End.
type Range = store.Range

// A Columnar part can be read without some of its bytes.
type Columnar interface {
	// Ranges returns where some fields of a split are, and nothing if the fold will skip the split.
	Ranges(feed *table.Feed, view View, nth int, fields []int) []Range
}

func (m *member) isColumnar() bool {
	_, ok := m.part.(Columnar)
	return ok
}

// aheadBytes is how much is downloaded before a fold needs it.
const aheadBytes = 64 << 20

// A lookout has the bytes of objects downloaded before one worker gets to them. All workers ask for
// much the same bytes, which the cache downloads once.
type lookout struct {
	table *Table
	feed  *table.Feed
	// columns are those that the fold has needed so far.
	columns []int
	// takesSmallSplits asks for all columns of a small split in one request.
	takesSmallSplits bool
	// The splits from current on have been asked for, and have those sizes.
	current int
	sizes   []int64
	total   int64

	// view is that of the member viewed.
	view   View
	viewed *member
}

// smallSplitBytes take less time than the further requests for a split's other columns would.
const smallSplitBytes = 2 << 20

func (t *Table) newLookout(feed *table.Feed) *lookout {
	var size int64
	for _, m := range t.members {
		size += m.file.Size
	}
	// What the cache cannot keep until it is wanted would be downloaded twice.
	return &lookout{table: t, feed: feed, columns: feed.Columns(), takesSmallSplits: feed.Query().WantsRows && size <= store.DefaultLimits.Disk}
}

// indexOf is the inverse of [Table.Split].
func (t *Table) indexOf(split table.Split) int {
	first, part := t.firstSplit[split.Part], t.members[split.Part].part
	return first + sort.Search(part.SplitCount(), func(nth int) bool {
		begin, _ := part.Split(nth)
		return begin >= split.Begin
	})
}

// advance asks for a split, and for those that follow.
func (l *lookout) advance(index int) {
	for ; l.current < index && len(l.sizes) > 0; l.current++ {
		l.total, l.sizes = l.total-l.sizes[0], l.sizes[1:]
	}
	l.current = index
	// Many small ranges would hold up the few that are needed first.
	const mostSplits = 1024
	for next := index + len(l.sizes); next < l.table.SplitCount() && l.total < aheadBytes && len(l.sizes) < mostSplits; next++ {
		m, ranges, size := l.rangesOf(next)
		prefetch(m, ranges)
		l.sizes, l.total = append(l.sizes, size), l.total+size
	}
}

// need is told each column that a split opens. One that the query does not name means that whole
// rows are wanted.
func (l *lookout) need(column int) {
	if !slices.Contains(l.columns, column) {
		l.columns, l.sizes, l.total = l.allColumns(), nil, 0
		l.advance(l.current)
	}
}

func (l *lookout) allColumns() (columns []int) {
	for column := range l.feed.Schema().Columns {
		columns = append(columns, column)
	}
	return columns
}

// rangesOf returns the bytes to download for a split, and how many of them are its own.
func (l *lookout) rangesOf(index int) (m *member, ranges []Range, size int64) {
	part := l.table.Split(index).Part
	m, nth := &l.table.members[part], index-l.table.firstSplit[part]
	if m.file.object == nil {
		return m, nil, 0
	}
	columnar, ok := m.part.(Columnar)
	if !ok {
		share := m.file.Size/int64(m.part.SplitCount()) + 1
		begin, end := int64(nth)*share, int64(nth+1)*share
		return m, []Range{{Begin: begin / store.PieceBytes * store.PieceBytes, End: (end/store.PieceBytes + 1) * store.PieceBytes}}, share
	}
	if l.viewed != m {
		l.view, l.viewed = l.table.viewOf(m), m
	}
	if l.takesSmallSplits {
		if ranges, size = joinRanges(columnar.Ranges(l.feed, l.view, nth, l.view.Fields(l.allColumns()))); size <= smallSplitBytes {
			return m, ranges, size
		}
	}
	ranges, size = joinRanges(columnar.Ranges(l.feed, l.view, nth, l.view.Fields(l.columns)))
	return m, ranges, size
}

// joinRanges makes one range of those that touch, and counts the bytes.
func joinRanges(parts []Range) (ranges []Range, size int64) {
	for _, next := range parts {
		size += next.End - next.Begin
		if last := len(ranges) - 1; last >= 0 && ranges[last].End == next.Begin {
			ranges[last].End = next.End
		} else {
			ranges = append(ranges, next)
		}
	}
	return ranges, size
}

// prefetch leaves the rest of a very large split to be downloaded as it is read.
func prefetch(m *member, ranges []Range) {
	left := int64(aheadBytes)
	for _, part := range ranges {
		part.End = min(part.End, part.Begin+left)
		left -= max(part.End-part.Begin, 0)
		m.file.object.Prefetch(part)
	}
}

// reserve asks for all columns of a split from which some rows are fetched. Many workers fetch at
// once, so it waits until there is room for them.
func (l *lookout) reserve(split table.Split) (release func()) {
	l.columns = l.allColumns()
	m, ranges, size := l.rangesOf(l.table.indexOf(split))
	size = min(max(size, 0), aheadBytes)
	_ = l.table.fetching.Acquire(context.Background(), size) // The holders end with the cache's context.
	prefetch(m, ranges)
	return func() { l.table.fetching.Release(size) }
}
