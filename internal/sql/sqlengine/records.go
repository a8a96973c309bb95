//go:build cgo

package sqlengine

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/duckdb/duckdb-go/v2"
	"github.com/google/uuid"

	"example.com/strata/internal/base/value"
	arrowformat "example.com/strata/rows/arrow"
)

// WriteArrow writes all rows as an Arrow stream.
func (r *Result) WriteArrow(w io.Writer) error {
	schema := r.markedSchema()
	writer := arrowformat.NewStreamWriter(w, schema)
	for {
		err := r.nextRecord()
		if errors.Is(err, io.EOF) {
			return writer.Close()
		}
		if err != nil {
			return err
		}
		columns := slices.Clone(r.record.Columns())
		for i, column := range r.Columns {
			if column.Type == duckdb.TYPE_UUID {
				columns[i] = packUUIDs(columns[i].(*array.String))
			}
		}
		record := array.NewRecord(schema, columns, r.record.NumRows())
		err = writer.Write(record)
		record.Release()
		if err != nil {
			return err
		}
	}
}

// numbers returns the columns of a query that needs no rewriting, with NaN for NULL.
func (e *Engine) numbers(ctx context.Context, query, timeZone string) ([][]float64, error) {
	result, err := e.openResult("SELECT coalesce(COLUMNS(*)::DOUBLE, 'NaN'::DOUBLE) FROM ("+query+")", Mode{TimeZone: timeZone})
	if err != nil {
		return nil, err
	}
	defer result.Close()
	columns := make([][]float64, len(result.Columns))
	for err = result.compute(ctx); err == nil; {
		if err = result.nextRecord(); err == nil {
			for i, values := range result.record.Columns() {
				columns[i] = append(columns[i], values.(*array.Float64).Float64Values()...)
			}
		}
	}
	if !errors.Is(err, io.EOF) {
		return nil, err
	}
	return columns, nil
}

// markedSchema gives UUID and JSON columns their types, which DuckDB exports as plain text.
func (r *Result) markedSchema() *arrow.Schema {
	fields := r.schema.Fields()
	for i, column := range r.Columns {
		marked := value.Field{Name: column.Name}
		switch {
		case column.Type == duckdb.TYPE_UUID:
			marked.Kind = value.UUID
		case column.Type == duckdb.TYPE_VARCHAR && column.IsJSON:
			marked.Kind = value.JSON
		default:
			continue
		}
		fields[i] = marked.ArrowField()
	}
	return arrow.NewSchema(fields, nil)
}

func packUUIDs(texts *array.String) arrow.Array {
	builder := array.NewFixedSizeBinaryBuilder(memory.DefaultAllocator, &arrow.FixedSizeBinaryType{ByteWidth: len(uuid.UUID{})})
	for i := range texts.Len() {
		if texts.IsNull(i) {
			builder.AppendNull()
			continue
		}
		id := uuid.MustParse(texts.Value(i)) // DuckDB wrote it.
		builder.Append(id[:])
	}
	return builder.NewArray()
}
