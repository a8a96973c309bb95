package rows

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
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
