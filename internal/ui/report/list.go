package report

import (
	"cmp"
	"fmt"
	"slices"
	"sort"

	"example.com/strata/internal/base/parallel"
	"example.com/strata/internal/ui/tables"
	"example.com/strata/internal/ui/term"
	"example.com/strata/stratify"
)

const (
	// listedAverages is the most lines that all lists of a page have together, at about 90 bytes each.
	listedAverages = 500_000
	// shownLines is how many lines of a list are in the page's HTML. Its script shows the others.
	shownLines = 100

	noValueDrawn = "no value drawn"
)

// An index is all lines of a table, for table.js.
type index struct {
	Lines [][]string `json:"lines"`
	// Ranks has, for each key column, each line's place in the order of that column.
	Ranks [][]int `json:"ranks"`

	// SortedBy is the column by which the lines descend, or -1.
	SortedBy int    `json:"-"`
	Views    []view `json:"-"`
	// Status says how many of the lines are shown at first.
	Status string `json:"-"`
}

// A view keeps the lines that have this text in a column.
type view struct {
	Column int
	Text   string
}

// A line of a list is one aggregate of one group. So a list is as wide for ten aggregates as for one.
// Without aggregates, a line is a group.
type line struct {
	group, aggregate int
	// listedAt is the group's place among the listed ones.
	listedAt int
	// err is negative for a group without values, which puts it last.
	err float64
}

// groupsToList returns how many groups each grouping may list, if all together are to have at most so many lines.
func groupsToList(forecasts []*stratify.Forecast, lines int) int {
	linesEach := max(len(forecasts[0].Statistics.Spec.Aggregates), 1)
	tooMany := sort.Search(lines+1, func(most int) bool {
		total := 0
		for _, f := range forecasts {
			total += min(f.Len(), most) * linesEach
		}
		return total > lines
	})
	return max(tooMany-1, 1)
}

// section lists the groups, or the worst of more than most.
func (g *groups) section(most int, withCards bool) section {
	listed := tables.Worst(g.Forecast, most)
	s := section{Title: "Groups " + g.subject(), Table: g.table(listed)}
	if len(listed) < g.Len() {
		which := "have the largest errors"
		if len(g.aggregates) == 0 {
			which = "come first"
		}
		s.Text = append(s.Text, fmt.Sprintf("A page has room for the %s of these %s that %s. strata plan lists all.",
			term.Count(int64(len(listed))), term.Plural(g.Len(), "group"), which))
	}
	if withCards {
		for j, accuracy := range g.Accuracies() {
			s.Cards = append(s.Cards, card{g.aggregates[j].Column, accuracyFacts(g.Statistics, j, accuracy)})
		}
	}
	return s
}

func (g *groups) table(listed []int) *table {
	ranks := g.keyRanks(listed)
	t, lines := g.header(), g.lines(listed, ranks)
	t.Index.Lines = make([][]string, len(lines))
	parallel.Ranges(len(lines), func(from, to int) {
		for i := from; i < to; i++ {
			t.Index.Lines[i] = g.appendCells(make([]string, 0, len(t.Header)), lines[i])
		}
	})
	for _, column := range ranks {
		byLine := make([]int, len(lines))
		for i, l := range lines {
			byLine[i] = column[l.listedAt]
		}
		t.Index.Ranks = append(t.Index.Ranks, byLine)
	}
	if slices.ContainsFunc(lines, func(l line) bool { return g.isUndrawn(l.group, l.aggregate) }) {
		t.Index.Views = append(t.Index.Views, view{t.Labels + estimateColumn, noValueDrawn})
	}
	for _, cells := range t.Index.Lines[:min(len(lines), shownLines)] {
		t.Rows = append(t.Rows, row{Cells: cells})
	}
	t.Index.Status = fmt.Sprintf("Showing %d of %s.", len(t.Rows), term.Plural(len(lines), "line"))
	return t
}

// lines returns the lines of some groups, the largest error first, and then by key.
func (g *groups) lines(listed []int, ranks [][]int) (lines []line) {
	for at, group := range listed {
		if len(g.aggregates) == 0 {
			lines = append(lines, line{group: group, listedAt: at})
		}
		for j := range g.aggregates {
			err := tables.Denoise(g.Error(group, j))
			if g.Total(group, j).Count == 0 {
				err = -1
			}
			lines = append(lines, line{group, j, at, err})
		}
	}
	slices.SortFunc(lines, func(a, b line) int {
		if a.err != b.err {
			return cmp.Compare(b.err, a.err)
		}
		return cmp.Or(compareKeys(ranks, a.listedAt, b.listedAt), cmp.Compare(a.aggregate, b.aggregate))
	})
	return lines
}

// estimateColumn is the place of the estimate among a line's numbers.
const estimateColumn = 3

// header returns the table without its lines. The error comes first, to stand beside the group's name.
func (g *groups) header() *table {
	t := &table{Header: slices.Clone(g.Columns), Index: &index{}}
	if len(g.Columns) == 0 {
		t.Header = []string{"group"}
	}
	if len(g.aggregates) > 1 {
		for _, aggregate := range g.aggregates {
			t.Index.Views = append(t.Index.Views, view{len(t.Header), term.Printable(aggregate.Column)})
		}
		t.Header = append(t.Header, "aggregate")
	}
	t.Labels = len(t.Header)
	if len(g.aggregates) == 0 {
		t.Index.SortedBy = -1
		t.Header = append(t.Header, "rows", "share of the input", "drawn", "share of the sample")
		return t
	}
	t.Index.SortedBy = t.Labels
	t.Header = append(t.Header, "expected error at 95%", "in units", "true mean")
	if g.estimates != nil {
		t.Header = append(t.Header, "estimate", "95% interval")
	}
	t.Header = append(t.Header, "rows", "drawn")
	return t
}

func (g *groups) appendCells(cells []string, l line) []string {
	for _, value := range tables.KeyCells(g.Grouping, l.group) {
		cells = append(cells, term.Printable(value))
	}
	rows, drawn := g.Rows[l.group], g.Drawn[l.group]
	if len(g.aggregates) == 0 {
		share := func(part, all int64) string { return term.Percent(float64(part) / float64(all)) }
		return append(cells, term.Count(rows), share(rows, g.Statistics.Report.Rows), term.Count(drawn), share(drawn, g.allDrawn))
	}
	if len(g.aggregates) > 1 {
		cells = append(cells, term.Printable(g.aggregates[l.aggregate].Column))
	}
	if truth := g.Total(l.group, l.aggregate); truth.Count == 0 {
		cells = append(cells, "-", "-", "no value")
	} else {
		cells = append(cells, tables.Margin(l.err), tables.MarginInUnits(l.err*truth.MeanAbs), term.Number(truth.Mean))
	}
	if g.estimates != nil {
		estimate, interval := g.estimateCells(l.group, l.aggregate)
		cells = append(cells, estimate, interval)
	}
	return append(cells, term.Count(rows), term.Count(drawn))
}

func (g *groups) estimateCells(group, j int) (estimate, interval string) {
	e, truth := g.estimates[j][group], g.Total(group, j)
	switch {
	case truth.Count == 0:
		return "-", "-"
	case g.isUndrawn(group, j):
		return noValueDrawn, "-"
	case !e.Known():
		return term.Number(e.Value), "unknown"
	case g.distance(group, j, e.Low) == 0 && g.distance(group, j, e.High) == 0:
		return term.Number(truth.Mean), "exact"
	}
	return term.Number(e.Value), term.Number(e.Low) + " to " + term.Number(e.High)
}
