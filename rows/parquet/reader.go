package parquet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/parquet-go/parquet-go/format"

	"example.com/strata/internal/base/table"
	"example.com/strata/rows/files"
	"example.com/strata/rows/parquet/internal/pages"
)

// A reader reads row groups. It opens a column only once something asks for it.
type reader struct {
	part *part
	feed *table.Feed
	view files.View
	// watched lists the fields whose pages go into the fingerprint. To hash the others would be
	// to read them, and the statistics do not depend on them.
	watched []int

	*buffers
	group  *format.RowGroup
	isOpen []bool
}

// buffers pass from the reader of one file to that of the next, since a lake has many small ones.
type buffers struct {
	chunk  table.ArrayChunk
	leaves []*pages.Column
}

var spareBuffers = sync.Pool{New: func() any { return &buffers{} }}

func (p *part) NewReader(feed *table.Feed, view files.View) files.Reader {
	r := &reader{part: p, feed: feed, view: view, watched: view.Fields(feed.Watched()), isOpen: make([]bool, len(p.columns))}
	r.buffers = spareBuffers.Get().(*buffers)
	for len(r.leaves) < len(p.leaves) {
		r.leaves = append(r.leaves, nil)
	}
	return r
}

func (r *reader) Close() {
	spareBuffers.Put(r.buffers)
	r.buffers = nil
}

// start returns the group's first row.
func (r *reader) start(split table.Split) int64 {
	r.group = &r.part.groups[split.Begin]
	clear(r.isOpen)
	r.chunk.Start(r.view.Types, r.view.Columns(r.open))
	return r.part.firstRows[split.Begin]
}

func (r *reader) open(field int) (table.ColumnReader, error) {
	n := r.part.columns[field]
	for leaf := n.firstLeaf; leaf < n.endLeaf; leaf++ {
		stored := &r.group.Columns[leaf]
		if stored.CryptoMetadata.Value != nil {
			return nil, fmt.Errorf("column %q: %w", n.Name, errEncrypted)
		}
		if stored.FilePath != "" {
			return nil, errors.New("the file only describes other files; name those")
		}
		if r.leaves[leaf] == nil {
			r.leaves[leaf] = &pages.Column{}
		}
		chunk := &pages.Chunk{File: r.part.file, FileSize: r.part.file.Size, Meta: &stored.MetaData, Hashed: slices.Contains(r.watched, field)}
		r.leaves[leaf].Open(&r.part.leaves[leaf], chunk, n.children != nil)
	}
	r.isOpen[field] = true
	if n.children != nil {
		column := slices.Index(r.view.Order, field)
		return newAssembler(n, &r.view.Types[column], r.leaves[n.firstLeaf:n.endLeaf]), nil
	}
	return r.leaves[n.firstLeaf], nil
}

// hash finishes the watched columns of the group, whose first row that is.
func (r *reader) hash(firstRow int64) (uint64, error) {
	total := table.Mix(r.part.footerHash, firstRow)
	for _, field := range r.watched {
		if !r.isOpen[field] {
			if _, err := r.open(field); err != nil {
				return 0, r.feed.ErrorAt(firstRow, err)
			}
		}
		n := r.part.columns[field]
		for _, leaf := range r.leaves[n.firstLeaf:n.endLeaf] {
			hash, err := leaf.Hash()
			if err != nil {
				return 0, r.feed.ErrorAt(firstRow, err)
			}
			total += hash
		}
	}
	return total, nil
}

func (r *reader) Read(_ context.Context, split table.Split) error {
	firstRow := r.start(split)
	position, err := r.feed.TakePositions(r.group.NumRows)
	if err != nil {
		return err
	}
	if !r.part.mayMatch(r.feed, &r.view, int(split.Begin)) {
		r.feed.Exclude(r.group.NumRows)
		r.feed.AddFingerprint(table.Mix(r.part.footerHash, firstRow))
		return nil
	}
	if err := r.chunk.Emit(r.feed, int(r.group.NumRows), position, firstRow); err != nil {
		return err
	}
	hash, err := r.hash(firstRow)
	r.feed.AddFingerprint(hash)
	r.feed.Remember(hash)
	return err
}

func (r *reader) Fetch(split table.Split, memo any, rows []int, visit func(table.Chunk, int)) error {
	firstRow := r.start(split)
	if err := r.chunk.Visit(r.feed, rows, firstRow, visit); err != nil {
		return err
	}
	hash, err := r.hash(firstRow)
	if err == nil && hash != memo.(uint64) {
		return r.part.file.ChangedError()
	}
	return err
}
