//go:build cgo

package sqlengine

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"example.com/strata/internal/base/table"
	"example.com/strata/internal/base/value"
	"example.com/strata/internal/sql/sqltext"
	"example.com/strata/rows"
)

// AddTable reads a source into a table. It returns notes on the columns whose type is in doubt.
func (e *Engine) AddTable(ctx context.Context, name string, source rows.Source) (report *rows.Report, notes []string, err error) {
	err = e.addInput(ctx, name, func(in *input) error {
		report, notes, err = e.loadTable(ctx, in, source)
		return err
	})
	return report, notes, err
}

func (e *Engine) loadTable(ctx context.Context, in *input, source rows.Source) (report *rows.Report, notes []string, err error) {
	name := in.name
	types, err := e.typesOf(ctx, source)
	if err != nil {
		return nil, nil, err
	}
	if report, err = e.load(ctx, in.schema, name, source, types, false); err != nil {
		return nil, nil, err
	}
	var columns []string
	names := distinctNames(source.Schema().Names())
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
	return report, notes, e.publish(ctx, in, name, columns)
}

// typesOf gives a type to the columns that the statements can see, or else to the first.
func (e *Engine) typesOf(ctx context.Context, source rows.Source) ([]table.ColumnType, error) {
	types, err := table.Types(ctx, source, rows.Query{Workers: e.options.Workers, Infer: e.usage.wants})
	if err == nil && len(types) > 0 && !slices.ContainsFunc(types, func(t table.ColumnType) bool { return t.Kind != "" }) {
		types[0].Type = value.TextType
	}
	return types, err
}

// load makes a table of the columns that have a type, with the rows in their order.
func (e *Engine) load(ctx context.Context, schema, name string, source rows.Source, types []table.ColumnType, isSample bool) (*rows.Report, error) {
	query := rows.Query{Types: slices.Clone(types)}
	names := distinctNames(source.Schema().Names())
	var definitions []string
	var doubtful []doubts
	for column, kind := range types {
		if kind.Kind == "" {
			continue
		}
		query.Typed = append(query.Typed, column)
		query.Types[column].Type = loadable(kind.Type)
		definitions = append(definitions, sqltext.Name(names[column])+" "+sqlType(&query.Types[column].Type))
		doubtful = append(doubtful, doubtsOf(names[column], kind, isSample))
	}
	e.doubts.set(schema, name, doubtful)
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

// distinctNames numbers the names that differ only in case, which SQL would not tell apart.
func distinctNames(names []string) []string {
	folded := make([]string, len(names))
	for i, name := range names {
		folded[i] = strings.ToLower(name)
	}
	distinct := (&rows.Schema{Columns: folded}).Names()
	for i, name := range names {
		suffix := strings.TrimPrefix(distinct[i], folded[i])
		distinct[i] = name + suffix
	}
	return distinct
}
