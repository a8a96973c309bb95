package rows

import (
	"context"
	"io"

	"github.com/apache/arrow/go/v17/arrow"

	"example.com/strata/internal/base/table"
	arrowformat "example.com/strata/rows/arrow"
	"example.com/strata/rows/avro"
	"example.com/strata/rows/csv"
	"example.com/strata/rows/files"
	"example.com/strata/rows/jsonl"
	"example.com/strata/rows/parquet"
)

type (
	// Files is one or more files read as one table. It must be closed.
	Files = files.Table
	// An Entry is a file that [List] found: its Name, Size, Version and Partitions, and whether it IsStream.
	Entry = files.Entry
	// Options say how text is laid out: its Delimiter, Quoting, Header, Columns, RowNames, Encoding,
	// SkipRows, SkipFooter, SkipLines and Totals. NoPathColumns and LiveFiles are about folders. They include the [Rules]. The zero value detects what it can.
	Options = table.Options
	// Quoting says how CSV protects what is within a field: its Quote, which may be "none", and its Escape.
	Quoting = table.Quoting
	// A LineRange is the lines from First to Last, counted from 1.
	LineRange = table.LineRange
	// Rules say what is acceptable: the Decimal mark, more Missing markers, the Types of columns by
	// name, a Filter, columns to Derive, whether to SkipBad rows, and the limits MaxBadShare, MaxRowBytes, MaxColumns and MaxDepth.
	Rules = table.Rules
)

// The values of Options.Totals, whose zero value refuses totals and subtotals.
const (
	SkipTotals = table.SkipTotals
	KeepTotals = table.KeepTotals
)

// formats ends in CSV, which takes any text.
func formats() []files.Format {
	return []files.Format{parquet.Open, arrowformat.Open, avro.Open, jsonl.Open, csv.Open}
}

// Open opens files of CSV, JSON Lines, Parquet, Arrow or Avro as one table. A path may be a folder, a
// glob, or "-" for standard input. Pipes, compressed files and encodings other than UTF-8 are decoded
// into temporary files first. Columns are matched by name, and one that a file lacks is null there.
// Folders named name=value give the last columns.
func Open(ctx context.Context, paths []string, options Options) (*Files, error) {
	return files.Open(ctx, paths, options, formats()...)
}

// List finds the files that [Open] would read, and opens none.
func List(ctx context.Context, paths []string, options Options) ([]Entry, error) {
	return files.List(ctx, paths, options)
}

// OpenEntries is [Open] for some or all of a listing.
func OpenEntries(ctx context.Context, entries []Entry, options Options) (*Files, error) {
	return files.OpenEntries(ctx, entries, options, formats()...)
}

// Read is [Open] for a stream, which it copies to a temporary file so that it can be read twice.
func Read(ctx context.Context, r io.Reader, options Options) (*Files, error) {
	return files.Read(ctx, r, options, formats()...)
}

// FromRecords returns a source of Arrow records that have one schema. It does not copy them, so
// they must not be released while it is in use.
func FromRecords(records ...arrow.Record) (Source, error) { return table.FromRecords(records...) }
