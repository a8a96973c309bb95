package rows_test

import (
	"fmt"
	"strings"
	"testing"

	"example.com/strata/internal/base/table"
	"example.com/strata/internal/testkit"
	"example.com/strata/rows"
	"example.com/strata/rows/expr"
)

func deriving(filter, expression string) rows.Options {
	return rows.Options{SplitBytes: 4 << 10, Rules: rows.Rules{Filter: filter, Derive: []expr.Derivation{{Name: "y", Expression: expression}}}}
}

// byPosition keeps each row's text. It is not ordered, and so a fold into it may start from a guess.
type byPosition map[int64]string

func (b byPosition) Add(batch *rows.Batch) error {
	for row, position := range batch.Positions() {
		b[position] = string(batch.AppendRow(nil, row))
	}
	return nil
}

func foldRows(t *testing.T, source rows.Source, q rows.Query) (byPosition, *rows.Report, error) {
	states, report, err := rows.Fold(t.Context(), source, q, func() byPosition { return byPosition{} })
	all := byPosition{}
	for _, state := range states {
		for position, text := range state {
			all[position] = text
		}
	}
	return all, report, err
}

func openText(t *testing.T, name, text string, options rows.Options) *rows.Files {
	files, err := rows.Open(t.Context(), []string{testkit.File(t, name, text)}, options)
	testkit.Check(t, err)
	t.Cleanup(files.Close)
	return files
}

// lateValue returns a table in which x is early in many splits, and then late once.
func lateValue(early, late string) string {
	return "id;x\n" + strings.Repeat("1;"+early+"\n", 5000) + "2;" + late + "\n"
}

func TestALateValueGivesTheResultsOfItsTypeFromTheFirstRowOn(t *testing.T) {
	for _, c := range []struct{ early, late, expression, first, last, kind string }{
		{"7", "8", "x // 2", "3", "4", "integer"},
		{"7", "8.5", "x // 2", "3.5", "4.25", "float"},
		{"7", "99999999999999999999", "x + 1", "8", "100000000000000000000", "decimal(38,0)"},
		{"9007199254740993", "NA", "x - 1", "9007199254740992", "", "integer"},
		{"4611686018427387904", "0.5", "x * 4 > 1", "true", "true", "boolean"},
		{"9", "A7", "x::VARCHAR > '10'", "true", "true", "boolean"},
		{"100", "007", "x > '9'", "false", "false", "boolean"},
		{"9", "A7", "x = 'A7'", "false", "true", "boolean"},
		{"1.50", "x", "x || '!'", "1.50!", "x!", "text"},
		{"", "2.5", "coalesce(x, 0) * 2", "0", "5", "float"},
		{"", "NA", "x = 'NA'", "", "true", "boolean"},
		{"NA", "3", "x + 1", "", "4", "integer"},
		{"NA", "DE", "x IS NULL", "false", "false", "boolean"},
		{"1.250", "0,5", "x * 2", "2500", "1", "float"},
		{"2,5", "1.250", "x * 2", "5", "2500", "float"},
		{"2.5", "$1,000.25", "x * 2", "5", "2000.5", "float"},
		{"2011-03-01", "2011-03-02 12:00", "x", "2011-03-01T00:00:00", "2011-03-02T12:00:00", "timestamp"},
		{"2011-03-01", "2011-03-02 12:00", "x > '2011-03-01 06:00'", "false", "true", "boolean"},
	} {
		for _, q := range []rows.Query{{Workers: 1}, {Workers: 3, Infer: table.AllColumns}, {Reject: func(*rows.RowError) error { return nil }}} {
			files := openText(t, "in.csv", lateValue(c.early, c.late), deriving("", c.expression))
			got, _, err := foldRows(t, files, q)
			kind := files.Schema().Derived["y"]
			if err != nil || !strings.HasSuffix(got[0], ","+c.first) || !strings.HasSuffix(got[5000], ","+c.last) || kind.String() != c.kind {
				t.Errorf("%v: %q and %q of type %s, %v", c, got[0], got[5000], kind, err)
			}
		}
	}
}

func TestALateValueThatFitsNoMeaningIsRefused(t *testing.T) {
	for late, want := range map[string]string{"abc": `"abc" (`, "1,5": "mixes decimal marks"} {
		_, _, err := foldRows(t, openText(t, "in.csv", lateValue("2.5", late), deriving("id = 1", "x * 2")), rows.Query{})
		testkit.Fails(t, err, "x * 2", want, "line 5002")
	}
}

