package table

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"

	"example.com/strata/internal/base/fault"
	"example.com/strata/internal/base/value"
	"example.com/strata/rows/expr"
)

// Rules say what values and rows are acceptable.
type Rules struct {
	// Decimal is "." or ",". If it is empty, each column's values decide.
	Decimal string `json:"decimal,omitempty"`
	// Missing lists markers of a missing number, beside the empty text, NA, N/A, null and NaN.
	Missing []string `json:"missing,omitempty"`
	// Types decides the types of some columns, by name. A row with another value there is bad.
	Types map[string]value.Type `json:"types,omitempty"`
	// Filter is a condition in the SQL of package expr. Only the rows for which it is true count.
	Filter string `json:"filter,omitempty"`
	// Derive adds columns, which the filter may use too.
	Derive []expr.Derivation `json:"derive,omitempty"`
	// SkipBad leaves bad rows out instead of failing at the first.
	SkipBad bool `json:"skip_bad,omitempty"`
	// MaxBadShare is the largest share of the rows that SkipBad may leave out. Zero means half.
	MaxBadShare float64 `json:"max_bad_share,omitempty"`
	// The limits take their defaults when zero.
	MaxRowBytes int `json:"max_row_bytes,omitempty"`
	MaxColumns  int `json:"max_columns,omitempty"`
	MaxDepth    int `json:"max_depth,omitempty"`
}

// HasGivenType reports whether types names the column, whatever the case and the spaces around it.
func HasGivenType(types map[string]value.Type, column string) bool {
	for name := range types {
		if strings.EqualFold(strings.TrimSpace(name), column) {
			return true
		}
	}
	return false
}

// Options say how to read an input. The zero value detects what it can.
type Options struct {
	Rules
	// Delimiter is the field separator of CSV, or 0 to detect it.
	Delimiter byte
	// SkipRows is the number of lines above the header, or nil to detect them.
	SkipRows *int
	// SkipFooter is the number of lines to leave out at the end of CSV, blank ones aside. If it is
	// 0 and Totals is not set, totals are kept.
	SkipFooter *int
	// SkipLines are lines of each CSV file to leave out. If it is empty but not nil, no row is
	// taken for one of units either.
	SkipLines []LineRange
	// Totals says what becomes of the rows of CSV that add up others. By default they are refused.
	Totals Totals
	// RowNames says whether CSV rows start with a name for which the header has none, as R writes
	// them. If it is nil, a file that may have them is refused.
	RowNames *bool
	Quoting  Quoting
	// Header says whether there is a header row. If it is nil there must be one, and a
	// first row that looks like data is refused.
	Header *bool
	// Columns names all columns of an input that has no header, or must agree with its header.
	Columns []string
	// Encoding is a name such as windows-1252 or cp932. A byte order mark overrides it.
	Encoding string
	// NoPathColumns keeps folders named name=value from becoming columns.
	NoPathColumns bool
	// LiveFiles says that the files of a Delta, Iceberg or Hudi table, named one by one, are those that count.
	LiveFiles bool
	// SplitBytes is the size of a split of text, or 0 for one that suits the processor's caches.
	SplitBytes int64
}

// A LineRange is the lines from First to Last, counted from 1.
type LineRange struct{ First, Last int64 }

// Totals is a way to treat totals and subtotals.
type Totals string

// The ways, beside the zero value that refuses them.
const (
	SkipTotals Totals = "skip"
	KeepTotals Totals = "keep"
)

// Quoting says how CSV protects delimiters and line ends within a field.
type Quoting struct {
	// Quote is NoQuote, DoubleQuote or empty. Empty is DoubleQuote, except that quotes which seem
	// to join rows by accident are refused.
	Quote string `json:"quote,omitempty"`
	// Escape, unless it is 0, makes text of a quote, delimiter, line end or escape that follows it.
	Escape byte `json:"escape,omitempty"`
}

// The values of [Quoting.Quote].
const (
	NoQuote     = "none"
	DoubleQuote = `"`
)

// Default limits. A worker holds up to about ten times the longest row in memory.
const (
	DefaultMaxRowBytes = 16 << 20
	DefaultMaxColumns  = 20_000
	DefaultMaxDepth    = 100
	DefaultMaxBadShare = 0.5
)

const (
	// Offsets within a split are 32 bits wide, and unescaped text may double its size.
	rowBytesCeiling = 512 << 20
	depthCeiling    = 100_000
)

// WithDefaults returns the rules with the limits that are in force.
func (r Rules) WithDefaults() Rules {
	r.MaxRowBytes = min(cmp.Or(r.MaxRowBytes, DefaultMaxRowBytes), rowBytesCeiling)
	r.MaxColumns = cmp.Or(r.MaxColumns, DefaultMaxColumns)
	r.MaxBadShare = cmp.Or(r.MaxBadShare, DefaultMaxBadShare)
	r.MaxDepth = min(cmp.Or(r.MaxDepth, DefaultMaxDepth), depthCeiling)
	return r
}

// CheckColumnCount refuses too many columns.
func (r Rules) CheckColumnCount(count int) error {
	if most := r.WithDefaults().MaxColumns; count > most {
		return fault.New(fault.MaxColumns, "the input has more than %d columns", most)
	}
	return nil
}

// RowTooLong is the error for a row beyond the limit.
func (r Rules) RowTooLong() error {
	return fault.New(fault.MaxRowBytes, "a row is longer than %d bytes, perhaps because a quote is never closed", r.WithDefaults().MaxRowBytes)
}

var missingMarkers = [][]byte{[]byte("NA"), []byte("N/A"), []byte("null"), []byte("NaN")}

// IsMissing reports whether text marks a missing value.
func (r Rules) IsMissing(text []byte) bool {
	text = bytes.TrimSpace(text)
	if len(text) == 0 {
		return true
	}
	if text[0]|0x20 == 'n' && slices.ContainsFunc(missingMarkers, func(marker []byte) bool { return bytes.EqualFold(text, marker) }) {
		return true
	}
	return slices.ContainsFunc(r.Missing, func(marker string) bool { return marker == string(text) })
}

// missingNumbers returns the markers that are numbers, since -9999 also stands for -9999.0.
func (r Rules) missingNumbers() (numbers []float64) {
	for _, marker := range r.Missing {
		if x, err := strconv.ParseFloat(strings.TrimSpace(marker), 64); err == nil {
			numbers = append(numbers, x)
		}
	}
	return numbers
}
