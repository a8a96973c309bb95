package report

import (
	"fmt"
	"math"
	"slices"

	"github.com/rivo/uniseg"
)

// A chart is lanes of marks above one horizontal axis: a named lane for each group, or one tall lane
// with a vertical axis too. Marks are placed in percent and labels are HTML, so the browser fits a
// chart to any width, wraps its labels, and never shrinks its text.
type chart struct {
	X, Y  axis
	Lanes []lane
	// Legend lists classes of marks, each of which is also its name.
	Legend []string
}

type lane struct {
	Name  string
	Marks []mark
}

// A mark is a line, or a dot at X1 and Y1. Its classes are those of page.css.
type mark struct {
	Class          string
	IsDot          bool
	X1, Y1, X2, Y2 float64
}

// newPlot returns a chart of one tall lane.
func newPlot(x, y axis) *chart { return &chart{X: x, Y: y, Lanes: []lane{{}}} }

// addLane begins the lane that takes the next marks.
func (c *chart) addLane(name string) { c.Lanes = append(c.Lanes, lane{Name: name}) }

func (c *chart) addLine(class string, x1, y1, x2, y2 float64) {
	c.add(mark{class, false, x1, y1, x2, y2})
}

func (c *chart) addDot(class string, x, y float64) { c.add(mark{class, true, x, y, x, y}) }

// add passes over a mark that the axes have no place for.
func (c *chart) add(m mark) {
	hasPlace := func(a axis, value float64) bool {
		const farthest = 1e100
		return math.Abs(value) < farthest && (a.scale != logarithmic || value > 0)
	}
	if hasPlace(c.X, m.X1) && hasPlace(c.X, m.X2) && hasPlace(c.Y, m.Y1) && hasPlace(c.Y, m.Y2) {
		last := &c.Lanes[len(c.Lanes)-1]
		last.Marks = append(last.Marks, m)
	}
}

// fitted sets the axes to the marks. It returns nil if there are none.
func (c *chart) fitted() *chart {
	var xs, ys []float64
	for _, l := range c.Lanes {
		for _, m := range l.Marks {
			xs, ys = append(xs, m.X1, m.X2), append(ys, m.Y1, m.Y2)
		}
	}
	if xs == nil {
		return nil
	}
	c.X.fit(slices.Min(xs), slices.Max(xs))
	c.Y.fit(slices.Min(ys), slices.Max(ys))
	return c
}

// Left and Top give a value's place in a lane.
func (c *chart) Left(x float64) string { return fmt.Sprintf("%.2f%%", c.X.Percent(x)) }
func (c *chart) Top(y float64) string  { return fmt.Sprintf("%.2f%%", 100-c.Y.Percent(y)) }

// Layout returns the class that says where the lanes' names go.
func (c *chart) Layout() string {
	const longName = 32
	switch {
	case c.Y.scale != middle:
		return "plot"
	case slices.ContainsFunc(c.Lanes, func(l lane) bool { return uniseg.StringWidth(l.Name) > longName }):
		return "long-names"
	}
	return "short-names"
}
