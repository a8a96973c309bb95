//go:build cgo

package sql_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"example.com/strata/internal/cli/clitest"
	"example.com/strata/internal/command/sample"
	"example.com/strata/internal/command/sql"
	"example.com/strata/internal/testkit"
)

func drawInto(t *testing.T, name, input, flags string) string {
	out := filepath.Join(t.TempDir(), name)
	clitest.Run(t, sample.Command(), input+" "+flags+" -out "+out).OK(t)
	return out
}

func ask(t *testing.T, flags, script string) testkit.Result {
	return clitest.Run(t, sql.Command(), "-format csv -intervals "+flags, script)
}

// answers returns the records of each query in a script, whose first column must be called g.
func answers(t *testing.T, flags string, queries []string) (all [][]map[string]string) {
	for _, text := range strings.Split("\n"+ask(t, flags, strings.Join(queries, ";\n")).OK(t).Out, "\ng,")[1:] {
		all = append(all, testkit.Records(t, "g,"+text))
	}
	if len(all) != len(queries) {
		t.Fatalf("%d answers to %d queries", len(all), len(queries))
	}
	return all
}

func numberOf(text string) float64 {
	if x, err := strconv.ParseFloat(text, 64); err == nil {
		return x
	}
	return math.NaN()
}

// generate returns queries that take one of each list.
func generate(count int, groups, aggregates, filters []string) (queries []string) {
	random := rand.New(rand.NewPCG(1, 1))
	pick := func(from []string) string { return from[random.IntN(len(from))] }
	for range count {
		by := pick([]string{"1", "g", "ALL"})
		queries = append(queries, fmt.Sprintf("SELECT %s AS g, %s AS e FROM s WHERE %s GROUP BY %s ORDER BY 1", pick(groups), pick(aggregates), pick(filters), by))
	}
	return queries
}

var (
	keyGroups  = []string{"shop", "s.channel", "shop || channel", "length(shop)", "'all'"}
	keyFilters = []string{"true", "shop <> 's0'", "channel IN ('c0', 'c1') OR shop LIKE 's1%'", "g IS NOT NULL"}
)

func TestWhatPass1KnowsIsExact(t *testing.T) {
	input := testkit.Lognormal(t, 20_000)
	aggregates := []string{"sum(amount)", "avg(FEE)", "count(fee)", "count(*)", "sum(length(channel))", "avg(amount) FILTER (channel < 'c5')"}
	queries := generate(30, keyGroups, aggregates, keyFilters)
	truths := answers(t, "-table s="+input, queries)
	for _, draw := range []string{"spread", "tail"} {
		file := drawInto(t, "s.parquet", input, "-keys shop,channel -aggr amount,fee -M 400 -seed 1 -draw "+draw)
		for i, got := range answers(t, "-sample s="+file, queries) {
			isExact := func(e, truth map[string]string) bool {
				isNear := e["e"] == truth["e"] || math.Abs(numberOf(e["e"])/numberOf(truth["e"])-1) < 1e-12
				return e["g"] == truth["g"] && isNear && e["e_low"] == e["e"] && e["e_high"] == e["e"]
			}
			if !slices.EqualFunc(got, truths[i], isExact) {
				t.Errorf("%s:\n got %v\nwant %v", queries[i], got, truths[i])
			}
		}
	}
}

func TestIntervalsHoldTheAnswersOfTheWholeTable(t *testing.T) {
	input := testkit.Lognormal(t, 20_000)
	aggregates := []string{"sum(amount)", "avg(fee)", "count(*)", "avg(age)", "sum(age * 2)", "count(*) FILTER (age > 60)", "sum(stay)"}
	filters := slices.Concat(keyFilters, []string{"age < 40", "age > 30 AND shop = 's11'", "product LIKE '%7' OR shop = 's3'", "amount > 1"})
	queries := generate(40, slices.Concat(keyGroups, []string{"age // 10", "product[:3]"}), aggregates, filters)
	truths := answers(t, "-table s="+input, queries)
	var groups, given, covered float64
	for seed, draw := range []string{"spread", "tail", "plain", "balanced"} {
		file := drawInto(t, "s.csv", input, fmt.Sprintf("-keys shop,channel -aggr amount,fee -M 3000 -seed %d -draw %s", seed, draw))
		for i, got := range answers(t, "-sample s="+file, queries) {
			for _, e := range got {
				truth := numberOf(truths[i][slices.IndexFunc(truths[i], func(r map[string]string) bool { return r["g"] == e["g"] })]["e"])
				low, high := numberOf(e["e_low"]), numberOf(e["e_high"])
				isCovered := low <= truth*(1+1e-9) && truth*(1-1e-9) <= high
				groups++
				if !math.IsNaN(low) {
					given++
				}
				if isCovered {
					covered++
				} else if low == high {
					t.Errorf("%s: %v is falsely exact for %v", queries[i], e, truth)
				}
			}
		}
	}
	if covered < 0.95*given || given < 0.7*groups {
		t.Errorf("of %v groups, %v have an interval and %v are covered", groups, given, covered)
	}
}