func TestTextThatLooksLikeDatesOrNumbersIsNotComparedByItsLetters(t *testing.T) {
	for _, c := range []struct{ early, late, filter, want string }{
		{"15/03/2011", "01/04/2011", "x >= '2011-03-01'", "strptime"},
		{"5 Mar 2011", "6 Mar 2011", "x IN ('2011-03-05')", "strptime"},
		{"Mar 5, 2011", "Apr 6, 2011", "x < x", "strptime"},
		{"2011-03-05", "unknown", "x BETWEEN '2011-03-01' AND '2011-12-31'", "TRY_CAST"},
		{"9", "A7", "x > '10'", `"A7" (`},
	} {
		text := lateValue(c.early, c.late)
		_, _, err := foldRows(t, openText(t, "in.csv", text, deriving(c.filter, "id")), rows.Query{})
		testkit.Fails(t, err, "would compare letters", c.want)
		_, _, err = foldRows(t, openText(t, "in.csv", text, deriving(strings.ReplaceAll(c.filter, "x", "x::TEXT"), "id")), rows.Query{})
		testkit.Check(t, err)
	}
}

func TestAGivenTypeMakesBadRowsOfMisfits(t *testing.T) {
	options := deriving("y > 0", "x * 2")
	options.Types, options.SkipBad = map[string]rows.Type{"x": {Kind: "float", Bits: 64}}, true
	got, report, err := foldRows(t, openText(t, "in.csv", lateValue("1.250", "abc")+"3;-0,5\n", options), rows.Query{})
	testkit.Check(t, err)
	if got[0] != "1,1.250,2500" || report.Rows != 5000 || report.Bad != 1 || report.Excluded != 1 {
		t.Errorf("%q, %+v", got[0], report)
	}
}

func TestOnlyRowsThatPassNeedTheirNumbersAndDerivedColumns(t *testing.T) {
	const text = "kind,amount,count\nsale,10,2\nnote,see above,0\nsale,9,3\n"
	got, report, err := foldRows(t, openText(t, "in.csv", text, deriving("kind = 'sale'", "6 // count")), rows.Query{Numbers: []int{1}})
	testkit.Check(t, err)
	if fmt.Sprint(got) != "map[0:sale,10,2,3 2:sale,9,3,2]" || report.Excluded != 1 {
		t.Errorf("%v, %+v", got, report)
	}
	_, _, err = foldRows(t, openText(t, "in.csv", text, deriving("", "6 // count")), rows.Query{})
	testkit.Fails(t, err, "line 3", "6 // count fails for 6 and 0")
}

func TestTypesAreThoseOfTheExcludedRowsToo(t *testing.T) {
	_, report, err := foldRows(t, openText(t, "in.csv", lateValue("7", "C7"), deriving("x NOT LIKE 'C%'", "id")), rows.Query{Infer: table.AllColumns})
	testkit.Check(t, err)
	if got := fmt.Sprint(report.Types[0].Type, report.Types[1].Type, report.Types[2].Type); got != "integer text integer" {
		t.Error(got)
	}
}

func TestLateKeysOfJSONFollowTheDerivedColumns(t *testing.T) {
	text := strings.Repeat(`{"a":{"b":2},"s":"x,\"y"}`+"\n", 1000) + `{"a":{"b":4},"late":1}` + "\n"
	files := openText(t, "in.jsonl", text, deriving("", "a.b / 4"))
	_, err := rows.Scan(t.Context(), files, rows.Query{})
	testkit.Check(t, err)
	got, _, err := foldRows(t, files, rows.Query{})
	if names := fmt.Sprint(files.Schema().Columns); err != nil || names != "[a.b s y late]" || got[0] != `2,"x,""y",0.5,` || got[1000] != "4,,1,1" {
		t.Errorf("%s: %q and %q, %v", names, got[0], got[1000], err)
	}
	_, err = rows.Scan(t.Context(), openText(t, "in.jsonl", text+`{"y":1}`, deriving("", "a.b")), rows.Query{})
	testkit.Fails(t, err, `has a column "y" already`)
}

func TestLaterInputsKeepTheTypesThatEarlierResultsDependOn(t *testing.T) {
	for _, c := range []struct{ first, then, expression, want string }{
		{"7", "2.5", "x * 2", "1,2.5,5"},
		{"2.5", "7", "x // 2", "1,7,3.5"},
		{"", "7", "x + 1", "1,7,8"},
		{"a", "10", "x < '9'", "1,10,true"},
		{"7", "2.5", "x // 2", "whose results its fractions would change"},
		{"7", "abc", "x * 2", `line 2: column "x": "abc" does not fit the type integer`},
		{"2011-03-01", "2011-03-01 12:00", "x + 1", "does not fit the type date"},
	} {
		first := openText(t, "in.csv", "id,x\n1,"+c.first+"\n", deriving("", c.expression))
		_, _, err := foldRows(t, first, rows.Query{})
		testkit.Check(t, err)
		next := openText(t, "in.csv", "id,x\n1,"+c.then+"\n", rows.Options{})
		testkit.Check(t, table.Repeat(t.Context(), next, first.Schema(), 1))
		if got, _, err := foldRows(t, next, rows.Query{}); !strings.Contains(fmt.Sprint(got, err), c.want) {
			t.Errorf("%v: %v, %v", c, got, err)
		}
	}
}
