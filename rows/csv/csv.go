// Package csv reads CSV as people and programs save it, from files and from messages. It finds the
// delimiter and the header, and refuses what it would have to guess.
package csv

import (
	"bytes"
	"fmt"

	"example.com/strata/internal/base/fault"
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
	if len(options.SkipLines) > 0 {
		if err := f.OmitLines(options.SkipLines); err != nil {
			return nil, err
		}
	}
	head, text, err := findHead(f, options)
	if head == nil || err != nil {
		return nil, err
	}
	f.Form = fmt.Sprintf("CSV, delimiter %q, no header", head.dialect.Delimiter)
	if head.headerAt >= 0 {
		line := table.CountLineEnds(text[:head.headerAt]) + 1
		if _, err := lines.CheckUTF8(text[head.headerAt:head.dataAt]); err != nil {
			return nil, fmt.Errorf("line %d: %w", line, err)
		}
		f.Form = fmt.Sprintf("CSV, delimiter %q, header on line %d", head.dialect.Delimiter, line)
	}
	for _, bounds := range head.units {
		f.Omit(lines.Omission{
			Begin: f.Begin + int64(bounds[0]), End: f.Begin + int64(bounds[1]), Text: bytes.Clone(text[bounds[0]:bounds[1]]),
			Reason: "it has words where the rows below have numbers, like a row of units", Cure: fault.Units,
		})
	}
	f.Begin = min(f.Begin+int64(head.dataAt), f.End)
	if err := settleBody(f, head, options); err != nil {
		return nil, err
	}
	f.Head.Format, f.Head.Columns, f.Head.Hint, f.Head.Unnamed = table.CSV, head.columns, head.hint, head.headerAt < 0
	f.CheckEnd = func(last *lines.File, options table.Options) error { return settleTotals(last, head, options) }
	d, width := head.dialect, len(head.columns)
	f.NewChunk = func(feed *table.Feed, view files.View) lines.Chunk {
		return newChunk(d, width, view, feed.Schema())
	}
	return f, nil
}

// settleBody decides what the first rows cannot: where the rows end, whether they use a last column
// without a name, and whether some are totals.
func settleBody(f *lines.File, head *csvHead, options table.Options) error {
	if options.SkipFooter != nil {
		if err := cutFooter(f, head.dialect.Delimiter, *options.SkipFooter); err != nil {
			return err
		}
	}
	if head.mayHaveMore {
		isUsed, err := usesLastField(f, head.dialect, len(head.columns)+1)
		if err != nil {
			return err
		}
		if isUsed {
			head.columns, head.dialect.trailing = append(head.columns, ""), false
		}
	}
	return settleTotals(f, head, options)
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
			return nil, nil, fault.New(quotingCure(head.dialect.Dialect, start.Text[head.dataAt:], 0), "in the first row, a quote is opened and never closed")
		}
	}
	return nil, nil, nil
}
