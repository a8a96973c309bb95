package rows

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sort"
	"strings"

	"golang.org/x/sync/errgroup"
)

// Files is one or more files read as one table.
type Files struct {
	schema     Schema
	options    Options
	files      []*file
	splitBytes int64
	firstSplit []int // for each file, and one more for the total
}

type file struct {
	name   string
	handle *os.File
	// size is where the rows end.
	size int64
	// opened is the state of a file that is read in place, and nil for a decoded copy.
	opened os.FileInfo

	schema     Schema
	dataStart  int64
	headerLine int
	dialect    dialect
	parquet    *parquetFile

	lines lineCounter
}

// Open opens files as one table. A path may be a glob, or "-" for standard input. Pipes,
// compressed files and encodings other than UTF-8 are decoded into temporary files first.
// Columns are matched by name, and come in the order of the first file.
func Open(ctx context.Context, paths []string, options Options) (_ *Files, err error) {
	if paths, err = Expand(paths); err != nil {
		return nil, err
	}
	f := &Files{options: options, splitBytes: cmp.Or(options.SplitBytes, defaultSplitBytes)}
	defer func() {
		if err != nil {
			f.Close()
		}
	}()
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	errs := make([]error, len(paths))
	for i, path := range paths {
		part := &file{name: path}
		f.files = append(f.files, part)
		group.Go(func() error {
			errs[i] = part.open(ctx, options)
			return nil
		})
	}
	_ = group.Wait()
	f.firstSplit = []int{0}
	for i, part := range f.files {
		if errs[i] == nil {
			errs[i] = f.join(part)
		}
		if errs[i] != nil {
			return nil, fmt.Errorf("%s: %w", part.name, withoutPath(errs[i]))
		}
		f.firstSplit = append(f.firstSplit, f.firstSplit[i]+f.splitsOf(part))
	}
	if f.schema.Format == "" {
		return nil, fmt.Errorf("%s: %w", f.files[0].name, ErrNoRows)
	}
	return f, f.schema.Name(options.Columns)
}

func withoutPath(err error) error {
	if pathError := (*os.PathError)(nil); errors.As(err, &pathError) && pathError.Op == "open" && err.Error() == pathError.Error() {
		return pathError.Err
	}
	return err
}

// Expand replaces each glob that is not itself a file's name by the files that it matches.
// It refuses a file that is named twice, since its rows would count double.
func Expand(patterns []string) (paths []string, err error) {
	if len(patterns) == 0 {
		return nil, errors.New("no input file")
	}
	for _, pattern := range patterns {
		if _, err := os.Lstat(pattern); err == nil || !strings.ContainsAny(pattern, "*?[") {
			paths = append(paths, pattern)
		} else if matches, _ := filepath.Glob(pattern); len(matches) > 0 {
			paths = append(paths, matches...)
		} else {
			return nil, fmt.Errorf("%s: no file matches", pattern)
		}
	}
	seen := map[string]bool{}
	for _, path := range paths {
		absolute, _ := filepath.Abs(path)
		if seen[absolute] {
			return nil, fmt.Errorf("%s is named twice", path)
		}
		seen[absolute] = true
	}
	return paths, nil
}

// join checks a file against those before it. An empty file joins any table.
func (f *Files) join(part *file) (err error) {
	switch {
	case part.schema.Format == "":
		return nil
	case f.schema.Format == "":
		f.schema = part.schema
		return nil
	case part.schema.Format != f.schema.Format:
		return fmt.Errorf("it is %s, but the files before it are %s", part.schema.Format, f.schema.Format)
	case f.schema.Format == JSONLines:
		return nil
	}
	f.schema.Hint = f.schema.Hint.Merge(part.schema.Hint)
	if part.dialect.order, err = MatchColumns(f.schema.Columns, part.schema.Columns); err != nil {
		return fmt.Errorf("its columns differ from those of %s: %w", f.files[0].name, err)
	}
	return nil
}

