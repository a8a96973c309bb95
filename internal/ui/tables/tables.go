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
	"example.com/strata/stats"
	"example.com/strata/stratify"
)

// Statistics has each stratum's key, size, means, deviations and γi.
func Statistics(s *stratify.Statistics) term.Table {
	header := append(slices.Clone(s.Spec.Keys), "N")
	for _, aggregate := range s.Spec.Aggregates {
		header = append(header, Label(s, "mean", aggregate), Label(s, "stddev", aggregate))
	}
	return term.Table{Header: append(header, "γi"), Labels: len(s.Spec.Keys), Len: len(s.Strata), Row: func(cells []string, c int) []string {
		stratum := &s.Strata[c]
		cells = appendKey(cells, s, stratum.Key)
		cells = append(cells, strconv.FormatInt(stratum.Rows, 10))
		for j := range s.Spec.Aggregates {
			if values := stratum.Aggregate(j); values.Count > 0 {
				cells = append(cells, term.Number(values.Mean), term.Number(values.StdDev))
			} else {
				cells = append(cells, "-", "-")
			}
		}
		return append(cells, term.Number(stratum.Gamma))
	}}
}

// DescribeBudget names a plan's method, draw and floor.
func DescribeBudget(plan *stratify.Plan) string {
	b := plan.Budget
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
			cells = append(cells, "±"+term.Percent(stats.Z*f.Error(group, j)))
		}
	}
	return cells
}

// Worst returns, in key order, the groups with the largest errors of the first aggregate.
func Worst(f *stratify.Forecast, most int) (groups []int) {
	byError := func(a, b int) int { return cmp.Or(cmp.Compare(f.Error(b, 0), f.Error(a, 0)), cmp.Compare(a, b)) }
	for group := range f.Len() {
		if len(groups) < most || f.Error(group, 0) > f.Error(groups[most-1], 0) {
			at, _ := slices.BinarySearchFunc(groups, group, byError)
			groups = slices.Insert(groups, at, group)[:min(len(groups)+1, most)]
		}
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

// CurveTable lists the expected error at each budget.
func CurveTable(curve []stratify.CurvePoint) term.Table {
	var rows [][]string
	for _, point := range curve {
		rows = append(rows, []string{strconv.FormatInt(point.Rows, 10), "±" + term.Percent(stats.Z*point.Mean), "±" + term.Percent(stats.Z*point.Worst)})
	}
	return term.NewTable([]string{"M", "typical 95% error", "worst group"}, 0, rows)
}
