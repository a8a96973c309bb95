package report

import (
	"cmp"
	"fmt"
	"slices"

	"example.com/strata/internal/ui/tables"
	"example.com/strata/internal/ui/term"
	"example.com/strata/stats"
)

const (
	// namedGroups is the most groups that a chart labels one by one.
	namedGroups = 40
	// dottedGroups and intervalGroups are the most that it shows at all, evenly picked.
	dottedGroups   = 2000
	intervalGroups = 120
)

// figures charts each aggregate's errors, and the allocation if there is more than one group.
func (g *groups) figures() (figures []figure) {
	for j := range g.aggregates {
		figures = append(figures, g.errorFigure(j))
	}
	if g.Len() == 1 {
		return figures
	}
	return append(figures, g.allocationFigure())
}

// pick returns the groups to chart: few in the order of their keys, or else up to most at even steps of a measure.
func (g *groups) pick(most int, measure func(group int) float64) []int {
	all := count(g.Len())
	if len(all) <= namedGroups {
		ranks := g.keyRanks(all)
		slices.SortFunc(all, func(a, b int) int { return compareKeys(ranks, a, b) })
		return all
	}
	slices.SortFunc(all, func(a, b int) int { return cmp.Or(cmp.Compare(measure(a), measure(b)), cmp.Compare(a, b)) })
	picked := make([]int, min(len(all), most))
	for i := range picked {
		picked[i] = all[i*(len(all)-1)/(len(picked)-1)]
	}
	return picked
}

func (g *groups) allocationFigure() figure {
	rows, drawn := float64(g.Statistics.Report.Rows), float64(g.allDrawn)
	uniform := func(group int) float64 { return float64(g.Rows[group]) * drawn / rows }
	picked := g.pick(dottedGroups, uniform)
	f := figure{Title: "Rows drawn " + g.subject()}
	if g.Len() <= namedGroups {
		c := &chart{X: axis{Label: "rows drawn", scale: whole}}
		for _, group := range picked {
			c.addLane(tables.GroupName(g.Grouping, group))
			c.addLine("bar", 0, 0, float64(g.Drawn[group]), 0)
			c.addDot("orange", uniform(group), 0)
		}
		f.Caption, f.Chart = "Bars are the rows drawn from each group; dots are what a uniform sample would give it.", c.fitted()
		return f
	}
	c := newPlot(axis{Label: "rows in the group", scale: logarithmic}, axis{Label: "rows drawn", scale: logarithmic})
	for _, group := range picked {
		c.addDot("faint", float64(g.Rows[group]), float64(g.Drawn[group]))
	}
	// The line starts where a uniform sample gives one row, so that the axis has no fractions of rows.
	largest := picked[len(picked)-1]
	if start := max(uniform(picked[0]), 1); start < uniform(largest) {
		c.addLine("orange dashed", start*rows/drawn, start, float64(g.Rows[largest]), uniform(largest))
	}
	f.Caption = fmt.Sprintf("Each dot is a group (%s, from the smallest to the largest). A dashed line is a uniform sample's share.", g.describePick(picked))
	f.Chart = c.fitted()
	return f
}

func (g *groups) describePick(picked []int) string {
	if len(picked) == g.Len() {
		return "all " + term.Count(int64(g.Len()))
	}
	return term.Count(int64(len(picked))) + " of " + term.Count(int64(g.Len()))
}

// errorFigure shows estimates and intervals as distances from the true means. For a plan it shows the expected errors.
func (g *groups) errorFigure(j int) figure {
	subject := g.aggregates[j].Column + " " + g.subject()
	f := figure{Title: "Expected errors of " + subject, Caption: "95% of samples will give an average within the bar."}
	if g.estimates != nil {
		f.Title = "Estimates of " + subject
		f.Caption = "Dots are this sample's averages and bars their 95% intervals." + g.describeMisses(j)
	}
	if g.isExact(j) {
		f.Caption = "Every average is exact, so there is no error to chart."
		return f
	}
	picked := g.pick(intervalGroups, func(group int) float64 { return g.Error(group, j) })
	c := &chart{X: axis{Label: "distance from the true mean, %", scale: linear}}
	if g.Len() > namedGroups {
		c = newPlot(c.X, axis{Label: fmt.Sprintf("%s groups, the largest expected error on top", g.describePick(picked)), scale: unmarked})
	}
	for i, group := range picked {
		size := "fine "
		if g.Len() <= namedGroups {
			size = ""
			c.addLane(tables.GroupName(g.Grouping, group))
		}
		if g.Total(group, j).Count > 0 {
			g.addInterval(c, size, group, j, float64(i))
		}
	}
	f.Chart = c.fitted()
	return f
}

func (g *groups) addInterval(c *chart, class string, group, j int, y float64) {
	if g.estimates == nil {
		margin := 100 * stats.Z * tables.Denoise(g.Error(group, j))
		c.addLine(class, -margin, y, margin, y)
		return
	}
	if g.misses(group, j) {
		class += "orange"
	}
	e := g.estimates[j][group]
	c.addLine(class, 100*g.distance(group, j, e.Low), y, 100*g.distance(group, j, e.High), y)
	c.addDot(class, 100*g.distance(group, j, e.Value), y)
}

// isExact reports that no group has an error in the j-th aggregate, expected or found.
func (g *groups) isExact(j int) bool {
	for group := range g.Len() {
		if g.Total(group, j).Count == 0 {
			continue
		}
		if tables.Denoise(g.Error(group, j)) != 0 {
			return false
		}
		if g.estimates != nil && g.distance(group, j, g.estimates[j][group].Value) != 0 {
			return false
		}
	}
	return true
}

// describeMisses counts the intervals that miss, among all groups and not only the charted ones.
func (g *groups) describeMisses(j int) string {
	var intervals, misses int64
	for group, e := range g.estimates[j] {
		if g.Total(group, j).Count > 0 && e.Known() {
			intervals++
			if g.misses(group, j) {
				misses++
			}
		}
	}
	if intervals == 0 {
		return " No group has enough rows for an interval."
	}
	return fmt.Sprintf(" Orange ones miss the true mean: %s of %s.", term.Count(misses), term.Plural(intervals, "interval"))
}
