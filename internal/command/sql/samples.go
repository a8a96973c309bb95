//go:build cgo

package sql

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"example.com/strata/internal/base/store"
	"example.com/strata/internal/cli"
	"example.com/strata/internal/samplefile"
	"example.com/strata/internal/sql/sqlengine"
	"example.com/strata/rows"
	"example.com/strata/rows/files"
	"example.com/strata/stratify"
	"example.com/strata/topics"
)

func (in input) isTopic() bool {
	if in.flag != "sample" {
		return in.flag == "topic"
	}
	return !isRegular(in.place) && !strings.ContainsAny(in.place, `/\*?[`) && !samplefile.IsFileName(in.place)
}

func (in input) addSample(job *cli.Job, engine *sqlengine.Engine) error {
	open := in.openSampleFiles
	if in.isTopic() {
		open = in.openSampleTopic
	}
	parts, err := open(job)
	if err != nil {
		return err
	}
	for _, part := range parts {
		part.Source.Schema().Rules.Types = in.options.Types
		in.keepOwnTypes(job, part.Source)
	}
	return engine.AddSample(job.Ctx(), in.name, parts...)
}

// sampleNames lists the samples of a glob or a folder, without their designs.
func (in input) sampleNames(job *cli.Job) ([]string, error) {
	if name := store.Redact(in.place); name != in.place {
		return nil, fmt.Errorf("%s has a query or a password, so its design cannot be found beside it; download both", name)
	}
	entries, err := files.List(job.Ctx(), []string{in.place}, rows.Options{NoPathColumns: true})
	if err != nil {
		return nil, err
	}
	names := slices.DeleteFunc(files.Names(entries), func(name string) bool { return strings.HasSuffix(name, samplefile.DesignName("")) })
	if len(names) == 0 {
		return nil, fmt.Errorf("%s has only designs, and no sample", in.place)
	}
	return names, nil
}

func (in input) openSampleFiles(job *cli.Job) (parts []sqlengine.Part, err error) {
	names, err := in.sampleNames(job)
	for i := 0; i < len(names) && err == nil; i++ {
		part := sqlengine.Part{Name: names[i]}
		if part.Source, err = in.openSampleFile(job, part.Name); err == nil {
			part.Design, err = readDesign(job, samplefile.DesignName(part.Name))
		}
		parts = append(parts, part)
	}
	return parts, err
}

// openSampleFile gives a server a copy, so that it does no harm if the file is replaced meanwhile.
func (in input) openSampleFile(job *cli.Job, name string) (rows.Source, error) {
	options := rows.Options{Delimiter: ',', SkipRows: new(0), SkipLines: []rows.LineRange{}, Totals: rows.KeepTotals, NoPathColumns: true}
	options.MaxRowBytes, options.MaxColumns = in.options.MaxRowBytes, in.options.MaxColumns
	if store.IsURL(name) || !job.IsSet("listen") {
		return job.OpenFiles([]string{name}, options)
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	copied, err := rows.Read(job.Ctx(), file, options)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	job.Defer(copied.Close)
	return copied, nil
}

func readDesign(job *cli.Job, name string) (*stratify.Design, error) {
	stored, _, err := files.ReadWhole(job.Ctx(), name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("estimates need the design %s, which -out writes beside a sample", name)
	} else if err != nil {
		return nil, err
	}
	return stratify.LoadDesign(stored)
}

func (in input) openSampleTopic(job *cli.Job) ([]sqlengine.Part, error) {
	client, err := job.Connect()
	if err != nil {
		return nil, err
	}
	run, err := client.NewestRun(job.Ctx(), in.place, topics.Sample)
	if err != nil {
		return nil, err
	}
	source, err := client.Open(job.Ctx(), in.place, topics.Window{}, rows.Options{})
	if err != nil {
		return nil, err
	}
	if _, same := source.Bounds().Loads[run.ID]; !same {
		return nil, errors.New("pass2 wrote a new sample just now; try again")
	}
	design, err := stratify.LoadDesign(run.Design)
	return []sqlengine.Part{{Name: in.place, Source: source, Design: design}}, err
}
