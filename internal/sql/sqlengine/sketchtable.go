//go:build cgo

package sqlengine

import (
	"cmp"
	"context"
	"database/sql/driver"
	"slices"
	"strings"

	"github.com/duckdb/duckdb-go/v2"

	"example.com/strata/internal/sql/sqltext"
	"example.com/strata/sketch"
)

// AddSketches makes a table of saved sketches: the keys, count, and a BLOB for each sketch.
func (e *Engine) AddSketches(ctx context.Context, name string, table *sketch.Table) error {
	return e.addInput(ctx, name, func(in *input) error { return e.loadSketches(ctx, in, table) })
}

func (e *Engine) loadSketches(ctx context.Context, in *input, table *sketch.Table) error {
	name := in.name
	columns := append(slices.Clone(table.Keys), "count")
	types := append(slices.Repeat([]string{"VARCHAR"}, len(table.Keys)), "BIGINT")
	for _, column := range table.Columns {
		columns = append(columns, column.Name())
		types = append(types, "BLOB")
	}
	columns = distinctNames(columns)
	var definitions []string
	for i, column := range columns {
		definitions = append(definitions, sqltext.Name(column)+" "+types[i])
	}
	if err := e.exec(ctx, "CREATE TABLE %s (%s)", in.qualified(name), strings.Join(definitions, ", ")); err != nil {
		return err
	}
	conn, err := e.connector.Connect(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	writer, err := duckdb.NewAppenderFromConn(conn, in.schema, name)
	if err != nil {
		return err
	}
	if err := cmp.Or(appendGroups(writer, table), writer.Close()); err != nil {
		return err
	}
	return e.publish(ctx, in, name, columns)
}

func appendGroups(writer *duckdb.Appender, table *sketch.Table) error {
	for _, group := range table.Groups {
		var row []driver.Value
		for _, value := range group.Key {
			row = append(row, value)
		}
		row = append(row, group.Rows)
		for _, s := range group.Sketches {
			data, err := s.Bytes()
			if err != nil {
				return err
			}
			row = append(row, data)
		}
		if err := writer.AppendRow(row...); err != nil {
			return err
		}
	}
	return nil
}
