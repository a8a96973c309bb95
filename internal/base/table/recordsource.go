package table

import (
	"context"
	"fmt"

	"github.com/apache/arrow/go/v17/arrow"
)

// recordSplitRows cuts large records, so that all workers have some.
const recordSplitRows = 1 << 16

// A recordSource is records in memory. Its splits count rows.
type recordSource struct {
	schema *Schema
	// slices has a record for each split, and firstRows its first row, and then the total.
	slices    []arrow.Record
	firstRows []int64
}

// FromRecords returns a source of records that have one schema. They must not be released while it is in use.
func FromRecords(records ...arrow.Record) (Source, error) {
	if len(records) == 0 {
		return nil, ErrNoRows
	}
	schema, err := SchemaOf(records[0].Schema())
	if err != nil {
		return nil, err
	}
	s := &recordSource{schema: schema, firstRows: []int64{0}}
	for _, record := range records {
		for from := int64(0); from < record.NumRows(); from += recordSplitRows {
			slice := record
			if record.NumRows() > recordSplitRows {
				slice = record.NewSlice(from, min(from+recordSplitRows, record.NumRows()))
			}
			s.firstRows = append(s.firstRows, s.firstRows[len(s.slices)]+slice.NumRows())
			s.slices = append(s.slices, slice)
		}
	}
	return s, nil
}

func (s *recordSource) Schema() *Schema { return s.schema }

func (s *recordSource) SplitCount() int { return len(s.slices) }

func (s *recordSource) Split(index int) Split {
	return Split{Part: index, Begin: s.firstRows[index], End: s.firstRows[index+1]}
}

func (s *recordSource) Describe(place Place) string { return fmt.Sprintf("row %d", place.Offset+1) }

func (s *recordSource) Check(*Report) error { return nil }

func (s *recordSource) NewReader(sink *Sink) Reader { return recordReader{s, sink} }

type recordReader struct {
	source *recordSource
	sink   *Sink
}

func (r recordReader) Read(_ context.Context, split Split) error {
	return r.sink.Add(r.source.slices[split.Part], split.Begin)
}

func (r recordReader) Close() {}
