package cli

import (
	"fmt"
	"slices"
	"strings"

	"example.com/strata/internal/base/table"
	"example.com/strata/internal/ui/term"
	"example.com/strata/rows"
	"example.com/strata/rows/files"
)

// Paths returns the files named by -csv-path and by plain arguments.
func (j *Job) Paths() []string { return slices.Concat(j.StringSlice("csv-path"), j.Args().Slice()) }

// RequiredPaths is Paths for a command that cannot do without.
func (j *Job) RequiredPaths() []string {
	if len(j.Paths()) == 0 {
		j.Refuse("name the input, with -csv-path or as an argument; - is standard input")
	}
	return j.Paths()
}

// ListFiles finds input files, and keeps outputs from replacing them.
func (j *Job) ListFiles(paths []string, options rows.Options) ([]rows.Entry, error) {
	if err := j.Err(); err != nil {
		return nil, err
	}
	entries, err := rows.List(j.Ctx(), paths, options)
	if err != nil {
		return nil, err
	}
	return entries, j.Outputs.Protect(files.Names(entries)...)
}

// OpenFiles lists input files, and opens them for the length of the job.
func (j *Job) OpenFiles(paths []string, options rows.Options) (*rows.Files, error) {
	entries, err := j.ListFiles(paths, options)
	if err != nil {
		return nil, err
	}
	opened, err := rows.OpenEntries(j.Ctx(), entries, options)
	if err != nil {
		return nil, err
	}
	j.Defer(opened.Close)
	if skipped := opened.Skipped(); skipped > 0 {
		j.Notes.Printf("The filter excludes %s of %s by their paths.", term.Count(int64(skipped)), term.Plural(len(entries), "file"))
	}
	j.NoteGaps(opened.Gaps())
	return opened, table.Bind(j.Ctx(), opened, j.Workers())
}

// NoteGaps says which columns some files lack.
func (j *Job) NoteGaps(gaps []files.Gap) {
	const most = 5
	for _, gap := range gaps[:min(len(gaps), most)] {
		if gap.Files == 1 {
			j.Notes.Printf("Note: column %q is null in %s, which lacks it.", gap.Column, gap.First)
		} else {
			j.Notes.Printf("Note: column %q is null in the %s that lack it, such as %s.", gap.Column, term.Plural(gap.Files, "file"), gap.First)
		}
	}
	if len(gaps) > most {
		j.Notes.Printf("Note: some files also lack %s.", term.Plural(len(gaps)-most, "other column"))
	}
}

// DescribeFiles names files and how they are read, for a summary.
func DescribeFiles(files *rows.Files) string {
	names := files.Names()
	if len(names) > 3 {
		names = append(names[:2:2], fmt.Sprintf("%d more files", len(names)-2))
	}
	return fmt.Sprintf("%s (%s)", strings.Join(names, ", "), strings.Join(files.Layouts(), "; "))
}
