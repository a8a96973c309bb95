// Package files is where a table's bytes are: paths, folders, globs, pipes and readers, compressed or not.
// It joins them into one source, and notices if one changes.
//
// rows.Open reads every format. A program that should link only some gives those to [Open].
package files

import "example.com/strata/internal/base/table"

// A Format opens a file. It returns nil, and no error, for one that is not its own or has no rows.
type Format func(file *File, options table.Options) (Part, error)

// A Part is one file of a table, as its format reads it.
type Part interface {
	// Schema has the file's own columns.
	Schema() *table.Schema
	SplitCount() int
	Split(nth int) (begin, end int64)
	// Describe names an offset for people, as in "line 3".
	Describe(offset int64) string
	// Layout says for people how the file is read.
	Layout() string
	NewReader(feed *table.Feed, view View) Reader
}

// A Reader reads the splits of one part.
type Reader interface {
	table.Reader
	table.Fetcher
}
