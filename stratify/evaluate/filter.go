package evaluate

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/apache/arrow/go/v17/arrow/array"

	"example.com/strata/internal/base/table"
	"example.com/strata/internal/base/value"
	"example.com/strata/rows"
)

// A Filter is a condition on one column: = and != compare text; <, <=, > and >= numbers.
type Filter struct {
	Column, Operator, Value string
}

var filterSyntax = regexp.MustCompile(`(?s)^(.+?)(<=|>=|!=|=|<|>)(.*)$`)

// ParseFilter reads a condition such as Gender=Male or month<=6.
func ParseFilter(text string) (*Filter, error) {
	parts := filterSyntax.FindStringSubmatch(text)
	if parts == nil {
		return nil, fmt.Errorf("%q is not a condition such as Gender=Male or month<=6", text)
	}
	f := &Filter{strings.TrimSpace(parts[1]), parts[2], strings.TrimSpace(parts[3])}
	if _, err := strconv.ParseFloat(f.Value, 64); err != nil && !f.onText() {
		return nil, fmt.Errorf("%s needs a number, not %q", f.Operator, f.Value)
	}
	return f, nil
}

func (f *Filter) String() string { return f.Column + f.Operator + f.Value }

func (f *Filter) onText() bool { return f.Operator == "=" || f.Operator == "!=" }

// matcher returns the test for the rows of a batch whose one text or typed column is f's.
func (f *Filter) matcher(batch *rows.Batch) func(row int) bool {
	switch {
	case f == nil:
		return func(int) bool { return true }
	case f.onText():
		offsets, data := batch.Text(0)
		wantsEqual := f.Operator == "="
		return func(row int) bool {
			isEqual := string(data[offsets[row]:offsets[row+1]]) == f.Value
			return isEqual == wantsEqual
		}
	}
	values := batch.Typed()[0].(*array.Float64)
	limit, _ := strconv.ParseFloat(f.Value, 64)
	holds := comparisons[f.Operator]
	return func(row int) bool { return values.IsValid(row) && holds(values.Value(row), limit) }
}

var comparisons = map[string]func(x, limit float64) bool{
	"<":  func(x, limit float64) bool { return x < limit },
	"<=": func(x, limit float64) bool { return x <= limit },
	">":  func(x, limit float64) bool { return x > limit },
	">=": func(x, limit float64) bool { return x >= limit },
}

// query returns what a fold must read for the filter, which may be nil.
func (f *Filter) query(ctx context.Context, source rows.Source, workers int) (rows.Query, error) {
	if f == nil {
		return rows.Query{}, nil
	}
	columns, err := rows.Find(ctx, source, []string{f.Column}, workers)
	if err != nil || f.onText() {
		return rows.Query{Text: columns}, err
	}
	report, err := rows.Scan(ctx, source, rows.Query{Numbers: columns, Workers: workers})
	if err != nil {
		return rows.Query{}, err
	}
	types := make([]table.ColumnType, len(source.Schema().Columns))
	types[columns[0]] = table.ColumnType{Type: value.Float64Type, Mark: report.Conventions[0].Decimal}
	return rows.Query{Typed: columns, Types: types}, nil
}
