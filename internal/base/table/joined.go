package table

import (
	"context"
	"fmt"
	"slices"
)

// A Joined source is made of files, some of which may lack a column.
type Joined interface {
	Names() []string
	// Require refuses a column that some file lacks.
	Require(column string) error
}

// FindInAll is [Find] for keys and aggregates, which every file must have: if one had lost a
// column or called it otherwise, its rows would pass for missing values.
func FindInAll(ctx context.Context, source Source, names []string, workers int) ([]int, error) {
	columns, err := Find(ctx, source, names, workers)
	joined, isJoined := source.(Joined)
	if !isJoined {
		return columns, err
	}
	if files := joined.Names(); err != nil && len(files) == 1 && !source.Schema().MayGrow() {
		return nil, fmt.Errorf("%s: %w", files[0], err)
	}
	for _, column := range columns {
		if err := joined.Require(source.Schema().Columns[column]); err != nil {
			return nil, err
		}
		if err := requireInputs(joined, source.Schema(), column); err != nil {
			return nil, err
		}
	}
	return columns, err
}

// ObserveConstant shows type inference a value of a column that no chunk has among its cells.
func (f *Feed) ObserveConstant(column string, text []byte) {
	p := f.profiler
	if p == nil || !slices.Contains(p.names, column) {
		return
	}
	if profile := p.profileOf(column, slices.Index(p.names, column)); profile != nil {
		profile.Add(text, &p.rules, func() (int, int64) { return f.split.Part, f.split.Begin })
	}
}
