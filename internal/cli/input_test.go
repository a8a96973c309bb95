package cli_test

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"

	"example.com/strata/internal/cli/clitest"
	"example.com/strata/internal/command/sample"
	"example.com/strata/internal/command/stats"
	"example.com/strata/internal/testkit"
	"example.com/strata/rows"
)

func runStats(t *testing.T, args ...string) testkit.Result {
	return clitest.Run(t, stats.Command(), "-keys g -aggr v -json", args...)
}

func expect(t *testing.T, result testkit.Result, rows int, sum float64) {
	t.Helper()
	gotRows, gotSum := 0, 0.0
	for _, line := range result.OK(t).Lines() {
		var stratum struct {
			Count int
			Aggr  map[string]struct{ Count, Mean float64 }
		}
		testkit.Check(t, json.Unmarshal([]byte(line), &stratum))
		gotRows += stratum.Count
		for _, values := range stratum.Aggr {
			gotSum += values.Count * values.Mean
		}
	}
	if testkit.Near(t, "the sum", gotSum, sum, 1e-12); gotRows != rows {
		t.Errorf("%d rows, want %d", gotRows, rows)
	}
}

var (
	advisedFlag = regexp.MustCompile(`(?:use|with) (-[a-z-]+) '?([^\s,']+)|its line to (-skip-lines)`)
	namedLine   = regexp.MustCompile(`line (\d+)`)
)

// advice returns the first flag that a message recommends, as a user would type it.
func advice(t *testing.T, message string) []string {
	t.Helper()
	found := advisedFlag.FindStringSubmatch(message)
	if found == nil {
		t.Fatalf("no advice in %q", message)
	}
	if found[3] != "" {
		return []string{found[3], namedLine.FindStringSubmatch(message)[1]}
	}
	return found[1:3]
}

const (
	six       = "a,12\nb,7\nc,31\nd,4\ne,18\nf,9\n"
	subtotals = "g,item,v\na,x,12\na,y,7\na,z,31\na Total,,50\nb,x,4\nb,y,18\nb,z,9\nb Total,,31\nGrand Total,,81\n"
)

func TestTheAdviceOfARefusalGivesTheRightResult(t *testing.T) {
	many := strings.Repeat("a\t1\tok\n", 300)
	for name, c := range map[string]struct {
		text, flags, cause string
		rows               int
		sum                float64
	}{
		"total in German":       {strings.ReplaceAll("g,v\n"+six+"Gesamtergebnis,81\n", ",", ";"), "", "line 8 looks like a total", 6, 81},
		"total of no language":  {"g,v\n" + six + "zzz,81", "", "line 8 looks like a total", 6, 81},
		"total first":           {"g,v\nAll regions,81\n" + six, "", "line 2 looks like a total", 6, 81},
		"total above a note":    {"g,v\n" + six + "Total,81\nSource: own count,\n", "", "line 8 looks like a total", 6, 81},
		"total above bad rows":  {"g,v\n" + six + "Kaikki,81\n\nSource: \"own\nSee a, b, c\n", "", "line 8 looks like a total", 6, 81},
		"total that is too big": {"g,v\n" + six + "Total,97\n", "", "line 8 looks like a total", 6, 81},
		"total of a total":      {"g,v\n" + six + "Kaikki,81\nTotal,162\n", "", "line 9 looks like a total", 6, 81},
		"dashes for units":      {"g,v\n,-\na,3\nb,5\nb,7\n", "", "line 2: it has words", 3, 15},
		"subtotals":             {subtotals, "", "lines 5, 9 and 10 look like subtotals", 6, 81},
		"subtotals, no footer":  {subtotals, "-skip-footer 1", "lines 5 and 9 look like subtotals", 6, 81},
		"stray quotes":          {"g\tv\tnote\na\t1\tok\na\t2\t\"open ended\nb\t4\tplain\nb\t8\tpipe 12\"\nb\t16\tok\n", "", "line 3: two quotes join 3 lines", 5, 31},
		"late stray quotes":     {"g\tv\tnote\n" + many + "a\t2\t\"open\r\nb\t8\t12\"\n", "-bad-rows skip", "line 302: two quotes", 302, 310},
		"one stray quote":       {"g\tv\tnote\n" + many + "a\t2\t\"open\n" + many, "", "line 302: a quote is opened", 601, 602},
		"leading quote":         {"g\ttitle\tv\na\t\"Blue\" moon\t1\nb\tplain\t2\n", "", "line 2", 2, 3},
		"quote in the header":   {"g\t\"Blue\" moon\tv\na\tx\t1\nb\tplain\t2\n", "", "in the header", 2, 3},
		"backslashes":           {"g,note,v\na,\"say \\\"hi\\\" now\",1\nb,x,2\n", "", "line 2", 2, 3},
		"last quote escaped":    {"g,note,v\nb,x,2\na,\"5\\\"\",1\n", "", "line 3", 2, 3},
		"escaped delimiter":     {"g,note,v\nb,x,2\na,x\\, y,1\nb,x,4\n", "", "line 3", 3, 7},
		"row names":             {"g,v,note\n1,7,10,\n2,7,20,\n3,8,30,\n", "", "one name short", 3, 60},
		"row names in quotes":   {"\"g\",\"v\",\"note\"\n\"Fiat\",7,10,\n\"Ford\",7,20,\n", "", "one name short", 2, 30},
		"row names, full rows":  {"g\tv\nFiat\t7\t10\nFord\t7\t20\n", "", "one name short", 2, 30},
		"units":                 {"g,v\nregion,kg\na,3\nb,5\nb,7\n", "", "line 2: it has words", 3, 15},
		"units below a title":   {"Weights\r\n\r\ng,w,v\r\n,,°C\r\na,1,3\r\nb,1,5\r\nb,2,7\r\n", "", "line 4: it has words", 3, 15},
		"header in other form":  {"g,v\na,1\nb,2\n\"G\",\"V\"\na,4\nb,4\n", "", "line 4: column \"v\": \"V\" is the column's name", 4, 11},
	} {
		t.Run(name, func(t *testing.T) {
			args := append(strings.Fields(c.flags), testkit.File(t, "in.csv", c.text))
			refusal := runStats(t, args...)
			refusal.Refused(t, 1, c.cause)
			expect(t, runStats(t, append(args, advice(t, refusal.Notes)...)...), c.rows, c.sum)
		})
	}
}