func TestOnlyAFilterOnTheKeysRulesAStratumOut(t *testing.T) {
	input := testkit.File(t, "in.csv", "k,v,hit\na,1,1\n"+strings.Repeat("b,2,1\n"+strings.Repeat("b,3,0\n", 49), 20))
	file := drawInto(t, "s.csv", input, "-keys k -aggr v -M 11 -seed 1")
	for filter, isCertain := range map[string]bool{
		"hit = 1": false, "hit = 1 AND k = 'a'": true, "hit = 1 OR k = 'a'": false, "NOT (hit = 0 AND k = 'b')": false,
		"(hit = 1 AND k = 'a') OR (k = 'c' AND v > 0)": true,
	} {
		e := answers(t, "-sample s="+file, []string{"SELECT 0 AS g, count(*) AS e FROM s WHERE " + filter})[0][0]
		if high := numberOf(e["e_high"]); isCertain && high != 1 || !isCertain && !(high >= 21) {
			t.Errorf("%s: %v", filter, e)
		}
	}
}

func TestALongTailIsNamedWithItsCure(t *testing.T) {
	file := drawInto(t, "s.csv", testkit.Lognormal(t, 20_000), "-keys shop -aggr amount -M 2000 -seed 1")
	result := ask(t, "-sample s="+file, "SELECT avg(stay) AS e FROM s WHERE shop = 's1' AND age > 60").OK(t, "stay has too long a tail", "-aggr", "-M")
	if !strings.HasSuffix(result.Out, ",,\n") {
		t.Errorf("the bounds are not NULL: %s", result.Out)
	}
}

func TestAnEstimateThatOverflowsIsAnError(t *testing.T) {
	input := testkit.File(t, "in.csv", "k,v,w\n"+strings.Repeat("a,1e307,1e307\n", 100))
	flags := "-sample s=" + drawInto(t, "s.csv", input, "-keys k -aggr v -M 2")
	for _, column := range []string{"v", "w"} {
		ask(t, flags, "SELECT sum("+column+") FROM s").Refused(t, 1, "sum("+column+") is out of the range")
		testkit.Contains(t, ask(t, flags, "SELECT avg("+column+") / 1e307 BETWEEN 1 - 1e-15 AND 1 + 1e-15 AS is_right FROM s").OK(t).Out, "true")
	}
}

// damages change the lines of a sample in CSV, after its header.
var damages = map[string]func(lines []string){
	"a value":         func(lines []string) { lines[3] = withField(lines[3], 1, strings.Split(lines[2], ",")[1]) },
	"another column":  func(lines []string) { lines[3] = withField(lines[3], 6, "p") },
	"a weight":        func(lines []string) { lines[3] = withField(lines[3], 9, "777") },
	"a cut last line": func(lines []string) { lines[len(lines)-1] = lines[len(lines)-1][:len(lines[len(lines)-1])-3] },
	"a doubled row":   func(lines []string) { lines[3] = lines[2] },
}

func withField(line string, i int, text string) string {
	fields := strings.Split(line, ",")
	fields[i] = text
	return strings.Join(fields, ",")
}

func TestASampleIsTiedToItsDesign(t *testing.T) {
	const count, misfit = "SELECT count(*) FROM s", "does not fit its design"
	input := testkit.Lognormal(t, 5000)
	file := drawInto(t, "s.csv", input, "-keys shop -aggr amount -M 200 -seed 1 -draw tail")
	original := strings.Split(strings.TrimSpace(testkit.Read(t, file)), "\n")
	rewrite := func(change func([]string)) {
		lines := slices.Clone(original)
		change(lines[1:])
		testkit.Check(t, os.WriteFile(file, []byte(strings.Join(lines, "\r\n")), 0o600))
	}
	for name, damage := range damages {
		rewrite(damage)
		t.Run(name, func(t *testing.T) { ask(t, "-sample s="+file, count).Refused(t, 1, misfit) })
	}
	rewrite(slices.Reverse)
	ask(t, "-sample s="+file, count).OK(t)

	design := testkit.Read(t, file+".design.json")
	testkit.Check(t, os.WriteFile(file+".design.json", []byte(strings.Replace(design, `"amount"`, `"amuont"`, 1)), 0o600))
	ask(t, "-sample s="+file, count).Refused(t, 1, "damaged")
	for _, name := range []string{"s.csv", "s.jsonl", "s.parquet", "s.arrow"} {
		one, other := drawInto(t, name, input, "-keys shop -aggr amount -M 200 -seed 1"), drawInto(t, name, input, "-keys shop -aggr amount -M 200 -seed 2")
		ask(t, "-sample s="+one, count).OK(t)
		testkit.Check(t, os.Rename(other+".design.json", one+".design.json"))
		ask(t, "-sample s="+one, count).Refused(t, 1, misfit)
	}
}

func TestAFormat1SampleHasItsWeightsChecked(t *testing.T) {
	stored := filepath.Join(testkit.Root(), "testdata", "format1", "stored", "sample.csv")
	lines := strings.Split(strings.TrimSpace(testkit.Read(t, stored)), "\n")
	lines[1] = withField(lines[1], strings.Count(lines[1], ","), "777")
	file := testkit.File(t, "s.csv", strings.Join(lines, "\n"))
	testkit.Check(t, os.WriteFile(file+".design.json", []byte(testkit.Read(t, stored+".design.json")), 0o600))
	ask(t, "-sample s="+file, "SELECT count(*) FROM s").Refused(t, 1, "does not fit its design")
}
