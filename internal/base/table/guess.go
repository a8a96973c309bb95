package table

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"example.com/strata/internal/base/fault"
	"example.com/strata/internal/base/infer"
	"example.com/strata/internal/base/value"
)

// Expressions need the types of their columns before a fold, and CSV and JSON show them only after
// it. So the first rows give a guess, and the fold infers those columns' types from all rows, the
// excluded ones too. If that leaves any doubt, the columns are read once more by themselves, and
// the fold starts again if the guess was wrong.

var (
	// blankType is that of a column whose cells are all empty, and missingType of one that also has markers.
	blankType   = ColumnType{Type: value.Type{Kind: value.Null}, Exact: true}
	missingType = ColumnType{Type: value.Type{Kind: value.Null}}
)

// dateLike matches the start of most ways to write a date.
var dateLike = regexp.MustCompile(`^\s*(\d{4}[-/.]\d\d?[-/.]\d|\d\d?[-/.]\d\d?[-/.]\d\d|\d\d?[-. ]+\pL{3,9}[-., ]+\d\d|\pL{3,9}\.? \d\d?,? \d{4})`)

const unreadDates = "it has dates such as %s, but not all its values are written as 2024-01-31 is; strptime or TRY_CAST can read them"

// A finding is what a source's values show of some columns, by name.
type finding struct {
	types map[string]ColumnType
	// areMarkers lists the columns of text that have nothing but NA and the like.
	areMarkers []string
	rows       int64
}

func inferInputs(ctx context.Context, plain *view, names []string, workers int) (*finding, error) {
	var outcomes []*Outcome
	q := Query{Workers: workers, isSecondLook: true, Infer: func(name string) bool { return slices.Contains(names, name) }}
	_, report, err := FoldBy(ctx, plain, q, func(q Query) (states []Discard, _ []*Outcome, err error) {
		states, outcomes, err = foldHere(ctx, plain, q, func() Discard { return Discard{} })
		return states, outcomes, err
	})
	if err != nil {
		return nil, err
	}
	found := &finding{types: map[string]ColumnType{}, rows: report.Rows}
	for _, name := range names {
		kind, profile := report.Types[slices.Index(plain.schema.Names(), name)], mergeProfiles(outcomes, name)
		kind.Merges = ""
		if kind.Kind == value.Text && profile.IsEmpty() {
			kind = blankType
		} else if kind.Kind == value.Text && profile.Seen.IsBlank() {
			found.areMarkers = append(found.areMarkers, name)
		}
		if first := profile.FirstWord; kind.Kind == value.Text && first != nil && dateLike.MatchString(first.Text) {
			kind = ColumnType{Type: value.TextType, Dates: true, Stray: fmt.Sprintf(unreadDates, fault.Excerpt(first.Text))}
		}
		found.types[name] = kind
	}
	return found, nil
}

func mergeProfiles(outcomes []*Outcome, name string) *infer.Profile {
	profile := &infer.Profile{}
	for _, outcome := range outcomes {
		if seen := outcome.Profiles[name]; seen != nil {
			profile.Merge(seen)
		}
	}
	return profile
}

// binding takes markers for missing values if the expressions cannot use them as text.
func (f *finding) binding(schema *Schema) *Binding {
	binding := &Binding{Inputs: maps.Clone(f.types)}
	if _, err := schema.compile(binding); err != nil {
		for _, name := range f.areMarkers {
			binding.Inputs[name] = missingType
		}
	}
	return binding
}

// guessInputs reads the first splits that have any rows.
func guessInputs(ctx context.Context, source Source, names []string, workers int) (*Binding, error) {
	if len(names) == 0 {
		return &Binding{}, nil
	}
	schema, head := source.Schema(), withoutExpressions(source)
	head.schema.Rules.SkipBad = true // The fold reports them.
	head.splits = 0
	var found *finding
	for found == nil || found.rows == 0 && !head.isWhole() {
		head.splits = min(2*head.splits+1, source.SplitCount())
		var err error
		found, err = inferInputs(ctx, head, names, workers)
		// Later rows may show the decimal mark of a column whose type is given.
		if _, isUnclear := errors.AsType[*conventionError](err); err != nil && (!isUnclear || head.isWhole()) {
			return nil, err
		}
	}
	guess := found.binding(schema)
	guess.IsGuess = !head.isWhole()
	if _, err := schema.compile(guess); err == nil || !guess.IsGuess || !schema.laterRowsMayCure(guess) {
		return guess, nil
	}
	found, err := inferInputs(ctx, withoutExpressions(source), names, workers)
	if err != nil {
		return nil, err
	}
	return found.binding(schema), nil
}

