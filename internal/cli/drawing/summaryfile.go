package drawing

import (
	"encoding/json"

	"example.com/strata/internal/ui/term"
	"example.com/strata/rows/expr"
	"example.com/strata/stats"
	"example.com/strata/stratify"
)

// summaryJSON is the file of -summary. Every member is always there, so that no reader has to test for one.
type summaryJSON struct {
	Input    string            `json:"input"`
	Filter   string            `json:"filter"`
	Derive   []expr.Derivation `json:"derive"`
	Rows     int64             `json:"rows"`
	Excluded int64             `json:"excluded_rows"`
	Bad      int64             `json:"bad_rows"`
	Blank    int64             `json:"blank_rows"`

	Keys       []string        `json:"keys"`
	Aggregates []aggregateJSON `json:"aggr"`
	Strata     int             `json:"strata"`

	Drawn   int             `json:"drawn"`
	Method  stratify.Method `json:"method"`
	Draw    stats.Draw      `json:"draw"`
	MinRows int64           `json:"min_rows"`
	Seed    uint64          `json:"seed,string"`
	Out     string          `json:"out"`
	Rest    string          `json:"rest"`

	Errors []errorJSON `json:"errors"`
	Notes  []string    `json:"notes"`
}

type aggregateJSON struct {
	Column  string `json:"column"`
	Missing int64  `json:"missing"`
}

// errorJSON has the expected errors of one grouping at 95%, as shares of a group's mean |x|.
type errorJSON struct {
	By      []string        `json:"by"`
	Typical term.JSONNumber `json:"typical"`
	Worst   term.JSONNumber `json:"worst"`
}

// writeSummary takes the notes that have been printed, and those that are still to come.
func (d *Drawing) writeSummary(sample *stratify.Sample, forecasts []*stratify.Forecast, coming []string) error {
	s, budget := sample.Statistics, sample.Budget
	summary := summaryJSON{
		Input: d.job.Input, Filter: s.Schema.Rules.Filter, Derive: append([]expr.Derivation{}, s.Schema.Rules.Derive...),
		Rows: s.Report.Rows, Excluded: s.Report.Excluded, Bad: s.Report.Bad, Blank: s.Report.Blank,
		Keys: append([]string{}, s.Spec.Keys...), Aggregates: []aggregateJSON{}, Strata: len(s.Strata),
		Drawn: len(sample.Rows), Method: budget.Method, Draw: budget.Draw, MinRows: budget.MinRows, Seed: sample.Seed,
		Out: d.out.Name(), Rest: d.rest.Name(), Errors: []errorJSON{},
		Notes: d.job.Notes.Warnings(coming),
	}
	for j, aggregate := range s.Spec.Aggregates {
		summary.Aggregates = append(summary.Aggregates, aggregateJSON{aggregate.Column, s.Missing(j)})
	}
	for _, f := range forecasts {
		if typical, worst := f.Summary(); len(s.Spec.Aggregates) > 0 {
			summary.Errors = append(summary.Errors, errorJSON{append([]string{}, f.Columns...), term.JSONNumber(stats.Z * typical), term.JSONNumber(stats.Z * worst)})
		}
	}
	encoder := json.NewEncoder(d.summary)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(summary)
}
