package rows

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"

	"example.com/strata/internal/base/parallel"
)

// A fetcher reads single rows for one worker.
type fetcher interface {
	// fetch passes some rows of a split to visit. They are counted from its start, and rise.
	fetch(ctx context.Context, split Split, indexed *indexedSplit, rows []int, visit func(t table, row int)) error
}

// Fetch returns the rows at some of the fold's [Batch.Positions], as [Batch.AppendRow] writes
// them. It fails with [ErrChanged] if a file was written to since. Of the query, it takes
// Workers and Progress.
func (x *Index) Fetch(ctx context.Context, positions []int64, q Query) ([][]byte, error) {
	wanted := x.bySplit(positions)
	texts := make([][]byte, len(positions))
	group, ctx := errgroup.WithContext(ctx)
	var next atomic.Int64
	for range min(parallel.Workers(q.Workers), len(wanted)) {
		group.Go(func() error {
			worker := fetchWorker{Index: x, fetcher: x.files.newReader(nil), positions: positions, texts: texts}
			for split := int(next.Add(1)) - 1; split < len(wanted); split = int(next.Add(1)) - 1 {
				if err := worker.fetchSplit(ctx, split, wanted[split]); err != nil {
					return err
				}
				if q.Progress != nil {
					q.Progress(float64(split+1) / float64(len(wanted)))
				}
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return texts, x.files.Check(nil)
}

// bySplit lists for each split the indexes of the positions that lie in it.
func (x *Index) bySplit(positions []int64) [][]int {
	firstRows, splits := make([]int64, len(x.splits)), make([]int32, len(positions))
	for split := range firstRows {
		firstRows[split] = x.splits[split].start.Row
	}
	parallel.Ranges(len(positions), func(from, to int) {
		for i := from; i < to; i++ {
			// A binary search without branches, which would all be mispredicted.
			at := 0
			for size := len(firstRows); size > 1; size -= size / 2 {
				at += size / 2 &^ int((positions[i]-firstRows[at+size/2])>>63)
			}
			splits[i] = int32(at)
		}
	})
	counts, wanted, memory := make([]int, len(x.splits)), make([][]int, len(x.splits)), make([]int, len(positions))
	for _, split := range splits {
		counts[split]++
	}
	for split, count := range counts {
		wanted[split], memory = memory[:0], memory[count:]
	}
	for i, split := range splits {
		wanted[split] = append(wanted[split], i)
	}
	return wanted
}

type fetchWorker struct {
	*Index
	fetcher   fetcher
	positions []int64
	texts     [][]byte

	rows       []int
	text, kept []byte
}

// fetchSplit sets the texts with those indexes.
func (w *fetchWorker) fetchSplit(ctx context.Context, split int, indexes []int) error {
	if len(indexes) == 0 || ctx.Err() != nil {
		return context.Cause(ctx)
	}
	slices.SortFunc(indexes, func(a, b int) int { return cmp.Compare(w.positions[a], w.positions[b]) })
	w.rows = w.rows[:0]
	for _, i := range indexes {
		w.rows = append(w.rows, int(w.positions[i]-w.splits[split].start.Row))
	}
	return w.fetcher.fetch(ctx, w.files.Split(split), &w.splits[split], w.rows, func(t table, row int) {
		w.text = t.appendRow(w.text[:0], row)
		if len(w.text) > cap(w.kept) {
			w.kept = make([]byte, 0, max(len(w.text), 64<<10))
		}
		size := len(w.text)
		w.texts[indexes[0]], w.kept, indexes = append(w.kept[:0:size], w.text...), w.kept[size:size], indexes[1:]
	})
}

// A gap of up to bridgedBytes takes less time to read than another call would.
const bridgedBytes = 16 << 10

func (r *textReader) fetch(_ context.Context, split Split, indexed *indexedSplit, rows []int, visit func(t table, row int)) error {
	r.use(r.files.files[split.Part])
	loaded, scanned := int64(-1), int64(-1)
	for i, row := range rows {
		begin, end := indexed.bounds(row)
		if end > loaded {
			loaded = end
			for _, later := range rows[i+1:] {
				nextBegin, nextEnd := indexed.bounds(later)
				if nextBegin > loaded+bridgedBytes {
					break
				}
				loaded = nextEnd
			}
			if err := r.load(begin, loaded); err != nil {
				return err
			}
		}
		if begin != scanned {
			text := r.buffer[begin-r.base : end-r.base]
			if scanned = begin; uint32(xxh3.Hash(text)) != indexed.segments[row/indexed.segmentRows].hash {
				return r.file.changedError()
			}
			r.table.scan(text, len(text))
		}
		visit(r.table, row%indexed.segmentRows)
	}
	return nil
}
