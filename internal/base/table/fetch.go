package table

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"example.com/strata/internal/base/parallel"
)

// Fetch returns the rows at some of the fold's [Batch.Positions], as [Batch.AppendKept] writes
// them. It fails with [ErrChanged] if a file was written to since. Of the query, it takes
// Workers and Progress.
func (x *Index) Fetch(ctx context.Context, positions []int64, q Query) ([][]byte, error) {
	wanted := x.bySplit(positions)
	texts := make([][]byte, len(positions))
	group, ctx := errgroup.WithContext(ctx)
	var next atomic.Int64
	for range min(max(parallel.Workers(q.Workers), x.fewestWorkers), len(wanted)) {
		group.Go(func() error {
			sink := newSink(newFold(x.source, x.query, Stretch{}), nil)
			reader := x.source.NewReader(sink)
			defer reader.Close()
			worker := fetchWorker{Index: x, feed: FeedOf(sink), fetcher: reader.(Fetcher), positions: positions, texts: texts}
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
	return texts, x.source.Check(&Report{})
}

// bySplit lists for each split the indexes of the positions that lie in it.
func (x *Index) bySplit(positions []int64) [][]int {
	firstRows, splits := make([]int64, len(x.splits)), make([]int32, len(positions))
	for split := range firstRows {
		firstRows[split] = x.splits[split].firstRow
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
	feed      *Feed
	fetcher   Fetcher
	positions []int64
	texts     [][]byte

	frame      Frame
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
		w.rows = append(w.rows, int(w.positions[i]-w.splits[split].firstRow))
	}
	w.feed.split = w.source.Split(split)
	return w.fetcher.Fetch(w.feed.split, w.splits[split].memo, w.rows, func(chunk Chunk, row int) {
		w.frame.Chunk = chunk
		if w.feed.deriver != nil {
			w.feed.batcher.batch.rows = selection{frame: &w.frame, from: row, count: 1}
			w.feed.deriver.start(w.feed.batcher.batch.rows)
		}
		w.text = appendKept(w.text[:0], w.feed.schema, &w.frame, row)
		if len(w.text) > cap(w.kept) {
			w.kept = make([]byte, 0, max(len(w.text), 64<<10))
		}
		size := len(w.text)
		w.texts[indexes[0]] = append(w.kept[:0:size], w.text...)
		w.kept, indexes = w.kept[size:size], indexes[1:]
	})
}
