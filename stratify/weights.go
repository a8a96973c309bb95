package stratify

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.com/strata/internal/base/keys"
)

// weigh gives the groups the weights of the spec.
func (s *Statistics) weigh(groupings []*Grouping) error {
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
			return fmt.Errorf("the group %s has two weights", describeKey(w.Key))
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
		return &unknownGroupError{s.Spec.GroupWeights[unused].Key}
	}
	return nil
}

type unknownGroupError struct{ key map[string]string }

func (e *unknownGroupError) Error() string {
	return fmt.Sprintf("a weight is given for %s, but there is no such group", describeKey(e.key))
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
