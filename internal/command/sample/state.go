package sample

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"example.com/strata/internal/base/table"
	"example.com/strata/internal/cli"
	"example.com/strata/internal/cli/drawing"
	"example.com/strata/internal/cli/measuring"
	"example.com/strata/internal/cli/statefile"
	"example.com/strata/rows"
	"example.com/strata/stratify"
)

// A keeper is strata sample with a state, be that in a file or only in memory.
type keeper struct {
	job     *cli.Job
	file    *statefile.File
	options rows.Options
	run     stratify.Run
	// asked is the spec of the flags, until an input has completed it. It is nil if they name none.
	asked *stratify.Spec
}

func keep(job *cli.Job) error {
	k := &keeper{job: job, options: job.RowOptions()}
	name, topic := job.String("state"), job.String("topic")
	switch {
	case job.IsSet("state") && name == "":
		job.Refuse("-state is empty")
	case topic != "" && len(job.Paths()) > 0:
		job.Refuse("give files or -topic, not both")
	case job.IsSet("rest") || job.IsSet("from") || job.IsSet("to"):
		job.Refuse("-rest, -from and -to need both passes, and so do not go with -state, -window or -follow")
	case name != "" && statefile.IsSameName(name, job.String("out")):
		job.Refuse("-out and -state must differ")
	case topic == "" && len(job.Paths()) == 0:
		return k.drawOnly(name)
	}
	if err := k.open(name); err != nil {
		return err
	}
	if job.Bool("follow") {
		return k.follow()
	}
	d, err := drawing.FromState(job, k.file.State)
	if err != nil {
		return err
	}
	add := k.addFiles
	if topic != "" {
		add = k.addTopic
	}
	isChanged, err := add()
	if err != nil {
		return err
	}
	if err := job.CommitRejects(); err != nil {
		return err
	}
	return k.deliver(d, isChanged)
}

// deliver saves the state whether or not the draw succeeds, so that no rows of a pipe are lost.
func (k *keeper) deliver(d *drawing.Drawing, mustSave bool) error {
	var saving errgroup.Group
	if mustSave {
		saving.Go(k.file.Save)
	}
	k.job.Input = k.file.String()
	sample, err := d.DrawState(k.file.State, k.file.Describe())
	if err := cmp.Or(saving.Wait(), err); err != nil {
		return err
	}
	return deliver(k.job, d, sample)
}

func (k *keeper) drawOnly(name string) (err error) {
	spec := measuring.ReadSpec(k.job)
	if err := cmp.Or(k.job.Err(), k.job.Outputs.Protect(name)); err != nil {
		return err
	}
	if k.file, err = statefile.Load(k.job.Ctx(), name); err != nil {
		return err
	}
	if err := k.adopt(spec); err != nil {
		return err
	}
	d, err := drawing.FromState(k.job, k.file.State)
	if err != nil {
		return err
	}
	return k.deliver(d, false)
}

// open locks the state, or starts one.
func (k *keeper) open(name string) (err error) {
	job := k.job
	spec, seed := measuring.ReadSpec(job), drawing.ReadSeed(job)
	budget, window := drawing.ReadBudget(job), job.Span("window")
	if err := job.Err(); err != nil {
		return err
	}
	if k.file, err = statefile.Open(job, name); err != nil {
		return err
	}
	if k.file.State == nil {
		if !drawing.HasSize(job) && name != "" {
			return cli.Usagef("a new state needs the size of its sample: give -M, -rows-each or -target-cv")
		}
		k.file.State = &stratify.State{Spec: spec, Budget: budget, Seed: seed}
		k.file.Window = window
	}
	if job.IsSet("window") && window != k.file.Window {
		return fmt.Errorf("%s was made with another -window, or with none; give the same, or start another state", k.file)
	}
	k.file.Budget = statefile.Larger(k.file.Budget, drawing.BudgetOver(job, k.file.Budget))
	k.run = stratify.Run{Workers: job.Workers(), Progress: job.Notes.Progress("reading")}
	if k.run.Reject, err = job.Rejecter(); err != nil {
		return err
	}
	return cmp.Or(job.Err(), k.adopt(spec), k.file.Spec.Check(k.file.Budget))
}

// adopt holds the flags to the state, which supplies those that are left out.
func (k *keeper) adopt(spec stratify.Spec) error {
	state, schema := k.file.State, k.file.Schema()
	state.Spec.MaxStrata, state.Spec.MaxMemory = spec.MaxStrata, spec.MaxMemory
	isAsked := slices.ContainsFunc([]string{"keys", "aggr", "group-by", "cube", "fold-keys", "group-weights"}, k.job.IsSet)
	if schema == nil {
		if isAsked {
			k.asked = &spec
		}
		return nil
	}
	rules := &k.options.Rules
	if !k.job.IsSet("na") {
		rules.Missing = schema.Rules.Missing
	}
	if !k.job.IsSet("filter") && !k.job.IsSet("derive") {
		rules.Filter, rules.Derive = schema.Rules.Filter, schema.Rules.Derive
	}
	if !schema.SameExpressions(&rows.Schema{Rules: *rules}) {
		return fmt.Errorf("%s was made with another -filter or -derive; leave both out, or start another state", k.file)
	}
	types := map[string]rows.Type{}
	maps.Copy(types, schema.Rules.Types)
	maps.Copy(types, rules.Types)
	rules.Types, rules.Decimal = types, cmp.Or(rules.Decimal, schema.Rules.Decimal)
	if !isAsked {
		return nil
	}
	err := measuring.CompleteSpec(k.job, &spec, schema)
	if err == nil {
		err = state.CheckSpec(k.job.Ctx(), spec)
	}
	if errors.Is(err, stratify.ErrOtherSpec) {
		return fmt.Errorf("%s: %w; leave those flags out, or start another state", k.file, err)
	}
	return err
}

func (k *keeper) add(ctx context.Context, state *stratify.State, input stratify.Input) (*stratify.Added, error) {
	if k.asked != nil && state.Schema() == nil {
		if err := table.Bind(ctx, input.Source, k.run.Workers); err != nil {
			return nil, err
		}
		state.Spec = *k.asked
		state.Spec.Aggregates = slices.Clone(state.Spec.Aggregates)
		if err := measuring.CompleteSpec(k.job, &state.Spec, input.Schema()); err != nil {
			return nil, err
		}
	}
	return state.Add(ctx, input, k.run)
}

func (k *keeper) addFiles() (isChanged bool, err error) {
	if k.file.Window > 0 {
		return false, fmt.Errorf("%s has a window of message times, which files do not have", k.file)
	}
	entries, err := k.job.ListFiles(k.job.Paths(), k.options)
	if err != nil {
		return false, err
	}
	update := statefile.Update{Job: k.job, File: k.file, Options: k.options, Add: func(input stratify.Input) (*stratify.Added, error) {
		added, err := k.add(k.job.Ctx(), k.file.State, input)
		if err == nil {
			k.file.Read += added.Report.Rows
		}
		return added, err
	}}
	return update.Run(entries)
}
