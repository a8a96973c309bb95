package table

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
)

// SameExpressions reports whether two schemas have one filter and the same derivations.
func (s *Schema) SameExpressions(other *Schema) bool {
	return s.Rules.Filter == other.Rules.Filter && slices.Equal(s.Rules.Derive, other.Rules.Derive)
}

// SameInputs reports whether the expressions of two schemas have read their columns as the same
// types, or as integers and floats where that makes no difference.
func (s *Schema) SameInputs(other *Schema) bool {
	if s.Binding == nil || other.Binding == nil {
		return s.Binding == other.Binding
	}
	mayWiden := s.takesFloatsForIntegers() && other.takesFloatsForIntegers()
	return maps.EqualFunc(s.Binding.Inputs, other.Binding.Inputs, func(a, b ColumnType) bool {
		return a.Equal(b.Type) || mayWiden && a.Bits == 64 && b.Bits == 64
	})
}

func (s *Schema) takesFloatsForIntegers() bool {
	program, err := s.compile(s.Binding)
	return err == nil && program.TakesFloatsForIntegers()
}

// ErrOtherExpressions says that rows are not filtered or derived as earlier ones were.
var ErrOtherExpressions = errors.New("the filter or the derived columns differ from those of the earlier rows")

// Repeat makes a source filter and derive as an earlier one did, and read its columns as the same
// types. The source has the same expressions, or none.
func Repeat(ctx context.Context, source Source, earlier *Schema, workers int) error {
	schema := source.Schema()
	if schema.Rules.HasExpressions() && !schema.SameExpressions(earlier) {
		return ErrOtherExpressions
	}
	if !earlier.Rules.HasExpressions() || schema.Binding == earlier.Binding && schema.Binding != nil {
		return nil
	}
	schema.Rules.Filter, schema.Rules.Derive = earlier.Rules.Filter, earlier.Rules.Derive
	if schema.Binding == nil {
		if _, err := findInputs(ctx, source, workers); err != nil {
			return err
		}
	}
	return schema.bind(cmp.Or(earlier.Binding, &Binding{}))
}
