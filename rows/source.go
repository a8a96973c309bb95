package rows

import (
	"cmp"
	"context"
	"fmt"
)

// A Source is a bounded table that can be read many times, by many readers at once.
type Source interface {
	Schema() *Schema
	SplitCount() int
	Split(index int) Split
	// NewReader returns a reader that delivers to sink. Each worker has its own.
	NewReader(sink *Sink) Reader
	// Describe names a place for people, such as a file and line.
	Describe(place Place) string
	// Check is called after every split has been read, and refuses an input that is not whole.
	Check(report *Report) error
}

// A Reader delivers the rows of one split at a time.
type Reader interface {
	Read(ctx context.Context, split Split) error
	Close()
}

// A Split is a range of one part of a source: bytes of a file, or offsets of a partition.
type Split struct {
	Part       int
	Begin, End int64
}

// A Place is an offset in one part of a source, in the unit of its splits.
type Place struct {
	Part   int
	Offset int64
}

func (p Place) compare(other Place) int {
	return cmp.Or(cmp.Compare(p.Part, other.Part), cmp.Compare(p.Offset, other.Offset))
}

// A Format is a way to write rows.
type Format string

// The formats that are read and written.
const (
	CSV       Format = "csv"
	JSONLines Format = "jsonl"
	Parquet   Format = "parquet"
)

// A Schema is all that is needed to read a source the same way again. It can be stored as JSON.
type Schema struct {
	Format Format `json:"format"`
	// Columns are the names as written, which may be empty or repeat; see [Schema.Names].
	// JSON rows may bring new keys at any point, which [Fold] appends.
	Columns []string `json:"columns"`
	// Unnamed says that the input had no header, and no names were given.
	Unnamed bool `json:"unnamed,omitempty"`
	// Delimiter separates the fields of CSV messages. Files each have their own.
	Delimiter string      `json:"delimiter,omitempty"`
	Hint      DecimalHint `json:"decimal_hint"`
	Rules     Rules       `json:"rules"`
}

// Rules say what values and rows are acceptable.
type Rules struct {
	// Decimal is "." or ",". If it is empty, each column's values decide.
	Decimal string `json:"decimal,omitempty"`
	// Missing lists markers of a missing number, beside the empty text, NA, N/A, null and NaN.
	Missing []string `json:"missing,omitempty"`
	// SkipBad leaves bad rows out instead of failing at the first.
	SkipBad bool `json:"skip_bad,omitempty"`
	// The limits take their defaults when zero.
	MaxRowBytes int `json:"max_row_bytes,omitempty"`
	MaxColumns  int `json:"max_columns,omitempty"`
	MaxDepth    int `json:"max_depth,omitempty"`
}

// Default limits. A worker holds up to about ten times the longest row in memory.
const (
	DefaultMaxRowBytes = 16 << 20
	DefaultMaxColumns  = 20_000
	DefaultMaxDepth    = 100
)

// Offsets within a split are 32 bits wide, and unescaped text may double its size.
const rowBytesCeiling = 512 << 20

func (r Rules) maxRowBytes() int {
	return min(cmp.Or(r.MaxRowBytes, DefaultMaxRowBytes), rowBytesCeiling)
}
func (r Rules) maxColumns() int { return cmp.Or(r.MaxColumns, DefaultMaxColumns) }
func (r Rules) maxDepth() int   { return min(cmp.Or(r.MaxDepth, DefaultMaxDepth), 100_000) }

// Options say how to read an input. The zero value detects what it can.
type Options struct {
	Rules
	// Delimiter is the field separator of CSV, or 0 to detect it.
	Delimiter byte
	// SkipRows is the number of lines above the header, or nil to detect them.
	SkipRows *int
	// SkipFooter is the number of lines to leave out at the end of CSV, blank ones aside. If it is
	// nil, none is, and a last row that looks like a total is refused.
	SkipFooter *int
	// Header says whether there is a header row. If it is nil there must be one, and a
	// first row that looks like data is refused.
	Header *bool
	// Columns names all columns of an input that has no header, or must agree with its header.
	Columns []string
	// Encoding is a WHATWG label such as windows-1252. A byte order mark overrides it.
	Encoding string
	// SplitBytes is the size of a split of text, or 0 for one that suits the processor's caches.
	SplitBytes int64
}

func (r Rules) checkColumnCount(count int) error {
	if count > r.maxColumns() {
		return fmt.Errorf("the input has more than %d columns; raise -max-columns if that is right", r.maxColumns())
	}
	return nil
}

func (r Rules) rowTooLong() error {
	return fmt.Errorf("a row is longer than %d bytes; look for a quote that is never closed, or raise -max-row-bytes", r.maxRowBytes())
}
