//go:build cgo

package sql

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"example.com/strata/internal/base/store"
	"example.com/strata/internal/cli"
	sketching "example.com/strata/internal/command/sketch"
	"example.com/strata/internal/sql/sqlengine"
	"example.com/strata/rows"
	_ "example.com/strata/rows/remote" // for URLs
	"example.com/strata/sketch"
	"example.com/strata/stratify"
	"example.com/strata/topics"
)

// An input is one use of -table, -topic or -sample.
type input struct {
	flag, name, place string
	options           rows.Options
	// unused has the names of -type that no input so far has had. All inputs share it.
	unused map[string]rows.Type
}

func readInputs(job *cli.Job) (inputs []*watched) {
	options := job.RowOptions()
	unused := maps.Clone(options.Types)
	for _, flag := range []string{"table", "topic", "sample"} {
		for _, text := range job.StringSlice(flag) {
			name, place, _ := strings.Cut(text, "=")
			if name == "" || place == "" || store.IsURL(text) {
				job.Refuse("-%s takes a name, = and where to read it, not %q", flag, store.Redact(text))
			}
			if slices.ContainsFunc(inputs, func(other *watched) bool { return strings.EqualFold(other.name, name) }) {
				job.Refuse("the name %s is given twice", name)
			}
			inputs = append(inputs, &watched{input: input{flag, name, place, options, unused}})
		}
	}
	return inputs
}

// add loads an input, and closes all that it opened for that.
func (in input) add(job *cli.Job, engine *sqlengine.Engine) error {
	return cli.Action(func(job *cli.Job) error {
		if in.flag == "sample" {
			return in.addSample(job, engine)
		}
		return in.addTable(job, engine)
	})(job.Context)
}

func load(job *cli.Job, engine *sqlengine.Engine, inputs []*watched) error {
	for _, in := range inputs {
		if err := in.loadFirst(job, engine); err != nil {
			return fmt.Errorf("-%s %s: %w", in.flag, in.name, err)
		}
	}
	if len(inputs) > 0 && len(inputs[0].unused) > 0 {
		return cli.Usagef("-type: no input has the column %q", slices.Min(slices.Collect(maps.Keys(inputs[0].unused))))
	}
	return engine.Seal(job.Ctx())
}

func isRegular(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func (in input) open(job *cli.Job) (rows.Source, error) {
	if in.flag == "table" {
		return job.OpenFiles([]string{in.place}, in.options)
	}
	client, err := job.Connect()
	if err != nil {
		return nil, err
	}
	return client.Open(job.Ctx(), in.place, topics.Window{}, in.options)
}

// keepOwnTypes drops those of the given types that are for other inputs.
func (in input) keepOwnTypes(job *cli.Job, source rows.Source) {
	rules := &source.Schema().Rules
	rules.Types = maps.Clone(rules.Types)
	for name := range rules.Types {
		if _, err := rows.Find(job.Ctx(), source, []string{name}, job.Workers()); err != nil {
			delete(rules.Types, name)
		} else {
			delete(in.unused, name)
		}
	}
}

// loadSketches fails with [sketch.ErrNotSketches] if the input is rows.
func (in input) loadSketches(job *cli.Job) (*sketch.Table, error) {
	if in.flag != "table" || !isRegular(in.place) && !store.IsURL(in.place) {
		return nil, sketch.ErrNotSketches
	}
	entries, err := job.ListFiles([]string{in.place}, in.options)
	if err != nil {
		return nil, err
	}
	if len(entries) > 1 || entries[0].IsStream {
		return nil, sketch.ErrNotSketches
	}
	return sketching.LoadEntry(job.Ctx(), &entries[0])
}

func (in input) addTable(job *cli.Job, engine *sqlengine.Engine) error {
	if table, err := in.loadSketches(job); err == nil {
		return engine.AddSketches(job.Ctx(), in.name, table)
	} else if !errors.Is(err, sketch.ErrNotSketches) {
		return err
	}
	source, err := in.open(job)
	if err != nil {
		return err
	}
	in.keepOwnTypes(job, source)
	report, notes, err := engine.AddTable(job.Ctx(), in.name, source)
	if err != nil {
		return err
	}
	if report.Bad > 0 || report.Headers > 0 {
		job.NoteRead("Read", "of "+store.Redact(in.place), report)
	}
	if stratify.CheckColumns(source.Schema()) != nil {
		notes = append(notes, in.name+" looks like a sample, but as a table its rows are not weighted; give it with -sample for estimates")
	}
	for _, note := range notes {
		job.Notes.Printf("Note: %s.", note)
	}
	return nil
}
