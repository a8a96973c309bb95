package report

import (
	"cmp"
	"fmt"
	"slices"

	"example.com/strata/internal/ui/tables"
	"example.com/strata/internal/ui/term"
	"example.com/strata/stratify"
)

// A contest compares an evaluation's entries by one kind of error of one aggregate.
type contest struct {
	// condition says which rows the averages were of.
	condition string
	// column is the error's place in [tables.Entry.Cells].
	column  int
	errorOf func(tables.Entry) float64
	// best is the index of the winner.
	best int
}

// contests returns those of the j-th aggregate that were measured.
func contests(plan *stratify.Plan, e *tables.Evaluation, j int) (held []contest) {
	for _, c := range []contest{
		{condition: condition(plan, e), column: 2, errorOf: func(entry tables.Entry) float64 { return entry.Scores[j].MeanError }},
		{condition: "under generated filters", column: 7, errorOf: func(entry tables.Entry) float64 { return tables.Denoise(entry.Filtered[j]) }},
	} {
		if c.best = e.Best(j, c.errorOf); c.best >= 0 {
			held = append(held, c)
		}
	}
	return held
}

func condition(plan *stratify.Plan, e *tables.Evaluation) string {
	if e.Filter == nil {
		return unfiltered(plan.Statistics)
	}
	return "where " + e.Filter.String()
}

func entryName(entry tables.Entry) string { return fmt.Sprintf("%s, %s", entry.Method, entry.Draw) }

// chosenEntry returns the index of the entry with the plan's method and draw, or -1.
func chosenEntry(plan *stratify.Plan, e *tables.Evaluation) int {
	return slices.IndexFunc(e.Entries, func(entry tables.Entry) bool {
		return entry.Method == plan.Budget.Method && entry.Draw == plan.Budget.Draw
	})
}

// measuredSection gives the errors of the plan's own kind of sample, and of the best kind.
func measuredSection(plan *stratify.Plan, e *tables.Evaluation) section {
	s := section{
		Title: "Measured error, " + condition(plan, e),
		Text: []string{fmt.Sprintf("These are the mean distances of the groups' averages from the true ones, over %s of each kind, in percent of a group's mean |x|. "+
			"Generated filters are random conditions on the other columns; choose by them for a sample that will be queried.", term.Plural(e.Trials, "sample"))},
	}
	chosen := chosenEntry(plan, e)
	for j, aggregate := range plan.Spec.Aggregates {
		var facts []fact
		for _, c := range contests(plan, e, j) {
			if chosen >= 0 {
				entry := e.Entries[chosen]
				facts = append(facts, fact{"chosen draw, " + c.condition, term.Percent(c.errorOf(entry)), entryName(entry)})
			}
			entry := e.Entries[c.best]
			facts = append(facts, fact{"best draw, " + c.condition, term.Percent(c.errorOf(entry)), entryName(entry)})
		}
		s.Cards = append(s.Cards, card{aggregate.Column, facts})
	}
	return s
}

// comparisonSections has a section for each aggregate, with the scores of all entries.
func comparisonSections(plan *stratify.Plan, e *tables.Evaluation) (sections []section) {
	for j, aggregate := range plan.Spec.Aggregates {
		s := section{
			Title: "Methods and draws compared on " + aggregate.Column,
			Text: []string{"The worst group's error is the mean of each sample's worst. A missed group had no value in a sample, and so has no error; " +
				"a draw that misses clearly more groups than another is never the best. Coverage is that of the 95% intervals, and width how much wider they are than they need be."},
			Table: &table{Header: []string{"method", "draw"}, Labels: 2},
		}
		for _, name := range []string{"mean error", "worst group", "missed", "coverage", "width"} {
			s.Table.Header = append(s.Table.Header, name+", "+condition(plan, e))
		}
		s.Table.Header = append(s.Table.Header, "mean error, under generated filters")
		for _, entry := range e.Entries {
			s.Table.Rows = append(s.Table.Rows, row{Cells: entry.Cells(j), Badges: map[int]string{}})
		}
		if chosen := chosenEntry(plan, e); chosen >= 0 {
			s.Table.Rows[chosen].Badges[1] = "chosen"
		}
		for _, c := range contests(plan, e, j) {
			s.Table.Rows[c.best].Badges[c.column] = "best"
			s.Figures = append(s.Figures, c.figure(e, aggregate.Column))
		}
		sections = append(sections, s)
	}
	return sections
}

func (c contest) figure(e *tables.Evaluation, column string) figure {
	bars := &chart{X: axis{Label: "mean error, %", scale: linear}}
	order := count(len(e.Entries))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(c.errorOf(e.Entries[a]), c.errorOf(e.Entries[b])) })
	for _, i := range order {
		entry := e.Entries[i]
		name := entryName(entry)
		if i == c.best {
			name += " (best)"
		}
		bars.addLane(name)
		bars.addLine("bar "+string(entry.Draw), 0, 0, 100*c.errorOf(entry), 0)
	}
	return figure{Title: "Measured error of " + column + ", " + c.condition, Caption: "Each bar is a method and a draw.", Chart: bars.fitted()}
}
