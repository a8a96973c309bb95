// Package measuring is pass 1 as commands run it: its flags, its notes and its output.
package measuring

import (
	"fmt"
	"strings"

	"example.com/strata/internal/base/keys"
	"example.com/strata/internal/base/parallel"
	"example.com/strata/internal/base/table"
	"example.com/strata/internal/cli"
	"example.com/strata/internal/ui/tables"
	"example.com/strata/internal/ui/term"
	"example.com/strata/rows"
	"example.com/strata/stratify"
)

// Prepare completes a spec from the source's columns, and returns the run of a pass 1 that says
// what it has read.
func Prepare(job *cli.Job, source rows.Source, name string, spec *stratify.Spec) (stratify.Run, error) {
	if err := table.Bind(job.Ctx(), source, job.Workers()); err != nil {
		return stratify.Run{}, err
	}
	if err := CompleteSpec(job, spec, source.Schema()); err != nil {
		return stratify.Run{}, err
	}
	job.Input = name
	reject, err := job.Rejecter()
	measured := func(s *stratify.Statistics) { noteStatistics(job, s, name) }
	return stratify.Run{Workers: job.Workers(), Reject: reject, Progress: job.Notes.Progress("reading"), Planning: job.Notes.Progress("planning"), Measured: measured}, err
}

// Measure runs pass 1.
func Measure(job *cli.Job, source rows.Source, name string, spec stratify.Spec) (*stratify.Statistics, error) {
	run, err := Prepare(job, source, name, &spec)
	if err != nil {
		return nil, err
	}
	return stratify.Measure(job.FoldCtx(), source, spec, run)
}

// MeasureFiles runs pass 1 on the job's files, for a command that writes no sample.
func MeasureFiles(job *cli.Job, spec stratify.Spec) (*rows.Files, *stratify.Statistics, error) {
	files, err := job.OpenFiles(job.RequiredPaths(), job.RowOptions())
	if err != nil {
		return nil, nil, err
	}
	statistics, err := Measure(job, files, cli.DescribeFiles(files), spec)
	return files, statistics, err
}

func noteStatistics(job *cli.Job, s *stratify.Statistics, name string) {
	job.NoteRead("Read", "of "+name, &s.Report)
	NoteColumns(job, s)
}

// NoteColumns says what pass 1 found of the aggregates and the keys.
func NoteColumns(job *cli.Job, s *stratify.Statistics) {
	for j, aggregate := range s.Spec.Aggregates {
		convention, unit := s.Report.Conventions[j], ""
		if convention.Currency != "" {
			unit = ", in " + convention.Currency
		}
		job.Notes.Printf("Column %s: decimal mark '%s'%s, %s.", aggregate.Column, convention.Decimal, unit, term.Plural(s.Missing(j), "missing value"))
	}
	found := "All rows are one stratum"
	if len(s.Spec.Keys) > 0 {
		found = fmt.Sprintf("Found %s by %s", term.Plural(len(s.Strata), "stratum"), strings.Join(s.Spec.Keys, ", "))
	}
	if len(s.Spec.Aggregates) > 0 {
		found += fmt.Sprintf("; γ = %v", s.Gamma)
	}
	job.Notes.Printf("%s.", found)
	if s.Spec.FoldKeys {
		return
	}
	keyOf := func(c int) string { return string(s.Strata[c].Key) }
	if pairs := keys.LookAlikes(len(s.Strata), keyOf); len(pairs) > 0 {
		job.Notes.Printf("Note: %s of keys differing only in case or outer spaces, such as %q and %q; -fold-keys merges them.",
			term.Plural(len(pairs), "pair"), s.Strata[pairs[0][0]].Key, s.Strata[pairs[0][1]].Key)
	}
}

// Plan shares a budget among the strata, with a progress bar.
func Plan(job *cli.Job, s *stratify.Statistics, budget stratify.Budget) (*stratify.Plan, error) {
	return s.PlanContext(job.Ctx(), budget, stratify.Run{Planning: job.Notes.Progress("planning")})
}

// Print writes the statistics as a table or, with -json, as one object for each stratum.
func Print(job *cli.Job, s *stratify.Statistics) error {
	if err := job.Outputs.Commit(job.Ctx()); err != nil {
		return err
	}
	if !job.Bool("json") {
		return tables.Statistics(s).Write(job.App.Writer)
	}
	appendStratum := JSONEncoder(s)
	return parallel.Write(term.Guard(job.App.Writer), len(s.Strata), func(dst []byte, from, to int) []byte {
		for c := from; c < to; c++ {
			dst = append(appendStratum(dst, c), '\n')
		}
		return dst
	})
}
