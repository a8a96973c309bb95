//go:build cgo

package sqlengine

/*
#include <stdint.h>
#include <stdlib.h>

// DuckDB's C interface for reading Arrow, which the driver wraps only for another version of Arrow.
void *duckdb_schema_from_arrow(void *connection, void *schema, void **converted);
void *duckdb_data_chunk_from_arrow(void *connection, void *array, void *converted, void **chunk);
void duckdb_destroy_arrow_converted_schema(void **converted);
*/
import "C"

import (
	"context"
	"fmt"
	"time"
	"unsafe"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/cdata"
	"github.com/duckdb/duckdb-go/v2/mapping"

	"example.com/strata/rows"
)

// An appender is a state that adds batches of typed columns to a table.
type appender struct {
	connection mapping.Connection
	handle     mapping.Appender
	// converted is DuckDB's form of the batches' schema, once there has been one.
	converted unsafe.Pointer
}

// appendAll keeps the rows in order.
func (e *Engine) appendAll(ctx context.Context, schema, name string, source rows.Source, query rows.Query) (report *rows.Report, err error) {
	query.Workers = 1
	err = e.withConnection(func(connection mapping.Connection) error {
		a := &appender{connection: connection}
		state := mapping.AppenderCreate(connection, schema, name, &a.handle)
		defer a.close()
		if err := a.check(state); err != nil {
			return err
		}
		if _, report, err = rows.Fold(ctx, source, query, func() *appender { return a }); err != nil {
			return err
		}
		return a.check(mapping.AppenderFlush(a.handle))
	})
	return report, err
}

func (a *appender) check(state mapping.State) error {
	if state != mapping.StateError {
		return nil
	}
	return errorOf(mapping.AppenderErrorData(a.handle).Ptr)
}

func (a *appender) close() {
	mapping.AppenderDestroy(&a.handle)
	converted := a.converted
	C.duckdb_destroy_arrow_converted_schema(&converted)
}

func (a *appender) Add(batch *rows.Batch) error {
	if batch.NumRows() == 0 {
		return nil
	}
	for i, values := range batch.Columns() {
		if hasNanoseconds(values) {
			return fmt.Errorf("the column %q has nanoseconds, which an INTERVAL would drop; read it with -type %[1]s=text", batch.ColumnName(i))
		}
	}
	if a.converted == nil {
		schema := (*cdata.CArrowSchema)(C.calloc(1, C.size_t(unsafe.Sizeof(cdata.CArrowSchema{}))))
		defer C.free(unsafe.Pointer(schema))
		cdata.ExportArrowSchema(batch.Schema(), schema)
		defer cdata.ReleaseCArrowSchema(schema)
		var converted unsafe.Pointer
		if err := errorOf(C.duckdb_schema_from_arrow(a.connection.Ptr, unsafe.Pointer(schema), &converted)); err != nil {
			return err
		}
		a.converted = converted
	}
	record := (*cdata.CArrowArray)(C.calloc(1, C.size_t(unsafe.Sizeof(cdata.CArrowArray{}))))
	defer C.free(unsafe.Pointer(record))
	cdata.ExportArrowRecordBatch(batch.Record, record, nil)
	defer cdata.ReleaseCArrowArray(record) // It does nothing once the chunk has taken the data over.
	var chunk mapping.DataChunk
	if err := errorOf(C.duckdb_data_chunk_from_arrow(a.connection.Ptr, unsafe.Pointer(record), a.converted, &chunk.Ptr)); err != nil {
		return err
	}
	defer mapping.DestroyDataChunk(&chunk)
	return a.check(mapping.AppendDataChunk(a.handle, chunk))
}

func hasNanoseconds(values arrow.Array) bool {
	durations, ok := values.(*array.Duration)
	if !ok || !arrow.TypeEqual(values.DataType(), arrow.FixedWidthTypes.Duration_ns) {
		return false
	}
	for i := range durations.Len() {
		if durations.IsValid(i) && time.Duration(durations.Value(i))%time.Microsecond != 0 {
			return true
		}
	}
	return false
}
