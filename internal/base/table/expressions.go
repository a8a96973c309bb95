package table

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.com/strata/internal/base/fault"
	"example.com/strata/internal/base/value"
	"example.com/strata/rows/expr"
)

// A Binding says that a schema has the columns of [Rules.Derive], and how expressions read the
// columns whose types no format declares. It is replaced, and never changed.
type Binding struct {
	// Inputs has the type of each such column, by name. It is null for one without values.
	Inputs map[string]ColumnType `json:"inputs,omitempty"`
	// IsGuess says that only the first rows have shown those types. The next fold settles them.
	IsGuess bool `json:"guess,omitempty"`
}

// HasExpressions reports whether rows are filtered, or columns derived.
func (r Rules) HasExpressions() bool { return r.Filter != "" || len(r.Derive) > 0 }

// Bind checks the expressions of a source's rules, and appends the derived columns to its schema.
// [Find] and [Fold] do so themselves. It reads the first rows if their types are not declared.
func Bind(ctx context.Context, source Source, workers int) error {
	schema := source.Schema()
	if !schema.Rules.HasExpressions() {
		return nil
	}
	if schema.Binding != nil {
		// The declared types of a topic may have widened.
		return schema.bind(schema.Binding)
	}
	undeclared, err := findInputs(ctx, source, workers)
	if err != nil {
		return err
	}
	binding, err := guessInputs(ctx, source, undeclared, workers)
	if err != nil {
		return err
	}
	return schema.bind(binding)
}

// findInputs checks all names, and returns the columns whose values must show how they are read.
func findInputs(ctx context.Context, source Source, workers int) (undeclared []string, _ error) {
	schema := source.Schema()
	parsed, err := expr.Parse(schema.Rules.Filter, schema.Rules.Derive)
	if err != nil {
		return nil, err
	}
	for _, d := range schema.Rules.Derive {
		isSame := func(name string) bool { return strings.EqualFold(strings.TrimSpace(name), d.Name) }
		if slices.ContainsFunc(schema.Names(), isSame) {
			return nil, derivedTwice(d.Name)
		}
		if slices.ContainsFunc(slices.Collect(maps.Keys(schema.Rules.Types)), isSame) {
			return nil, fmt.Errorf("the column %q is derived, so its type is that of its expression; use CAST there", d.Name)
		}
	}
	plain := withoutExpressions(source)
	err = parsed.EachColumn(func(name string, isText bool) error {
		columns, err := Find(ctx, plain, []string{name}, workers)
		if err != nil {
			return err
		}
		schema.Columns = plain.schema.Columns // JSON may have shown more.
		if _, isKnown := schema.knownType(columns[0]); !isKnown && (!isText || schema.Declared) {
			undeclared = append(undeclared, schema.Names()[columns[0]])
		}
		return nil
	})
	slices.Sort(undeclared)
	return slices.Compact(undeclared), err
}

func derivedTwice(name string) error {
	return fmt.Errorf("the input has a column %q already; give the derived one another name", name)
}

// givenType returns the type that [Rules.Types] has for a column.
func (s *Schema) givenType(column int) (value.Type, bool) {
	for name, given := range s.Rules.Types {
		if found, err := s.Find(name); err == nil && found == column {
			return given, true
		}
	}
	return value.Type{}, false
}

// knownType returns false if a column's type, or its decimal mark, depends on its values.
func (s *Schema) knownType(column int) (ColumnType, bool) {
	if given, ok := s.givenType(column); ok {
		return ColumnType{Type: given}, !given.IsNumber() || s.declaresNumber(column)
	}
	if derived, ok := s.Derived[s.Columns[column]]; ok {
		return ColumnType{Type: derived, Exact: true}, true
	}
	if s.Types != nil {
		return s.Types[column], true
	}
	return ColumnType{}, false
}

// inputType returns the type as which expressions read a column.
func (s *Schema) inputType(column int, binding *Binding) ColumnType {
	if found, ok := binding.Inputs[s.Names()[column]]; ok {
		return found
	}
	if known, ok := s.knownType(column); ok {
		return known
	}
	return ColumnType{Type: value.TextType}
}

