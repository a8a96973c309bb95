package messages

import (
	"context"
	"fmt"

	"github.com/zeebo/xxh3"

	"example.com/strata/internal/base/lines"
	"example.com/strata/internal/base/table"
)

// Memory is a source whose rows are already at hand, such as a sample.
type Memory struct {
	schema *table.Schema
	count  int
	// newAppender gives each reader its own.
	newAppender func() Appender
}

// An Appender writes one row.
type Appender = func(dst []byte, row int) []byte

const memorySplitRows = 1 << 12

// NewMemory returns a source of count rows, each of which appendRow writes as a CSV row or a
// JSON object, as the schema says. It is called concurrently.
func NewMemory(schema *table.Schema, count int, appendRow Appender) *Memory {
	return NewMemoryBy(schema, count, func() Appender { return appendRow })
}

// NewMemoryBy is [NewMemory] for appenders that remember something from row to row.
func NewMemoryBy(schema *table.Schema, count int, newAppender func() Appender) *Memory {
	return &Memory{schema, count, newAppender}
}

// Schema implements [table.Source].
func (m *Memory) Schema() *table.Schema { return m.schema }

// SplitCount implements [table.Source].
func (m *Memory) SplitCount() int { return (m.count + memorySplitRows - 1) / memorySplitRows }

// Split implements [table.Source].
func (m *Memory) Split(index int) table.Split {
	return table.Split{Begin: int64(index) * memorySplitRows, End: min(int64(index+1)*memorySplitRows, int64(m.count))}
}

// Describe implements [table.Source].
func (m *Memory) Describe(place table.Place) string { return fmt.Sprintf("row %d", place.Offset+1) }

// Check implements [table.Source].
func (m *Memory) Check(*table.Report) error { return nil }

// NewReader implements [table.Source].
func (m *Memory) NewReader(sink *table.Sink) table.Reader {
	return &memoryReader{m.newAppender(), NewDecoder(sink), nil}
}

type memoryReader struct {
	appendRow Appender
	decoder   *lines.Messages
	text      []byte
}

func (r *memoryReader) Close() {}

func (r *memoryReader) Read(_ context.Context, split table.Split) error {
	for row := split.Begin; row < split.End; row++ {
		r.text = r.appendRow(r.text[:0], int(row))
		r.decoder.Feed.AddFingerprint(table.Mix(xxh3.Hash(r.text), 0))
		if err := r.decoder.Add(r.text, row); err != nil {
			return err
		}
	}
	return r.decoder.Flush()
}
