package files

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"example.com/strata/internal/base/store"
)

// ReadWhole returns all bytes of a small file or object, and a version that changes if they do. If
// there is none, the version is empty and the error is [io/fs.ErrNotExist].
func ReadWhole(ctx context.Context, name string) (data []byte, version string, err error) {
	if data, version, err = store.ReadWhole(ctx, name); err != nil {
		return nil, "", fmt.Errorf("%s: %w", store.Redact(name), err)
	}
	return data, version, nil
}

// An objectReader says that a replaced object is a changed input.
type objectReader struct{ *store.Reader }

func (r objectReader) ReadAt(buffer []byte, offset int64) (int, error) {
	size, err := r.Reader.ReadAt(buffer, offset)
	return size, asChanged(err)
}

type objectStream struct {
	io.Reader
	release func()
}

func (s objectStream) Read(buffer []byte) (int, error) {
	size, err := s.Reader.Read(buffer)
	return size, asChanged(err)
}

func (s objectStream) Close() error {
	s.release()
	return nil
}

func asChanged(err error) error {
	if errors.Is(err, store.ErrReplaced) {
		return errChanged
	}
	return err
}

// openObject is [openFile] for an object that can be read in ranges.
func (t *Table) openObject(ctx context.Context, entry *Entry, copies spools) (*File, error) {
	reader := objectReader{t.cache.NewReader(entry.object())}
	file := &File{Name: entry.Name, Size: entry.Size, data: reader, object: reader.Reader}
	if isParquet, err := file.loadFooter(); isParquet || err != nil {
		return file, err
	}
	// Formats look at both ends of a file.
	reader.Prefetch(store.Range{End: sniffBytes})
	reader.Prefetch(store.Range{Begin: entry.Size - sniffBytes, End: entry.Size})
	start := bufio.NewReaderSize(io.NewSectionReader(reader, 0, entry.Size), magicBytes)
	if _, err := start.Peek(1); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if isPlain(start, t.options.Encoding) {
		return file, nil
	}
	return copies.copy(ctx, entry.Name, t.options.Encoding, func() (io.ReadCloser, error) {
		return objectStream{reader.Stream(), func() {}}, nil
	})
}

// loadFooter spares Parquet the request for its first bytes, and mostly one for the rest of its footer.
func (f *File) loadFooter() (isParquet bool, err error) {
	const magic, least, most, share = "PAR1", 16 << 10, 1 << 20, 256
	if !strings.HasSuffix(strings.ToLower(f.Name), ".parquet") || f.Size < int64(len(magic)) {
		return false, nil
	}
	f.object.Prefetch(store.Range{Begin: f.Size - min(max(f.Size/share, least), most), End: f.Size})
	end := make([]byte, len(magic))
	_, err = f.data.ReadAt(end, f.Size-int64(len(end)))
	return string(end) == magic, err
}
