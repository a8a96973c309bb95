package commands

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"example.com/strata/internal/cli"
	"example.com/strata/internal/keys"
	"example.com/strata/internal/parallel"
	"example.com/strata/internal/report"
	"example.com/strata/internal/term"
	"example.com/strata/stats"
	"example.com/strata/stratify"
)

// summaryStrata is the most strata that a summary lists.
const summaryStrata = 80

func noteStatistics(job *cli.Job, s *stratify.Statistics, name string) {
	job.NoteRead("Read", "of "+name, &s.Report)
	for j, aggregate := range s.Spec.Aggregates {
		missing := s.Report.Rows
		for c := range s.Strata {
			missing -= s.Strata[c].Aggregate(j).Count
		}
		convention, unit := s.Report.Conventions[j], ""
		if convention.Currency != "" {
			unit = ", in " + convention.Currency
		}
		job.Notes.Printf("Column %s: decimal mark '%s'%s, %s.", aggregate.Column, convention.Decimal, unit, term.Plural(missing, "missing value"))
	}
	job.Notes.Printf("Found %s by %s; γ = %v.", term.Plural(len(s.Strata), "stratum"), strings.Join(s.Spec.Keys, ", "), s.Gamma)
	if s.Spec.FoldKeys {
		return
	}
	if pairs := s.LookAlikes(); len(pairs) > 0 {
		job.Notes.Printf("Note: %s of keys differing only in case or outer spaces, such as %q and %q; -fold-keys merges them.",
			term.Plural(len(pairs), "pair"), pairs[0][0].String(), pairs[0][1].String())
	}
}

// statisticsTable has each stratum's key, size, means, deviations and γi.
func statisticsTable(s *stratify.Statistics) term.Table {
	header := append(slices.Clone(s.Spec.Keys), "N")
	for _, aggregate := range s.Spec.Aggregates {
		header = append(header, report.Label(s, "mean", aggregate), report.Label(s, "stddev", aggregate))
	}
	return term.Table{Header: append(header, "γi"), Labels: len(s.Spec.Keys), Len: len(s.Strata), Row: func(cells []string, c int) []string {
		stratum := &s.Strata[c]
		for value := range keys.Each(string(stratum.Key)) {
			cells = append(cells, term.Key(value))
		}
		cells = append(cells, strconv.FormatInt(stratum.Rows, 10))
		for j := range s.Spec.Aggregates {
			if values := stratum.Aggregate(j); values.Count > 0 {
				cells = append(cells, term.Number(values.Mean), term.Number(values.StdDev))
			} else {
				cells = append(cells, "-", "-")
			}
		}
		return append(cells, term.Number(stratum.Gamma))
	}}
}

func printStatistics(job *cli.Job, s *stratify.Statistics) error {
	if err := job.Outputs.Commit(job.Ctx()); err != nil {
		return err
	}
	if !job.Bool("json") {
		return statisticsTable(s).Write(job.App.Writer)
	}
	appendStratum := s.JSONEncoder()
	return parallel.Write(term.Guard(job.App.Writer), len(s.Strata), func(dst []byte, from, to int) []byte {
		for c := from; c < to; c++ {
			dst = append(appendStratum(dst, c), '\n')
		}
		return dst
	})
}

func noteSample(job *cli.Job, sample *stratify.Sample, places []string) error {
	s, forecasts := sample.Statistics, sample.Forecasts()
	strata := sample.StrataForecast(forecasts)
	shown := report.Worst(strata, summaryStrata)
	if len(shown) < len(s.Strata) {
		shown = report.Worst(strata, summaryStrata/4)
	}
	statistics := statisticsTable(s)
	table := statistics
	table.Header, table.Len = slices.Concat(table.Header, []string{"drawn"}, report.ErrorHeader(s)), len(shown)
	table.Row = func(cells []string, i int) []string {
		cells = append(statistics.Row(cells, shown[i]), strconv.FormatInt(sample.Sizes[shown[i]], 10))
		return append(cells, report.ErrorCells(s, strata, shown[i])...)
	}
	job.Notes.Table(table)
	if len(shown) < len(s.Strata) {
		job.Notes.Printf("Those are the %d of %s with the largest errors; strata plan lists all.", len(shown), term.Plural(len(s.Strata), "stratum"))
	}
	destination := ""
	if len(places) > 0 {
		destination = " into " + strings.Join(places, " and ")
	}
	job.Notes.Printf("Drew %s of %s%s (%s, seed %d).", term.Count(int64(len(sample.Rows))), term.Plural(s.Report.Rows, "row"), destination, report.DescribeBudget(sample.Plan), sample.Seed)
	noteErrors(job, forecasts)
	return noteValueless(job, sample, forecasts)
}

func noteErrors(job *cli.Job, forecasts []*stratify.Forecast) {
	for _, f := range forecasts {
		mean, worst := f.Summary()
		job.Notes.Printf("Expected error of an average %s, at 95%%: ±%s typically, ±%s in the worst group.",
			report.DescribeGrouping(f.Grouping), term.Percent(stats.Z*mean), term.Percent(stats.Z*worst))
	}
}

// noteValueless names the groups for which the sample gives no average.
func noteValueless(job *cli.Job, sample *stratify.Sample, forecasts []*stratify.Forecast) (err error) {
	var values [][]float64
	for j, aggregate := range sample.Spec.Aggregates {
		if !slices.ContainsFunc(sample.Strata, func(s stratify.Stratum) bool { return s.Aggregate(j).Count < s.Rows }) {
			continue
		}
		if values == nil {
			if values, err = sample.Values(job.Ctx()); err != nil {
				return err
			}
		}
		for _, f := range forecasts {
			hasValue := make([]bool, f.Len())
			for i, row := range sample.Rows {
				hasValue[f.Of(row.Stratum)] = hasValue[f.Of(row.Stratum)] || !math.IsNaN(values[j][i])
			}
			var names []string
			count := 0
			for group, has := range hasValue {
				if !has {
					if count++; count <= 10 {
						names = append(names, strconv.Quote(f.Key(group).String()))
					}
				}
			}
			if count > len(names) {
				names = append(names, fmt.Sprintf("and %d more", count-len(names)))
			}
			if count > 0 {
				job.Notes.Printf("Note: the sample has no value of %s in %s %s: %s.", aggregate.Column, term.Plural(count, "group"), report.DescribeGrouping(f.Grouping), strings.Join(names, ", "))
			}
		}
	}
	return nil
}
