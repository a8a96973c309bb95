// Package tables words statistics, plans and evaluations, for the terminal and the report alike.
package tables

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"example.com/strata/internal/ui/term"
	"example.com/strata/stratify"
)

// Statistics has each stratum's key, size, means, deviations and γi.
func Statistics(s *stratify.Statistics) term.Table {
	header := append(slices.Clone(s.Spec.Keys), "N")
	for _, aggregate := range s.Spec.Aggregates {
		header = append(header, Label(s, "mean", aggregate), Label(s, "stddev", aggregate))
	}
	hasGamma := len(s.Spec.Aggregates) > 0
	if hasGamma {
		header = append(header, "γi")
	}
	return term.Table{Header: header, Labels: len(s.Spec.Keys), Len: len(s.Strata), Row: func(cells []string, c int) []string {
		stratum := &s.Strata[c]
		if len(s.Spec.Keys) > 0 {
			cells = appendKey(cells, s, stratum.Key)
		}
		cells = append(cells, strconv.FormatInt(stratum.Rows, 10))
		for j := range s.Spec.Aggregates {
			if values := stratum.Aggregate(j); values.Count > 0 {
				cells = append(cells, term.Number(values.Mean), term.Number(values.StdDev))
			} else {
				cells = append(cells, "-", "-")
			}
		}
		if hasGamma {
			cells = append(cells, term.Number(stratum.Gamma))
		}
		return cells
	}}
}

// Drawn is [Statistics] for some of the strata, with their sizes and their errors by a forecast.
func Drawn(plan *stratify.Plan, strata *stratify.Forecast, shown []int) term.Table {
	s := plan.Statistics
	statistics := Statistics(s)
	table := statistics
	table.Header, table.Len = slices.Concat(table.Header, []string{"drawn"}, ErrorHeader(s)), len(shown)
	table.Row = func(cells []string, i int) []string {
		cells = append(statistics.Row(cells, shown[i]), strconv.FormatInt(plan.Sizes[shown[i]], 10))
		return append(cells, ErrorCells(s, strata, shown[i])...)
	}
	return table
}

// DescribeBudget names a plan's method, draw and floor.
func DescribeBudget(plan *stratify.Plan) string {
	b := plan.Budget
	if b.RowsEach > 0 {
		return fmt.Sprintf("draw %s, up to %s a stratum", b.Draw, term.Plural(b.RowsEach, "row"))
	}
	method := "method " + string(b.Method)
	if b.TargetCV > 0 {
		method = "target CV " + term.Percent(b.TargetCV)
	}
	return fmt.Sprintf("%s, draw %s, at least %s a stratum", method, b.Draw, term.Plural(b.MinRows, "row"))
}

// DescribeGrouping returns words such as "by district".
func DescribeGrouping(g *stratify.Grouping) string {
	if len(g.Columns) == 0 {
		return "over all rows"
	}
	return "by " + strings.Join(g.Columns, ", ")
}

// Label heads a column of one aggregate, which needs naming only if there are several.
func Label(s *stratify.Statistics, what string, aggregate stratify.Aggregate) string {
	if len(s.Spec.Aggregates) == 1 {
		return what
	}
	return what + "(" + aggregate.Column + ")"
}

// ErrorHeader heads [ErrorCells].
func ErrorHeader(s *stratify.Statistics) (header []string) {
	for _, aggregate := range s.Spec.Aggregates {
		header = append(header, Label(s, "95% error", aggregate))
	}
	return header
}

// ErrorCells returns the error that 95% of samples stay within, for each of a group's means.
func ErrorCells(s *stratify.Statistics, f *stratify.Forecast, group int) (cells []string) {
	for j := range s.Spec.Aggregates {
		if f.Total(group, j).Count == 0 {
			cells = append(cells, "-")
		} else {
			cells = append(cells, Margin(f.Error(group, j)))
		}
	}
	return cells
}

// Worst returns, in key order, the groups with the largest errors in any aggregate.
func Worst(f *stratify.Forecast, most int) []int {
	type candidate struct {
		group int
		err   float64
	}
	var kept []candidate
	trim := func() {
		slices.SortFunc(kept, func(a, b candidate) int { return cmp.Or(cmp.Compare(b.err, a.err), cmp.Compare(a.group, b.group)) })
		kept = kept[:min(len(kept), most)]
	}
	bar := math.Inf(-1)
	for group := range f.Len() {
		largest := 0.0
		for j := range f.Statistics.Spec.Aggregates {
			largest = max(largest, f.Error(group, j))
		}
		if largest > bar {
			kept = append(kept, candidate{group, largest})
		}
		if len(kept) == 2*most {
			trim()
			bar = kept[most-1].err
		}
	}
	trim()
	groups := make([]int, len(kept))
	for i := range kept {
		groups[i] = kept[i].group
	}
	slices.Sort(groups)
	return groups
}

// KeyCells shows a group's key.
func KeyCells(g *stratify.Grouping, group int) []string {
	if len(g.Columns) == 0 {
		return []string{"all rows"}
	}
	return appendKey(nil, g.Statistics, g.Key(group))
}

// GroupName shows a group's key as one text.
func GroupName(g *stratify.Grouping, group int) string {
	return strings.Join(KeyCells(g, group), ", ")
}

func appendKey(cells []string, s *stratify.Statistics, key stratify.Key) []string {
	for column, text := range key.Values() {
		if text == "" && s.IsNull(key, column) {
			cells = append(cells, "NULL")
		} else {
			cells = append(cells, term.Key(text))
		}
	}
	return cells
}

// GroupTable lists each group's rows, means and expected errors.
func GroupTable(s *stratify.Statistics, f *stratify.Forecast) term.Table {
	header := slices.Clone(f.Columns)
	if len(header) == 0 {
		header = []string{"group"}
	}
	labels := len(header)
	header = append(header, "N", "drawn")
	for _, aggregate := range s.Spec.Aggregates {
		header = append(header, Label(s, "mean", aggregate))
	}
	return term.Table{Header: append(header, ErrorHeader(s)...), Labels: labels, Len: f.Len(), Row: func(cells []string, group int) []string {
		cells = append(append(cells, KeyCells(f.Grouping, group)...), strconv.FormatInt(f.Rows[group], 10), strconv.FormatInt(f.Drawn[group], 10))
		for j := range s.Spec.Aggregates {
			mean := math.NaN()
			if total := f.Total(group, j); total.Count > 0 {
				mean = total.Mean
			}
			cells = append(cells, term.Number(mean))
		}
		return append(cells, ErrorCells(s, f, group)...)
	}}
}

// CurveTable lists the expected errors of the j-th aggregate at each budget.
func CurveTable(s *stratify.Statistics, curve []stratify.CurvePoint, j int) term.Table {
	var rows [][]string
	for _, point := range curve {
		own := point.Aggregates[j]
		rows = append(rows, []string{strconv.FormatInt(point.Rows, 10), Margin(own.Mean), Margin(own.Worst)})
	}
	aggregate := s.Spec.Aggregates[j]
	return term.NewTable([]string{"M", Label(s, "typical 95% error", aggregate), Label(s, "worst group", aggregate)}, 0, rows)
}
