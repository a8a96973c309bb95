package report

import (
	"fmt"

	"example.com/strata/internal/ui/tables"
	"example.com/strata/internal/ui/term"
	"example.com/strata/stratify"
)

// listedCounts is the most groups that a page without aggregates lists in all.
const listedCounts = 2000

// countSections compares each group's share of the input with its share of a sample that has no aggregate.
func countSections(forecasts []*stratify.Forecast) (sections []section) {
	most := groupsToList(forecasts, listedCounts)
	for _, f := range forecasts {
		printed, drawn := tables.GroupTable(f.Statistics, f), stratify.Point(forecasts[:1]).Rows
		t := &table{Header: append(printed.Header[:printed.Labels], "rows", "share of the input", "drawn", "share of the sample"), Labels: printed.Labels}
		for group := range min(f.Len(), most) {
			t.Rows = append(t.Rows, row{Cells: append(tables.KeyCells(f.Grouping, group),
				term.Count(f.Rows[group]), term.Percent(float64(f.Rows[group])/float64(f.Statistics.Report.Rows)),
				term.Count(f.Drawn[group]), term.Percent(float64(f.Drawn[group])/float64(drawn)))})
		}
		s := section{Title: "Groups " + tables.DescribeGrouping(f.Grouping), Table: t}
		if most < f.Len() {
			s.Text = []string{fmt.Sprintf("A page has room for the first %s of these %s. strata plan lists all.", term.Count(int64(most)), term.Plural(f.Len(), "group"))}
		}
		sections = append(sections, s)
	}
	return sections
}
