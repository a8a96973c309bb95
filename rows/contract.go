package rows

import (
	"context"

	"github.com/apache/arrow/go/v17/arrow"

	"example.com/strata/internal/base/fault"
	"example.com/strata/internal/base/table"
	"example.com/strata/internal/base/value"
)

// What a source implements, and is given.
type (
	// A Source is a bounded table that can be read many times, by many readers at once:
	//
	//	Schema() *Schema
	//	SplitCount() int
	//	Split(index int) Split
	//	NewReader(sink *Sink) Reader // one for each worker
	//	Describe(place Place) string // for messages, such as "row 7"
	//	Check(report *Report) error  // after the last split, to refuse an input that is not whole
	Source = table.Source
	// A Reader gives the rows of one split at a time to its sink:
	//
	//	Read(ctx context.Context, split Split) error
	//	Close()
	Reader = table.Reader
	// A Sink takes Arrow records, with the row number of the first row of each:
	//
	//	Add(record arrow.Record, first int64) error
	Sink = table.Sink
	// A Split is the range from Begin to End of one Part of a source.
	Split = table.Split
	// A Place is an Offset in one Part of a source.
	Place = table.Place
	// A Schema has a source's Columns and, if they are declared, their Types. Its Find looks one up.
	Schema = table.Schema
	// A Type has a Kind, such as integer or list, and what else that needs. Arrow converts it.
	Type = value.Type
)

// What a fold takes and gives.
type (
	// A Query lists by index the columns that are read as Text, as Numbers, Typed, and joined as
	// a Key. With Infer, the report has their types. Workers, Reject and Progress say how it runs.
	Query = table.Query
	// A Batch is an Arrow record with the query's columns, which Text, Numbers, Typed and Keys give
	// without a copy. Positions numbers its rows, and AppendRow gives a whole one as CSV.
	Batch = table.Batch
	// A State accumulates batches, for one worker at a time:
	//
	//	Add(batch *Batch) error
	//
	// If it also has EndSplit() error, that is called after each split, in the order of the splits.
	State = table.State
	// A Report counts the Rows that a fold read and the Blank and Bad ones that it left out. Its
	// Fingerprint changes if the rows do.
	Report = table.Report
	// A RowError says Where a Row is, and the Reason why it cannot be used.
	RowError = table.RowError
	// An Error is a refusal whose Cure names the option that would let the input be read.
	Error = fault.Error
)

var (
	// ErrChanged says that an input is not what it was when first read.
	ErrChanged = table.ErrChanged
	// ErrNoRows says that an input holds no data.
	ErrNoRows = table.ErrNoRows
)

// SchemaOf returns the schema of a source that delivers records of an Arrow schema.
func SchemaOf(schema *arrow.Schema) (*Schema, error) { return table.SchemaOf(schema) }

// TypeNamed returns the type with a name such as integer, date or decimal(18,2).
func TypeNamed(name string) (Type, error) { return value.Named(name) }

// Fold adds every row of source to one of several states, and returns them for the caller to
// merge. Of several faults in the input it reports the first, however many workers there are.
//
// If the rest of a column proves that values such as 1,234 were first read the wrong way, Fold
// starts again with new states.
func Fold[S State](ctx context.Context, source Source, q Query, newState func() S) ([]S, *Report, error) {
	return table.Fold(ctx, source, q, newState)
}

// Scan reads source only to check it and to report on it.
func Scan(ctx context.Context, source Source, q Query) (*Report, error) {
	return table.Scan(ctx, source, q)
}

// Find looks up columns by name: an exact match, or else the only one that ignores case. If a name
// is not among the first rows of JSON, it reads them all, with so many workers, before it gives up.
func Find(ctx context.Context, source Source, names []string, workers int) ([]int, error) {
	return table.Find(ctx, source, names, workers)
}
