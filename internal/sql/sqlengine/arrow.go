//go:build cgo

package sqlengine

/*
#include <stdint.h>
#include <stdlib.h>

// DuckDB's C interface for Arrow, which the driver wraps only for another version of Arrow.
void *duckdb_schema_from_arrow(void *connection, void *schema, void **converted);
void *duckdb_data_chunk_from_arrow(void *connection, void *array, void *converted, void **chunk);
void duckdb_destroy_arrow_converted_schema(void **converted);
void duckdb_connection_get_arrow_options(void *connection, void **options);
void duckdb_destroy_arrow_options(void **options);
void *duckdb_to_arrow_schema(void *options, void **types, const char **names, uint64_t count, void *schema);
void *duckdb_data_chunk_to_arrow(void *options, void *chunk, void *array);
*/
import "C"

import (
	"context"
	"errors"
	"unsafe"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/cdata"
	"github.com/duckdb/duckdb-go/v2/mapping"

	"example.com/strata/rows"
)

// withConnection runs work on a connection of DuckDB's C interface, which has what the driver
// lacks: aggregate functions, and Arrow data of the version that Strata uses.
func (e *Engine) withConnection(work func(mapping.Connection) error) error {
	var connection mapping.Connection
	if mapping.Connect(e.database, &connection) == mapping.StateError {
		return errors.New("DuckDB refuses a connection")
	}
	defer mapping.Disconnect(&connection)
	return work(connection)
}

// errorOf frees DuckDB's description of an error, which may be nil.
func errorOf(data unsafe.Pointer) error {
	if data == nil {
		return nil
	}
	described := mapping.ErrorData{Ptr: data}
	defer mapping.DestroyErrorData(&described)
	return errors.New(mapping.ErrorDataMessage(described))
}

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

// RunArrow is [Engine.Run] for a caller that wants Arrow records. It passes them to the function
// that start returns for their schema.
func (e *Engine) RunArrow(ctx context.Context, statement string, mode Mode, start func(*arrow.Schema) func(arrow.Record) error) error {
	if createAs.MatchString(statement) {
		_, err := e.Run(ctx, statement, mode)
		return err
	}
	query, err := e.rewrite(ctx, statement, mode)
	if err != nil {
		return err
	}
	return e.withConnection(func(connection mapping.Connection) error {
		interrupted := make(chan struct{})
		stop := context.AfterFunc(ctx, func() {
			mapping.Interrupt(connection)
			close(interrupted)
		})
		var result mapping.Result
		state := mapping.Query(connection, query.text, &result)
		defer mapping.DestroyResult(&result)
		if !stop() {
			<-interrupted
		}
		if state == mapping.StateError {
			return query.explain(ctx, errors.New(mapping.ResultError(&result)))
		}
		return sendResult(connection, &result, start)
	})
}

func sendResult(connection mapping.Connection, result *mapping.Result, start func(*arrow.Schema) func(arrow.Record) error) error {
	var options unsafe.Pointer
	C.duckdb_connection_get_arrow_options(connection.Ptr, &options)
	defer C.duckdb_destroy_arrow_options(&options)
	schema, err := schemaOf(options, result)
	if err != nil {
		return err
	}
	send := start(schema)
	for i := range mapping.ResultChunkCount(*result) {
		chunk := mapping.ResultGetChunk(*result, i)
		var exported cdata.CArrowArray
		err := errorOf(C.duckdb_data_chunk_to_arrow(options, chunk.Ptr, unsafe.Pointer(&exported)))
		mapping.DestroyDataChunk(&chunk)
		if err != nil {
			return err
		}
		record, err := cdata.ImportCRecordBatchWithSchema(&exported, schema)
		if err != nil {
			return err
		}
		err = send(record)
		record.Release()
		if err != nil {
			return err
		}
	}
	return nil
}

func schemaOf(options unsafe.Pointer, result *mapping.Result) (*arrow.Schema, error) {
	count := mapping.ColumnCount(result)
	types, names := make([]unsafe.Pointer, count), make([]*C.char, count)
	for i := range count {
		logical := mapping.ColumnLogicalType(result, i)
		defer mapping.DestroyLogicalType(&logical)
		types[i], names[i] = logical.Ptr, C.CString(mapping.ColumnName(result, i))
		defer C.free(unsafe.Pointer(names[i]))
	}
	var exported cdata.CArrowSchema
	if err := errorOf(C.duckdb_to_arrow_schema(options, &types[0], &names[0], C.uint64_t(count), unsafe.Pointer(&exported))); err != nil {
		return nil, err
	}
	return cdata.ImportCArrowSchema(&exported)
}
