package stratify

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.com/strata/internal/base/keys"
	"example.com/strata/stats"
)

// A Grouping is one GROUP BY, whose groups are unions of strata.
type Grouping struct {
	Columns []string

	Statistics *Statistics
	// of gives each stratum's group, and names each group's key. Both are nil if the groups are the strata.
	of    []int32
	names []Key
	// totals has count, mean and mean |x| of each group's aggregates.
	totals  []stats.Summary
	weights []float64 // nil if all are 1
}

// Len returns the number of groups.
func (g *Grouping) Len() int {
	if g.of == nil {
		return len(g.Statistics.Strata)
	}
	return len(g.names)
}

// Of returns the group that holds a stratum. Groups are ordered by key.
func (g *Grouping) Of(stratum int) int {
	if g.of == nil {
		return stratum
	}
	return int(g.of[stratum])
}

// Key returns a group's values of Columns.
func (g *Grouping) Key(group int) Key {
	if g.of == nil {
		return g.Statistics.Strata[group].Key
	}
	return g.names[group]
}

// Total returns Count, Mean and MeanAbs of a group's j-th aggregate.
func (g *Grouping) Total(group, j int) stats.Summary {
	if g.of == nil {
		return g.Statistics.Strata[group].Aggregate(j)
	}
	return g.totals[group*len(g.Statistics.Spec.Aggregates)+j]
}

// share returns a stratum's part of its group's total of |x|, for the j-th aggregate.
func (g *Grouping) share(stratum, j int) float64 {
	if g.of == nil {
		return 1
	}
	own, total := g.Statistics.Strata[stratum].Aggregate(j), g.Total(g.Of(stratum), j)
	if total.MeanAbs == 0 {
		return 0
	}
	return float64(own.Count) / float64(total.Count) * (own.MeanAbs / total.MeanAbs)
}

func (g *Grouping) priority(group, j int) float64 {
	if g.weights == nil {
		return g.Statistics.Spec.Aggregates[j].Priority
	}
	return g.Statistics.Spec.Aggregates[j].Priority * g.weights[group]
}

func (s *Statistics) grouping(columns []string) *Grouping {
	g := &Grouping{Columns: columns, Statistics: s}
	if len(columns) == len(s.Spec.Keys) {
		return g
	}
	var groups keys.Table
	g.of = make([]int32, len(s.Strata))
	values := make([]string, len(columns))
	for i := range s.Strata {
		all := keys.Split(string(s.Strata[i].Key))
		for j, column := range columns {
			values[j] = all[slices.Index(s.Spec.Keys, column)]
		}
		g.of[i] = groups.Add([]byte(keys.Join(values)))
	}
	rank := make([]int32, groups.Len())
	for group, id := range keys.Order(groups.Len(), groups.Key) {
		rank[id], g.names = int32(group), append(g.names, Key(groups.Key(int(id))))
	}
	aggregates := len(s.Spec.Aggregates)
	g.totals = make([]stats.Summary, len(g.names)*aggregates)
	for i := range s.Strata {
		g.of[i] = rank[g.of[i]]
		for j := range aggregates {
			if own, total := s.Strata[i].Aggregate(j), &g.totals[g.Of(i)*aggregates+j]; own.Count > 0 {
				total.Count += own.Count
				total.Sum += own.Sum
				part := float64(own.Count) / float64(total.Count)
				total.Mean += float64(part * (own.Mean - total.Mean))
				total.MeanAbs += float64(part * (own.MeanAbs - total.MeanAbs))
			}
		}
	}
	return g
}

// Groupings returns the GROUP BYs that the statistics serve.
func (s *Statistics) Groupings() []*Grouping {
	groupings, _ := s.weightedGroupings() // pass 1 has checked the weights
	return groupings
}

func (s *Statistics) weightedGroupings() ([]*Grouping, error) {
	var groupings []*Grouping
	for _, columns := range s.Spec.GroupBys {
		groupings = append(groupings, s.grouping(columns))
	}
	// Weights that name the same columns are looked up together.
	byColumns := map[Key]map[string]int{}
	for i, w := range s.Spec.GroupWeights {
		columns := slices.Sorted(maps.Keys(w.Key))
		set := NewKey(columns...)
		if byColumns[set] == nil {
			byColumns[set] = map[string]int{}
		}
		name := s.matchName(columns, func(column string) string { return w.Key[column] })
		if _, twice := byColumns[set][name]; twice {
			return groupings, fmt.Errorf("the group %s has two weights", describeKey(w.Key))
		}
		byColumns[set][name] = i
	}
	used := make([]bool, len(s.Spec.GroupWeights))
	for _, set := range slices.Sorted(maps.Keys(byColumns)) {
		for _, g := range groupings {
			g.applyWeights(set.Values(), byColumns[set], used)
		}
	}
	if unused := slices.Index(used, false); unused >= 0 {
		return groupings, fmt.Errorf("a weight is given for %s, but there is no such group", describeKey(s.Spec.GroupWeights[unused].Key))
	}
	return groupings, nil
}

func (s *Statistics) matchName(columns []string, valueOf func(column string) string) string {
	var values []string
	for _, column := range columns {
		values = append(values, valueOf(column))
	}
	if s.Spec.FoldKeys {
		return string(keys.AppendFolded(nil, keys.Join(values)))
	}
	return keys.Join(values)
}

func (g *Grouping) applyWeights(columns []string, weights map[string]int, used []bool) {
	if slices.ContainsFunc(columns, func(column string) bool { return !slices.Contains(g.Columns, column) }) {
		return
	}
	if g.weights == nil {
		g.weights = slices.Repeat([]float64{1}, g.Len())
	}
	for group := range g.weights {
		values := g.Key(group).Values()
		name := g.Statistics.matchName(columns, func(column string) string { return values[slices.Index(g.Columns, column)] })
		if i, ok := weights[name]; ok {
			g.weights[group] *= g.Statistics.Spec.GroupWeights[i].Weight
			used[i] = true
		}
	}
}

func describeKey(key map[string]string) string {
	var parts []string
	for _, column := range slices.Sorted(maps.Keys(key)) {
		parts = append(parts, fmt.Sprintf("%s = %q", column, key[column]))
	}
	return strings.Join(parts, " and ")
}
