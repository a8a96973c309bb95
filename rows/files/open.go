package files

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"example.com/strata/internal/base/fault"
	"example.com/strata/internal/base/table"
	"example.com/strata/internal/base/value"
)

// mostKeptOpen leaves room under the usual limit of 1,024 open files. Beyond so many, each file
// is opened anew for each read.
const mostKeptOpen = 128

// Open opens files as one table, each by the first of the formats that takes it. A path may be a
// glob, or "-" for standard input. Pipes, compressed files and encodings other than UTF-8 are
// decoded into temporary files first. Columns are matched by name, and come in the order of the
// first file.
func Open(ctx context.Context, paths []string, options table.Options, formats ...Format) (*Table, error) {
	paths, err := Expand(paths)
	if err != nil {
		return nil, err
	}
	t := &Table{options: options, members: make([]member, len(paths)), spools: make([]spool, min(runtime.GOMAXPROCS(0), len(paths)))}
	errs := make([]error, len(paths))
	var next atomic.Int64
	var group sync.WaitGroup
	for worker := range t.spools {
		group.Go(func() {
			for i := int(next.Add(1)) - 1; i < len(paths); i = int(next.Add(1)) - 1 {
				m := &t.members[i]
				m.file, errs[i] = openFile(ctx, paths[i], options.Encoding, &t.spools[worker])
				if errs[i] != nil {
					m.file = &File{Name: paths[i]}
					continue
				}
				m.part, errs[i] = recognise(ctx, m.file, options, formats)
				if len(paths) > mostKeptOpen {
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

// joinAll reports the first of the members' errors, or of their disagreements.
func (t *Table) joinAll(errs []error) (_ *Table, err error) {
	defer func() {
		if err != nil {
			t.Close()
		}
	}()
	t.firstSplit = []int{0}
	for i := range t.members {
		m, splits := &t.members[i], 0
		if errs[i] == nil && m.part != nil {
			errs[i], splits = t.join(m), m.part.SplitCount()
		}
		if errs[i] != nil {
			return nil, fmt.Errorf("%s: %w", m.file.Name, errs[i])
		}
		t.firstSplit = append(t.firstSplit, t.firstSplit[i]+splits)
	}
	if t.schema.Format == "" {
		return nil, fmt.Errorf("%s: %w", t.members[0].file.Name, table.ErrNoRows)
	}
	return t, t.schema.Name(t.options.Columns)
}

// join checks a file against those before it.
func (t *Table) join(m *member) (err error) {
	own := m.part.Schema()
	if t.schema.Format == "" {
		t.schema, t.first = *own, m.file.Name
		t.schema.Types = slices.Clone(own.Types)
	}
	if own.Format != t.schema.Format {
		return fmt.Errorf("it is %s, but the files before it are %s", own.Format, t.schema.Format)
	}
	if own.MayGrow() {
		return nil
	}
	t.schema.Hint = t.schema.Hint.Merge(own.Hint)
	if m.order, err = table.MatchColumns(t.schema.Columns, own.Columns); err != nil {
		return fmt.Errorf("its columns differ from those of %s: %w", t.first, err)
	}
	for column := range t.schema.Types {
		if err := t.widen(column, own.Types[m.order[column]].Type); err != nil {
			return err
		}
	}
	return nil
}

// widen makes room in a column for one more file's type. Only the user can settle a conflict.
func (t *Table) widen(column int, own value.Type) error {
	before := t.schema.Types[column].Type
	wide, ok := value.Widen(before, own)
	if !ok {
		isGiven := false
		for name := range t.options.Types {
			found, err := t.schema.Find(name)
			isGiven = isGiven || err == nil && found == column
		}
		if !isGiven {
			return fault.New(fault.Types, "its column %q is %s, but %s in the files before it", t.schema.Columns[column], own, before)
		}
		wide = value.TextType
	}
	t.schema.Types[column].Type = wide
	return nil
}