// laterRowsMayCure reports whether the expressions would be right if later rows gave one column a
// word, or made an unclear one clear. Otherwise their mistake is shown without reading on.
func (s *Schema) laterRowsMayCure(guess *Binding) bool {
	cleared := maps.Clone(guess.Inputs)
	for name, kind := range cleared {
		if kind.Unclear {
			cleared[name] = missingType
		}
	}
	for name := range cleared {
		for _, kind := range []ColumnType{cleared[name], {Type: value.TextType}} {
			tried := maps.Clone(cleared)
			tried[name] = kind
			if _, err := s.compile(&Binding{Inputs: tried}); err == nil {
				return true
			}
		}
	}
	return false
}

func (s *Schema) isGuessed(name string) bool {
	if s.Binding == nil || !s.Binding.IsGuess {
		return false
	}
	_, isInput := s.Binding.Inputs[name]
	return isInput
}

// reviewInputs holds the types of a source's binding to what a fold saw, or failed on. It reports
// whether they have changed, so that the fold must start again.
func reviewInputs(ctx context.Context, source Source, q Query, outcomes []*Outcome, failure error) (hasChanged bool, _ error) {
	binding, cures := source.Schema().Binding, fault.Cures(failure)
	switch {
	case binding == nil || len(binding.Inputs) == 0:
		return false, nil
	case slices.Contains(cures, fault.OtherType):
	case !binding.IsGuess || failure != nil && !slices.Contains(cures, fault.Expression):
		return false, nil
	case failure == nil && isConfirmed(source, outcomes):
		return false, source.Schema().bind(&Binding{Inputs: binding.Inputs})
	}
	return settleInputs(ctx, source, q.Workers)
}

// isConfirmed reports that a fold's profiles leave no doubt of the guess.
func isConfirmed(source Source, outcomes []*Outcome) bool {
	schema := source.Schema()
	for name, guess := range schema.Binding.Inputs {
		verdict := mergeProfiles(outcomes, name).Verdict()
		_, isGiven := schema.givenType(slices.Index(schema.Names(), name))
		switch {
		case guess.Kind == value.Null: // Any value has stopped the fold.
		case guess.Kind == value.Text && (verdict.Stray != nil) != (guess.Stray != "" && !guess.Dates):
			return false
		case !verdict.Type.Equal(guess.Type) && (!isGiven || !verdict.Type.IsNumber()):
			return false
		case verdict.Type.Kind == value.Float && (verdict.Irregular || isMarkOpen(source, verdict) || guess.Mark[0] != presumedMark(schema)):
			return false
		}
	}
	return true
}

// settleInputs infers the types of the binding from all rows, and reports whether they have changed.
func settleInputs(ctx context.Context, source Source, workers int) (hasChanged bool, _ error) {
	schema := source.Schema()
	before := schema.Binding
	found, err := inferInputs(ctx, withoutExpressions(source), slices.Collect(maps.Keys(before.Inputs)), workers)
	if err != nil {
		return false, err
	}
	if !before.IsGuess {
		if err := found.follow(schema); err != nil {
			return false, err
		}
	}
	after := found.binding(schema)
	isSame := func(a, b ColumnType) bool { return a.Equal(b.Type) && a.Mark == b.Mark && a.Exact == b.Exact }
	return !maps.EqualFunc(before.Inputs, after.Inputs, isSame), schema.bind(after)
}

// follow fits a finding to the types that earlier rows have settled, as in the next step of a
// topic. A type changes only if no result for those rows would.
func (f *finding) follow(schema *Schema) error {
	f.areMarkers = slices.DeleteFunc(f.areMarkers, func(name string) bool { return schema.Binding.Inputs[name].Kind != value.Null })
	for name, before := range schema.Binding.Inputs {
		now := f.types[name]
		widens := before.Kind == value.Integer && now.Kind == value.Float
		switch {
		case before.Kind == value.Null && now.Kind != value.Null:
		case widens && schema.takesFloatsForIntegers():
		case widens:
			return fault.New(fault.Types, "the column %q had only whole numbers in the earlier rows, whose results its fractions would change", name)
		default:
			f.types[name] = before
		}
	}
	return nil
}
