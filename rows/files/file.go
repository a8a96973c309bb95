package files

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/strata/internal/base/store"
)

// A File is the bytes of one input, without compression and, if they are text, in UTF-8.
type File struct {
	Name string
	Size int64
	// Stop is set for a piece of a long text, which leaves the rows that start there or later to the next.
	Stop int64

	// data is nil if the file is open only while it is read, through loan.
	data io.ReaderAt
	loan loan
	// opened is the state of a file that is read in place, and nil for a decoded copy.
	opened os.FileInfo
	// object is set for one that is downloaded as it is read.
	object *store.Reader
	// stopped is set while a format opens the file.
	stopped func() error
}

const (
	sniffBytes = 64 << 10
	magicBytes = 16
)

// openFile reads a plain file in place, and copies any other input to the spool.
func (t *Table) openFile(ctx context.Context, entry *Entry, copies spools) (*File, error) {
	encoding := t.options.Encoding
	if !entry.IsStream {
		handle, info, err := entry.openLocal()
		if err != nil {
			return nil, err
		}
		if isPlain(bufio.NewReaderSize(handle, magicBytes), encoding) {
			return &File{Name: entry.Name, Size: info.Size(), data: handle, opened: info}, nil
		}
		handle.Close()
	}
	return copies.copy(ctx, entry.label(), encoding, func() (io.ReadCloser, error) { return entry.Open(ctx) })
}

// spools are those that no stream is being copied to.
type spools chan *spool

func newSpools(all []spool) spools {
	free := make(spools, len(all))
	for i := range all {
		free <- &all[i]
	}
	return free
}

// copy opens a stream once a spool is free for it.
func (s spools) copy(ctx context.Context, name, encoding string, open func() (io.ReadCloser, error)) (*File, error) {
	copies := <-s
	defer func() { s <- copies }()
	raw, err := open()
	if err != nil {
		return nil, err
	}
	defer raw.Close() //nolint:errcheck // It was only read.
	return copyStream(ctx, name, bufio.NewReaderSize(raw, sniffBytes), encoding, copies)
}

func copyStream(ctx context.Context, name string, raw *bufio.Reader, encoding string, copies *spool) (*File, error) {
	decoded, release, err := decode(raw, encoding)
	if err != nil {
		return nil, err
	}
	defer release()
	section, err := copies.add(ctx, decoded)
	if err != nil {
		return nil, err
	}
	return &File{Name: name, Size: section.Size(), data: section}, nil
}

// ReadAt implements [io.ReaderAt] for ranges within Size. It fails with rows.ErrChanged if the
// file has shrunk.
func (f *File) ReadAt(buffer []byte, offset int64) (int, error) {
	data := f.data
	if data == nil {
		handle, err := f.loan.take(f.Name)
		if err != nil {
			return 0, err
		}
		defer f.loan.end()
		data = handle
	}
	size, err := data.ReadAt(buffer, offset)
	switch {
	case size == len(buffer):
		return size, nil
	case errors.Is(err, io.EOF) && offset+int64(len(buffer)) <= f.Size:
		return size, f.ChangedError()
	}
	return size, err
}

// Interrupted lets a format that reads far while it opens the file know that it should give up.
func (f *File) Interrupted() error {
	if f.stopped == nil {
		return nil
	}
	return f.stopped()
}

// HasPrefix reports whether the file starts with some bytes.
func (f *File) HasPrefix(magic string) bool {
	start := make([]byte, len(magic))
	_, err := f.ReadAt(start, 0)
	return err == nil && string(start) == magic
}

// HasExtension reports whether the name ends in one of the extensions, before any of compression.
func (f *File) HasExtension(extensions ...string) bool {
	name := strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(f.Name), ".gz"), ".zst")
	return slices.Contains(extensions, filepath.Ext(name))
}

// ChangedError says that the file is not what it was.
func (f *File) ChangedError() error {
	return fmt.Errorf("%s: %w", f.Name, errChanged)
}

// check refuses a file that was written to since it was opened.
func (f *File) check() error {
	if f.opened == nil {
		return nil
	}
	now, err := os.Stat(f.Name)
	if err != nil || !os.SameFile(now, f.opened) || now.Size() != f.opened.Size() || !now.ModTime().Equal(f.opened.ModTime()) {
		return f.ChangedError()
	}
	return nil
}

// release closes the handle of a file that is read in place.
func (f *File) release() {
	if handle, ok := f.data.(*os.File); ok {
		_ = handle.Close()
		f.data = nil
	}
}
