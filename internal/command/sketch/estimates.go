package sketch

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"example.com/strata/internal/base/parallel"
	"example.com/strata/internal/cli"
	"example.com/strata/internal/output"
	"example.com/strata/internal/ui/term"
	"example.com/strata/sketch"
)

const quantilePrefix = "quantile_"

// A measure is one number that a sketch gives.
type measure struct {
	Sketch, Name string
	sketch.Interval
}

// A groupReport is all that is printed of one group.
type groupReport struct {
	key      map[string]string
	cells    []string
	rows     int64
	measures []measure
}

// estimates is what a table's sketches say at one moment.
type estimates struct {
	keys   []string
	groups []groupReport
	notes  []string
}

func exactly(x float64) sketch.Interval { return sketch.Interval{Estimate: x, Low: x, High: x} }

func keyCells(group sketch.Group) (cells []string) {
	for _, value := range group.Key {
		cells = append(cells, term.Key(value))
	}
	return cells
}

// estimate reads a table. more, which may be nil, adds measures of a group's column.
func estimate(table *sketch.Table, ranks []float64, more func(group sketch.Group, column int) []measure) *estimates {
	e := &estimates{keys: table.Keys, groups: make([]groupReport, len(table.Groups))}
	parallel.Ranges(len(table.Groups), func(from, to int) {
		for i, group := range table.Groups[from:to] {
			report := groupReport{key: table.KeyOf(group), cells: keyCells(group), rows: group.Rows}
			for c, column := range table.Columns {
				report.measures = append(report.measures, measuresOf(column.Name(), group.Sketches[c], ranks)...)
				if more != nil {
					report.measures = append(report.measures, more(group, c)...)
				}
			}
			e.groups[from+i] = report
		}
	})
	for c, column := range table.Columns {
		full, worst := 0, 0.0
		for _, group := range table.Groups {
			if filter, ok := group.Sketches[c].(*sketch.Bloom); ok && filter.Distinct().Low > float64(column.Capacity) {
				full, worst = full+1, max(worst, filter.FalsePositiveRate())
			}
		}
		if full > 0 {
			e.notes = append(e.notes, fmt.Sprintf("%s is past its capacity of %s in %s: up to %s of unseen items now pass for seen. Raise -capacity.",
				column.Name(), term.Count(column.Capacity), term.Plural(full, "group"), term.Percent(worst)))
		}
	}
	return e
}

func measuresOf(name string, s sketch.Sketch, ranks []float64) (measures []measure) {
	switch s := s.(type) {
	case sketch.Quantiles:
		for _, rank := range ranks {
			quantile, _ := s.Quantile(rank) // the ranks were checked
			measures = append(measures, measure{name, quantilePrefix + strconv.FormatFloat(rank, 'f', -1, 64), quantile})
		}
	case *sketch.Tuple:
		summary := s.Summary()
		measures = []measure{{name, "distinct", summary.Distinct}, {name, "sum", summary.Sum}, {name, "avg", summary.Average}}
	case *sketch.Bloom:
		measures = []measure{{name, "distinct", s.Distinct()}, {name, "fpp", exactly(s.FalsePositiveRate())}}
	case sketch.Set:
		measures = []measure{{name, "distinct", s.Distinct()}}
	}
	return measures
}

func (e *estimates) table() term.Table {
	each := 0
	if len(e.groups) > 0 {
		each = len(e.groups[0].measures)
	}
	header := slices.Concat(e.keys, []string{"sketch", "measure", "estimate", "low", "high"})
	return term.Table{Header: header, Labels: len(e.keys) + 2, Len: each * len(e.groups), Row: func(cells []string, i int) []string {
		group := e.groups[i/each]
		m := group.measures[i%each]
		show := func(x float64) string {
			if x == math.Trunc(x) && math.Abs(x) < 1<<63 || m.Name == "distinct" || m.Name == intervalDistinct {
				return strconv.FormatFloat(x, 'f', 0, 64)
			}
			if strings.HasPrefix(m.Name, quantilePrefix) && isBlurred(group.measures, m.Sketch) {
				return strconv.FormatFloat(x, 'g', -1, 64)
			}
			return term.Number(x)
		}
		return append(append(cells, group.cells...), m.Sketch, m.Name, show(m.Estimate), show(m.Low), show(m.High))
	}}
}

// isBlurred reports whether different estimates of a sketch would look the same in few digits.
func isBlurred(measures []measure, name string) bool {
	shown := map[string]float64{}
	for _, m := range measures {
		if m.Sketch != name || math.IsNaN(m.Estimate) {
			continue
		}
		text := term.Number(m.Estimate)
		if other, isTaken := shown[text]; isTaken && other != m.Estimate {
			return true
		}
		shown[text] = m.Estimate
	}
	return false
}

// writeJSON writes an object for each group, with the fields of common added.
func (e *estimates) writeJSON(w io.Writer, common map[string]any) error {
	out := bufio.NewWriter(w)
	encoder := json.NewEncoder(out)
	for _, group := range e.groups {
		sketches := map[string]map[string]map[string]term.JSONNumber{}
		for _, m := range group.measures {
			if sketches[m.Sketch] == nil {
				sketches[m.Sketch] = map[string]map[string]term.JSONNumber{}
			}
			sketches[m.Sketch][m.Name] = map[string]term.JSONNumber{"estimate": term.JSONNumber(m.Estimate), "low": term.JSONNumber(m.Low), "high": term.JSONNumber(m.High)}
		}
		line := map[string]any{"key": group.key, "count": group.rows, "sketches": sketches}
		maps.Copy(line, common)
		if err := encoder.Encode(line); err != nil {
			return err
		}
	}
	return out.Flush()
}

func (e *estimates) print(job *cli.Job, common map[string]any) error {
	for _, note := range e.notes {
		job.Notes.Printf("Note: %s", note)
	}
	if job.Bool("json") {
		return e.writeJSON(term.Guard(job.App.Writer), common)
	}
	return e.table().Write(job.App.Writer)
}

// A result is where a finished table goes.
type result struct {
	job   *cli.Job
	ranks []float64
	out   *output.File
}

func newResult(job *cli.Job) (r *result, err error) {
	r = &result{job: job, ranks: readRanks(job)}
	if name := job.String("out"); strings.HasSuffix(name, ".gz") || strings.HasSuffix(name, ".zst") {
		job.Refuse("sketches are saved without compression; choose another name")
	}
	if err = job.Err(); err == nil && job.IsSet("out") {
		r.out, err = job.Outputs.Create(job.String("out"))
	}
	return r, err
}

func (r *result) deliver(table *sketch.Table) error {
	if r.out != nil {
		if err := table.Save(r.out, nil); err != nil {
			return err
		}
	}
	if err := r.job.Outputs.Commit(r.job.Ctx()); err != nil {
		return err
	}
	return estimate(table, r.ranks, nil).print(r.job, nil)
}
