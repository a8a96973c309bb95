package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"example.com/strata/internal/base/store"
	"example.com/strata/internal/base/table"
)

// An Entry is one file of a listing. Nothing of it has been read yet.
type Entry struct {
	// Name is the path as it was given or found. A URL is without its password and its query.
	Name string
	// Size counts the bytes as they are stored. It may be 0 for a stream.
	Size int64
	// Version changes if the file does. It is empty for a stream.
	Version string
	// Partitions are the name=value folders on the way to the file.
	Partitions []Partition
	// IsStream says that the bytes can only be read in order, and perhaps only once.
	IsStream bool

	// info is nil unless the entry was listed on this machine.
	info os.FileInfo
	// url is the name with its secrets.
	url string
	// decoded is set by [Examine], and part for all but the first piece of a long content.
	decoded *File
	part    Cuttable
}

func (e *Entry) object() store.Object {
	return store.Object{URL: cmp.Or(e.url, e.Name), Size: e.Size, Version: e.Version}
}

const standardInput = "-"

func localEntry(path string) (Entry, error) {
	if path == standardInput {
		info, _ := os.Stdin.Stat()
		return Entry{Name: path, IsStream: true, info: info}, nil
	}
	info, err := os.Stat(path)
	if err != nil {
		return Entry{}, fmt.Errorf("%s: %w", path, errors.Unwrap(err))
	}
	if !info.Mode().IsRegular() {
		return Entry{Name: path, IsStream: true, info: info}, nil
	}
	return Entry{Name: path, Size: info.Size(), Version: versionOf(info), info: info}, nil
}

func versionOf(info os.FileInfo) string {
	return fmt.Sprintf("%d-%d", info.ModTime().UnixNano(), info.Size())
}

// portable returns the entry for another machine.
func (e Entry) portable() (_ Entry, err error) {
	switch {
	case !store.IsURL(e.Name):
		e.Name, err = filepath.Abs(e.Name)
		e.Version = "" // A copy there has another time.
	case e.object().URL != e.Name:
		err = fmt.Errorf("%s has a query or a password, which is not passed on to a cluster; name it as s3:// or copy it", e.Name)
	}
	return e, err
}

// label names the entry for people.
func (e *Entry) label() string {
	if e.Name == standardInput {
		return "standard input"
	}
	return e.Name
}

var errChanged = fmt.Errorf("%w while it was being read; run again when nothing writes to it", table.ErrChanged)

// openLocal refuses a file that is no longer the one that was listed.
func (e *Entry) openLocal() (*os.File, os.FileInfo, error) {
	handle, err := os.Open(e.Name)
	if err != nil {
		return nil, nil, errors.Unwrap(err) // The caller names the path.
	}
	info, err := handle.Stat()
	if err == nil && e.Version != "" && versionOf(info) != e.Version {
		err = errChanged
	}
	if err != nil {
		handle.Close()
		return nil, nil, err
	}
	return handle, info, nil
}

// Open returns the bytes as they are stored, compressed or not. Reading them fails with
// rows.ErrChanged, at their end if not before, unless the file still has the entry's version.
// Errors do not name the file.
func (e *Entry) Open(ctx context.Context) (io.ReadCloser, error) {
	switch isURL := store.IsURL(e.Name); {
	case e.Name == standardInput:
		return io.NopCloser(os.Stdin), nil
	case isURL && e.IsStream:
		return store.Open(ctx, e.object().URL)
	case isURL:
		cache := store.NewCache(ctx, store.DefaultLimits)
		return objectStream{cache.NewReader(e.object()).Stream(), cache.Close}, nil
	}
	handle, _, err := e.openLocal()
	if err != nil {
		return nil, err
	}
	return &pinnedFile{handle, e.Version}, nil
}

// ReadAt fills buffer with stored bytes of an entry that is no stream. They must lie within Size.
// It opens the file, or makes a request, for each call, and so suits a few reads. Errors are like those of [Entry.Open].
func (e *Entry) ReadAt(ctx context.Context, buffer []byte, offset int64) error {
	if e.IsStream {
		return errors.New("a stream can only be read in order")
	}
	if store.IsURL(e.Name) {
		return asChanged(store.Read(ctx, e.object(), buffer, offset))
	}
	handle, _, err := e.openLocal()
	if err != nil {
		return err
	}
	defer handle.Close()
	_, err = handle.ReadAt(buffer, offset)
	return err
}

// A pinnedFile ends in an error if it was written to while it was read.
type pinnedFile struct {
	handle  *os.File
	version string
}

func (p *pinnedFile) Read(buffer []byte) (int, error) {
	size, err := p.handle.Read(buffer)
	if errors.Is(err, io.EOF) && p.version != "" {
		if info, statErr := p.handle.Stat(); statErr != nil || versionOf(info) != p.version {
			err = errChanged
		}
	}
	return size, err
}

func (p *pinnedFile) Close() error { return p.handle.Close() }
