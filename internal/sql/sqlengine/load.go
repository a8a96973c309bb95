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

	"example.com/strata/internal/base/table"
	"example.com/strata/internal/base/value"
	"example.com/strata/internal/sql/sqltext"
	"example.com/strata/rows"
	"example.com/strata/sketch"
)

// AddTable reads a source into a table. It returns notes on the columns whose type is in doubt.
func (e *Engine) AddTable(ctx context.Context, name string, source rows.Source) (report *rows.Report, notes []string, err error) {
	types, err := e.typesOf(ctx, source)
	if err != nil {
		return nil, nil, err
	}
	if report, err = e.load(ctx, "main", name, source, types); err != nil {
		return nil, nil, err
	}
	var columns []string
	names := source.Schema().Names()
	for column, kind := range types {
		if kind.Kind != "" {
			columns = append(columns, names[column])
		}
		if kind.Unclear {
			notes = append(notes, fmt.Sprintf("%s.%s is text, since %s; -decimal gives the mark", name, names[column], kind.Stray))
		}
		if kind.Merges != "" {
			notes = append(notes, fmt.Sprintf("%s.%s is read as a %s, in which %s; -type decides", name, names[column], kind.Type, kind.Merges))
		}
	}
	return report, notes, e.publish(ctx, name, columns)
}

// typesOf gives a type to the columns that the statements can see, or else to the first.
func (e *Engine) typesOf(ctx context.Context, source rows.Source) ([]table.ColumnType, error) {
	types, err := table.Types(ctx, source, rows.Query{Workers: e.options.Workers, Infer: e.usage.wants})
	if err == nil && len(types) > 0 && !slices.ContainsFunc(types, func(t table.ColumnType) bool { return t.Kind != "" }) {
		types[0].Type = value.TextType
	}
	return types, err
}

// publish gives a table its twin. The rewriting narrows that to the columns that a query selects.
func (e *Engine) publish(ctx context.Context, name string, columns []string) error {
	e.columns[strings.ToLower(name)] = columns
	return e.exec(ctx, "CREATE VIEW %s AS SELECT *, count(*) AS %s FROM %s GROUP BY ALL", sqltext.Name(name+groupedSuffix), countColumn, sqltext.Name(name))
}

// load makes a table of the columns that have a type, with the rows in their order.
func (e *Engine) load(ctx context.Context, schema, name string, source rows.Source, types []table.ColumnType) (*rows.Report, error) {
	query, names := rows.Query{Types: slices.Clone(types)}, source.Schema().Names()
	var definitions []string
	var doubtful []doubts
	for column, kind := range types {
		if kind.Kind == "" {
			continue
		}
		query.Typed = append(query.Typed, column)
		query.Types[column].Type = loadable(kind.Type)
		definitions = append(definitions, sqltext.Name(names[column])+" "+sqlType(&query.Types[column].Type))
		doubtful = append(doubtful, doubtsOf(names[column], kind, schema != "main"))
	}
	e.setDoubts(schema, name, doubtful)
	qualified := schema + "." + sqltext.Name(name)
	if err := e.exec(ctx, "CREATE TABLE %s (%s)", qualified, strings.Join(definitions, ", ")); err != nil {
		return nil, err
	}
	report, err := e.appendAll(ctx, schema, name, source, query)
	for column := 0; column < len(types) && err == nil; column++ {
		if types[column].Arrays {
			err = e.parseArrays(ctx, qualified, sqltext.Name(names[column]), source.Schema().Rules)
		}
	}
	return report, err
}

// parseArrays makes lists of a column of text, if all of its values are JSON arrays or missing.
func (e *Engine) parseArrays(ctx context.Context, table, column string, rules rows.Rules) error {
	isArray := fmt.Sprintf("starts_with(%s, '[') AND json_valid(%[1]s)", column)
	others, err := e.db.QueryContext(ctx, fmt.Sprintf("SELECT DISTINCT %s FROM %s WHERE NOT (%s)", column, table, isArray))
	if err != nil {
		return err
	}
	defer others.Close()
	for others.Next() {
		var text string
		if err := others.Scan(&text); err != nil || !rules.IsMissing([]byte(text)) {
			return err
		}
	}
	if err := others.Err(); err != nil {
		return err
	}
	arrays := fmt.Sprintf("CASE WHEN %s THEN %s END", isArray, column)
	var structure string
	query := fmt.Sprintf(`SELECT coalesce(json_group_structure((%s)::JSON)::VARCHAR, '"NULL"') FROM %s`, arrays, table)
	if err := e.db.QueryRowContext(ctx, query).Scan(&structure); err != nil {
		return err
	}
	if structure == `"NULL"` {
		structure = `["NULL"]`
	}
	structure = strings.NewReplacer(`"UBIGINT"`, `"BIGINT"`, `"NULL"`, `"VARCHAR"`).Replace(structure)
	return e.exec(ctx, "CREATE OR REPLACE TABLE %s AS SELECT * REPLACE (from_json(%s, %s) AS %s) FROM %[1]s", table, arrays, sqltext.Literal(structure), column)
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
