// Package csv reads CSV as people and programs save it, from files and from messages. It finds the
// delimiter and the header, and refuses what it would have to guess.
package csv

import (
	"bytes"
	"errors"
	"fmt"

	"example.com/strata/internal/base/lines"
	"example.com/strata/internal/base/table"
	"example.com/strata/rows/files"
)

// Open is the [files.Format] of CSV. It takes any text, so it goes after the other formats.
func Open(file *files.File, options table.Options) (files.Part, error) {
	f, err := lines.NewFile(file, options)
	if err != nil {
		return nil, err
	}
	head, text, err := findHead(f, options)
	if head == nil || err != nil {
		return nil, err
	}
	f.Form = fmt.Sprintf("CSV, delimiter %q, no header", head.dialect.delimiter)
	if head.headerAt >= 0 {
		line := table.CountLineEnds(text[:head.headerAt]) + 1
		if _, err := lines.CheckUTF8(text[head.headerAt:head.dataAt]); err != nil {
			return nil, fmt.Errorf("line %d: %w", line, err)
		}
		f.Form = fmt.Sprintf("CSV, delimiter %q, header on line %d", head.dialect.delimiter, line)
	}
	f.Begin = min(f.Begin+int64(head.dataAt), f.End)
	f.Head.Format, f.Head.Columns, f.Head.Hint, f.Head.Unnamed = table.CSV, head.columns, head.hint, head.headerAt < 0
	f.NewChunk = func(feed *table.Feed, view files.View) lines.Chunk {
		return newChunk(head.dialect, view.Order, feed.Schema())
	}
	return f, cutFooter(f, head.dialect.delimiter, options.SkipFooter)
}

// findHead returns nil for a file without rows. It reads far only if rows are very long.
func findHead(f *lines.File, options table.Options) (*csvHead, []byte, error) {
	const plentyOfRecords, plentyOfBytes = 30, 1 << 20
	for start, err := range f.Starts() {
		if err != nil {
			return nil, nil, err
		}
		head, err := readCSVHead(start.Text, options)
		isLong := len(start.Text) >= plentyOfBytes
		isEnough := head != nil && (head.records >= plentyOfRecords || head.records >= 2 && isLong)
		switch {
		case !start.IsLast && !isEnough && (err == nil || !isLong):
			continue
		case err != nil:
			return nil, nil, err
		case head.records > 0:
			return head, start.Text, nil
		case !start.IsWhole:
			return nil, nil, options.RowTooLong()
		case bytes.Contains(start.Text[head.dataAt:], []byte(`"`)):
			return nil, nil, errors.New("in the first row, a quote is opened and never closed")
		}
	}
	return nil, nil, nil
}
