package drawing

import (
	"fmt"
	"slices"

	"example.com/strata/internal/cli"
	"example.com/strata/internal/ui/tables"
	"example.com/strata/internal/ui/term"
	"example.com/strata/stats"
	"example.com/strata/stratify"
)

// NotePlan says what a plan balances on, which errors it expects, and whether another would be far better.
func NotePlan(job *cli.Job, plan *stratify.Plan, forecasts []*stratify.Forecast) {
	printAll(job, describePlan(job, plan, forecasts))
}

func printAll(job *cli.Job, lines []string) {
	for _, line := range lines {
		job.Notes.Printf("%s", line)
	}
}

func describePlan(job *cli.Job, plan *stratify.Plan, forecasts []*stratify.Forecast) []string {
	if len(plan.Spec.Aggregates) == 0 {
		return describeBalance(job, plan)
	}
	return slices.Concat(describeBalance(job, plan), describeErrors(forecasts), adviseTail(plan, forecasts))
}

func describeErrors(forecasts []*stratify.Forecast) (lines []string) {
	for _, f := range forecasts {
		aggregates := f.Statistics.Spec.Aggregates
		for j, accuracy := range f.Accuracies() {
			subject := tables.DescribeGrouping(f.Grouping)
			if len(aggregates) > 1 {
				subject = "of " + aggregates[j].Column + " " + subject
			}
			lines = append(lines, fmt.Sprintf("Expected error of an unfiltered average %s, at 95%%: %s typically, %s in the worst group.",
				subject, tables.Margin(accuracy.Mean), tables.Margin(accuracy.Worst)))
		}
	}
	return lines
}

// worthSaying is the gain from which another draw is advised.
const worthSaying = 3

// adviseTail says so if pass 1 shows that the tail draw would be far better than the plan's.
func adviseTail(plan *stratify.Plan, forecasts []*stratify.Forecast) []string {
	worst := stratify.Point(forecasts).Worst
	if worst == 0 || !plan.CouldGainByTail() {
		return nil
	}
	const unweighted = "Its rows must be weighed by _weight, as strata-sql does."
	if plan.Budget.TargetCV > 0 {
		if tail, err := plan.WithDraw(stats.Tail); err == nil && tail.Rows()*worthSaying <= plan.Rows() {
			return []string{fmt.Sprintf("Note: -draw tail would meet the target with %s in place of %s. %s", term.Plural(tail.Rows(), "row"), term.Count(plan.Rows()), unweighted)}
		}
	}
	if tailWorst := plan.WorstByTail(forecasts); tailWorst*worthSaying <= worst {
		return []string{fmt.Sprintf("Note: -draw tail would cut the worst error from ±%s to ±%s. %s", term.Percent(stats.Z*worst), term.Percent(stats.Z*tailWorst), unweighted)}
	}
	return nil
}

// describeBalance says which columns a balanced draw attends to.
func describeBalance(job *cli.Job, plan *stratify.Plan) []string {
	if plan.Budget.Draw != stats.Balanced {
		return nil
	}
	aggregates := "the aggregates and "
	if len(plan.Spec.Aggregates) == 0 {
		aggregates = ""
	}
	lines := []string{fmt.Sprintf("Balanced on %s%q, from a reserve of %d rows for each.", aggregates, plan.Budget.Balance, plan.Budget.Reserve)}
	if left := len(plan.OtherColumns()) - len(plan.Budget.Balance); left > 0 && !job.IsSet("balance") {
		lines = append(lines, fmt.Sprintf("Note: that leaves out %s; -balance names those that you filter on.", term.Plural(left, "column")))
	}
	return lines
}
