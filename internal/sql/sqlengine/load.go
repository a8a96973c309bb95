//go:build cgo

package sqlengine

import (
	"cmp"
	"context"
	"database/sql/driver"
	"fmt"
	"slices"
	"strings"

	"github.com/duckdb/duckdb-go/v2"

	"example.com/strata/internal/sql/sqltext"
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
	types, err := rows.InferTypes(ctx, source, e.usage.wants, e.options.Workers)
	if err != nil {
		return nil, nil, err
	}
	if report, notes, err = e.load(ctx, "main", name, source, types, nil); err != nil {
		return nil, nil, err
	}
	var columns []string
	for column, name := range source.Schema().Names() {
		if types[column] != rows.UnreadType {
			columns = append(columns, name)
		}
	}
	return report, notes, e.publish(ctx, name, columns)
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
		if kind == rows.UnreadType {
			continue
		}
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
