//go:build cgo

package sql_test

import (
	"flag"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"example.com/strata/internal/testkit"
)

var trials = flag.Int("trials", 1, "how many samples to judge bounds on; with more than 1, also of the real tables")

// A subject is a table with what queries may ask of it. Its other column is not among the aggregates.
type subject struct {
	name, flags, key, aggregate, other string
	// few and many are columns with so many values, and conditions keep a tenth of the rows or more.
	few, many  string
	conditions []string
}

var subjects = []subject{
	{"lognormal", "-keys shop -aggr amount,fee -M 4000", "shop", "amount", "age", "channel", "product", []string{"age > 40", "product < 'p2'", "fee > 1", "channel <> 'c0'"}},
	{"population.csv", "-keys District.Name -aggr Number -M 2000", `"District.Name"`, "Number", "Year", "Age", `"Neighborhood.Name" || Age`, []string{"Gender = 'Male'", "Year > 2015", "Age < '3'", `"Neighborhood.Code" % 3 = 0`}},
	{"flights.csv.gz", "-keys carrier -aggr arr_delay -M 3300", "carrier", "arr_delay", "air_time", "month", "tailnum", []string{"origin = 'JFK'", "hour > 15", "distance < 800", "day <= 7"}},
	{"diamonds.csv", "-keys cut,color -aggr price -M 2000", "cut", "price", "carat", "clarity", "x", []string{"depth > 62", `"table" < 57`, "color < 'G'", "z > 3.5"}},
	{"retail.csv.gz", "-keys Country -aggr Quantity -M 4000 -type StockCode=text", "Country", "Quantity", "length(Description)", "hour(InvoiceDate)", "StockCode", []string{"UnitPrice > 2", "month(InvoiceDate) <> 12", "StockCode LIKE '22%'", "Quantity > 0"}},
}

// shapes has a query for each family. X is the column, Y the other one, C a condition, G the
// group, and ROWS the table with its filters.
var shapes = map[string]string{
	"ratio":          "SELECT G AS g, sum(X) / sum(Y) AS e FROM ROWS GROUP BY 1",
	"mean as ratio":  "SELECT G AS g, 100 * sum(X) / count(X) AS e FROM ROWS GROUP BY 1",
	"share of group": "SELECT G AS g, count(X) FILTER (C) / count(*) AS e FROM ROWS GROUP BY 1",
	"difference":     "SELECT G AS g, avg(X) FILTER (C) - avg(X) AS e FROM ROWS GROUP BY 1",
	"share of total": "SELECT G AS g, sum(X) / sum(sum(X)) OVER () AS e FROM ROWS GROUP BY 1",
	"outer sum":      "SELECT g, sum(e) AS e FROM (SELECT G AS g, sum(X) AS e FROM ROWS GROUP BY 1, C) GROUP BY 1",
	"join":           "SELECT G AS g, sum(X) AS e FROM (FROM ROWS) JOIN range(3) r(i) ON i = 0 OR C GROUP BY 1",
	"median":         "SELECT G AS g, median(X) AS e FROM ROWS GROUP BY 1",
	"quantile":       "SELECT G AS g, quantile_disc(X, 0.8) AS e FROM ROWS GROUP BY 1",
	"deviation":      "SELECT G AS g, stddev(X) AS e FROM ROWS GROUP BY 1",
}

// A tally is how the bounds of one family did. Large groups have 30 sample rows or more.
type tally struct {
	given, covered, large, largeGiven, largeCovered float64
	// errors has that of each large group, as a share of the distance to its bound.
	errors []float64
}

func (f *tally) add(t *testing.T, query string, e map[string]string, truth float64, isLarge bool) {
	value, low, high := numberOf(e["e"]), numberOf(e["e_low"]), numberOf(e["e_high"])
	if isLarge {
		f.large++
	}
	if math.IsNaN(low) || math.IsNaN(truth) {
		return
	}
	slack := 1e-9 * (math.Abs(truth) + math.Abs(value))
	isCovered := low-slack <= truth && truth <= high+slack
	if low == high && !isCovered {
		t.Errorf("%s: %v is falsely exact for %v", query, e, truth)
	}
	if isLarge {
		f.largeGiven++
	}
	if low == high {
		return
	}
	f.given++
	if isCovered {
		f.covered++
	}
	if isLarge && isCovered {
		f.largeCovered++
	}
	if isLarge {
		f.errors = append(f.errors, math.Abs(truth-value)/((high-low)/2))
	}
}

