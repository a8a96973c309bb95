package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"example.com/strata/internal/base/table"
)

// An Entry is one file of a listing. Nothing of it has been read yet.
type Entry struct {
	// Name is the path as it was given or found.
	Name string
	// Size counts the bytes as they are stored. It is 0 for a stream.
	Size int64
	// Version changes if the file does. It is empty for a stream.
	Version string
	// Partitions are the name=value folders on the way to the file.
	Partitions []Partition
	// IsStream says that the bytes can only be read in order, and perhaps only once.
	IsStream bool

	// info is nil unless the entry was listed on this machine.
	info os.FileInfo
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
func (e *Entry) Open(_ context.Context) (io.ReadCloser, error) {
	if e.Name == standardInput {
		return io.NopCloser(os.Stdin), nil
	}
	handle, _, err := e.openLocal()
	if err != nil {
		return nil, err
	}
	return &pinnedFile{handle, e.Version}, nil
}

// ReadAt fills buffer with stored bytes of an entry that is no stream. They must lie within Size.
// It opens the file for each call, and so suits a few reads. Errors are like those of [Entry.Open].
func (e *Entry) ReadAt(_ context.Context, buffer []byte, offset int64) error {
	if e.IsStream {
		return errors.New("a stream can only be read in order")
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
