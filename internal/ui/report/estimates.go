package report

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strings"

	"example.com/strata/internal/ui/tables"
	"example.com/strata/internal/ui/term"
	"example.com/strata/stats"
	"example.com/strata/stratify"
)

// An estimator gives a sample's averages for any grouping. That of a plan, or of a sample without aggregates, gives none.
type estimator struct {
	sample *stratify.Sample
	design *stats.Sample
	values [][]float64
}

func newEstimator(ctx context.Context, sample *stratify.Sample) (e estimator, err error) {
	if sample == nil || len(sample.Spec.Aggregates) == 0 {
		return e, nil
	}
	e.sample = sample
	if e.values, err = sample.Values(ctx); err != nil {
		return e, err
	}
	e.design, err = sample.Estimator(e.values[0])
	return e, err
}

// groups is what the page knows of one grouping.
type groups struct {
	*stratify.Forecast
	aggregates []stratify.Aggregate
	// estimates are by aggregate and then by group, and nil for a plan.
	estimates [][]stats.Estimate
	// allDrawn is the size of the sample.
	allDrawn int64
}

func (e estimator) groups(f *stratify.Forecast) *groups {
	g := &groups{Forecast: f, aggregates: f.Statistics.Spec.Aggregates}
	for _, drawn := range f.Drawn {
		g.allDrawn += drawn
	}
	for j, values := range e.values {
		g.estimates = append(g.estimates, e.sample.GroupMeans(e.design, values, f.Grouping, j))
	}
	return g
}

// subject says which groups and rows a figure is about.
func (g *groups) subject() string {
	return tables.DescribeGrouping(g.Grouping) + ", " + unfiltered(g.Statistics)
}

// distance says how far x is from a group's true mean, relative to its mean |x|.
func (g *groups) distance(group, j int, x float64) float64 {
	truth := g.Total(group, j)
	scale := cmp.Or(truth.MeanAbs, 1)
	// Dividing first keeps the difference of two huge numbers finite.
	return tables.Denoise(x/scale - truth.Mean/scale)
}

// misses reports whether a group has an interval, and the true mean lies outside it.
func (g *groups) misses(group, j int) bool {
	e := g.estimates[j][group]
	return g.distance(group, j, e.Low) > 0 || g.distance(group, j, e.High) < 0
}

// isUndrawn reports whether a group has values in the input, and none in the sample.
func (g *groups) isUndrawn(group, j int) bool {
	return g.estimates != nil && g.Total(group, j).Count > 0 && math.IsNaN(g.estimates[j][group].Value)
}

// valuelessNotes names the groups that have no average.
func (g *groups) valuelessNotes() (notes []string) {
	for j, aggregate := range g.aggregates {
		var empty, undrawn []int
		for group := range g.Len() {
			if g.Total(group, j).Count == 0 {
				empty = append(empty, group)
			} else if g.isUndrawn(group, j) {
				undrawn = append(undrawn, group)
			}
		}
		if empty != nil {
			notes = append(notes, fmt.Sprintf("The input has no value of %s in %s.", aggregate.Column, g.describe(empty)))
		}
		if undrawn != nil {
			notes = append(notes, fmt.Sprintf("The sample has no value of %s, though the input does, in %s.", aggregate.Column, g.describe(undrawn)))
		}
	}
	return notes
}

// describe counts some groups, and names the first of them.
func (g *groups) describe(some []int) string {
	const named = 10
	var names []string
	for _, group := range some[:min(len(some), named)] {
		names = append(names, "“"+tables.GroupName(g.Grouping, group)+"”")
	}
	if len(some) > named {
		names = append(names, "and "+term.Count(int64(len(some)-named))+" more")
	}
	return fmt.Sprintf("%s %s: %s", term.Plural(len(some), "group"), tables.DescribeGrouping(g.Grouping), strings.Join(names, ", "))
}
