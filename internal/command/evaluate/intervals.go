package evaluate

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"strconv"

	"example.com/strata/internal/cli"
	"example.com/strata/internal/ui/term"
	"example.com/strata/stats"
	"example.com/strata/stratify"
	"example.com/strata/stratify/evaluate"
)

// A familyLine is the verdict on one family of queries under one draw.
type familyLine struct {
	Draw         stats.Draw      `json:"draw"`
	Statistic    string          `json:"statistic"`
	Of           string          `json:"of"`
	By           evaluate.By     `json:"by"`
	Filters      int             `json:"filters"`
	Groups       int             `json:"groups"`
	Coverage     term.JSONNumber `json:"coverage"`
	FalselyExact int             `json:"falsely_exact"`
	Unknown      term.JSONNumber `json:"unknown"`
	Large        int             `json:"large_groups"`
	LargeCovered term.JSONNumber `json:"large_coverage"`
	LargeUnknown term.JSONNumber `json:"large_unknown"`
	Width        term.JSONNumber `json:"width"`
}

var (
	statisticNames = map[stats.Statistic]string{stats.Sum: "sum", stats.Count: "count", stats.Mean: "avg"}
	subjectNames   = map[bool]string{true: "aggregate", false: "other"}
)

func lineOf(draw stats.Draw, v *evaluate.Verdict) familyLine {
	return familyLine{
		Draw: draw, Statistic: statisticNames[v.Statistic], Of: subjectNames[v.OfAggregate], By: v.By, Filters: v.Filters,
		Groups: v.Groups, Coverage: term.JSONNumber(v.Coverage()), FalselyExact: v.FalselyExact, Unknown: term.JSONNumber(v.Unknown()),
		Large: v.Large, LargeCovered: term.JSONNumber(v.LargeCoverage()), LargeUnknown: term.JSONNumber(v.LargeUnknown()), Width: term.JSONNumber(v.Width()),
	}
}

// judgeIntervals answers generated queries from samples by each draw, or by the one that was asked for.
func judgeIntervals(job *cli.Job, census *evaluate.Census, asked stratify.Budget, seed uint64) error {
	each, trials := job.Int("queries"), job.Int("trials")
	suite, err := evaluate.NewSuite(job.Ctx(), census, each, seed)
	if err != nil {
		return err
	}
	var lines []familyLine
	progress := job.Notes.Progress("querying")
	for i, draw := range stats.Draws {
		if asked.Draw != "" && asked.Draw != draw {
			continue
		}
		budget := asked
		budget.Draw = draw
		plan, err := census.PlanContext(job.Ctx(), budget, stratify.Run{})
		if err != nil {
			return err
		}
		verdicts, err := suite.Judge(job.Ctx(), plan, trials, seed)
		if err != nil {
			return err
		}
		for _, v := range evaluate.ByFamily(verdicts) {
			lines = append(lines, lineOf(draw, &v))
		}
		if progress != nil {
			progress(float64(i+1) / float64(len(stats.Draws)))
		}
	}
	job.Notes.Printf("Answered %s of each kind from %s each. Coverage is that of the 95%% intervals that were given, and unknown the share of groups without one. "+
		"Large groups have %d or more matching rows; width is how much wider their intervals are than their errors need. Seed %d.",
		term.Plural(each, "generated question"), term.Plural(trials, "sample"), evaluate.EnoughRows, seed)
	if job.Bool("json") {
		return writeLinesJSON(job.App.Writer, lines)
	}
	return tableOf(lines).Write(job.App.Writer)
}

func writeLinesJSON(w io.Writer, lines []familyLine) error {
	encoder := json.NewEncoder(term.Guard(w))
	for _, line := range lines {
		if err := encoder.Encode(line); err != nil {
			return err
		}
	}
	return nil
}

func tableOf(lines []familyLine) term.Table {
	percent := func(share term.JSONNumber) string { return term.Percent(float64(share)) }
	var cells [][]string
	for _, l := range lines {
		width := "-"
		if !math.IsNaN(float64(l.Width)) {
			width = fmt.Sprintf("%.2fx", l.Width)
		}
		cells = append(cells, []string{string(l.Draw), l.Statistic, l.Of, string(l.By), strconv.Itoa(l.Filters), strconv.Itoa(l.Groups),
			percent(l.Coverage), strconv.Itoa(l.FalselyExact), percent(l.Unknown), strconv.Itoa(l.Large), percent(l.LargeCovered), percent(l.LargeUnknown), width})
	}
	header := []string{"draw", "statistic", "of", "by", "filters", "groups", "coverage", "falsely exact", "unknown", "large", "their coverage", "unknown", "width"}
	return term.NewTable(header, 4, cells)
}
