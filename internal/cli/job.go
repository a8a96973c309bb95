package cli

import (
	"context"
	"encoding/csv"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"example.com/strata/internal/base/cluster"
	"example.com/strata/internal/base/encode"
	"example.com/strata/internal/base/store"
	"example.com/strata/internal/output"
	"example.com/strata/internal/ui/term"
	"example.com/strata/rows"
)

// Names of flag categories in the help.
const (
	InputCategory  = "Reading"
	KafkaCategory  = "Kafka"
	SampleCategory = "Sampling"
)

// A Job is one run of a command: its flags, its terminal, and what it has to clean up.
type Job struct {
	*cli.Context
	// Notes takes progress and summaries. Data goes to App.Writer.
	Notes *term.Notes
	// Outputs are the files that the job writes.
	Outputs output.Set

	// Brokers are the addresses that the job has connected to.
	Brokers []string
	// Input names the rows that the job's statistics are of, for its report.
	Input string

	// given names the flags that are set.
	given    []string
	executor cluster.Executor
	rejects  *output.File
	cleanUps []func()
	failure  error
}

// Action makes a command's action of a function. The job's output files appear only if it
// succeeds, or if it has called Outputs.Commit itself.
func Action(run func(*Job) error) cli.ActionFunc {
	return func(c *cli.Context) error {
		job := &Job{Context: c, Notes: term.NewNotes(c.App.ErrWriter), given: c.FlagNames()}
		defer func() {
			job.Notes.EndProgress()
			job.Outputs.Discard()
			for _, cleanUp := range slices.Backward(job.cleanUps) {
				cleanUp()
			}
		}()
		if job.IsSet("p") {
			if c.Int("p") < 1 {
				return Usagef("-p must be at least 1")
			}
			limitProcessors(c.Int("p"))
		}
		if err := run(job); err != nil {
			return err
		}
		return job.Outputs.Commit(c.Context)
	}
}

// IsSet stands in for the library's, which runs a regular expression on every flag each time.
func (j *Job) IsSet(name string) bool { return slices.Contains(j.given, name) }

// Ctx returns the context that an interrupt cancels.
func (j *Job) Ctx() context.Context { return j.Context.Context }

// NewExecutor is set by a program that runs its folds on a cluster.
var NewExecutor func(*Job) cluster.Executor

// FoldCtx is Ctx for the job's main folds, which run on a cluster if the program has one.
func (j *Job) FoldCtx() context.Context {
	if NewExecutor == nil {
		return j.Ctx()
	}
	if j.executor == nil {
		j.executor = NewExecutor(j)
	}
	return cluster.With(j.Ctx(), j.executor)
}

// Defer runs cleanUp when the job ends.
func (j *Job) Defer(cleanUp func()) { j.cleanUps = append(j.cleanUps, cleanUp) }

// Refuse notes wrong usage, for Err to return. So flags can be read one after another, with one
// check at the end.
func (j *Job) Refuse(format string, args ...any) {
	if j.failure == nil {
		j.failure = Usagef(format, args...)
	}
}

// Err returns the first wrong usage noted.
func (j *Job) Err() error { return j.failure }

// Required returns a flag that must be given.
func (j *Job) Required(name string) string {
	if j.String(name) == "" {
		j.Refuse("-%s is required", name)
	}
	return j.String(name)
}

// Positive returns a flag that, if given, must be at least 1.
func (j *Job) Positive(name string) int {
	if j.IsSet(name) && j.Int(name) < 1 {
		j.Refuse("-%s must be at least 1", name)
	}
	return j.Int(name)
}

// ParseShare reads a number, or a percentage such as 2%.
func ParseShare(text string) (value float64, isPercent bool, err error) {
	number, isPercent := strings.CutSuffix(strings.TrimSpace(text), "%")
	if value, err = strconv.ParseFloat(number, 64); isPercent {
		value /= 100
	}
	return value, isPercent, err
}

// NoArguments refuses plain arguments.
func (j *Job) NoArguments() {
	if j.NArg() > 0 {
		j.Refuse("unexpected argument %q", store.Redact(j.Args().First()))
	}
}

// List reads comma-separated names from every use of a flag. A name with a comma goes in double quotes.
func (j *Job) List(name string) (names []string) {
	for _, text := range j.StringSlice(name) {
		names = append(names, j.SplitList(name, text)...)
	}
	return names
}

// SplitList reads one use of a flag like [Job.List].
func (j *Job) SplitList(name, text string) []string {
	if text == "" {
		return nil
	}
	reader := csv.NewReader(strings.NewReader(text))
	reader.LazyQuotes, reader.TrimLeadingSpace, reader.FieldsPerRecord = true, true, -1
	names, err := reader.Read()
	if err != nil {
		j.Refuse("-%s: %v", name, err)
	}
	for i := range names {
		names[i] = strings.TrimSpace(names[i])
	}
	return names
}

// WorkersFlag is -p.
func WorkersFlag() cli.Flag {
	return &cli.IntFlag{Name: "p", Usage: "use `N` workers", Value: runtime.GOMAXPROCS(0), DefaultText: "the number of CPUs"}
}

// maxWorkers keeps a -p meant for a cluster from costing memory to no purpose.
func maxWorkers() int { return max(16, 4*runtime.NumCPU()) }

// Workers returns the number of workers.
func (j *Job) Workers() int { return min(j.Int("p"), maxWorkers()) }

// Rejecter returns what writes skipped rows to the -rejects file, or nil.
func (j *Job) Rejecter() (func(*rows.RowError) error, error) {
	if !j.IsSet("rejects") {
		return nil, nil
	}
	file, err := j.Outputs.Create(j.String("rejects"))
	if err != nil {
		return nil, err
	}
	j.rejects = file
	write := func(fields ...string) error {
		_, err := file.Write(append(encode.Record(nil, fields), '\n'))
		return err
	}
	return func(bad *rows.RowError) error { return write(bad.Where, bad.Reason, bad.Row) }, write("where", "reason", "row")
}

// CommitRejects gives the -rejects file its name ahead of the other outputs.
func (j *Job) CommitRejects() error { return j.Outputs.CommitOnly(j.Ctx(), j.rejects) }

// NoteRead says how many rows a fold read, and what it left out.
func (j *Job) NoteRead(verb, what string, report *rows.Report) {
	text := fmt.Sprintf("%s %s %s", verb, term.Plural(report.Rows, "row"), what)
	if report.Excluded > 0 {
		text += fmt.Sprintf("; the filter left out %s more", term.Count(report.Excluded))
	}
	if report.Blank > 0 {
		text += fmt.Sprintf("; skipped %s", term.Plural(report.Blank, "blank row"))
	}
	if report.Headers > 0 {
		text += fmt.Sprintf("; skipped %s of the header", term.Plural(report.Headers, "repeat"))
	}
	if report.Bad > 0 {
		text += fmt.Sprintf("; left out %s", term.Plural(report.Bad, "bad row"))
		if report.BadLines > report.Bad {
			text += fmt.Sprintf(" of %d lines in all (look for a stray quote)", report.BadLines)
		}
		if j.IsSet("rejects") {
			text += ", kept in " + j.String("rejects")
		}
	}
	j.Notes.Printf("%s.", text)
}

// JSONFlag is -json.
func JSONFlag() cli.Flag {
	return &cli.BoolFlag{Name: "json", Usage: "print one JSON object on each line instead of a table", DisableDefaultText: true}
}

// WithWorkers joins groups of flags, and adds -p.
func WithWorkers(groups ...[]cli.Flag) []cli.Flag {
	return append(slices.Concat(groups...), WorkersFlag())
}
