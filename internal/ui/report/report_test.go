package report

import (
	"context"
	"encoding/base64"
	"encoding/xml"
	"errors"
	"fmt"
	"html"
	"io"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"example.com/strata/internal/testkit"
	"example.com/strata/internal/testkit/sampletest"
	"example.com/strata/stratify"
)

// render returns a page, after checking that its charts are sound SVG.
func render(t *testing.T, content Content, charts int) string {
	t.Helper()
	var out strings.Builder
	testkit.Check(t, Write(t.Context(), &out, content))
	images := regexp.MustCompile(`base64,([^"]+)`).FindAllStringSubmatch(html.UnescapeString(out.String()), -1)
	if len(images) != charts {
		t.Errorf("%d charts, want %d", len(images), charts)
	}
	for i, image := range images {
		svg, err := base64.StdEncoding.DecodeString(image[1])
		testkit.Check(t, err)
		testkit.Check(t, xml.Unmarshal(svg, new(struct{})))
		if regexp.MustCompile(`NaN|[+-]Inf`).Match(svg) {
			t.Errorf("chart %d has a point that is not finite", i)
		}
	}
	return out.String()
}

func TestAWholeSampleShowsTheTrueMeans(t *testing.T) {
	sample := sampletest.Draw(t, "k,v\n<b>&,1\n<b>&,4\nnone,NA\n", sampletest.Spec("v"), stratify.Budget{Share: 1})
	page := render(t, Content{Plan: sample.Plan, Sample: sample}, 3)
	testkit.Contains(t, page, "Average v by k", "seed 1", "<b>3</b>rows in the sample", "&lt;b&gt;&amp;", "<td>2.5 to 2.5</td>", "no value drawn")
	if planned := render(t, Content{Plan: sample.Plan}, 3); strings.Contains(planned, "95% interval") || !strings.Contains(planned, "Expected errors of v") {
		t.Error("the page of a plan has estimates, or lacks the expected errors")
	}
}

func TestAnyValuesAndAnyNumberOfGroupsCanBeCharted(t *testing.T) {
	for seed := range uint64(24) {
		random := rand.New(rand.NewPCG(seed, 1))
		groups := []int{1, namedGroups, namedGroups + 1, tableGroups + 1}[seed%4]
		values, text := testkit.RandomValues(random), []byte("k,v,w\n")
		for i := range groups * (1 + random.IntN(12)) {
			text = fmt.Appendf(text, "k%d,%v,0\n", i%groups, values[i%len(values)])
		}
		sample := sampletest.Draw(t, string(text), sampletest.Spec("v", "w"), stratify.Budget{Rows: int64(3 * groups)})
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			page := render(t, Content{Plan: sample.Plan, Sample: sample}, 4)
			if got := strings.Count(page, "<tr>") - 1; got != min(groups, tableGroups) {
				t.Errorf("%d of %d groups are listed", got, groups)
			}
		})
	}
}

func TestAnInterruptStopsAPage(t *testing.T) {
	sample := sampletest.Draw(t, "k,v\na,1\na,2\n", sampletest.Spec("v"), stratify.Budget{Rows: 1})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if err := Write(ctx, io.Discard, Content{Plan: sample.Plan, Progress: func(float64) { cancel() }}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
