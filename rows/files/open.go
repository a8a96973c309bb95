package files

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"example.com/strata/internal/base/store"
	"example.com/strata/internal/base/table"
)

// mostKeptOpen leaves room under the usual limit of 1,024 open files. Beyond so many, each file
// is opened anew for each read.
const mostKeptOpen = 128

// Open opens files as one table: it is [List] and then [OpenEntries].
func Open(ctx context.Context, paths []string, options table.Options, formats ...Format) (*Table, error) {
	entries, err := List(ctx, paths, options)
	if err != nil {
		return nil, err
	}
	return OpenEntries(ctx, entries, options, formats...)
}

// OpenEntries opens some or all of a listing as one table, each file by the first of the formats
// that takes it. Pipes, compressed files and encodings other than UTF-8 are decoded into temporary
// files first. Columns are matched by name, and come in the order in which they are first met, with
// those of the paths last. One that a file lacks is null there. A file is left unopened if its
// path shows that no row of it passes the filter.
//
// Objects are downloaded as the table is read, which ctx must outlast.
func OpenEntries(ctx context.Context, entries []Entry, options table.Options, formats ...Format) (*Table, error) {
	if len(entries) == 0 {
		return nil, table.ErrNoRows
	}
	t := &Table{options: options, entries: slices.Clone(entries), members: make([]member, len(entries))}
	open := t.newOpener(ctx, formats)
	filter := newPathFilter(entries, options.Rules)
	wanted, others := filter.sort(entries)
	err := open(wanted)
	if err == nil && filter.isMisled(t.members) {
		err, others = open(others), nil
	}
	for _, i := range others {
		t.skipped = append(t.skipped, entries[i])
	}
	t.members = slices.DeleteFunc(t.members, func(m member) bool { return m.file == nil })
	if err != nil {
		t.Close()
		return nil, err
	}
	return t.joinAll(make([]error, len(t.members)))
}

// newOpener returns what opens the entries with some indexes, as the members with those.
func (t *Table) newOpener(ctx context.Context, formats []Format) func(indexes []int) error {
	workers, decoders := runtime.GOMAXPROCS(0), runtime.GOMAXPROCS(0)
	if slices.ContainsFunc(t.entries, func(entry Entry) bool { return store.IsURL(entry.Name) }) {
		const fewestDownloads = 8
		workers, decoders = max(workers, store.Requests), max(decoders, fewestDownloads)
		t.cache, t.fetching = store.NewCache(ctx, store.DefaultLimits), semaphore.NewWeighted(aheadBytes)
	}
	t.spools = make([]spool, min(decoders, len(t.entries)))
	copies := newSpools(t.spools)
	return func(indexes []int) error {
		return inOrder(len(indexes), workers, func(nth int) error {
			entry := &t.entries[indexes[nth]]
			if err := t.openMember(ctx, &t.members[indexes[nth]], entry, copies, formats); err != nil {
				return fmt.Errorf("%s: %w", entry.label(), err)
			}
			return nil
		})
	}
}

func (t *Table) openMember(ctx context.Context, m *member, entry *Entry, copies spools, formats []Format) error {
	if entry.decoded != nil {
		return t.openDecoded(ctx, m, entry, formats)
	}
	open := t.openFile
	if store.IsURL(entry.Name) && !entry.IsStream {
		open = t.openObject
	}
	file, err := open(ctx, entry, copies)
	if err != nil {
		return err
	}
	m.file, m.partitions = file, entry.Partitions
	m.part, err = recognise(ctx, file, t.options, formats)
	if len(t.members) > mostKeptOpen {
		file.release()
	}
	return err
}

// inOrder starts work on 0 to count-1 in that order, and on no more once one has failed. It
// returns the error of the lowest.
func inOrder(count, workers int, work func(i int) error) error {
	errs := make([]error, count)
	var next atomic.Int64
	var group sync.WaitGroup
	for range min(workers, count) {
		group.Go(func() {
			for i := int(next.Add(1)) - 1; i < count; i = int(next.Add(1)) - 1 {
				if errs[i] = work(i); errs[i] != nil {
					next.Store(int64(count))
				}
			}
		})
	}
	group.Wait()
	return cmp.Or(errs...)
}

// Read is [Open] for one stream, which it reads to its end.
func Read(ctx context.Context, r io.Reader, options table.Options, formats ...Format) (*Table, error) {
	const name = "the input"
	t := &Table{options: options, members: []member{{file: &File{Name: name}}}, spools: make([]spool, 1)}
	file, err := copyStream(ctx, name, bufio.NewReaderSize(r, sniffBytes), options.Encoding, &t.spools[0])
	if err == nil {
		t.members[0].file = file
		t.members[0].part, err = recognise(ctx, file, options, formats)
	}
	return t.joinAll([]error{err})
}

func recognise(ctx context.Context, file *File, options table.Options, formats []Format) (Part, error) {
	file.stopped = func() error { return context.Cause(ctx) }
	defer func() { file.stopped = nil }()
	for _, open := range formats {
		if part, err := open(file, options); part != nil || err != nil {
			return part, err
		}
	}
	return nil, nil
}
