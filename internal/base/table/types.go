package table

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"example.com/strata/internal/base/fault"
	"example.com/strata/internal/base/infer"
	"example.com/strata/internal/base/parallel"
	"example.com/strata/internal/base/value"
)

// settleTypes gives each wanted column its type, from what all workers saw of it.
func settleTypes(ctx context.Context, source Source, q Query, report *Report, outcomes []*Outcome) ([]ColumnType, error) {
	schema := source.Schema()
	given, err := givenTypes(ctx, source, q.Workers)
	if err != nil {
		return nil, err
	}
	t := &typer{source: source, query: q, report: report}
	// Types are those of the whole input, unless only the filter can tell which rows are bad.
	if schema.Binding != nil && report.Bad == 0 {
		t.source = withoutExpressions(source)
	}
	types := make([]ColumnType, len(schema.Columns))
	report.Forms = make([]infer.Forms, len(types))
	for column, name := range schema.Names() {
		if !q.Infer(name) {
			continue
		}
		profile := mergeProfiles(outcomes, name)
		report.Forms[column] = profile.Seen
		decided := slices.IndexFunc(given, func(c check) bool { return c.column == column })
		switch {
		case decided >= 0:
			types[column], err = t.given(ctx, given[decided], profile)
		case schema.isDerived(name):
			types[column] = ColumnType{Type: schema.Derived[name], Exact: true}
		case schema.Types != nil:
			types[column] = schema.Types[column]
		case !q.isOnlyNumbers(column):
			types[column], err = t.inferred(ctx, column, profile.Verdict())
		case !slices.ContainsFunc(outcomes, func(o *Outcome) bool { return !o.AreIntegers[slices.Index(q.Numbers, column)] }):
			types[column].Type = value.Int64Type
		}
		if err != nil {
			return nil, err
		}
		if i := slices.Index(q.Numbers, column); i >= 0 && decided < 0 {
			types[column] = asAggregate(types[column], report.Conventions[i])
		}
	}
	return types, nil
}

// isOnlyNumbers reports that the user has said what a column is, by asking to average it. The
// texts of a key matter all the same.
func (q *Query) isOnlyNumbers(column int) bool {
	return slices.Contains(q.Numbers, column) && !slices.Contains(q.Key, column)
}

// asAggregate makes numbers of a column that the user has asked to average.
func asAggregate(t ColumnType, convention Convention) ColumnType {
	if t.IsNumber() {
		return t
	}
	return ColumnType{Type: value.Float64Type, Mark: convention.Decimal, Merges: t.Merges}
}

type typer struct {
	source Source
	query  Query
	report *Report
}

// given finds the decimal mark of a column whose type is given.
func (t *typer) given(ctx context.Context, c check, profile *infer.Profile) (ColumnType, error) {
	if c.Mark == "" || profile.Verdict().Type.Equal(value.Int64Type) {
		return c.ColumnType, nil
	}
	query := t.again()
	query.Numbers, query.Conventions = append(query.Numbers, c.column), nil
	report, err := Scan(ctx, t.source, query)
	if err != nil {
		return ColumnType{}, err
	}
	c.Mark = report.Conventions[len(query.Numbers)-1].Decimal
	return c.ColumnType, nil
}

// again returns a query that leaves out the same bad rows as the first.
func (t *typer) again() Query {
	query := Query{Workers: t.query.Workers, checks: t.query.checks, isSecondLook: true}
	if t.report.Bad > 0 {
		query.Numbers = slices.Clone(t.query.Numbers)
	}
	return query
}

func (t *typer) inferred(ctx context.Context, column int, verdict infer.Verdict) (ColumnType, error) {
	schema := t.source.Schema()
	kind := ColumnType{Type: verdict.Type, Arrays: verdict.Arrays}
	if cell := verdict.Stray; cell != nil {
		kind.Stray = fmt.Sprintf("%s (%s) is not a number", fault.Excerpt(cell.Text), t.source.Describe(Place{cell.Part, cell.Offset}))
	}
	isFloat := kind.Kind == value.Float
	if isFloat {
		kind.Mark = string(presumedMark(schema))
	}
	// Even floats as programs print them can be one value, as -0.0 and 0.0 are, and a key must keep those apart.
	isKey := slices.Contains(t.query.Key, column)
	if verdict.Loose || isFloat && isKey || isMarkOpen(t.source, verdict) {
		if err := t.lookAgain(ctx, column, &kind); err != nil {
			return kind, err
		}
	}
	// The strata of a key are its texts, and a type must not join any two.
	if !isKey || kind.Kind == value.Text {
		return kind, nil
	}
	if verdict.HasMarkers {
		kind.Merges = cmp.Or(kind.Merges, "a missing value may be written in several ways")
	}
	if kind.Merges != "" && !slices.Contains(t.query.Numbers, column) {
		text := ColumnType{Type: value.TextType}
		if kind.IsNumber() {
			text.Stray = "it is a key, and " + kind.Merges
		}
		return text, nil
	}
	return kind, nil
}

// isMarkOpen reports that a column's cells, or those of one of its files, may have the other decimal mark.
func isMarkOpen(source Source, verdict infer.Verdict) bool {
	hasParts := source.SplitCount() > 0 && source.Split(source.SplitCount()-1).Part > 0
	isOpen := verdict.OpenMark || verdict.MayGroup && hasParts
	return isOpen && source.Schema().Rules.Decimal == "" && !source.Schema().Hint.Point
}

// lookAgain reads a column that is not written one way throughout, to settle its decimal mark
// and to find texts that are one value. It makes text of a column whose numbers are unclear.
func (t *typer) lookAgain(ctx context.Context, column int, kind *ColumnType) error {
	query := t.again()
	query.Key = []int{column}
	if kind.Kind == value.Float {
		query.Numbers = append(query.Numbers, column)
	}
	states, report, err := Fold(ctx, t.source, query, func() *spellings { return &spellings{} })
	_, isUnclear := errors.AsType[*conventionError](err)
	bad, isBad := errors.AsType[*RowError](err)
	switch {
	case isBad:
		*kind = ColumnType{Type: value.TextType, Stray: bad.Error()}
	case isUnclear:
		*kind = ColumnType{Type: value.TextType, Stray: err.Error(), Unclear: true}
	case err != nil:
		return err
	case report.Bad > t.report.Bad:
		*kind = ColumnType{Type: value.TextType, Stray: "some of its numbers have another decimal mark"}
	default:
		if kind.Kind == value.Float {
			kind.Mark = report.Conventions[len(query.Numbers)-1].Decimal
		}
		kind.Merges = parallel.Reduce(states, (*spellings).merge).findMerge(kind, t.source.Schema().Rules)
	}
	return nil
}

// Types returns the types of the columns that q.Infer asks for. It reads the source only if it
// has to.
func Types(ctx context.Context, source Source, q Query) ([]ColumnType, error) {
	if err := Bind(ctx, source, q.Workers); err != nil {
		return nil, err
	}
	if source.Schema().Types != nil {
		return settleTypes(ctx, source, q, &Report{}, nil)
	}
	report, err := Scan(ctx, source, q)
	if err != nil {
		return nil, err
	}
	return report.Types, nil
}