func (s *Schema) compile(binding *Binding) (*expr.Program, error) {
	parsed, err := expr.Parse(s.Rules.Filter, s.Rules.Derive)
	if err != nil {
		return nil, err
	}
	return parsed.Compile(func(name string) (expr.Column, error) {
		index, err := s.Find(name)
		if err != nil {
			return expr.Column{}, err
		}
		kind := s.inputType(index, binding)
		column := expr.Column{Index: index, Type: kind.Type, IsWritten: !s.Declared}
		switch {
		case kind.Unclear:
			column.Doubt = fault.New(fault.Decimal, "%s", kind.Stray)
		case kind.Stray != "" && kind.Dates:
			column.Doubt = fmt.Errorf("the column %q is text, since %s", name, kind.Stray)
		case kind.Stray != "":
			column.Doubt = fault.New(fault.Stray, "the column %q is text, since %s", name, kind.Stray)
		}
		return column, nil
	})
}

// bind sets the binding, and the derived columns with the types that it gives them.
func (s *Schema) bind(binding *Binding) error {
	program, err := s.compile(binding)
	if err != nil {
		return err
	}
	isSame := s.Binding == binding
	for i, d := range s.Rules.Derive {
		isSame = isSame && s.Derived[d.Name].Equal(program.Type(i))
	}
	if isSame {
		return nil
	}
	derived := map[string]value.Type{}
	maps.Copy(derived, s.Derived)
	s.Columns, s.Types = slices.Clone(s.Columns), slices.Clone(s.Types)
	for i, d := range s.Rules.Derive {
		derived[d.Name] = program.Type(i)
		if !slices.Contains(s.Columns, d.Name) {
			s.Columns = append(s.Columns, d.Name)
		}
		if column := slices.Index(s.Columns, d.Name); s.Types != nil {
			s.Types = slices.Replace(s.Types, column, min(column+1, len(s.Types)), ColumnType{Type: program.Type(i), Exact: true})
		}
	}
	if s.Binding = binding; len(derived) > 0 {
		s.Derived = derived
	}
	return s.Rules.CheckColumnCount(len(s.Columns))
}

// derivation returns the index in [Rules.Derive] of a column, or -1.
func (s *Schema) derivation(column int) int {
	return slices.IndexFunc(s.Rules.Derive, func(d expr.Derivation) bool { return d.Name == s.Columns[column] })
}

// isDerived is also true of a column that was derived before the rows were stored.
func (s *Schema) isDerived(name string) bool {
	_, ok := s.Derived[name]
	return ok
}

// Plain returns the schema of the rows once they are filtered and have their derived columns.
func (s *Schema) Plain() *Schema {
	plain := *s
	plain.Rules.Filter, plain.Rules.Derive, plain.Binding = "", nil, nil
	return &plain
}

// Input returns the schema of the rows as a format delivers them. That of JSON keeps the derived
// columns, as keys that no row has, since more columns may come after them.
func (s *Schema) Input() *Schema {
	if !s.Rules.HasExpressions() {
		return s
	}
	input := s.Plain()
	if count := len(s.Columns) - len(s.Rules.Derive); s.Binding != nil && s.Format != JSONLines && s.EndsInDerived(s.Columns) {
		input.Columns = s.Columns[:count:count]
		if s.Types != nil {
			input.Types = s.Types[:count:count]
		}
	}
	return input
}

// EndsInDerived reports whether the last of some columns are those of [Rules.Derive], in any order.
func (s *Schema) EndsInDerived(columns []string) bool {
	last := columns[max(len(columns)-len(s.Rules.Derive), 0):]
	return !slices.ContainsFunc(s.Rules.Derive, func(d expr.Derivation) bool { return !slices.Contains(last, d.Name) })
}

// A view is a source with another schema, and perhaps only its first splits.
type view struct {
	Source
	schema *Schema
	splits int
}

func withoutExpressions(source Source) *view {
	schema := *source.Schema().Input()
	schema.Columns = slices.Clip(schema.Columns)
	return &view{source, &schema, source.SplitCount()}
}

func (v *view) Schema() *Schema { return v.schema }

func (v *view) SplitCount() int { return v.splits }

func (v *view) isWhole() bool { return v.splits == v.Source.SplitCount() }

func (v *view) Check(report *Report) error {
	if !v.isWhole() {
		return nil
	}
	return v.Source.Check(report)
}
