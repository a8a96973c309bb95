package drawing

import (
	"example.com/strata/internal/cli"
	"example.com/strata/internal/cli/measuring"
	"example.com/strata/stats"
	"example.com/strata/stratify"
)

// HasSize reports whether a flag says how large the sample is.
func HasSize(job *cli.Job) bool {
	return job.IsSet("M") || job.IsSet("target-cv") || job.IsSet("rows-each")
}

// BudgetOver returns the budget of the flags, with that of a state where they are silent.
func BudgetOver(job *cli.Job, own stratify.Budget) stratify.Budget {
	b := ReadBudget(job)
	if !HasSize(job) {
		b.Rows, b.Share, b.RowsEach, b.TargetCV = own.Rows, own.Share, own.RowsEach, own.TargetCV
	}
	if !job.IsSet("method") && b.TargetCV == 0 && b.RowsEach == 0 {
		b.Method = own.Method
	}
	if !job.IsSet("min-rows") && b.RowsEach == 0 {
		b.MinRows = own.MinRows
	}
	if !job.IsSet("draw") {
		b.Draw = own.Draw
	}
	if !job.IsSet("balance") && b.Draw == stats.Balanced {
		b.Balance = own.Balance
	}
	return b
}

// FromState is [New] for the sample of a state, whose budget and seed are the defaults.
func FromState(job *cli.Job, state *stratify.State) (*Drawing, error) {
	d, err := New(job)
	if err != nil {
		return nil, err
	}
	if d.Budget = BudgetOver(job, state.Budget); !job.IsSet("seed") {
		d.Seed = state.Seed
	}
	return d, d.Budget.Validate()
}

// DrawState draws from a state and writes the sample's files. The description is a sentence on the state.
func (d *Drawing) DrawState(state *stratify.State, description string) (*stratify.Sample, error) {
	job := d.job
	measured := func(s *stratify.Statistics) {
		job.Notes.Printf("%s.", description)
		measuring.NoteColumns(job, s)
	}
	sample, err := state.Draw(job.Ctx(), d.Budget, d.Seed, stratify.Run{Workers: job.Workers(), Planning: job.Notes.Progress("planning"), Measured: measured})
	if err != nil {
		return nil, err
	}
	return sample, d.Write(sample)
}
