package table

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"example.com/strata/internal/base/value"
)

// A check holds a column to the type that [Rules.Types] gives it.
type check struct {
	column int
	ColumnType
}

// findChecks looks up the columns whose types are given, and fills in the query's defaults.
func (q *Query) findChecks(ctx context.Context, source Source) error {
	if err := Bind(ctx, source, q.Workers); err != nil {
		return err
	}
	schema := source.Schema()
	if q.Types == nil {
		q.Types = schema.Types
	}
	if len(q.Typed) > 0 && q.Types == nil {
		return errors.New("the source does not declare its types, so the query needs those that a fold with Infer reports")
	}
	if q.checks != nil {
		return nil
	}
	given, err := givenTypes(ctx, source, q.Workers)
	q.checks = slices.DeleteFunc(given, func(c check) bool { return c.Kind == value.Text })
	return err
}

// givenTypes returns [Rules.Types] in the order of their names.
func givenTypes(ctx context.Context, source Source, workers int) ([]check, error) {
	schema := source.Schema()
	names := slices.Sorted(maps.Keys(schema.Rules.Types))
	columns, err := Find(ctx, source, names, workers)
	if err != nil {
		return nil, fmt.Errorf("a type is given for %w", err)
	}
	given := []check{}
	for i, column := range columns {
		c := check{column, ColumnType{Type: schema.Rules.Types[names[i]]}}
		if c.IsNumber() && !schema.declaresNumber(column) {
			c.Mark = string(presumedMark(schema))
		}
		given = append(given, c)
	}
	return given, nil
}
