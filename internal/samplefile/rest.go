package samplefile

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"example.com/strata/internal/base/encode"
	"example.com/strata/internal/base/table"
	"example.com/strata/rows"
	arrowformat "example.com/strata/rows/arrow"
	"example.com/strata/rows/jsonl"
	"example.com/strata/stratify"
)

// WriteRest reads a sample's source once more, and writes the rows that were not drawn, in their
// order. They have the sample's columns and types, but for those of the design. Each worker holds
// one split at a time.
func WriteRest(ctx context.Context, w io.Writer, sample *stratify.Sample, source rows.Source, format Format, run stratify.Run) error {
	query := rows.Query{Workers: run.Workers, Progress: run.Progress}
	for i := range sample.Rows {
		query.Except = append(query.Except, sample.Rows[i].Position)
	}
	slices.Sort(query.Except)
	file := &restFile{w: w, format: format}
	if err := file.start(sample, &query); err != nil {
		return err
	}
	err := sample.Replay(ctx, source, query, func(func(*rows.Batch) ([]int32, error)) rows.State { return &restWriter{restFile: file} })
	if err == nil && file.records != nil {
		err = file.records.Close()
	}
	return err
}

// A restFile is what all workers share.
type restFile struct {
	w      io.Writer
	format Format
	// These are unset for CSV, and records for JSON Lines too.
	types   []table.ColumnType
	schema  *arrow.Schema
	records arrowformat.Writer
}

// start writes what comes before the rows, and asks for the columns that the format needs.
func (f *restFile) start(sample *stratify.Sample, query *rows.Query) (err error) {
	schema, count := sample.SampleSchema(), len(sample.Schema.Columns)
	if f.format == CSV {
		_, err := f.w.Write(append(encode.Record(nil, schema.Columns[:count]), '\n'))
		return err
	}
	if schema.Types == nil {
		return errors.New("the sample was drawn without types")
	}
	for column, kind := range schema.Types[:count] {
		query.Typed, f.types = append(query.Typed, column), append(f.types, kind.Lossless())
	}
	query.Types, f.schema = f.types, table.ArrowSchema(schema.Names()[:count], f.types)
	if f.format.IsBinary() {
		f.records, err = newWriter(f.w, f.schema, f.format)
	}
	return err
}

// A restWriter gathers the rows of one split.
type restWriter struct {
	*restFile
	text    []byte
	pending []arrow.Record
}

func (r *restWriter) Add(batch *rows.Batch) error {
	count := batch.NumRows()
	switch {
	case count == 0:
	case r.format == CSV:
		for row := range int(count) {
			r.text = append(batch.AppendRow(r.text, row), '\n')
		}
	case r.format == JSONLines:
		r.text = jsonl.AppendRecord(r.text, array.NewRecord(r.schema, batch.Typed(), count), r.types)
	default:
		r.pending = append(r.pending, array.NewRecord(r.schema, batch.Typed(), count))
	}
	return nil
}

func (r *restWriter) EndSplit() (err error) {
	if len(r.text) > 0 {
		_, err = r.w.Write(r.text)
	}
	for _, record := range r.pending {
		err = cmp.Or(err, r.records.Write(record))
	}
	r.text, r.pending = r.text[:0], nil
	return err
}
