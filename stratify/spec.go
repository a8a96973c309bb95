package stratify

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"example.com/strata/internal/base/table"
	"example.com/strata/internal/base/value"
	"example.com/strata/rows"
)

// maxCubeKeys bounds the 2^n groupings of a cube.
const maxCubeKeys = 8

// A Spec names the queries that a sample is to serve.
type Spec struct {
	// Keys are the columns of a GROUP BY. [Measure] adds those of GroupBys. Without any, all rows
	// are one stratum.
	Keys []string `json:"keys"`
	// GroupBys are further sets of columns to group by. The strata are the combinations of all.
	GroupBys [][]string `json:"group_by,omitempty"`
	// Cube serves every subset of the keys, the empty one included.
	Cube bool `json:"-"`
	// Aggregates are the columns to average. The draw is spread over the values of the first.
	// Without any, the sample is [Proportional].
	Aggregates   []Aggregate   `json:"aggr"`
	GroupWeights []GroupWeight `json:"group_weights,omitempty"`
	// FoldKeys merges keys that differ only in case or outer spaces.
	FoldKeys bool `json:"fold_keys,omitempty"`
	// MaxStrata is the most strata that pass 1 accepts; 0 means [DefaultMaxStrata].
	MaxStrata int `json:"-"`
	// MaxMemory is the most bytes that strata and groupings may take, over all workers; 0 means
	// [DefaultMaxMemory]. A stratum counts as 272 bytes, 376 for each aggregate, and three times its key.
	MaxMemory int64 `json:"-"`
	// NoBands saves time when no sample will be drawn: each stratum has one band.
	NoBands bool `json:"no_bands,omitempty"`
	// NoTypes saves the time of inferring types, when a sample is needed only as CSV without a design.
	NoTypes bool `json:"-"`
}

// Summed returns the number of columns that pass 1 sums. Without aggregates it sums the 1 that
// [rows.Batch] then gives each row, so that every stratum has a first column to be banded by.
func (s *Spec) Summed() int { return max(len(s.Aggregates), 1) }

// An Aggregate is a number column and its priority. A priority of 4 weighs its squared error
// four times, which about halves the error. Zero means 1.
type Aggregate struct {
	Column   string  `json:"column"`
	Priority float64 `json:"priority"`
}

// A GroupWeight multiplies the priority of every group that has these key values.
type GroupWeight struct {
	Key    map[string]string `json:"key"`
	Weight float64           `json:"weight"`
}

// Run says how a pass runs. None of it changes the result.
type Run struct {
	// Workers is the number of goroutines; 0 means one for each processor.
	Workers int
	// Reject receives each row that is skipped as bad.
	Reject func(*rows.RowError) error
	// Progress receives the share of a pass that is done. It may be called concurrently.
	Progress func(done float64)
	// Planning is like Progress for the work between the passes, which is long with many groupings.
	Planning func(done float64)
	// Measured, if set, is called when pass 1 has ended.
	Measured func(*Statistics)

	// wantsRows is the query's WantsRows in pass 1.
	wantsRows bool
}

// resolve returns the spec with the source's own column names, and with every grouping listed.
func (s Spec) resolve(ctx context.Context, source rows.Source, workers int) (Spec, error) {
	var err error
	exact := func(names []string) []string {
		if err != nil {
			return nil
		}
		var columns []int
		columns, err = table.FindInAll(ctx, source, names, workers)
		all, found := source.Schema().Names(), []string{}
		for _, column := range columns {
			if slices.Contains(found, all[column]) {
				err = fmt.Errorf("the column %q is named twice", all[column])
			}
			found = append(found, all[column])
		}
		return found
	}
	groupBys := s.GroupBys
	if len(s.Keys) > 0 || len(groupBys) == 0 {
		groupBys = append([][]string{s.Keys}, groupBys...)
	}
	s.Keys, s.GroupBys = []string{}, nil
	for _, names := range groupBys {
		s.addGroupBy(exact(names))
	}
	s.Aggregates = slices.Clone(s.Aggregates)
	for i, name := range exact(s.aggregateNames()) {
		s.Aggregates[i].Column = name
	}
	if err != nil {
		return s, err
	}
	if err := s.checkAggregateTypes(source.Schema()); err != nil {
		return s, err
	}
	if s.Cube {
		subsets, err := subsetsOf(s.Keys)
		if err != nil {
			return s, err
		}
		for _, subset := range subsets {
			s.addGroupBy(subset)
		}
	}
	return s, s.validate()
}

