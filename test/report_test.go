//go:build system

package test

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"example.com/strata/internal/testkit"
)

// writeReport runs a command with -report, and returns the page's path and the command's output.
func writeReport(t *testing.T, format string, args ...any) (path, out string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "report.html")
	return path, run(t, "%s -report %s", fmt.Sprintf(format, args...), path).OK(t).Out
}

// keyedFile writes so many rows for each key, with the columns k, v and w.
func keyedFile(t *testing.T, keys []string, rows int) string {
	var text strings.Builder
	random, w := rand.New(rand.NewPCG(1, 1)), csv.NewWriter(&text)
	records := [][]string{{"k", "v", "w"}}
	for i := range rows * len(keys) {
		records = append(records, []string{keys[i%len(keys)], strconv.Itoa(random.IntN(3000) - 500), strconv.Itoa(random.IntN(90))})
	}
	testkit.Check(t, w.WriteAll(records))
	return testkit.File(t, "in.csv", text.String())
}

func numbered(format string, count int) (keys []string) {
	for i := range count {
		keys = append(keys, fmt.Sprintf(format, i))
	}
	return keys
}

// listed returns one column of the lines that the first list of groups shows.
func listed(b *browser, column int) []string {
	b.t.Helper()
	return inPage[[]string](b, fmt.Sprintf(`[...document.querySelectorAll("#groups tbody tr")].map(row => row.cells[%d].textContent)`, column))
}

func search(b *browser, text string) {
	b.t.Helper()
	b.do(chromedp.Evaluate[chromedp.Void](`document.querySelector("#groups input").select()`), chromedp.SendKeys(chromedp.CSS("#groups input"), text))
}

func sortBy(b *browser, column int) {
	b.t.Helper()
	b.do(chromedp.Click(chromedp.CSS(fmt.Sprintf("#groups th:nth-child(%d) button", column+1))))
}

