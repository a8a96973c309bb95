package table

// An Index remembers where a fold found the rows of a source, so that some can be read again
// without the rest.
type Index struct {
	source Source
	query  Query
	splits []indexedSplit
	// fewestWorkers is what a [Distant] source asks for.
	fewestWorkers int
}

type indexedSplit struct {
	firstRow int64
	// memo is the reader's own note on the split.
	memo any
}

// A Fetcher is a [Reader] that can read single rows. Its positions count the rows.
type Fetcher interface {
	// Fetch passes some rows of a split to visit. They are counted from its start, and rise. It
	// fails with [ErrChanged] if they are not as they were when it wrote the memo.
	Fetch(split Split, memo any, rows []int, visit func(chunk Chunk, row int)) error
}

// A Distant [Fetcher] mostly waits for a network, and so wants more workers than there are processors.
type Distant interface {
	FetchWorkers() int
}

// maxIndexedSplits bounds an index to about 64 MB.
const maxIndexedSplits = 1 << 20

// NewIndex returns an index that a fold with q will fill, or nil if the source can have none.
func NewIndex(source Source, q *Query) *Index {
	reader := source.NewReader(newSink(newFold(source, Query{}, Stretch{}), nil))
	defer reader.Close()
	if _, ok := reader.(Fetcher); !ok || source.SplitCount() > maxIndexedSplits {
		return nil
	}
	q.index = &Index{source: source, query: Query{Key: q.Key, Numbers: q.Numbers, Sparse: true}, splits: make([]indexedSplit, source.SplitCount())}
	if distant, ok := reader.(Distant); ok {
		q.index.fewestWorkers = distant.FetchWorkers()
	}
	return q.index
}

// IndexedSplits returns how many splits the fold's index has, or 0 if it has none.
func (f *Feed) IndexedSplits() int {
	if index := f.fold.query.index; index != nil {
		return len(index.splits)
	}
	return 0
}

// Remember keeps a memo on the current split, for [Fetcher.Fetch].
func (f *Feed) Remember(memo any) {
	if index := f.fold.query.index; index != nil {
		index.splits[f.index].memo = memo
	}
}
