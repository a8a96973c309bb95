package rows

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// openDecoded leaves in f.handle a regular file of UTF-8 or Parquet.
func (f *file) openDecoded(ctx context.Context, encodingName string) (err error) {
	input := os.Stdin
	if f.name == "-" {
		f.name = "standard input"
	} else if input, err = os.Open(f.name); err != nil {
		return err
	}
	defer func() {
		if input != os.Stdin && input != f.handle {
			_ = input.Close()
		}
	}()
	info, err := input.Stat()
	if err != nil {
		return err
	}
	if info.IsDir() {
		return errors.New("it is a directory; name the files in it, for example with a glob")
	}
	raw := bufio.NewReaderSize(input, 64<<10)
	decoded, release, err := decode(raw, encodingName)
	if err != nil {
		return err
	}
	defer release()
	if decoded == io.Reader(raw) && info.Mode().IsRegular() && input != os.Stdin {
		f.handle, f.opened, f.size = input, info, info.Size()
		return nil
	}
	return f.spool(ctx, decoded)
}

// decode undoes compression and converts text to UTF-8. It returns r itself if there is
// nothing to do.
func decode(r *bufio.Reader, encodingName string) (_ io.Reader, release func(), _ error) {
	release = func() {}
	if hasMagic(r, gzipMagic) {
		unzipped, err := gzip.NewReader(r)
		if err != nil {
			return nil, nil, err
		}
		r = bufio.NewReader(unzipped)
	} else if hasMagic(r, zstdMagic) {
		unzipped, err := zstd.NewReader(r)
		if err != nil {
			return nil, nil, err
		}
		r, release = bufio.NewReader(unzipped), unzipped.Close
	}
	text := unicode.UTF8
	if encodingName != "" {
		var err error
		if text, err = htmlindex.Get(encodingName); err != nil || text == encoding.Replacement {
			release()
			return nil, nil, fmt.Errorf("unknown -encoding %q; try utf-8, utf-16le, windows-1252, iso-8859-2 or shift_jis", encodingName)
		}
	}
	isUTF16 := hasMagic(r, "\xff\xfe") || hasMagic(r, "\xfe\xff")
	if text == unicode.UTF8 && !isUTF16 || hasMagic(r, utf8BOM) || hasMagic(r, parquetMagic) {
		return r, release, nil
	}
	return transform.NewReader(r, unicode.BOMOverride(text.NewDecoder())), release, nil
}

// spool copies a stream to a temporary file, so that it can be read twice and in parallel.
func (f *file) spool(ctx context.Context, stream io.Reader) (err error) {
	if f.handle, err = os.CreateTemp("", "strata-*"); err != nil {
		return fmt.Errorf("making a temporary copy: %w", err)
	}
	// Unlinked now, it cannot outlive even a killed process. Windows refuses; see close.
	_ = os.Remove(f.handle.Name())
	// Decoding and writing overlap, each with one of two buffers.
	full, free, written := make(chan []byte, 1), make(chan []byte, 2), make(chan error, 1)
	free <- make([]byte, 1<<20)
	free <- make([]byte, 1<<20)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		var err error
		for chunk := range full {
			if err == nil {
				if _, err = f.handle.Write(chunk); err != nil {
					err = fmt.Errorf("making a temporary copy (TMPDIR says where): %w", err)
					cancel(err)
				}
			}
			free <- chunk[:cap(chunk)]
		}
		written <- err
	}()
	for err == nil {
		chunk, size := <-free, 0
		for size < len(chunk) && err == nil {
			var count int
			count, err = stream.Read(chunk[size:])
			size += count
		}
		full <- chunk[:size]
		if f.size += int64(size); err == nil {
			err = context.Cause(ctx)
		}
	}
	close(full)
	if writeErr := <-written; writeErr != nil || errors.Is(err, io.EOF) {
		return writeErr
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the compressed data is cut short")
	}
	return err
}

func (f *file) close() {
	if f.handle == nil {
		return
	}
	_ = f.handle.Close()
	if f.opened == nil {
		_ = os.Remove(f.handle.Name())
	}
}