func TestOrdinaryFilesAreRead(t *testing.T) {
	for name, c := range map[string]struct {
		text, flags string
		rows        int
		sum         float64
	}{
		"one, two, three":      {"g,v\na,1\nb,2\nc,3\n", "", 3, 6},
		"totals kept":          {subtotals, "-totals keep", 9, 243},
		"no footer":            {"g,v\n" + six + "Total,81\n", "-skip-footer 0", 7, 162},
		"lines by number":      {subtotals, "-skip-lines 9-10,5", 6, 81},
		"point for thousands":  {"g,v\na,950\na,1.200\nb,12.500\nb,75\n", "-decimal ,", 4, 14725},
		"three decimals":       {"g,v\na,950.000\na,1.200\n", "", 2, 951.2},
		"shortest decimals":    {"g,v\na,950\na,1.234\n", "", 2, 951.234},
		"proven point":         {"g,v\na,950\na,1.200\nb,0.5\n", "", 3, 951.7},
		"space before a quote": {"\"g\", \"v\", \"n\"\n\"a\", 1, \"x\"\n\"b\", 2, \"y\"\n", "", 2, 3},
		"late unnamed column":  {"g,v,\n" + strings.Repeat("a,1,\n", 300) + "b,2,check\n", "", 301, 302},
		"quoted last gap":      {"\"g\",\"v\",\"\"\n\"a\",\"1\",\"\"\n", "", 1, 1},
		"ids, then delimiter":  {"g,v\n1,7,\n2,9,\n", "-row-names 0", 2, 16},
		"lines in one field":   {"g\tv\tnote\na\t2\t\"x\nb\t4\ty\"\n", `-quote "`, 1, 2},
		"repeated header":      {"g,v\na,1\nb,2\ng,v\na,4\n", "", 3, 7},
		"marker in first row":  {"g,v\nc,none\na,3\nb,5\nb,7\n", "-na none", 4, 15},
		"units as a bad row":   {"g,v\nregion,kg\na,3\nb,5\nb,7\n", "-bad-rows skip", 3, 15},
		"accounting":           {"g,v\na,\"US$1,200.50\"\na, US$ -   \nb,US$(30.00)\n", "", 3, 1170.5},
		"trailing minus":       {"g;v\na;1.234,50- EUR\nb;10,00 EUR\n", "", 2, -1224.5},
		"cp932":                {"g,v\n\x93\x8c\x8b\x9e,5\x89\x7e\n", "-encoding cp932", 1, 5},
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, runStats(t, append(strings.Fields(c.flags), testkit.File(t, "in.csv", c.text))...), c.rows, c.sum)
		})
	}
}

