package rows

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	gzipMagic    = "\x1f\x8b"
	zstdMagic    = "\x28\xb5\x2f\xfd"
	parquetMagic = "PAR1\x15"
	zipMagic     = "PK\x03\x04"
	utf8BOM      = "\xef\xbb\xbf"
)

func hasMagic(r *bufio.Reader, magic string) bool {
	start, _ := r.Peek(len(magic))
	return string(start) == magic
}

func (f *file) open(ctx context.Context, options Options) error {
	if err := f.openDecoded(ctx, options.Encoding); err != nil {
		return err
	}
	f.schema.Rules = options.Rules
	start := bufio.NewReaderSize(io.NewSectionReader(f.handle, 0, f.size), 16)
	switch {
	case hasMagic(start, parquetMagic) || strings.HasSuffix(f.name, ".parquet"):
		return f.openParquet()
	case hasMagic(start, zipMagic):
		return errors.New("it is a ZIP archive or an Excel workbook; unpack it, or save it as CSV")
	case hasMagic(start, utf8BOM):
		f.dataStart = int64(len(utf8BOM))
	}
	return f.readHead(options)
}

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

// readHead finds the format and the columns. It reads more only if rows are very long.
func (f *file) readHead(options Options) error {
	for size := int64(32 << 10); ; size *= 4 {
		text, err := f.read(nil, f.dataStart, f.dataStart+size)
		if err != nil {
			return err
		}
		whole := f.dataStart+size >= f.size
		last := whole || size > int64(options.maxRowBytes())
		start := bytes.TrimSpace(text)
		firstLine, _, hasLine := bytes.Cut(start, []byte("\n"))
		switch {
		case len(start) == 0 && whole:
			f.dataStart = f.size
			return nil
		case bytes.Count(firstLine, []byte{0}) > len(firstLine)/4:
			return errors.New("it is not UTF-8 text; for UTF-16 without a byte order mark, use -encoding utf-16le or utf-16be")
		case bytes.HasPrefix(start, []byte("{")) && !hasLine && !last:
			continue
		case isJSONObject(firstLine) || f.isNamedJSON() && bytes.HasPrefix(start, []byte(`{"`)):
			lines := bytes.SplitN(start, []byte("\n"), headRecords+1)
			if len(lines) > headRecords || len(lines) > 1 && !whole {
				lines = lines[:len(lines)-1]
			}
			describeJSON(&f.schema, lines)
			return nil
		case f.isNamedJSON():
			return errors.New("it is not JSON Lines, which has one object on each line; jq -c '.[]' converts an array")
		}
		head, err := readCSVHead(text, options)
		enough := head != nil && (head.records >= 30 || head.records >= 2 && size >= 1<<20)
		switch {
		case !last && !enough && (err == nil || size < 1<<20):
			continue
		case err != nil:
			return err
		case head.records == 0 && !whole:
			return options.rowTooLong()
		case head.records == 0 && bytes.Contains(text[head.dataAt:], []byte(`"`)):
			return errors.New("in the first row, a quote is opened and never closed")
		case head.records == 0:
			f.dataStart = f.size
			return nil
		}
		if err := f.useCSVHead(head, text); err != nil {
			return err
		}
		return f.cutFooter(options.SkipFooter)
	}
}

func (f *file) isNamedJSON() bool {
	name := strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(f.name), ".gz"), ".zst")
	return strings.HasSuffix(name, ".json") || strings.HasSuffix(name, ".jsonl") || strings.HasSuffix(name, ".ndjson")
}

func (f *file) useCSVHead(head *csvHead, text []byte) error {
	if head.headerAt >= 0 {
		f.headerLine = countLineEnds(text[:head.headerAt]) + 1
		if header := text[head.headerAt:head.dataAt]; firstInvalid(header) < len(header) {
			return fmt.Errorf("line %d: %w", f.headerLine, errNotUTF8)
		}
	}
	f.dataStart, f.dialect = min(f.dataStart+int64(head.dataAt), f.size), head.dialect
	f.schema.Format, f.schema.Columns, f.schema.Hint, f.schema.Unnamed = CSV, head.columns, head.hint, head.headerAt < 0
	return nil
}
