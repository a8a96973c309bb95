package tables

import (
	"fmt"
	"math"

	"example.com/strata/internal/ui/term"
	"example.com/strata/stats"
	"example.com/strata/stratify"
	"example.com/strata/stratify/evaluate"
)

// Uniform stands in an [Entry] for a sample that ignores the strata.
const Uniform stratify.Method = "uniform"

// An Evaluation is the scores of several kinds of sample.
type Evaluation struct {
	Trials  int
	Filter  *evaluate.Filter
	Entries []Entry
}

// An Entry is one kind of sample, with a score for each aggregate.
type Entry struct {
	Method stratify.Method
	Draw   stats.Draw
	Scores []evaluate.Score
	// Filtered has each aggregate's mean error under generated filters.
	Filtered []float64
}

// Cells shows the method, the draw, the j-th aggregate's score and its filtered error.
func (e Entry) Cells(j int) []string {
	score, width := e.Scores[j], "-"
	if !math.IsNaN(score.Width) {
		width = fmt.Sprintf("%.2fx", score.Width)
	}
	return []string{string(e.Method), string(e.Draw), term.Percent(score.MeanError), term.Percent(score.WorstError),
		term.Percent(score.Missed), term.Percent(score.Coverage), width, term.Percent(Denoise(e.Filtered[j]))}
}

// Describe says what was compared, and what the table's columns mean.
func (e *Evaluation) Describe(plan *stratify.Plan) string {
	where := ""
	if e.Filter != nil {
		where = " where " + e.Filter.String()
	}
	return fmt.Sprintf("Compared group averages%s in %s of %s each with the exact ones. Errors are relative to a group's mean |x|; "+
		"missed groups had no value in a sample; coverage is that of the 95%% intervals, and width how much wider they are than it needs. "+
		"The filtered error is the mean under generated filters on the other columns; choose by it for a sample that will be queried.",
		where, term.Plural(e.Trials, "sample"), term.Plural(plan.Rows(), "row"))
}

// Table lists the scores.
func (e *Evaluation) Table(s *stratify.Statistics) term.Table {
	var rows [][]string
	for j, aggregate := range s.Spec.Aggregates {
		for _, entry := range e.Entries {
			rows = append(rows, append([]string{aggregate.Column}, entry.Cells(j)...))
		}
	}
	return term.NewTable([]string{"aggregate", "method", "draw", "mean error", "worst group", "missed", "coverage", "width", "filtered error"}, 3, rows)
}

// missedSlack is how much more of the groups than any other the best entry may miss.
const missedSlack = 0.01

// Best returns the index of the entry with the least error in the j-th aggregate, or -1 if none has one.
// A missed group has no error, so an entry that misses clearly more groups than another is passed over.
func (e *Evaluation) Best(j int, errorOf func(Entry) float64) int {
	fewestMissed := math.Inf(1)
	for _, entry := range e.Entries {
		fewestMissed = min(fewestMissed, entry.Scores[j].Missed)
	}
	best, least := -1, math.Inf(1)
	for i, entry := range e.Entries {
		err := Denoise(errorOf(entry))
		if err < least && entry.Scores[j].Missed <= fewestMissed+missedSlack {
			best, least = i, err
		}
	}
	return best
}
