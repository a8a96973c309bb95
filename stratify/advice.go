package stratify

import (
	"slices"

	"example.com/strata/stats"
)

// CouldGainByTail reports that the plan has another draw than [stats.Tail], and that pass 1 knows
// enough to tell what that would give.
func (p *Plan) CouldGainByTail() bool {
	return !p.Budget.Draw.KeepsOutliers() && slices.ContainsFunc(p.Strata, func(s Stratum) bool { return s.Bands != nil })
}

// WithDraw returns the plan for the same budget under another draw.
func (p *Plan) WithDraw(draw stats.Draw) (*Plan, error) {
	budget := p.asked
	budget.Draw = draw
	return p.Plan(budget)
}

// WorstByTail returns the worst error of a tail draw of the plan's sizes,
// in the groupings of its forecasts.
func (p *Plan) WorstByTail(forecasts []*Forecast) float64 {
	tail := *p
	tail.Budget.Draw = stats.Tail
	var groupings []*Grouping
	for _, f := range forecasts {
		groupings = append(groupings, f.Grouping)
	}
	return Point(tail.forecast(groupings)).Worst
}