// width says how many times wider the intervals are than would cover 95%.
func (f *tally) width() float64 {
	if len(f.errors) == 0 {
		return math.NaN()
	}
	slices.Sort(f.errors)
	return 1 / f.errors[len(f.errors)*95/100]
}

// queries returns some of each family, and for each the one that counts its sample rows.
func (s *subject) queries() (families, queries, counts []string) {
	random := rand.New(rand.NewPCG(3, 3))
	for _, shape := range slices.Sorted(maps.Keys(shapes)) {
		for i := range 6 {
			column, other, of := s.aggregate, s.other, "an aggregate"
			if i%2 == 1 {
				column, other, of = s.other, "abs("+s.other+") + 1", "another column"
			}
			order := random.Perm(len(s.conditions))
			rows := "s WHERE true"
			for _, condition := range order[1 : 1+random.IntN(3)] {
				rows += " AND " + s.conditions[condition]
			}
			group := []string{s.key, s.few, s.many}[i/2]
			fill := strings.NewReplacer("ROWS", rows, "(X", "("+column, "(Y", "("+other, "(C)", "("+s.conditions[order[0]]+")", " C", " "+s.conditions[order[0]], "G AS", group+" AS")
			families, queries = append(families, shape+" of "+of), append(queries, fill.Replace(shapes[shape]))
			counts = append(counts, fmt.Sprintf("SELECT %s AS g, count(*) AS e FROM s_rows%s GROUP BY 1", group, rows[len("s"):]))
		}
	}
	return families, queries, counts
}

func byGroup(records []map[string]string) map[string]float64 {
	values := map[string]float64{}
	for _, record := range records {
		values[record["g"]] = numberOf(record["e"])
	}
	return values
}

func (s *subject) judge(t *testing.T, input string) map[string]*tally {
	families, queries, counts := s.queries()
	tallies, truths := map[string]*tally{}, answers(t, "-table s="+input, queries)
	for trial := range *trials {
		draw := []string{"balanced", "spread", "tail", "plain"}[trial%4]
		file := drawInto(t, "s.parquet", input, fmt.Sprintf("%s -seed %d -draw %s", s.flags, trial, draw))
		all := answers(t, "-sample s="+file, slices.Concat(queries, counts))
		for i, family := range families {
			if tallies[family] == nil {
				tallies[family] = &tally{}
			}
			truth, rows := byGroup(truths[i]), byGroup(all[len(queries)+i])
			for _, e := range all[i] {
				tallies[family].add(t, queries[i], e, truth[e["g"]], rows[e["g"]] >= 30 && e["e"] != "")
			}
		}
	}
	return tallies
}

func TestBoundsHoldForGeneratedQueries(t *testing.T) {
	for i, s := range subjects {
		if i > 0 && *trials == 1 {
			break
		}
		t.Run(s.name, func(t *testing.T) {
			input := testkit.Lognormal(t, 40_000)
			if i > 0 {
				input = testkit.Outside(t, s.name)
			}
			tallies := s.judge(t, input)
			var widths []float64
			for _, family := range slices.Sorted(maps.Keys(tallies)) {
				f, least := tallies[family], 0.90
				widths = append(widths, f.width())
				if strings.HasSuffix(family, "aggregate") {
					least = 0.93
				}
				t.Logf("%-34s covered %5.1f%% of %5.0f; of %4.0f large: given %5.1f%%, covered %5.1f%%, width %.1f",
					family, 100*f.covered/f.given, f.given, f.large, 100*f.largeGiven/f.large, 100*f.largeCovered/float64(len(f.errors)), f.width())
				// Three standard errors allow for the luck of a few samples in so many families.
				isLow := func(covered, given float64) bool { return covered < least*given-3*math.Sqrt(given*least*(1-least)) }
				if isLow(f.covered, f.given) || isLow(f.largeCovered, float64(len(f.errors))) || isLow(f.largeGiven, f.large) {
					t.Errorf("%s: the bounds miss too often, or too many are NULL", family)
				}
			}
			if slices.Sort(widths); !(widths[len(widths)/2] <= 2) {
				t.Errorf("the widths are %.1f", widths)
			}
		})
	}
}