func (s *Spec) addGroupBy(names []string) {
	for _, name := range names {
		if !slices.Contains(s.Keys, name) {
			s.Keys = append(s.Keys, name)
		}
	}
	ordered := slices.DeleteFunc(slices.Clone(s.Keys), func(key string) bool { return !slices.Contains(names, key) })
	if !slices.ContainsFunc(s.GroupBys, func(other []string) bool { return slices.Equal(other, ordered) }) {
		s.GroupBys = append(s.GroupBys, ordered)
	}
}

// subsetsOf lists all subsets of the keys, the whole set first.
func subsetsOf(keys []string) (subsets [][]string, err error) {
	if len(keys) > maxCubeKeys {
		return nil, fmt.Errorf("all groupings of %d keys are too many; the limit is %d keys", len(keys), maxCubeKeys)
	}
	for without := range 1 << len(keys) {
		subset := []string{}
		for i, key := range keys {
			if without>>i&1 == 0 {
				subset = append(subset, key)
			}
		}
		subsets = append(subsets, subset)
	}
	return subsets, nil
}

func (s *Spec) validate() error {
	if len(s.GroupBys) == 0 {
		return errors.New("no grouping is listed")
	}
	if len(s.Aggregates) == 0 && len(s.GroupWeights) > 0 {
		return errors.New("the weights of groups are priorities of their averages, and so need an aggregate")
	}
	for _, groupBy := range s.GroupBys {
		if slices.ContainsFunc(groupBy, func(name string) bool { return !slices.Contains(s.Keys, name) }) {
			return fmt.Errorf("the grouping %q is not among the keys", groupBy)
		}
	}
	for i, aggregate := range s.Aggregates {
		if aggregate.Priority == 0 {
			s.Aggregates[i].Priority = 1
		} else if !isWeight(aggregate.Priority) {
			return fmt.Errorf("the priority of %q must be above 0 and below 1e19", aggregate.Column)
		}
	}
	for _, w := range s.GroupWeights {
		if !isWeight(w.Weight) {
			return fmt.Errorf("the weight of the group %s must be from 0 to 1e19", describeKey(w.Key))
		}
	}
	return nil
}

func isWeight(x float64) bool { return x >= 0 && x < 1e19 }

func (s *Spec) checkAggregateTypes(schema *rows.Schema) error {
	names := schema.Names()
	for _, aggregate := range s.Aggregates {
		if derived, ok := schema.Derived[aggregate.Column]; ok && !derived.IsNumber() && derived.Kind != value.Text {
			return fmt.Errorf("the column %q is averaged, but is derived as %s; CAST or CASE can make a number of it", aggregate.Column, derived)
		}
	}
	for name, given := range schema.Rules.Types {
		column, err := schema.Find(name)
		isAggregate := err == nil && slices.ContainsFunc(s.Aggregates, func(a Aggregate) bool { return a.Column == names[column] })
		if isAggregate && !given.IsNumber() {
			return fmt.Errorf("the column %q is averaged, and so cannot have the type %s", name, given)
		}
	}
	return nil
}

// query returns the columns that a pass reads.
func (s *Spec) query(schema *rows.Schema, run Run) (rows.Query, error) {
	q := rows.Query{Workers: run.Workers, Reject: run.Reject, Progress: run.Progress, EmptyKeys: schema.Declared, KeysOnDemand: true}
	for _, key := range s.Keys {
		column, err := schema.Find(key)
		if err != nil {
			return q, err
		}
		q.Key = append(q.Key, column)
	}
	for _, aggregate := range s.Aggregates {
		column, err := schema.Find(aggregate.Column)
		if err != nil {
			return q, err
		}
		q.Numbers = append(q.Numbers, column)
	}
	return q, nil
}
