//go:build cgo

package sqlengine

import (
	"context"
	"encoding/binary"
	"errors"
	"runtime"
	"slices"
	"strconv"
	"unsafe"

	"github.com/duckdb/duckdb-go/v2"
	"github.com/duckdb/duckdb-go/v2/mapping"

	"example.com/strata/rows"
)

// rawConnection returns the C handle that the driver keeps as its first field. The driver offers
// no aggregate functions and no appending of whole chunks.
func rawConnection(conn *duckdb.Conn) mapping.Connection {
	return *(*mapping.Connection)(unsafe.Pointer(conn))
}

func (e *Engine) appendAll(ctx context.Context, schema, name string, source rows.Source, types []rows.Type, query rows.Query) (*rows.Report, error) {
	conn, err := e.connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { _ = conn.Close() }()
	a := &appender{types: types, query: query, rules: source.Schema().Rules}
	state := mapping.AppenderCreate(rawConnection(conn.(*duckdb.Conn)), schema, name, &a.handle)
	defer mapping.AppenderDestroy(&a.handle)
	if err := a.check(state); err != nil {
		return nil, err
	}
	a.loaded = slices.Sorted(slices.Values(slices.Concat(query.Text, query.Numbers)))
	logical := make([]mapping.LogicalType, len(a.loaded))
	for i := range logical {
		logical[i] = mapping.AppenderColumnType(a.handle, mapping.IdxT(i))
		defer mapping.DestroyLogicalType(&logical[i])
	}
	a.chunk = mapping.CreateDataChunk(logical)
	defer mapping.DestroyDataChunk(&a.chunk)
	_, report, err := rows.Fold(ctx, source, query, func() *appender { return a })
	if err != nil {
		return nil, err
	}
	return report, a.check(mapping.AppenderFlush(a.handle))
}

// An appender writes batches straight into DuckDB's vectors, with no call for each value.
type appender struct {
	handle mapping.Appender
	chunk  mapping.DataChunk
	types  []rows.Type
	loaded []int // the source's columns that the table has
	query  rows.Query
	rules  rows.Rules
}

func (a *appender) check(state mapping.State) error {
	if state != mapping.StateError {
		return nil
	}
	data := mapping.AppenderErrorData(a.handle)
	defer mapping.DestroyErrorData(&data)
	return errors.New(mapping.ErrorDataMessage(data))
}

func (a *appender) vector(column int) vector {
	place, _ := slices.BinarySearch(a.loaded, column)
	v := mapping.DataChunkGetVector(a.chunk, mapping.IdxT(place))
	mapping.VectorEnsureValidityWritable(v)
	return viewOf(v)
}

func (a *appender) Add(batch *rows.Batch) error {
	var pinner runtime.Pinner
	defer pinner.Unpin()
	mapping.DataChunkReset(a.chunk)
	for i, column := range a.query.Numbers {
		v := a.vector(column)
		for row, x := range batch.Numbers(i) {
			if *at[float64](v, row) = x; x != x {
				v.setNull(row)
			}
		}
	}
	for i, column := range a.query.Text {
		v, kind := a.vector(column), a.types[column]
		offsets, data := batch.Text(i)
		pinner.Pin(unsafe.SliceData(data))
		for row := range int(batch.NumRows()) {
			if !a.set(v, row, kind, data[offsets[row]:offsets[row+1]]) {
				v.setNull(row)
			}
		}
	}
	mapping.DataChunkSetSize(a.chunk, mapping.IdxT(batch.NumRows()))
	return a.check(mapping.AppendDataChunk(a.handle, a.chunk))
}

// set returns false for a missing value.
func (a *appender) set(v vector, row int, kind rows.Type, text []byte) (ok bool) {
	switch kind {
	case rows.IntegerType:
		*at[int64](v, row), ok = rows.ParseInteger(text)
		return ok && (a.rules.Missing == nil || !a.rules.IsMissing(text))
	case exactNumber:
		value, err := strconv.ParseFloat(string(text), 64)
		*at[float64](v, row) = value
		return err == nil
	}
	s := duckString{size: uint32(len(text))}
	if copy(s.bytes[:], text); len(text) > len(s.bytes) {
		binary.NativeEndian.PutUint64(s.bytes[4:], uint64(uintptr(unsafe.Pointer(&text[0]))))
	}
	*at[duckString](v, row) = s
	return len(text) > 0 && (kind == rows.TextType || text[0] == '[')
}
