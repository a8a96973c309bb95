package table

import (
	"cmp"
	"context"
	"errors"

	"example.com/strata/internal/base/fault"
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

var (
	// ErrChanged says that an input is not what it was when first read.
	ErrChanged = errors.New("the input changed")
	// ErrNoRows says that an input holds no data.
	ErrNoRows = errors.New("the input has no rows")
)

// A RowError says why a row cannot be used.
type RowError struct {
	// Where names the file and line, or the partition and offset.
	Where  string
	Reason string
	// Row is the row as it was written.
	Row string

	place Place
	// cure is the setting that would make the row a good one, if there is any.
	cure fault.Cure
}

func (e *RowError) Error() string { return e.Where + ": " + e.Reason }

// withCures returns the error that stops a fold.
func (e *RowError) withCures() error {
	var err error = e
	if e.cure != "" {
		err = &fault.Error{Err: err, Cure: e.cure}
	}
	return &fault.Error{Err: err, Cure: fault.SkipBad}
}
