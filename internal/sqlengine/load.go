//go:build cgo

package sqlengine

import (
	"cmp"
	"context"
	"database/sql/driver"
	"encoding/binary"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/duckdb/duckdb-go/v2"
	"github.com/duckdb/duckdb-go/v2/mapping"

	"example.com/strata/internal/sqltext"
	"example.com/strata/rows"
	"example.com/strata/sketch"
)

// exactNumber is the type of a column that Strata wrote itself, to which no user's rule applies.
const exactNumber rows.Type = -1

var sqlTypes = map[rows.Type]string{
	rows.TextType: "VARCHAR", rows.JSONArrayType: "VARCHAR", rows.IntegerType: "BIGINT", rows.NumberType: "DOUBLE", exactNumber: "DOUBLE",
}

// AddTable reads a source into a table. It returns notes on columns that look like numbers but
// stay text, because their convention is unclear.
func (e *Engine) AddTable(ctx context.Context, name string, source rows.Source) (report *rows.Report, notes []string, err error) {
	types, err := rows.InferTypes(ctx, source, e.options.Workers)
	if err != nil {
		return nil, nil, err
	}
	if report, notes, err = e.load(ctx, "main", name, source, types, nil); err != nil {
		return nil, nil, err
	}
	return report, notes, e.publish(ctx, name, source.Schema().Names())
}

// publish gives a table its twin. The rewriting narrows that to the columns that a query selects.
func (e *Engine) publish(ctx context.Context, name string, columns []string) error {
	e.columns[strings.ToLower(name)] = columns
	return e.exec(ctx, "CREATE VIEW %s AS SELECT *, count(*) AS %s FROM %s GROUP BY ALL", sqltext.Name(name+groupedSuffix), countColumn, sqltext.Name(name))
}

// load keeps the rows in order, so that DuckDB's rowid is their position. known has the
// conventions of the columns that an earlier pass has read.
func (e *Engine) load(ctx context.Context, schema, name string, source rows.Source, types []rows.Type, known map[int]rows.Convention) (*rows.Report, []string, error) {
	query, names := rows.Query{Workers: 1, Conventions: []rows.Convention{}}, source.Schema().Names()
	var notes, definitions []string
	for column, kind := range types {
		convention, isKnown := known[column]
		if kind == rows.NumberType && !isKnown {
			report, err := rows.Scan(ctx, source, rows.Query{Numbers: []int{column}, Workers: e.options.Workers})
			if err == nil {
				convention = report.Conventions[0]
			} else {
				notes, types[column] = append(notes, fmt.Sprintf("%s.%s is text, since %v", name, names[column], err)), rows.TextType
			}
		}
		if types[column] == rows.NumberType {
			query.Numbers, query.Conventions = append(query.Numbers, column), append(query.Conventions, convention)
		} else {
			query.Text = append(query.Text, column)
		}
		definitions = append(definitions, sqltext.Name(names[column])+" "+sqlTypes[types[column]])
	}
	table := schema + "." + sqltext.Name(name)
	if err := e.exec(ctx, "CREATE TABLE %s (%s)", table, strings.Join(definitions, ", ")); err != nil {
		return nil, nil, err
	}
	report, err := e.appendAll(ctx, schema, name, source, types, query)
	for column := 0; column < len(types) && err == nil; column++ {
		if types[column] == rows.JSONArrayType {
			err = e.parseArrays(ctx, table, sqltext.Name(names[column]))
		}
	}
	return report, notes, err
}

func (e *Engine) parseArrays(ctx context.Context, table, column string) error {
	var structure string
	if err := e.db.QueryRowContext(ctx, fmt.Sprintf("SELECT json_group_structure(%s::JSON)::VARCHAR FROM %s", column, table)).Scan(&structure); err != nil {
		return err
	}
	structure = strings.NewReplacer(`"UBIGINT"`, `"BIGINT"`, `"NULL"`, `"VARCHAR"`).Replace(structure)
	return e.exec(ctx, "CREATE OR REPLACE TABLE %s AS SELECT * REPLACE (from_json(%s, %s) AS %[2]s) FROM %[1]s", table, column, sqltext.Literal(structure))
}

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
	logical := make([]mapping.LogicalType, len(types))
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

// A duckString is DuckDB's duckdb_string_t: up to 12 bytes in place, or else four and a pointer.
type duckString struct {
	size  uint32
	bytes [12]byte
}

// A vector is a view of one column of a chunk.
type vector struct {
	data  unsafe.Pointer
	valid *uint64 // one bit for each row; nil if none is null
}

func viewOf(v mapping.Vector) vector {
	return vector{mapping.VectorGetData(v), (*uint64)(mapping.VectorGetValidity(v))}
}

func at[T any](v vector, row int) *T {
	return (*T)(unsafe.Add(v.data, uintptr(row)*unsafe.Sizeof(*new(T))))
}

func (v vector) word(row int) *uint64 {
	return (*uint64)(unsafe.Add(unsafe.Pointer(v.valid), row/64*8))
}
func (v vector) setNull(row int)     { *v.word(row) &^= 1 << (row % 64) }
func (v vector) isNull(row int) bool { return v.valid != nil && *v.word(row)>>(row%64)&1 == 0 }

func (v vector) bytes(row int) []byte {
	s := at[duckString](v, row)
	if s.size <= 12 {
		return s.bytes[:s.size]
	}
	return unsafe.Slice(*(**byte)(unsafe.Pointer(&s.bytes[4])), s.size)
}

func (a *appender) vector(column int) vector {
	v := mapping.DataChunkGetVector(a.chunk, mapping.IdxT(column))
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

// AddSketches makes a table of saved sketches: the keys, count, and a BLOB for each sketch.
func (e *Engine) AddSketches(ctx context.Context, name string, table *sketch.Table) error {
	columns, types := append(slices.Clone(table.Keys), "count"), append(slices.Repeat([]string{"VARCHAR"}, len(table.Keys)), "BIGINT")
	for _, column := range table.Columns {
		columns, types = append(columns, column.Name()), append(types, "BLOB")
	}
	columns = (&rows.Schema{Columns: columns}).Names()
	for i, column := range columns {
		types[i] = sqltext.Name(column) + " " + types[i]
	}
	if err := e.exec(ctx, "CREATE TABLE %s (%s)", sqltext.Name(name), strings.Join(types, ", ")); err != nil {
		return err
	}
	conn, err := e.connector.Connect(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	writer, err := duckdb.NewAppenderFromConn(conn, "", name)
	if err != nil {
		return err
	}
	for _, group := range table.Groups {
		var row []driver.Value
		for _, value := range group.Key {
			row = append(row, value)
		}
		row = append(row, group.Rows)
		for _, s := range group.Sketches {
			data, bytesErr := s.Bytes()
			row, err = append(row, data), cmp.Or(err, bytesErr)
		}
		err = cmp.Or(err, writer.AppendRow(row...))
	}
	return cmp.Or(err, writer.Close(), e.publish(ctx, name, columns))
}
