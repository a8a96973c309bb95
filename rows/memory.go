package rows

import (
	"context"
	"fmt"
)

// Memory is a source whose rows are already at hand, such as a sample.
type Memory struct {
	schema    *Schema
	count     int
	appendRow func(dst []byte, row int) []byte
}

const memorySplitRows = 1 << 15

// NewMemory returns a source of count rows, each of which appendRow writes as a CSV row or a
// JSON object, as the schema says. It is called concurrently.
func NewMemory(schema *Schema, count int, appendRow func(dst []byte, row int) []byte) *Memory {
	return &Memory{schema, count, appendRow}
}

// Schema implements [Source].
func (m *Memory) Schema() *Schema { return m.schema }

// SplitCount implements [Source].
func (m *Memory) SplitCount() int { return (m.count + memorySplitRows - 1) / memorySplitRows }

// Split implements [Source].
func (m *Memory) Split(index int) Split {
	return Split{Begin: int64(index) * memorySplitRows, End: min(int64(index+1)*memorySplitRows, int64(m.count))}
}

// Describe implements [Source].
func (m *Memory) Describe(place Place) string { return fmt.Sprintf("row %d", place.Offset+1) }

// Check implements [Source].
func (m *Memory) Check(*Report) error { return nil }

// NewReader implements [Source].
func (m *Memory) NewReader(sink *Sink) Reader { return &memoryReader{m, NewMessageDecoder(sink), nil} }

type memoryReader struct {
	source  *Memory
	decoder *MessageDecoder
	text    []byte
}

func (r *memoryReader) Close() {}

func (r *memoryReader) Read(_ context.Context, split Split) error {
	for row := split.Begin; row < split.End; row++ {
		r.text = r.source.appendRow(r.text[:0], int(row))
		if err := r.decoder.Add(r.text, row); err != nil {
			return err
		}
	}
	return r.decoder.Flush()
}
