// Package report shows how good a sample is, as one self-contained HTML page.
//
// [Write] builds the page's sections as plain data, of cards, charts and tables, and page.html shows
// them. Text from the input reaches the page only through that template, or as JSON that table.js
// puts into text nodes.
package report

import (
	"context"
	"crypto/sha256"
	_ "embed" // for the page's template, style and script
	"encoding/base64"
	"html/template"
	"io"
	"strings"
	"time"

	"example.com/strata/internal/ui/tables"
	"example.com/strata/internal/ui/term"
	"example.com/strata/stratify"
)

var (
	//go:embed page.html
	pageTemplate string
	//go:embed page.css
	style string
	//go:embed table.js
	script string
)

// Content is what a page shows. Only the plan and the date are required.
type Content struct {
	Plan       *stratify.Plan
	Sample     *stratify.Sample
	Evaluation *tables.Evaluation
	// Input names the files or the topic.
	Input string
	Date  time.Time
	// Progress receives the share of the work that is done.
	Progress func(done float64)
}

type page struct {
	Title, Origin string
	Notes         []string
	Sections      []section

	Style  template.CSS
	Script template.JS
	// ScriptHash lets the browser run that script and no other.
	ScriptHash string
}

// A section shows those of its parts that it has, in this order.
type section struct {
	ID, Title string
	Text      []string
	Cards     []card
	// Figures stand side by side where there is room.
	Figures []figure
	Table   *table
}

// A card has the main figures of one aggregate.
type card struct {
	Title string
	Facts []fact
}

type fact struct{ Name, Value, Detail string }

// A figure is a chart, a narrow table, or a caption alone where there is nothing to show.
type figure struct {
	Title, Caption string
	Chart          *chart
	Table          *table
}

// A table's first Labels columns are text, and the others numbers.
type table struct {
	Header []string
	Labels int
	Rows   []row
	// Index is set if the reader can search and sort the table. Rows are then its first few.
	Index *index
}

type row struct {
	Cells []string
	// Badges maps a column to a word that marks its cell.
	Badges map[int]string
}

// Write writes the page. It loads nothing, and needs its script only to search and sort.
func Write(ctx context.Context, w io.Writer, content Content) error {
	p, err := build(ctx, content)
	if err != nil {
		return err
	}
	// A browser hashes the script with plain line ends, which a checkout on Windows may lack.
	plain := strings.ReplaceAll(script, "\r\n", "\n")
	hash := sha256.Sum256([]byte(plain))
	p.Style, p.Script, p.ScriptHash = template.CSS(style), template.JS(plain), base64.StdEncoding.EncodeToString(hash[:])
	parsed, err := template.New("page").Funcs(template.FuncMap{"text": term.Printable}).Parse(pageTemplate)
	if err != nil {
		return err
	}
	return parsed.Execute(w, p)
}

func build(ctx context.Context, content Content) (*page, error) {
	plan, forecasts := content.Plan, content.Plan.Forecasts()
	p := &page{Title: title(plan), Origin: origin(content), Notes: inputNotes(plan.Statistics)}
	estimator, err := newEstimator(ctx, content.Sample)
	if err != nil {
		return nil, err
	}
	var figures []figure
	var lists []section
	most := groupsToList(forecasts, listedAverages)
	for q, f := range forecasts {
		if err := context.Cause(ctx); err != nil {
			return nil, err
		}
		g := estimator.groups(f)
		list := g.section(most, len(forecasts) > 1)
		if q == 0 {
			list.ID, figures = "groups", g.figures()
			p.Notes = append(p.Notes, g.valuelessNotes()...)
		} else {
			list.Text = append(list.Text, g.valuelessNotes()...)
		}
		lists = append(lists, list)
	}
	if len(plan.Spec.Aggregates) == 0 {
		overview := section{Title: "Allocation", Text: []string{"Errors are known only for the columns of -aggr, and none was named."}, Figures: figures}
		p.Sections = append([]section{overview}, lists...)
		return p, nil
	}
	point := stratify.Point(forecasts)
	sizes, err := sizeSections(ctx, content, point)
	if err != nil {
		return nil, err
	}
	overview := expectedSection(plan, point)
	overview.Figures = figures
	if content.Evaluation == nil {
		p.Sections = append(p.Sections, overview)
	} else {
		p.Sections = append(p.Sections, measuredSection(plan, content.Evaluation), overview)
		p.Sections = append(p.Sections, comparisonSections(plan, content.Evaluation)...)
	}
	p.Sections = append(p.Sections, sizes...)
	p.Sections = append(p.Sections, lists...)
	return p, nil
}
