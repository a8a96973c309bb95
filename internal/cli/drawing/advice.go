package drawing

import (
	"example.com/strata/internal/cli"
	"example.com/strata/internal/ui/term"
	"example.com/strata/stats"
	"example.com/strata/stratify"
)

// worthSaying is the gain from which another draw is advised.
const worthSaying = 3

// AdviseTail says so if pass 1 shows that the tail draw would be far better than the plan's.
func AdviseTail(job *cli.Job, plan *stratify.Plan, forecasts []*stratify.Forecast) {
	worst := stratify.Point(forecasts).Worst
	if worst == 0 || !plan.CouldGainByTail() {
		return
	}
	const unweighted = "Its rows must be weighed by _weight, as strata-sql does."
	if plan.Budget.TargetCV > 0 {
		if tail, err := plan.WithDraw(stats.Tail); err == nil && tail.Rows()*worthSaying <= plan.Rows() {
			job.Notes.Printf("Note: -draw tail would meet the target with %s in place of %s. %s", term.Plural(tail.Rows(), "row"), term.Count(plan.Rows()), unweighted)
			return
		}
	}
	if tailWorst := plan.WorstByTail(forecasts); tailWorst*worthSaying <= worst {
		job.Notes.Printf("Note: -draw tail would cut the worst error from ±%s to ±%s. %s", term.Percent(stats.Z*worst), term.Percent(stats.Z*tailWorst), unweighted)
	}
}

// NoteBalance says which columns a balanced draw attends to.
func NoteBalance(job *cli.Job, plan *stratify.Plan) {
	if plan.Budget.Draw != stats.Balanced {
		return
	}
	job.Notes.Printf("Balanced on the aggregates and %q, from a reserve of %d rows for each.", plan.Budget.Balance, plan.Budget.Reserve)
	if left := len(plan.OtherColumns()) - len(plan.Budget.Balance); left > 0 && !job.IsSet("balance") {
		job.Notes.Printf("Note: that leaves out %s; -balance names those that you filter on.", term.Plural(left, "column"))
	}
}
