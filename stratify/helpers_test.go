package stratify

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"example.com/strata/internal/base/messages"
	"example.com/strata/internal/base/table"
	"example.com/strata/internal/testkit"
	"example.com/strata/rows"
)

// sourceOf returns a source of CSV lines, the first of which is the header.
func sourceOf(text string) rows.Source {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	schema := &rows.Schema{Format: table.CSV, Columns: strings.Split(lines[0], ","), Hint: table.DecimalHint{Point: true}}
	return messages.NewMemory(schema, len(lines)-1, func(dst []byte, i int) []byte { return append(dst, lines[i+1]...) })
}

func open(t *testing.T, path string, options rows.Options) *rows.Files {
	t.Helper()
	files, err := rows.Open(t.Context(), []string{path}, options)
	testkit.Check(t, err)
	t.Cleanup(files.Close)
	return files
}

func specOf(keys, aggregates string) Spec {
	spec := Spec{Keys: strings.Split(keys, ",")}
	for column := range strings.SplitSeq(aggregates, ",") {
		spec.Aggregates = append(spec.Aggregates, Aggregate{Column: column})
	}
	return spec
}

func mustMeasure(t *testing.T, source rows.Source, spec Spec) *Statistics {
	t.Helper()
	statistics, err := Measure(t.Context(), source, spec, Run{})
	testkit.Check(t, err)
	return statistics
}

func plan(t *testing.T, s *Statistics, budget Budget) *Plan {
	t.Helper()
	p, err := s.Plan(budget)
	testkit.Check(t, err)
	return p
}

func csvOf(t *testing.T, sample *Sample) string {
	var out bytes.Buffer
	testkit.Check(t, sample.WriteCSV(&out))
	return out.String()
}

// sales has keys a and b, a skewed x with mixed signs and missing values, and a tamer y.
func sales(count int) string {
	random := rand.New(rand.NewPCG(11, 11))
	var text strings.Builder
	text.WriteString("id,a,b,x,y\n")
	for i := range count {
		a, b := random.IntN(3), min(random.IntN(3), random.IntN(3))
		x := fmt.Sprintf("%.2f", 10*math.Exp((0.3+0.4*float64(a))*random.NormFloat64())-3)
		if random.IntN(12) == 0 {
			x = "NA"
		}
		fmt.Fprintf(&text, "%d,a%d,b%d,%s,%.1f\n", i, a, b, x, 50+float64(3+9*b)*random.NormFloat64())
	}
	return text.String()
}
