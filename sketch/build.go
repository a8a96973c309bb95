package sketch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"example.com/strata/internal/base/cluster"
	"example.com/strata/internal/base/table"
	"example.com/strata/rows"
)

// DefaultMaxBytes is the default of [Spec.MaxBytes].
const DefaultMaxBytes = 4 << 30

// A Spec says which sketches to build.
type Spec struct {
	Keys    []string
	Columns []Column
	// MaxBytes is about the most memory that the sketches of all workers may take.
	MaxBytes int64
}

// A plan is a spec with the input's own column names, and where each sketch finds its values.
type plan struct {
	Spec
	source rows.Source
	query  rows.Query
	// ids and numbers index a batch's text and number columns, for each sketch that has them.
	ids, numbers []int
	used         atomic.Int64
}

func newPlan(ctx context.Context, source rows.Source, spec Spec, query rows.Query) (p *plan, err error) {
	p = &plan{Spec: Spec{slices.Clone(spec.Keys), slices.Clone(spec.Columns), cmp.Or(spec.MaxBytes, DefaultMaxBytes)}, source: source, query: query}
	p.query.Text, p.query.Numbers, p.query.Key, p.query.KeysOnDemand = nil, nil, nil, true
	read := func(name *string, list *[]int) int {
		var found []int
		if err == nil {
			if found, err = table.FindInAll(ctx, source, []string{*name}, query.Workers); err == nil {
				*name, *list = source.Schema().Names()[found[0]], append(*list, found[0])
			}
		}
		return len(*list) - 1
	}
	for i := range p.Keys {
		read(&p.Keys[i], &p.query.Key)
	}
	p.ids, p.numbers = make([]int, len(p.Columns)), make([]int, len(p.Columns))
	for i := range p.Columns {
		c := &p.Columns[i]
		if c.Size = c.For(c.Kind); c.Kind.takesNumbers() {
			c.Hash, p.numbers[i] = "", read(&c.Of, &p.query.Numbers)
		} else {
			p.ids[i] = read(&c.Of, &p.query.Text)
		}
		if c.Kind == KindTuple {
			p.numbers[i] = read(&c.Value, &p.query.Numbers)
		}
		if err == nil && slices.ContainsFunc(p.Columns[:i], func(other Column) bool { return other.Name() == c.Name() }) {
			err = fmt.Errorf("the sketch %s is asked for twice", c.Name())
		}
	}
	return p, err
}

// Build reads source once. Of the query it takes only how the fold runs. An id that is empty, or
// a marker in the schema's [rows.Rules.Missing], is left out, and so is a missing number.
func Build(ctx context.Context, source rows.Source, spec Spec, query rows.Query) (*Table, *rows.Report, error) {
	isText, delivered := map[string]bool{}, 0
	for {
		p, err := newPlan(ctx, source, spec, query)
		if err != nil {
			return nil, nil, err
		}
		for i := range p.Columns {
			if c := &p.Columns[i]; !c.Kind.takesNumbers() && c.Hash == "" {
				c.Hash = Int64
				if isText[c.Of] {
					c.Hash = Text
				}
			}
		}
		if query.Reject != nil {
			seen := 0
			p.query.Reject = func(bad *rows.RowError) error {
				seen++
				if seen <= delivered { // by an attempt before
					return nil
				}
				delivered++
				return query.Reject(bad)
			}
		}
		table, report, err := p.build(ctx)
		// A tag names a column that was presumed to hold integers.
		var wrong *cluster.TaggedError
		if !errors.As(err, &wrong) || wrong.Tag == "" || isText[wrong.Tag] {
			return table, report, err
		}
		isText[wrong.Tag] = true
	}
}

func (p *plan) build(ctx context.Context) (*Table, *rows.Report, error) {
	states, report, err := cluster.Fold(ctx, p.source, p.query, p.recipe, p.newState)
	if err != nil {
		return nil, nil, err
	}
	if report.Rows == 0 {
		return nil, nil, rows.ErrNoRows
	}
	for _, other := range states[1:] {
		if err := states[0].mergeAll(other.list); err != nil {
			return nil, nil, err
		}
	}
	return states[0].table(p.Keys), report, nil
}
