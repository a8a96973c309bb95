package files

import (
	"context"
	"slices"

	"github.com/zeebo/xxh3"

	"example.com/strata/internal/base/store"
	"example.com/strata/internal/base/table"
)

// A reader hands each split to the reader of its part.
type reader struct {
	table   *Table
	feed    *table.Feed
	part    int
	current Reader
	loan    *loan
	// lookout is nil without objects.
	lookout *lookout
}

func (r *reader) of(part int) Reader {
	if r.current == nil || part != r.part {
		r.Close()
		m := &r.table.members[part]
		r.loan = m.file.keepOpen()
		view := r.table.viewOf(m)
		if m.isColumnar() {
			view.lookout = r.lookout
		}
		r.part, r.current = part, m.part.NewReader(r.feed, view)
	}
	return r.current
}

func (r *reader) Read(ctx context.Context, split table.Split) error {
	if split == r.table.Split(r.table.firstSplit[split.Part]) {
		r.enter(split.Part)
	}
	if r.lookout != nil {
		r.lookout.advance(r.table.indexOf(split))
	}
	return r.of(split.Part).Read(ctx, split)
}

// enter shows the fold what a file's path adds to its rows, which is not in their bytes.
func (r *reader) enter(part int) {
	if r.table.firstSplit[part] == 0 && r.feed.Infers() {
		r.observeSkipped()
	}
	for column, constant := range r.table.members[part].constants {
		if constant != nil && len(constant.Text) > 0 {
			name := r.table.schema.Columns[column]
			r.feed.AddFingerprint(table.Mix(xxh3.HashString(name+"="+string(constant.Text)), int64(part)))
			r.feed.ObserveConstant(name, constant.Text)
		}
	}
}

func (r *reader) Fetch(split table.Split, memo any, rows []int, visit func(table.Chunk, int)) error {
	if r.lookout != nil && r.table.members[split.Part].isColumnar() {
		defer r.lookout.reserve(split)()
		defer r.Close() // So many workers cannot each keep their buffers.
	}
	return r.of(split.Part).Fetch(split, memo, rows, visit)
}

// FetchWorkers implements [table.Distant].
func (r *reader) FetchWorkers() int {
	// The other formats fetch whole blocks, of which so many might not fit in memory.
	if r.lookout == nil || !slices.Contains([]table.Format{table.CSV, table.JSONLines, table.Parquet}, r.table.schema.Format) {
		return 0
	}
	return store.Requests
}

func (r *reader) Close() {
	if r.current != nil {
		r.current.Close()
		r.current = nil
	}
	if r.loan != nil {
		r.loan.end()
		r.loan = nil
	}
}
