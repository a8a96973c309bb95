package report

import (
	"context"
	"slices"

	"example.com/strata/internal/ui/tables"
	"example.com/strata/internal/ui/term"
	"example.com/strata/stats"
	"example.com/strata/stratify"
)

// A balanced draw is planned as a tail draw is, and so it has no curve of its own.
var chartedDraws = []stats.Draw{stats.Spread, stats.Tail, stats.Plain}

// sizeSections shows each aggregate's errors at other sizes than the plan's, whose own errors are given.
// There is no such section if no size has an error.
func sizeSections(ctx context.Context, content Content, own stratify.CurvePoint) ([]section, error) {
	curves := map[stats.Draw][]stratify.CurvePoint{}
	for i, draw := range chartedDraws {
		var run stratify.Run
		if content.Progress != nil {
			run.Planning = func(done float64) { content.Progress((float64(i) + done) / float64(len(chartedDraws))) }
		}
		curve, err := content.Plan.Curve(ctx, draw, run)
		if err != nil {
			return nil, err
		}
		curves[draw] = curve
	}
	scope, draw := unfiltered(content.Plan.Statistics), content.Plan.Budget.Draw
	if draw == stats.Balanced {
		draw = stats.Tail
	}
	s := section{Title: "Error against M, " + scope}
	for j, aggregate := range content.Plan.Spec.Aggregates {
		c := curveChart(curves, own, j)
		if c == nil || curves[draw] == nil {
			continue
		}
		s.Figures = append(s.Figures, figure{
			Title:   aggregate.Column + " under each draw",
			Caption: "Expected errors, " + scope + ". Solid lines are the typical group and dashed lines the worst. A dot is the chosen M and draw.",
			Chart:   c,
		}, figure{
			Title:   aggregate.Column + " under the " + string(draw) + " draw",
			Caption: "Expected errors, " + scope + ", at the chosen size and at others.",
			Table:   curveTable(content.Plan, curves[draw], own, j),
		})
	}
	if s.Figures == nil {
		return nil, nil
	}
	return []section{s}, nil
}

func curveChart(curves map[stats.Draw][]stratify.CurvePoint, own stratify.CurvePoint, j int) *chart {
	c := newPlot(axis{Label: "M, the rows in the sample", scale: logarithmic}, axis{Label: "95% error, %", scale: logarithmic})
	percent := func(err float64) float64 { return 100 * stats.Z * tables.Denoise(err) }
	for _, draw := range chartedDraws {
		c.Legend = append(c.Legend, string(draw))
		curve := curves[draw]
		for i := range curve {
			before, after := curve[max(i-1, 0)], curve[i]
			x1, x2 := float64(before.Rows), float64(after.Rows)
			c.addLine(string(draw), x1, percent(before.Aggregates[j].Mean), x2, percent(after.Aggregates[j].Mean))
			c.addLine(string(draw)+" dashed", x1, percent(before.Aggregates[j].Worst), x2, percent(after.Aggregates[j].Worst))
		}
	}
	c.addDot("black", float64(own.Rows), percent(own.Aggregates[j].Mean))
	return c.fitted()
}

func curveTable(plan *stratify.Plan, curve []stratify.CurvePoint, own stratify.CurvePoint, j int) *table {
	// Under a target error, the curve shares even the plan's own size by another method than the plan did.
	curve = slices.Clone(curve)
	chosen := slices.IndexFunc(curve, func(point stratify.CurvePoint) bool { return point.Rows == own.Rows })
	if chosen >= 0 {
		curve[chosen] = own
	}
	printed := tables.CurveTable(plan.Statistics, curve, j)
	t := &table{Header: []string{"M", "typical 95% error", "worst group"}}
	for i, point := range curve {
		r := row{Cells: printed.Row(nil, i)}
		r.Cells[0] = term.Count(point.Rows)
		if i == chosen {
			r.Badges = map[int]string{0: "chosen"}
		}
		t.Rows = append(t.Rows, r)
	}
	return t
}
