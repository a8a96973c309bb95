package files

import (
	"bufio"
	"context"
	"io"
	"runtime"
	"sync"
	"sync/atomic"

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
// those of the paths last. One that a file lacks is null there.
func OpenEntries(ctx context.Context, entries []Entry, options table.Options, formats ...Format) (*Table, error) {
	if len(entries) == 0 {
		return nil, table.ErrNoRows
	}
	t := &Table{options: options, members: make([]member, len(entries)), spools: make([]spool, min(runtime.GOMAXPROCS(0), len(entries)))}
	errs := make([]error, len(entries))
	var next atomic.Int64
	var group sync.WaitGroup
	for worker := range t.spools {
		group.Go(func() {
			for i := int(next.Add(1)) - 1; i < len(entries); i = int(next.Add(1)) - 1 {
				m := &t.members[i]
				m.partitions = entries[i].Partitions
				m.file, errs[i] = openFile(ctx, &entries[i], options.Encoding, &t.spools[worker])
				if errs[i] != nil {
					m.file = &File{Name: entries[i].label()}
					continue
				}
				m.part, errs[i] = recognise(ctx, m.file, options, formats)
				if len(entries) > mostKeptOpen {
					m.file.release()
				}
			}
		})
	}
	group.Wait()
	return t.joinAll(errs)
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
