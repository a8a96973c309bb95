//go:build cgo

package sql

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"example.com/strata/internal/base/store"
	"example.com/strata/internal/cli"
	sketching "example.com/strata/internal/command/sketch"
	"example.com/strata/internal/samplefile"
	"example.com/strata/internal/sql/sqlengine"
	"example.com/strata/rows"
	"example.com/strata/rows/files"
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

func readInputs(job *cli.Job) (inputs []input) {
	options := job.RowOptions()
	unused := maps.Clone(options.Types)
	for _, flag := range []string{"table", "topic", "sample"} {
		for _, text := range job.StringSlice(flag) {
			name, place, _ := strings.Cut(text, "=")
			if name == "" || place == "" || store.IsURL(text) {
				job.Refuse("-%s takes a name, = and where to read it, not %q", flag, store.Redact(text))
			}
			if slices.ContainsFunc(inputs, func(other input) bool { return strings.EqualFold(other.name, name) }) {
				job.Refuse("the name %s is given twice", name)
			}
			inputs = append(inputs, input{flag, name, place, options, unused})
		}
	}
	return inputs
}

func load(job *cli.Job, engine *sqlengine.Engine, inputs []input) error {
	for _, in := range inputs {
		add := in.addTable
		if in.flag == "sample" {
			add = in.addSample
		}
		if err := add(job, engine); err != nil {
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

func (in input) addSample(job *cli.Job, engine *sqlengine.Engine) error {
	open := in.openSampleTopic
	if isRegular(in.place) || strings.ContainsAny(in.place, `/\`) || samplefile.IsFileName(in.place) {
		open = in.openSampleFile
	}
	source, stored, err := open(job)
	if err != nil {
		return err
	}
	design, err := stratify.LoadDesign(stored)
	if err != nil {
		return err
	}
	source.Schema().Rules.Types = in.options.Types
	in.keepOwnTypes(job, source)
	return engine.AddSample(job.Ctx(), in.name, source, design)
}

func (in input) openSampleFile(job *cli.Job) (rows.Source, []byte, error) {
	options := rows.Options{Delimiter: ',', SkipRows: new(0), SkipLines: []rows.LineRange{}, Totals: rows.KeepTotals, NoPathColumns: true}
	options.MaxRowBytes, options.MaxColumns = in.options.MaxRowBytes, in.options.MaxColumns
	if name := store.Redact(in.place); name != in.place {
		return nil, nil, fmt.Errorf("%s has a query or a password, so its design cannot be found beside it; download both", name)
	}
	sample, err := job.OpenFiles([]string{in.place}, options)
	if err != nil {
		return nil, nil, err
	}
	design, _, err := files.ReadWhole(job.Ctx(), samplefile.DesignName(in.place))
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("estimates need the design %s, which -out writes beside a sample", samplefile.DesignName(in.place))
	}
	return sample, design, err
}

func (in input) openSampleTopic(job *cli.Job) (rows.Source, []byte, error) {
	client, err := job.Connect()
	if err != nil {
		return nil, nil, err
	}
	run, err := client.NewestRun(job.Ctx(), in.place, topics.Sample)
	if err != nil {
		return nil, nil, err
	}
	source, err := client.Open(job.Ctx(), in.place, topics.Window{}, rows.Options{})
	if err != nil {
		return nil, nil, err
	}
	if _, same := source.Bounds().Loads[run.ID]; !same {
		return nil, nil, errors.New("pass2 wrote a new sample just now; try again")
	}
	return source, run.Design, nil
}
