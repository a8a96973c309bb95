package stratify

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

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

// matcher returns the test for the rows of a batch whose last text or number column is f's.
func (f *Filter) matcher(batch *rows.Batch, query *rows.Query) func(row int) bool {
	switch {
	case f == nil:
		return func(int) bool { return true }
	case f.onText():
		offsets, data := batch.Text(len(query.Text) - 1)
		return func(row int) bool { return string(data[offsets[row]:offsets[row+1]]) == f.Value == (f.Operator == "=") }
	}
	values := batch.Numbers(len(query.Numbers) - 1)
	limit, _ := strconv.ParseFloat(f.Value, 64)
	below, equal := f.Operator[0] == '<', len(f.Operator) == 2
	return func(row int) bool {
		return below && values[row] < limit || !below && values[row] > limit || equal && values[row] == limit
	}
}
