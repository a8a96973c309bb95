package report

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"html/template"
	"image/color"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"example.com/strata/internal/ui/tables"
	"example.com/strata/internal/ui/term"
	"example.com/strata/stats"
	"example.com/strata/stratify"
)

const (
	// namedGroups is the most groups that a chart labels one by one.
	namedGroups = 40
	// dottedGroups and intervalGroups are the most that it shows at all, evenly picked.
	dottedGroups   = 2000
	intervalGroups = 150
)

var (
	blue   = color.NRGBA{0x1f, 0x6f, 0xb4, 0xff}
	orange = color.NRGBA{0xd9, 0x5f, 0x02, 0xff}
	grey   = color.NRGBA{0x75, 0x80, 0x8c, 0xff}
	faint  = color.NRGBA{0x1f, 0x6f, 0xb4, 0x50}

	drawColors = map[stats.Draw]color.Color{stats.Spread: blue, stats.Tail: orange, stats.Plain: grey}
)

type chart struct {
	*plot.Plot
	title, caption string
	// named is the number of labelled rows, which sets the height.
	named int
}

func newChart(title, x, y string) chart {
	c := chart{Plot: plot.New(), title: title}
	c.X.Label.Text, c.Y.Label.Text, c.Legend.Top = x, y, true
	for _, style := range []*draw.TextStyle{&c.X.Label.TextStyle, &c.Y.Label.TextStyle, &c.X.Tick.Label, &c.Y.Tick.Label, &c.Legend.TextStyle} {
		style.Font.Variant, style.Font.Size = "Sans", 10
	}
	grid := plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color = color.Gray{0xe8}, color.Gray{0xe8}
	c.Add(grid)
	return c
}

// render returns the chart as an SVG image. As an image, nothing in it can run or load.
func (c chart) render() (template.URL, error) {
	var svg bytes.Buffer
	writer, err := c.WriterTo(450, vg.Length(max(260, 50+14*c.named)), "svg")
	if err == nil {
		_, err = writer.WriteTo(&svg)
	}
	portable := bytes.ReplaceAll(svg.Bytes(), []byte("font-family:Liberation Sans"), []byte("font-family:Liberation Sans,Arial,sans-serif"))
	return template.URL("data:image/svg+xml;base64," + base64.StdEncoding.EncodeToString(portable)), err
}

func (c *chart) dots(points plotter.XYs, tint color.Color, radius vg.Length) {
	scatter := &plotter.Scatter{XYs: points, GlyphStyle: draw.GlyphStyle{Color: tint, Radius: radius, Shape: draw.CircleGlyph{}}}
	if len(points) > 0 {
		c.Add(scatter)
	}
}

func (c *chart) line(points plotter.XYs, tint color.Color, width vg.Length, dashes ...vg.Length) *plotter.Line {
	line := &plotter.Line{XYs: points, LineStyle: draw.LineStyle{Color: tint, Width: width, Dashes: dashes}}
	if len(points) > 0 {
		c.Add(line)
	}
	return line
}

// nameRows labels the rows 0, -1, -2 and so on, so that the first is on top.
func (c *chart) nameRows(names []string) {
	var ticks plot.ConstantTicks
	for i, name := range names {
		if letters := []rune(term.Printable(name)); len(letters) > 28 {
			name = string(letters[:27]) + "…"
		} else {
			name = string(letters)
		}
		ticks = append(ticks, plot.Tick{Value: float64(-i), Label: name})
	}
	c.Y.Tick.Marker, c.Y.Tick.Length, c.named = ticks, 0, len(names)
	c.Y.Min, c.Y.Max = 0.4-float64(len(names)), 0.6
}

// logarithmic must follow the data, whose range it widens.
func logarithmic(axis *plot.Axis) {
	if !(axis.Min > 0 && axis.Min <= axis.Max) {
		axis.Min, axis.Max = 1, 10
	}
	axis.Min, axis.Max, axis.Scale = axis.Min/1.3, axis.Max*1.3, plot.LogScale{}
	axis.Tick.Marker = plot.TickerFunc(func(least, most float64) (ticks []plot.Tick) {
		steps := []float64{1, 2, 5}
		if most/least > 1000 {
			steps = steps[:1]
		}
		for power := math.Floor(math.Log10(least)); power <= math.Log10(most); power++ {
			for _, step := range steps {
				label := term.Number(step * math.Pow(10, power))
				if power >= 3 {
					label = term.Count(int64(step * math.Pow(10, power)))
				}
				ticks = append(ticks, plot.Tick{Value: step * math.Pow(10, power), Label: label})
			}
		}
		return ticks
	})
}

func groupNames(g *stratify.Grouping, groups []int) (names []string) {
	for _, group := range groups {
		names = append(names, strings.Join(tables.KeyCells(g, group), ", "))
	}
	return names
}

// pick returns all groups or, of more than most, that many at even steps of an order.
func pick(count, most int, order func(group int) float64) []int {
	groups := make([]int, count)
	for i := range groups {
		groups[i] = i
	}
	if count <= namedGroups {
		return groups
	}
	slices.SortStableFunc(groups, func(a, b int) int { return cmp.Compare(order(a), order(b)) })
	picked := make([]int, min(count, most))
	for i := range picked {
		picked[i] = groups[i*(count-1)/(len(picked)-1)]
	}
	return picked
}

