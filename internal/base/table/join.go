package table

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"example.com/strata/internal/base/fault"
	"example.com/strata/internal/base/infer"
	"example.com/strata/internal/base/value"
)

// An Inferred is the type that a fold inferred for a column, with what it saw there.
type Inferred struct {
	ColumnType
	Forms infer.Forms
}

// JoinTypes returns the type of a column of two inputs that were read apart. It cannot know of
// texts that are one value unless one input has both.
func JoinTypes(a, b Inferred) Inferred {
	forms, kind := a.Forms.Join(b.Forms)
	joined := Inferred{ColumnType{Type: kind, Mark: cmp.Or(a.Mark, b.Mark), Merges: cmp.Or(a.Merges, b.Merges)}, forms}
	switch {
	case b.Forms.IsBlank():
		joined.ColumnType = a.ColumnType
	case a.Forms.IsBlank():
		joined.ColumnType = b.ColumnType
	case a.Kind == value.Text:
		joined.ColumnType = a.ColumnType
		joined.Arrays = a.Arrays && b.Arrays
	case b.Kind == value.Text:
		joined.ColumnType = b.ColumnType
		joined.Arrays = false
	case kind.Kind == value.Text:
		joined.ColumnType = ColumnType{Type: value.TextType}
	case a.Mark != "" && b.Mark != "" && a.Mark != b.Mark:
		joined.ColumnType = ColumnType{Type: value.TextType, Stray: "its inputs have different decimal marks", Unclear: true}
	case kind.Kind == value.Float && forms.OutdoesFloat() && a.Kind != b.Kind:
		joined.Merges = cmp.Or(joined.Merges, "some of its integers have more digits than a number keeps")
	}
	if joined.Kind == value.Text && joined.Stray == "" && (a.IsNumber() || b.IsNumber()) {
		joined.Stray = fmt.Sprintf("it is %s in some inputs and %s in others", a.Type, b.Type)
	}
	return joined
}

// JoinInputs makes the expressions read each column as the wider of its types here and in another
// schema, and gives the derived columns the types that follow. It fails if that might have changed a
// result for the rows of either.
func (s *Schema) JoinInputs(other *Schema) error {
	if s.Binding == nil || other.Binding == nil || s.SameInputs(other) && maps.EqualFunc(s.Derived, other.Derived, value.Type.Equal) {
		return nil
	}
	own, theirs := finding{types: map[string]ColumnType{}}, finding{types: map[string]ColumnType{}}
	maps.Copy(own.types, s.Binding.Inputs)
	maps.Copy(theirs.types, other.Binding.Inputs)
	if err := cmp.Or(own.follow(other), theirs.follow(s)); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(own.types)) {
		if a, b := own.types[name].Type, theirs.types[name].Type; !a.Equal(b) {
			return fault.New(fault.Types, "the expressions have read the column %q as %s in some rows and as %s in others", name, a, b)
		}
	}
	return s.bind(&Binding{Inputs: own.types})
}

// CheckWidening refuses joint types in which a declared column of whole numbers has fractions, if the
// expressions would then have given other results for the schema's rows.
func (s *Schema) CheckWidening(joint *Schema) error {
	if !s.Declared || s.Binding == nil || len(s.Columns) == 0 {
		return nil
	}
	program, err := s.compile(s.Binding)
	if err != nil || program.TakesFloatsForIntegers() {
		return err
	}
	for _, input := range program.Inputs {
		name := s.Names()[input.Index]
		column, err := joint.Find(name)
		if err == nil && input.Type.Kind == value.Integer && joint.Types[column].Kind == value.Float {
			return fault.New(fault.Types, "the column %q has whole numbers in some inputs and floats in others, for which the expressions give different results", name)
		}
	}
	return nil
}