// Arrange puts the columns in the order of names, if those are the same columns. For JSON Lines, a
// fold must have found them all.
func (f *Files) Arrange(names []string) {
	order, err := MatchColumns(names, f.schema.Columns)
	if err != nil {
		return
	}
	f.schema.Columns = slices.Clone(names)
	for _, part := range f.files {
		if before := slices.Clone(part.dialect.order); before != nil {
			for column, from := range order {
				part.dialect.order[column] = before[from]
			}
		}
	}
}

func (f *Files) splitsOf(part *file) int {
	if part.parquet != nil {
		return len(part.parquet.firstRows) - 1
	}
	return int((part.size - part.dataStart + f.splitBytes - 1) / f.splitBytes)
}

// Close releases the files and removes temporary copies.
func (f *Files) Close() {
	for _, part := range f.files {
		part.close()
	}
}

// Schema implements [Source].
func (f *Files) Schema() *Schema { return &f.schema }

// SplitCount implements [Source].
func (f *Files) SplitCount() int { return f.firstSplit[len(f.files)] }

// Split implements [Source]. Splits count bytes of text, and row groups of Parquet.
func (f *Files) Split(index int) Split {
	part := sort.SearchInts(f.firstSplit, index+1) - 1
	nth, file := int64(index-f.firstSplit[part]), f.files[part]
	if file.parquet != nil {
		return Split{part, nth, nth + 1}
	}
	begin := file.dataStart + nth*f.splitBytes
	return Split{part, begin, min(begin+f.splitBytes, file.size)}
}

// NewReader implements [Source].
func (f *Files) NewReader(sink *Sink) Reader { return f.newReader(sink) }

// A fileReader needs no sink to fetch rows.
type fileReader interface {
	Reader
	fetcher
}

func (f *Files) newReader(sink *Sink) fileReader {
	if f.schema.Format == Parquet {
		return &parquetReader{files: f, sink: sink}
	}
	return &textReader{files: f, sink: sink}
}

// Check implements [Source]. It refuses a file that was written to since it was opened.
func (f *Files) Check(*Report) error {
	for _, part := range f.files {
		if part.opened == nil {
			continue
		}
		now, err := os.Stat(part.name)
		if err != nil || !os.SameFile(now, part.opened) || now.Size() != part.opened.Size() || !now.ModTime().Equal(part.opened.ModTime()) {
			return part.changedError()
		}
	}
	return nil
}

// ErrChanged says that an input is not what it was when first read.
var ErrChanged = errors.New("the input changed")

func (f *file) changedError() error {
	return fmt.Errorf("%s: %w while it was being read; run again when nothing writes to it", f.name, ErrChanged)
}

// Describe implements [Source].
func (f *Files) Describe(place Place) string {
	part := f.files[place.Part]
	if part.parquet != nil {
		return fmt.Sprintf("%s, row %d", part.name, place.Offset+1)
	}
	return fmt.Sprintf("%s, line %d", part.name, part.lines.lineAt(part.handle, place.Offset))
}

// Names returns the files' names.
func (f *Files) Names() (names []string) {
	for _, part := range f.files {
		names = append(names, part.name)
	}
	return names
}

// Decisions says, for people, how the files are read. Files that are read alike share an entry.
func (f *Files) Decisions() (decisions []string) {
	for _, part := range f.files {
		var decision string
		switch part.schema.Format {
		case JSONLines:
			decision = "JSON Lines"
		case Parquet:
			decision = "Parquet"
		case CSV:
			decision = fmt.Sprintf("CSV, delimiter %q, header on line %d", part.dialect.delimiter, part.headerLine)
			if part.headerLine == 0 {
				decision = fmt.Sprintf("CSV, delimiter %q, no header", part.dialect.delimiter)
			}
		}
		if decision != "" && !slices.Contains(decisions, decision) {
			decisions = append(decisions, decision)
		}
	}
	return decisions
}