func allocationChart(f *stratify.Forecast) chart {
	var rows, drawn float64
	for group := range f.Len() {
		rows, drawn = rows+float64(f.Rows[group]), drawn+float64(f.Drawn[group])
	}
	groups := pick(f.Len(), dottedGroups, func(group int) float64 { return float64(f.Rows[group]) })
	var points plotter.XYs
	if f.Len() > namedGroups {
		c := newChart("Allocation", "rows in the group", "rows drawn")
		c.caption = fmt.Sprintf("Each dot is a group (%s of %s, from the smallest to the largest). The line is a uniform sample's share.",
			term.Count(int64(len(groups))), term.Count(int64(f.Len())))
		for _, group := range groups {
			points = append(points, plotter.XY{X: float64(f.Rows[group]), Y: float64(f.Drawn[group])})
		}
		c.dots(points, faint, 2)
		least, most := points[0].X, points[len(points)-1].X
		c.line(plotter.XYs{{X: least, Y: least * drawn / rows}, {X: most, Y: most * drawn / rows}}, orange, 1.2, 4, 3)
		logarithmic(&c.X)
		logarithmic(&c.Y)
		return c
	}
	c := newChart("Allocation", "rows drawn", "")
	c.caption = "Bars are the rows drawn from each group; dots are what a uniform sample would give it."
	for i, group := range groups {
		c.line(plotter.XYs{{X: 0, Y: float64(-i)}, {X: float64(f.Drawn[group]), Y: float64(-i)}}, blue, 9)
		points = append(points, plotter.XY{X: float64(f.Rows[group]) * drawn / rows, Y: float64(-i)})
	}
	c.dots(points, orange, 3)
	c.nameRows(groupNames(f.Grouping, groups))
	return c
}

// estimateChart shows estimates and intervals as distances from the true means. Without
// estimates it shows the expected intervals.
func estimateChart(f *stratify.Forecast, j int, column string, estimates []stats.Estimate) chart {
	c := newChart("Estimates of "+column, "distance from the true mean, %", "")
	c.caption = "Dots are this sample's averages and bars their 95% intervals; orange ones miss the true mean."
	if estimates == nil {
		c.title, c.caption = "Expected errors of "+column, "95% of samples will give an average within the bar."
	}
	groups := pick(f.Len(), intervalGroups, func(group int) float64 { return f.Error(group, j) })
	width, radius := vg.Length(2), vg.Length(3)
	if f.Len() > namedGroups {
		width, radius = 0.8, 1.2
	}
	for i, group := range groups {
		truth, y := f.Total(group, j), float64(-i)
		distance := func(x float64) float64 { return 100 * (x - truth.Mean) / cmp.Or(truth.MeanAbs, 1) }
		value, low, high := math.NaN(), -100*stats.Z*f.Error(group, j), 100*stats.Z*f.Error(group, j)
		if estimates != nil {
			value, low, high = distance(estimates[group].Value), distance(estimates[group].Low), distance(estimates[group].High)
		}
		tint := blue
		if low > 1e-9 || high < -1e-9 {
			tint = orange
		}
		if !math.IsNaN(low) {
			c.line(plotter.XYs{{X: low, Y: y}, {X: high, Y: y}}, tint, width)
		}
		if !math.IsNaN(value) {
			c.dots(plotter.XYs{{X: value, Y: y}}, tint, radius)
		}
	}
	c.line(plotter.XYs{{X: 0, Y: 0.6}, {X: 0, Y: 0.4 - float64(len(groups))}}, color.Black, 0.7)
	if f.Len() <= namedGroups {
		c.nameRows(groupNames(f.Grouping, groups))
	} else {
		c.Y.Tick.Marker, c.Y.Label.Text = plot.ConstantTicks{}, fmt.Sprintf("%d of %s groups, by expected error", len(groups), term.Count(int64(f.Len())))
	}
	return c
}

func curveChart(ctx context.Context, content Content, own stratify.CurvePoint) (chart, error) {
	c := newChart("Error against budget", "rows in the sample", "95% error, %")
	c.caption = "Solid lines are the typical group under each draw, dashed lines the worst. The dot is this sample."
	add := func(points plotter.XYs, rows int64, err float64) plotter.XYs {
		if err <= 0 {
			return points
		}
		return append(points, plotter.XY{X: float64(rows), Y: 100 * stats.Z * err})
	}
	// Without a filter, a balanced draw is expected to do as a tail draw does.
	kinds := []stats.Draw{stats.Spread, stats.Tail, stats.Plain}
	for i, kind := range kinds {
		var run stratify.Run
		if content.Progress != nil {
			run.Planning = func(done float64) { content.Progress((float64(i) + done) / float64(len(kinds))) }
		}
		curve, err := content.Plan.Curve(ctx, kind, run)
		if err != nil {
			return c, err
		}
		var typical, worst plotter.XYs
		for _, point := range curve {
			typical, worst = add(typical, point.Rows, point.Mean), add(worst, point.Rows, point.Worst)
		}
		c.line(worst, drawColors[kind], 0.8, 3, 3)
		c.Legend.Add(string(kind), c.line(typical, drawColors[kind], 1.8))
	}
	c.dots(add(nil, own.Rows, own.Mean), color.Black, 3.5)
	logarithmic(&c.X)
	logarithmic(&c.Y)
	return c, nil
}

func evaluationChart(e *tables.Evaluation, column string) chart {
	c := newChart("Measured errors of "+column, "mean absolute error, %", "")
	c.caption = "The mean over all groups and trials, for each method and draw."
	var names []string
	for i, entry := range e.Entries {
		names = append(names, fmt.Sprintf("%s, %s", entry.Method, entry.Draw))
		if err := entry.Scores[0].MeanError; err > 0 {
			c.line(plotter.XYs{{X: 0, Y: float64(-i)}, {X: 100 * err, Y: float64(-i)}}, drawColors[entry.Draw], 9)
		}
	}
	c.nameRows(names)
	return c
}
