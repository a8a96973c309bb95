package report

import (
	"fmt"
	"strings"

	"example.com/strata/internal/ui/tables"
	"example.com/strata/internal/ui/term"
	"example.com/strata/stats"
	"example.com/strata/stratify"
)

// title names the query that the sample is for.
func title(plan *stratify.Plan) string {
	var columns []string
	for _, aggregate := range plan.Spec.Aggregates {
		columns = append(columns, aggregate.Column)
	}
	subject := "Rows"
	if columns != nil {
		subject = "Average " + strings.Join(columns, ", ")
	}
	if len(plan.Spec.Keys) == 0 {
		return subject + " in one group"
	}
	return subject + " by " + strings.Join(plan.Spec.Keys, ", ")
}

// unfiltered labels a figure that covers all rows of its groups. Under -filter, those have passed one already.
func unfiltered(s *stratify.Statistics) string {
	if s.Schema.Rules.Filter != "" {
		return "with no further filter"
	}
	return "unfiltered"
}

// origin says what was drawn or planned, from what, how and when.
func origin(content Content) string {
	plan := content.Plan
	input := term.Plural(plan.Report.Rows, "row")
	if content.Input != "" {
		input += " of " + content.Input
	}
	if plan.Schema.Rules.Filter != "" {
		input += " that pass the filter,"
	}
	verb, how := "planned", tables.DescribeBudget(plan)
	if content.Sample != nil {
		verb = "drew"
		how += fmt.Sprintf(", seed %d", content.Sample.Seed)
	}
	return fmt.Sprintf("Strata %s %s of the %s in %s, on %s: %s.", verb, term.Count(plan.Rows()), input,
		term.Plural(len(plan.Strata), "stratum"), content.Date.Format("2006-01-02 at 15:04 MST"), how)
}

// inputNotes says which rows and values of the input no figure covers.
func inputNotes(s *stratify.Statistics) (notes []string) {
	if filter := s.Schema.Rules.Filter; filter != "" {
		notes = append(notes, "Every figure is of the rows that pass this filter: "+filter)
	}
	for _, derived := range s.Schema.Rules.Derive {
		notes = append(notes, fmt.Sprintf("%s is derived as %s", derived.Name, derived.Expression))
	}
	var skipped []string
	if s.Report.Bad > 0 {
		skipped = append(skipped, term.Plural(s.Report.Bad, "bad row"))
	}
	if s.Report.Blank > 0 {
		skipped = append(skipped, term.Plural(s.Report.Blank, "blank row"))
	}
	if s.Report.Headers > 0 {
		skipped = append(skipped, term.Plural(s.Report.Headers, "repeat")+" of the header")
	}
	if skipped != nil {
		notes = append(notes, fmt.Sprintf("Every figure leaves out %s.", strings.Join(skipped, " and ")))
	}
	for j, aggregate := range s.Spec.Aggregates {
		if missing := s.Missing(j); missing > 0 {
			notes = append(notes, fmt.Sprintf("%s is missing in %s, which its averages leave out.", aggregate.Column, term.Plural(missing, "row")))
		}
	}
	return notes
}

// expectedSection gives each aggregate's typical and worst error, over all groupings.
func expectedSection(plan *stratify.Plan, point stratify.CurvePoint) section {
	s := section{
		Title: "Expected error, " + unfiltered(plan.Statistics),
		Text: []string{"In 95% of samples, a group's average is within this error of the true one. Percentages are of the group's mean |x|, " +
			"and the worst group has the largest. The typical error is the mean over the groups. " +
			"A WHERE clause on other columns gives larger errors, which strata evaluate measures."},
	}
	if plan.Budget.Draw == stats.Balanced {
		s.Text = append(s.Text, "The expected errors on this page are those of a tail draw. A balanced draw's own may be smaller or larger; strata evaluate measures them.")
	}
	if groupings := len(plan.Spec.GroupBys); groupings > 1 {
		s.Text = append(s.Text, fmt.Sprintf("All %d groupings count the same here, and each has its own figures below.", groupings))
	}
	for j, aggregate := range plan.Spec.Aggregates {
		s.Cards = append(s.Cards, card{aggregate.Column, accuracyFacts(plan.Statistics, j, point.Aggregates[j])})
	}
	return s
}

func accuracyFacts(s *stratify.Statistics, j int, a stratify.Accuracy) []fact {
	if a.Groups == 0 {
		return []fact{{"error, " + unfiltered(s), "-", "The input has no value."}}
	}
	if tables.Denoise(a.Worst) == 0 {
		return []fact{{"error, " + unfiltered(s), "none", "Every group's average is exact."}}
	}
	unit := " in its units"
	if currency := s.Report.Conventions[j].Currency; currency != "" {
		unit = " " + currency
	}
	if a.Groups == 1 {
		return []fact{{"error, " + unfiltered(s), tables.Margin(a.Worst), tables.MarginInUnits(a.WorstInUnits) + unit}}
	}
	worst := tables.GroupName(a.WorstGrouping, a.WorstGroup)
	if len(s.Spec.GroupBys) > 1 {
		worst += " (" + tables.DescribeGrouping(a.WorstGrouping) + ")"
	}
	return []fact{
		{"typical group, " + unfiltered(s), tables.Margin(a.Mean), tables.MarginInUnits(a.MeanInUnits) + unit},
		{"worst group, " + unfiltered(s), tables.Margin(a.Worst), tables.MarginInUnits(a.WorstInUnits) + unit + ", for " + worst},
	}
}