func TestRefusalsNameTheCauseAndNoOther(t *testing.T) {
	const english = "g,v\nb,1.5\nb,2.25\n"
	for name, c := range map[string]struct {
		texts        []string
		cause, wrong string
	}{
		"point for thousands":      {[]string{"g,v\na,950\na,1.200\nb,12.500\nb,75\n"}, "-decimal", "-na"},
		"thousands far apart":      {[]string{"g,v\n" + strings.Repeat("a,1.234\n", 50000) + "a,7\n" + strings.Repeat("a,1.234\n", 50000) + "b,1.200\n"}, "line 100003", "-na"},
		"two locales":              {[]string{"g;v\na;1.200\na;3.400\n", english}, `"1.200"`, "mixes"},
		"two locales, other order": {[]string{english, "g;v\na;1.234\na;3.456\n"}, `"1.234"`, "mixes"},
		"two files with commas":    {[]string{english, "g,v\na,950\na,1.200\n"}, `"1.200"`, "mixes"},
		"one text cell":            {[]string{"g,v\na,9\na,100\na,-\nb,25\n"}, `"-" is not a number; if it marks a missing value, name it with -na`, "units"},
		"word in the first row":    {[]string{"g,v\na,about 9\na,100\nb,25\n"}, `"about 9" is not a number`, "units"},
		"out of range":             {[]string{"g,v\na,1e309\nb,1\nb,2\n"}, "out of range", "-na"},
		"two currencies":           {[]string{"g,v\na,5 EUR\nb,5 CHF\n"}, "mixes currencies", "-na"},
		"unrelated name":           {[]string{"g,price\na,1\n"}, `no column "v"`, "did you mean"},
		"near name":                {[]string{"g,price,value\na,1,1\n"}, `did you mean "value"`, "-skip-rows"},
		"one column of fractions":  {[]string{"v\n1,5\n2,5\n"}, "-delimiter", "-row-names"},
	} {
		t.Run(name, func(t *testing.T) {
			var paths []string
			for _, text := range c.texts {
				paths = append(paths, testkit.File(t, "in.csv", text))
			}
			result := runStats(t, paths...)
			if result.Refused(t, 1, c.cause); strings.Contains(result.Notes, c.wrong) {
				t.Errorf("%s names %s", result.Notes, c.wrong)
			}
		})
	}
}

func TestSubtotalsThatDoNotAddUpAreNotLeftIn(t *testing.T) {
	path := testkit.File(t, "in.csv", strings.Replace(subtotals, "a,x,12", "a,x,NA", 1))
	runStats(t, path, "-totals", "skip").Refused(t, 1, "line 9 looks like a subtotal", "-skip-lines")
	expect(t, runStats(t, path, "-totals", "skip", "-skip-lines", "5,9"), 6, 69)
}

func TestColumnsThatOnlyLookLikeNumbersAreNotTakenForThem(t *testing.T) {
	for cells, want := range map[string]string{
		"9 100 - 25":                     `text: "-" (the input, line 4) is not a number`,
		"3.1 3.10 3.10 3.9":              `"3.1" and "3.10" are one value`,
		"+4900000000001 +04900000000001": "text",
		"18 40 65-":                      "text",
		"RM101 RM102":                    "text",
		"950 1.200":                      "looks like thousands",
	} {
		source, err := rows.Read(t.Context(), strings.NewReader("g,v\na,"+strings.ReplaceAll(cells, " ", "\na,")), rows.Options{})
		testkit.Check(t, err)
		report, err := rows.Scan(t.Context(), source, rows.Query{Infer: func(string) bool { return true }})
		source.Close()
		testkit.Check(t, err)
		kind := report.Types[1]
		testkit.Contains(t, kind.String()+": "+kind.Stray+kind.Merges, want)
	}
}

func TestSampleReadsADialectInBothPasses(t *testing.T) {
	path := testkit.File(t, "in.csv", "g,note,v\nplace,,kg\na,\"say \\\"hi\\\"\",1201\nb, \"x, y\",3407\nb,z,5113\nall,,9721\n")
	result := clitest.Run(t, sample.Command(), `-keys g -aggr v -M 3 -escape \ -skip-lines 2 -totals skip`, path).OK(t)
	var notes []string
	for _, record := range testkit.Records(t, result.Out) {
		notes = append(notes, record["note"])
	}
	if slices.Sort(notes); !slices.Equal(notes, []string{`say "hi"`, "x, y", "z"}) {
		t.Errorf("got %q", result.Out)
	}
}

func TestBadValuesOfFlags(t *testing.T) {
	path := testkit.File(t, "in.csv", "g,v\na,1\n")
	for _, flag := range []string{"-totals drop", "-quote '", "-escape ab", "-escape ,", "-row-names yes", "-skip-lines 0", "-skip-lines 5-2", "-skip-lines x"} {
		runStats(t, append(strings.Fields(flag), path)...).Refused(t, 2, strings.Fields(flag)[0]+" takes")
	}
	runStats(t, path, "-skip-lines", "9").Refused(t, 1, "the last line is 2")
}

func TestPublishedSubtotalsAreLeftOut(t *testing.T) {
	args := []string{testkit.Outside(t, "wild/btw21_semicolon_comment_rows.csv"), "-aggr", "Fläche am 31.12.2019 (km²)"}
	refusal := clitest.Run(t, stats.Command(), "-keys Land -json", args...)
	refusal.Refused(t, 1, "lines 21, 28, 35, 66, 69 and 12 more")
	// Germany has 299 constituencies, and the sum is that of their rounded areas.
	expect(t, clitest.Run(t, stats.Command(), "-keys Land -json", append(args, advice(t, refusal.Notes)...)...), 299, 357574.6)
}
