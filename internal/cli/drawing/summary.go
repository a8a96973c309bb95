package drawing

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"example.com/strata/internal/cli"
	"example.com/strata/internal/ui/tables"
	"example.com/strata/internal/ui/term"
	"example.com/strata/stratify"
)

// summaryStrata is the most strata that a summary lists.
const summaryStrata = 80

func noteSample(job *cli.Job, sample *stratify.Sample, forecasts []*stratify.Forecast, places []string) {
	s := sample.Statistics
	strata := sample.StrataForecast(forecasts)
	shown := tables.Worst(strata, summaryStrata)
	if len(shown) < len(s.Strata) {
		shown = tables.Worst(strata, summaryStrata/4)
	}
	job.Notes.Table(tables.Drawn(sample.Plan, strata, shown))
	if len(shown) < len(s.Strata) && len(s.Spec.Aggregates) == 0 {
		job.Notes.Printf("Those are the first %d of %s; strata plan lists all.", len(shown), term.Plural(len(s.Strata), "stratum"))
	} else if len(shown) < len(s.Strata) {
		job.Notes.Printf("Those are the %d of %s with the largest errors; strata plan lists all.", len(shown), term.Plural(len(s.Strata), "stratum"))
	}
	destination := ""
	if len(places) > 0 {
		destination = " into " + strings.Join(places, " and ")
	}
	job.Notes.Printf("Drew %s of %s%s (%s, seed %d).", term.Count(int64(len(sample.Rows))), term.Plural(s.Report.Rows, "row"), destination, tables.DescribeBudget(sample.Plan), sample.Seed)
}

func describeShort(sample *stratify.Sample) []string {
	if sample.Short == 0 {
		return nil
	}
	return []string{fmt.Sprintf("Note: in %s the state holds fewer rows than the method asks for, so the others got more.", term.Plural(sample.Short, "stratum"))}
}

// describeValueless names the groups for which the sample gives no average.
func describeValueless(job *cli.Job, sample *stratify.Sample, forecasts []*stratify.Forecast) (lines []string, err error) {
	var values [][]float64
	for j, aggregate := range sample.Spec.Aggregates {
		if !slices.ContainsFunc(sample.Strata, func(s stratify.Stratum) bool { return s.Aggregate(j).Count < s.Rows }) {
			continue
		}
		if values == nil {
			if values, err = sample.Values(job.Ctx()); err != nil {
				return nil, err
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
				lines = append(lines, fmt.Sprintf("Note: the sample has no value of %s in %s %s: %s.", aggregate.Column, term.Plural(count, "group"), tables.DescribeGrouping(f.Grouping), strings.Join(names, ", ")))
			}
		}
	}
	return lines, nil
}
