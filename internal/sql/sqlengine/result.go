//go:build cgo

package sqlengine

/*
#include <stdint.h>
#include <stdlib.h>

// DuckDB's C interface for writing Arrow, which the driver wraps only for another version of Arrow.
void duckdb_connection_get_arrow_options(void *connection, void **options);
void duckdb_destroy_arrow_options(void **options);
void *duckdb_to_arrow_schema(void *options, void **types, const char **names, uint64_t count, void *schema);
void *duckdb_data_chunk_to_arrow(void *options, void *chunk, void *array);
*/
import "C"

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"unsafe"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/cdata"
	"github.com/duckdb/duckdb-go/v2"
	"github.com/duckdb/duckdb-go/v2/mapping"

	"example.com/strata/internal/base/value"
	"example.com/strata/internal/sql/sqltext"
)

// A Column is one of a result's.
type Column struct {
	Name string
	Type duckdb.Type
	// IsJSON says that the column's text is JSON: it has that type, or a nested one.
	IsJSON bool
}

// A Result is the rows of a query, which are already computed. Read them either with
// [Result.Next], or with [Result.WriteArrow] if the mode asked for that.
//
// They come as Arrow records, since the driver lacks some types and changes the values of others.
type Result struct {
	Columns []Column

	connection mapping.Connection
	prepared   mapping.PreparedStatement
	// converting, if set, is the query with casts, which runs in place of the prepared one.
	converting string
	computed   mapping.Result
	options    unsafe.Pointer
	schema     *arrow.Schema
	// fields has the types of the records, which may be text where the columns' are not.
	fields []value.Field

	chunks, nextChunk mapping.IdxT
	record            arrow.Record
	row               int
}

// openResult finds a query's columns, and casts those that could not be delivered as they are.
func (e *Engine) openResult(query string, mode Mode) (*Result, error) {
	connection, err := e.connect()
	if err != nil {
		return nil, err
	}
	r := &Result{connection: connection}
	if mode.TimeZone != "" {
		if err := r.run(context.Background(), "SET SESSION TimeZone = "+sqltext.Literal(mode.TimeZone)); err != nil {
			r.Close()
			return nil, err
		}
		mapping.DestroyResult(&r.computed)
	}
	if mapping.Prepare(connection, query, &r.prepared) == mapping.StateError {
		defer r.Close()
		return nil, errors.New(mapping.PrepareError(r.prepared))
	}
	var items []string
	for i := range mapping.PreparedStatementColumnCount(r.prepared) {
		d := deliveryOf(mapping.PreparedStatementColumnLogicalType(r.prepared, i), mode.Arrow)
		r.Columns = append(r.Columns, Column{Name: mapping.PreparedStatementColumnName(r.prepared, i), Type: d.id, IsJSON: d.isJSON})
		items = append(items, d.convert(fmt.Sprintf("#%d", i+1), mode.Arrow))
		if items[i] != fmt.Sprintf("#%d", i+1) {
			r.converting = query
		}
	}
	if r.converting != "" {
		r.converting = fmt.Sprintf("SELECT %s FROM (%s\n)", strings.Join(items, ", "), query)
	}
	return r, nil
}

// Names returns those of the columns.
func (r *Result) Names() (names []string) {
	for _, column := range r.Columns {
		names = append(names, column.Name)
	}
	return names
}

// run runs a statement, or the prepared one if that is empty.
func (r *Result) run(ctx context.Context, statement string) error {
	stop := interruptWhenDone(ctx, r.connection)
	defer stop()
	var state mapping.State
	if statement == "" {
		state = mapping.ExecutePrepared(r.prepared, &r.computed)
	} else {
		state = mapping.Query(r.connection, statement, &r.computed)
	}
	if state == mapping.StateError {
		return errors.New(mapping.ResultError(&r.computed))
	}
	return nil
}

func (r *Result) compute(ctx context.Context) (err error) {
	if err := r.run(ctx, r.converting); err != nil {
		return err
	}
	var options unsafe.Pointer
	C.duckdb_connection_get_arrow_options(r.connection.Ptr, &options)
	r.options = options
	r.chunks = mapping.ResultChunkCount(r.computed) //nolint:staticcheck // The driver wraps no newer call.
	if r.schema, err = r.exportSchema(); err != nil {
		return err
	}
	r.fields, err = value.FieldsOf(r.schema.Fields())
	return err
}

func (r *Result) exportSchema() (*arrow.Schema, error) {
	count := len(r.Columns)
	types, names := make([]unsafe.Pointer, count), make([]*C.char, count)
	for i, column := range r.Columns {
		logical := mapping.ColumnLogicalType(&r.computed, mapping.IdxT(i))
		defer mapping.DestroyLogicalType(&logical)
		types[i], names[i] = logical.Ptr, C.CString(column.Name)
		defer C.free(unsafe.Pointer(names[i]))
	}
	var exported cdata.CArrowSchema
	if err := errorOf(C.duckdb_to_arrow_schema(r.options, &types[0], &names[0], C.uint64_t(count), unsafe.Pointer(&exported))); err != nil {
		return nil, err
	}
	return cdata.ImportCArrowSchema(&exported)
}

// nextRecord replaces r.record, and returns io.EOF after the last.
func (r *Result) nextRecord() (err error) {
	r.releaseRecord()
	if r.nextChunk == r.chunks {
		return io.EOF
	}
	chunk := mapping.ResultGetChunk(r.computed, r.nextChunk)
	defer mapping.DestroyDataChunk(&chunk)
	r.nextChunk++
	var exported cdata.CArrowArray
	if err := errorOf(C.duckdb_data_chunk_to_arrow(r.options, chunk.Ptr, unsafe.Pointer(&exported))); err != nil {
		return err
	}
	r.record, err = cdata.ImportCRecordBatchWithSchema(&exported, r.schema)
	return err
}

func (r *Result) releaseRecord() {
	if r.record != nil {
		r.record.Release()
		r.record = nil
	}
}

// Close frees the result.
func (r *Result) Close() {
	r.releaseRecord()
	options := r.options
	C.duckdb_destroy_arrow_options(&options)
	mapping.DestroyResult(&r.computed)
	mapping.DestroyPrepare(&r.prepared)
	mapping.Disconnect(&r.connection)
}