func checkEqual(t *testing.T, got, want []string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestReportFindsAndSortsAHundredThousandGroups(t *testing.T) {
	keys := numbered("%d", 100_000)
	path, out := writeReport(t, "strata plan %s -keys k -aggr v -M 200000", keyedFile(t, keys, 3))
	b := newBrowser(t)
	b.open("file://"+path, desktopWidth)
	testkit.Contains(t, b.text(), "Showing 100 of 100,000 lines.")

	sortBy(b, 0)
	checkEqual(t, listed(b, 0), keys[:100])
	sortBy(b, 0)
	checkEqual(t, listed(b, 0)[:2], []string{"99999", "99998"})

	// The terminal's columns are k, N, drawn, mean and error, and the page's k, error, in units and mean.
	var printed [][]string
	for _, line := range strings.Split(out, "\n")[1 : 1+len(keys)] {
		printed = append(printed, strings.Fields(line))
	}
	for _, key := range []string{"7", "54321"} {
		search(b, key)
		want := printed[slices.IndexFunc(printed, func(cells []string) bool { return cells[0] == key })]
		checkEqual(t, []string{listed(b, 0)[0], listed(b, 1)[0], listed(b, 3)[0]}, []string{key, want[4], want[3]})
	}
	search(b, "nowhere")
	testkit.Contains(t, b.text(), "Showing 0 of 0 lines that match “nowhere”, of 100,000 in all.")

	search(b, " ")
	sortBy(b, 3)
	sortBy(b, 3)
	var means []string
	for _, cells := range printed {
		means = append(means, cells[3])
	}
	slices.SortFunc(means, func(a, b string) int {
		x, _ := strconv.ParseFloat(a, 64)
		y, _ := strconv.ParseFloat(b, 64)
		return cmp.Compare(x, y)
	})
	checkEqual(t, listed(b, 3), means[:100])
}

// awkwardKeys are in the order in which a report sorts them.
var awkwardKeys = []string{
	"-2.5", "9", "10",
	`"><svg onload=document.body.remove()>`, "<!--<script>", "</script><img src=x onerror=document.body.remove()>",
	"Department for Environment, Food and Rural Affairs, Northern Regional Office, Unit A",
	"Department for Environment, Food and Rural Affairs, Northern Regional Office, Unit B",
	"Gràcia", "k9", "k10", strings.Repeat("x", 150), "{{.Title}} &amp; ${x}",
	"東京都千代田区丸の内一丁目グラントウキョウノースタワー第一営業部", "東京都千代田区丸の内一丁目グラントウキョウノースタワー第二営業部",
}

func TestReportShowsAnyKeyWholeAndAsTextAtAnyWidth(t *testing.T) {
	path, _ := writeReport(t, "strata sample %s -keys k -aggr v,w -M 150 -seed 1", keyedFile(t, awkwardKeys, 50))
	server := httptest.NewServer(http.FileServer(http.Dir(filepath.Dir(path))))
	defer server.Close()
	b := newBrowser(t)
	for _, width := range []int64{desktopWidth, phoneWidth} {
		b.open(server.URL+"/report.html", width)
		b.checkFits(width)
		checkEqual(t, inPage[[]string](b, `[...document.querySelector(".chart").querySelectorAll(".name")].map(name => name.innerText)`), awkwardKeys)
		checkEqual(t, inPage[[]string](b, overlappingLabels), nil)

		// From here on it is the script that makes the rows.
		sortBy(b, 0)
		checkEqual(t, slices.Compact(listed(b, 0)), awkwardKeys)
		checkEqual(t, inPage[[]string](b, cellsOffScreen), nil)
		checkEqual(t, inPage[[]string](b, `[...document.querySelectorAll("img, [onload], td *:not(mark)")].map(e => e.outerHTML)`), nil)
	}
	search(b, "GRACIA")
	checkEqual(t, slices.Sorted(slices.Values(listed(b, 1))), []string{"v", "w"})
	b.do(chromedp.SendKeys(chromedp.CSS("#groups .view"), "w"))
	checkEqual(t, listed(b, 1), []string{"w"})
	search(b, "第二")
	checkEqual(t, listed(b, 0), awkwardKeys[len(awkwardKeys)-1:])
}

// overlappingLabels lists the labels of charts that run into a lane or into another label.
const overlappingLabels = `[...document.querySelectorAll(".chart")].flatMap(chart => {
	const boxOf = element => {
		const range = document.createRange();
		range.selectNodeContents(element);
		return (element.matches(".name") ? range : element).getBoundingClientRect();
	};
	const overlap = (a, b) => a.left < b.right - 1 && b.left < a.right - 1 && a.top < b.bottom - 1 && b.top < a.bottom - 1;
	const parts = [...chart.querySelectorAll(".name, text, .lane")];
	const labels = parts.filter(part => !part.matches(".lane"));
	return labels.filter(label => parts.some(part => part !== label && overlap(boxOf(label), boxOf(part)))).map(label => label.textContent);
})`

// cellsOffScreen lists the cells that a reader would have to scroll sideways for.
const cellsOffScreen = `[...document.querySelectorAll("td")]
	.filter(cell => cell.getBoundingClientRect().right > innerWidth || cell.scrollWidth > cell.clientWidth + 1)
	.map(cell => cell.textContent)`

func TestReportPrintsEveryLineAndColumnAndKeepsTitlesWithCharts(t *testing.T) {
	keys := numbered("shop%d", 150)
	keys[0] = awkwardKeys[6]
	path, _ := writeReport(t, "strata sample %s -keys k -aggr v,w -M 1500 -seed 1", keyedFile(t, keys, 40))
	b := newBrowser(t)
	b.open("file://"+path, desktopWidth)
	sheets := b.printA4()
	wholeLine := regexp.MustCompile(`(?m)^ *(shop\d+|Department for.*?) +[vw] +±\S+% +±\S+ +\S+ +\S+ +\S+ to .* 40 +\d+$`)
	title := regexp.MustCompile(`Estimates of|Rows drawn by|under each draw`)
	axis := regexp.MustCompile(`distance from the true|rows in the group|M, the rows in`)
	var lines, charts int
	for i, sheet := range sheets {
		found, titles := len(wholeLine.FindAllString(sheet, -1)), len(title.FindAllString(sheet, -1))
		if found > 0 {
			testkit.Contains(t, sheet, "aggregate", "estimate")
		}
		if titles != len(axis.FindAllString(sheet, -1)) {
			t.Errorf("sheet %d parts a chart from its title:\n%s", i+1, sheet)
		}
		lines, charts = lines+found, charts+titles
	}
	if lines != 2*len(keys) || charts != 5 {
		t.Errorf("%d lines and %d charts were printed:\n%s", lines, charts, strings.Join(sheets, "\n"))
	}

	search(b, "shop149")
	printed := strings.Join(b.printA4(), "\n")
	if testkit.Contains(t, printed, "that match “shop149”"); len(wholeLine.FindAllString(printed, -1)) != 2 {
		t.Errorf("a search for one group prints:\n%s", printed)
	}
}

func TestReportHasTheErrorsThatPlanAndEvaluatePrint(t *testing.T) {
	words := func(text string) string {
		return strings.Join(strings.Fields(strings.NewReplacer(",", "", "chosen ", "", "best ", "").Replace(text)), " ")
	}
	b := newBrowser(t)
	for _, draw := range []string{"spread", "balanced"} {
		path, out := writeReport(t, "strata plan %s %s -M 700 -draw %s", population, byDistrict, draw)
		b.open("file://"+path, desktopWidth)
		_, curve, _ := strings.Cut(out, "\n\n")
		testkit.Contains(t, words(b.text()), "M typical 95% error worst group 87 ±", words(curve))
	}

	path, out := writeReport(t, "strata evaluate %s %s -M 700 -method cvopt -trials 5 -seed 1 -where Gender=Male", population, byDistrict)
	b.open("file://"+path, desktopWidth)
	_, scores, _ := strings.Cut(out, "\n")
	testkit.Contains(t, words(b.text()), words(strings.ReplaceAll(scores, "Number", "")))
	spread := strings.Fields(scores)[3]
	testkit.Contains(t, inPage[string](b, `document.querySelector(".card").innerText`), "where Gender=Male\n"+spread+"\ncvopt, spread", "cvopt, balanced")
	const silent = `[...document.querySelectorAll("figcaption, dt, section:not(#groups) .wide th:not(.label), #groups h2")]
		.map(e => e.textContent).filter(text => !/unfiltered|where Gender=Male|generated filters/.test(text))`
	checkEqual(t, inPage[[]string](b, silent), nil)

	b.open("file://"+path, phoneWidth)
	b.checkFits(phoneWidth)
	checkEqual(t, inPage[[]string](b, overlappingLabels), nil)
	checkEqual(t, inPage[[]string](b, cellsOffScreen), nil)
}
