//go:build cgo

package sqlengine

import (
	"cmp"
	"context"
	"slices"

	"example.com/strata/internal/base/table"
	"example.com/strata/internal/base/value"
	"example.com/strata/rows"
	"example.com/strata/stratify"
)

// sampleTypes prepares a sample's source to be read as its input was, and returns the types.
func (e *Engine) sampleTypes(ctx context.Context, source rows.Source, design *stratify.Design) ([]table.ColumnType, error) {
	schema, want := source.Schema(), design.SampleSchema()
	if schema.Format == table.JSONLines && want.Declared {
		schema.Columns = want.Names() // Its objects are values here, and not more columns.
	}
	if !slices.Equal(schema.Names(), want.Names()) {
		return nil, stratify.ErrOtherSample
	}
	schema.Hint, schema.Rules.Missing = want.Hint, want.Rules.Missing
	given := schema.Rules.Types
	schema.Rules.Types = nil
	types := slices.Clone(want.Types)
	var err error
	if types == nil {
		types, err = e.inferSampleTypes(ctx, source, design)
	} else if !schema.Declared {
		schema.Declared, schema.Types = want.Declared, want.Types
	}
	if err != nil {
		return nil, err
	}
	for column := range types {
		// Only CSV keeps numbers as they were written.
		if t := &types[column]; t.Mark != "" && t.Merges == "" && schema.Format != table.CSV {
			t.Mark = "."
		}
	}
	if err := design.Verify(ctx, source, types, e.options.Workers); err != nil {
		return nil, err
	}
	return types, giveTypes(schema, types, given)
}

// giveTypes lets the user's types replace those of the design.
func giveTypes(schema *rows.Schema, types []table.ColumnType, given map[string]rows.Type) error {
	for name, kind := range given {
		column, err := schema.Find(name)
		if err != nil {
			return err
		}
		before := types[column]
		types[column] = table.ColumnType{Type: kind}
		if kind.IsNumber() && (before.Mark != "" || before.Kind == value.Text) {
			types[column].Mark = cmp.Or(before.Mark, schema.Rules.Decimal, schema.Hint.Likely, ".")
		}
	}
	return nil
}

// inferSampleTypes serves a design of format 1, which has no types. Its samples had text in most
// columns, whatever their format, and so the drawn rows are all there is to go by.
func (e *Engine) inferSampleTypes(ctx context.Context, source rows.Source, design *stratify.Design) ([]table.ColumnType, error) {
	schema := source.Schema()
	schema.Declared, schema.Types = false, nil
	names := schema.Names()
	query := rows.Query{Workers: e.options.Workers, Infer: table.AllColumns, Conventions: slices.Clone(design.Report.Conventions)}
	for _, key := range design.Spec.Keys {
		query.Key = append(query.Key, slices.Index(names, key))
	}
	for j, aggregate := range design.Spec.Aggregates {
		query.Numbers = append(query.Numbers, slices.Index(names, aggregate.Column))
		if schema.Format != table.CSV {
			query.Conventions[j].Decimal = "."
		}
	}
	if schema.Format == table.CSV {
		schema.Rules.Decimal = design.Schema.Rules.Decimal
	}
	types, err := table.Types(ctx, source, query)
	if err != nil {
		return nil, err
	}
	if schema.Format == table.Parquet {
		// These were stored as doubles, so the fold saw no text to tell integers by.
		for _, column := range query.Numbers {
			types[column] = table.ColumnType{Type: value.Float64Type}
		}
	}
	design.Schema.Types = types[:len(design.Schema.Columns)]
	return design.SampleSchema().Types, nil
}
