// Package report shows how good a sample is, as one self-contained HTML page.
package report

import (
	"context"
	_ "embed" // for the page's template
	"fmt"
	"html/template"
	"io"
	"math"
	"strings"

	"example.com/strata/internal/ui/tables"
	"example.com/strata/internal/ui/term"
	"example.com/strata/stats"
	"example.com/strata/stratify"
)

//go:embed page.html
var pageTemplate string

// tableGroups is the most groups that a page lists for one grouping.
const tableGroups = 200

// Content is what a page shows. All but the plan may be nil.
type Content struct {
	Plan       *stratify.Plan
	Sample     *stratify.Sample
	Evaluation *tables.Evaluation
	// Progress receives the share of the work that is done.
	Progress func(done float64)
}

type page struct {
	Title, Budget string
	Facts         [][2]string
	Figures       []figure
	Tables        []htmlTable
}

type figure struct {
	Title, Caption string
	Image          template.URL
}

type htmlTable struct {
	Title, Caption string
	Header         []string
	Labels         int
	Rows           [][]string
}

// Write writes the page. It has no scripts and loads nothing.
func Write(ctx context.Context, w io.Writer, content Content) error {
	plan, forecasts := content.Plan, content.Plan.Forecasts()
	var columns []string
	for _, aggregate := range plan.Spec.Aggregates {
		columns = append(columns, aggregate.Column)
	}
	point := stratify.Point(forecasts)
	p := &page{
		Title:  fmt.Sprintf("Average %s by %s", strings.Join(columns, ", "), strings.Join(plan.Spec.Keys, ", ")),
		Budget: tables.DescribeBudget(plan),
		Facts: [][2]string{
			{term.Count(plan.Report.Rows), "rows in the input"}, {term.Count(plan.Rows()), "rows in the sample"}, {term.Count(int64(len(plan.Strata))), "strata"},
			{"±" + term.Percent(stats.Z*point.Mean), "typical error at 95%"}, {"±" + term.Percent(stats.Z*point.Worst), "in the worst group"},
		},
	}
	estimates, err := estimate(ctx, content.Sample, forecasts)
	if err != nil {
		return err
	}
	if content.Sample != nil {
		p.Budget += fmt.Sprintf(", seed %d", content.Sample.Seed)
	}
	if e := content.Evaluation; e != nil {
		p.Tables = append(p.Tables, newHTMLTable("Methods compared", e.Describe(plan), e.Table(plan.Statistics), nil))
	}
	charts := []chart{allocationChart(forecasts[0])}
	for j, name := range columns {
		charts = append(charts, estimateChart(forecasts[0], j, name, estimates[0][j]))
	}
	curve, err := curveChart(ctx, content, point)
	if err != nil {
		return err
	}
	charts = append(charts, curve)
	if content.Evaluation != nil {
		charts = append(charts, evaluationChart(content.Evaluation, columns[0]))
	}
	for _, c := range charts {
		image, err := c.render()
		if err != nil {
			return err
		}
		p.Figures = append(p.Figures, figure{c.title, c.caption, image})
	}
	for q, f := range forecasts {
		p.Tables = append(p.Tables, groupsTable(plan.Statistics, f, estimates[q]))
	}
	parsed, err := template.New("page").Funcs(template.FuncMap{"text": term.Printable}).Parse(pageTemplate)
	if err != nil {
		return err
	}
	return parsed.Execute(w, p)
}

// estimate returns the estimates by grouping, aggregate and group; without a sample, nil lists.
func estimate(ctx context.Context, sample *stratify.Sample, forecasts []*stratify.Forecast) (estimates [][][]stats.Estimate, err error) {
	var values [][]float64
	var estimator *stats.Sample
	if sample != nil {
		if values, err = sample.Values(ctx); err != nil {
			return nil, err
		}
		if estimator, err = sample.Estimator(values[0]); err != nil {
			return nil, err
		}
	}
	for q, f := range forecasts {
		if err := context.Cause(ctx); err != nil {
			return nil, err
		}
		estimates = append(estimates, make([][]stats.Estimate, len(f.Statistics.Spec.Aggregates)))
		for j := range values {
			estimates[q][j] = sample.GroupMeans(estimator, values[j], f.Grouping, j)
		}
	}
	return estimates, nil
}

func groupsTable(s *stratify.Statistics, f *stratify.Forecast, estimates [][]stats.Estimate) htmlTable {
	groups, caption := tables.Worst(f, tableGroups), ""
	if len(groups) < f.Len() {
		caption = fmt.Sprintf("The %d of %s with the largest errors.", len(groups), term.Plural(f.Len(), "group"))
	}
	t := newHTMLTable("Groups "+tables.DescribeGrouping(f.Grouping), caption, tables.GroupTable(s, f), groups)
	for j, aggregate := range s.Spec.Aggregates {
		if estimates[j] == nil {
			continue
		}
		t.Header = append(t.Header, tables.Label(s, "estimate", aggregate), tables.Label(s, "95% interval", aggregate))
		for i, group := range groups {
			switch e := estimates[j][group]; {
			case math.IsNaN(e.Value):
				t.Rows[i] = append(t.Rows[i], "no value drawn", "-")
			case !e.Known():
				t.Rows[i] = append(t.Rows[i], term.Number(e.Value), "unknown")
			default:
				t.Rows[i] = append(t.Rows[i], term.Number(e.Value), term.Number(e.Low)+" to "+term.Number(e.High))
			}
		}
	}
	return t
}

// newHTMLTable takes the given rows of a table, or all if rows is nil.
func newHTMLTable(title, caption string, source term.Table, rows []int) htmlTable {
	t := htmlTable{Title: title, Caption: caption, Header: source.Header, Labels: source.Labels}
	for i := 0; rows == nil && i < source.Len; i++ {
		t.Rows = append(t.Rows, source.Row(nil, i))
	}
	for _, i := range rows {
		t.Rows = append(t.Rows, source.Row(nil, i))
	}
	return t
}
