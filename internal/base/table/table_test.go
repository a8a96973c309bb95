package table_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"

	"example.com/strata/internal/base/table"
	"example.com/strata/internal/base/value"
	"example.com/strata/internal/testkit"
	"example.com/strata/internal/testkit/typed"
	"example.com/strata/rows"
)

func open(t *testing.T, text string, options table.Options) table.Source {
	t.Helper()
	files, err := rows.Open(t.Context(), []string{testkit.File(t, "in", text)}, options)
	testkit.Check(t, err)
	t.Cleanup(files.Close)
	return files
}

func TestRecordsGiveTheirRowsHoweverTheyAreCut(t *testing.T) {
	typed.ForSeeds(t, 20, func(t *testing.T, random *rand.Rand) {
		made := typed.RandomTable(t, random, 5, 2+random.IntN(2500))
		fingerprintOf := func(records ...arrow.Record) uint64 {
			source, err := table.FromRecords(records...)
			testkit.Check(t, err)
			report, err := table.Scan(t.Context(), source, table.Query{})
			testkit.Check(t, err)
			return report.Fingerprint
		}
		source, err := table.FromRecords(made.Slices(random)...)
		testkit.Check(t, err)
		made.Check(t, random, source)
		whole := fingerprintOf(made.Record)
		if whole != fingerprintOf(made.Slices(random)...) || whole == fingerprintOf(made.NewSlice(1, made.NumRows())) {
			t.Error("the fingerprint follows the cuts, and not the rows")
		}
	})
}

func TestARecordWithOtherTypesIsRefused(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	source, err := table.FromRecords(typed.RandomTable(t, random, 4, 3).Record, typed.RandomTable(t, random, 4, 3).Record)
	testkit.Check(t, err)
	_, err = table.Scan(t.Context(), source, table.Query{})
	testkit.Fails(t, err, "row 4", "other columns")
}

func TestTypesDoNotDependOnSplitsOrWorkers(t *testing.T) {
	cells := []string{"1", "2.5", "2.50", "", "NA", "true", "2024-01-01", "2024-01-01 10:00", "x", "007"}
	typed.ForSeeds(t, 40, func(t *testing.T, random *rand.Rand) {
		usual, rare := cells[random.IntN(len(cells))], cells[random.IntN(len(cells))]
		text := "k,x\n" + strings.Repeat("a,"+usual+"\n", random.IntN(3000)) + "a," + rare + "\n" + strings.Repeat("b,"+usual+"\n", random.IntN(99))
		path := testkit.File(t, "in", text)
		typesWith := func(split int64, workers int) []table.ColumnType {
			files, err := rows.Open(t.Context(), []string{path}, table.Options{SplitBytes: split, Header: new(true), SkipRows: new(0)})
			testkit.Check(t, err)
			defer files.Close()
			types, err := table.Types(t.Context(), files, table.Query{Infer: table.AllColumns, Workers: workers})
			testkit.Check(t, err)
			return types
		}
		if got, want := typesWith(20+random.Int64N(900), 3), typesWith(0, 1); !reflect.DeepEqual(got, want) {
			t.Errorf("%q with one %q is %+v, want %+v", usual, rare, got, want)
		}
	})
}

func TestNoTypeMergesDistinctTexts(t *testing.T) {
	for cells, want := range map[string]value.Kind{
		"3.1|3.10": value.Text, "+441|441": value.Text, "9007199254740993|0.5": value.Text,
		"1.5|1700000000.123456781|1700000000.123456782": value.Text, "2024-01-01T01:00:00+01:00|2024-01-01T00:00:00Z": value.Text,
		"3.1|3.20": value.Float, "9007199254740993|9007199254740992": value.Integer,
	} {
		text := "k,x\na," + strings.ReplaceAll(cells, "|", "\nb,") + "\n"
		types, err := table.Types(t.Context(), open(t, text, table.Options{}), table.Query{Infer: table.AllColumns})
		testkit.Check(t, err)
		if got := types[1].Lossless().Kind; got != want {
			t.Errorf("%s is kept as %s, want %s", cells, got, want)
		}
	}
}

func TestNoTypeMergesTheStrataOfAKey(t *testing.T) {
	for cells, want := range map[string]value.Kind{
		"1e+01|10": value.Text, "0.0|-0.0": value.Text, "0.1|0.10000000000000001": value.Text, "1|NA|N/A": value.Text, "0.5|1.5": value.Float,
	} {
		text := "k,x\na," + strings.ReplaceAll(cells, "|", "\nb,") + "\n"
		types, err := table.Types(t.Context(), open(t, text, table.Options{}), table.Query{Infer: table.AllColumns, Key: []int{1}})
		testkit.Check(t, err)
		if got := types[1].Kind; got != want {
			t.Errorf("the key %s is %s, want %s", cells, got, want)
		}
	}
}

func TestAGivenTypeIsHeldTo(t *testing.T) {
	options := table.Options{Rules: table.Rules{Types: map[string]value.Type{"x": {Kind: value.Date}}}}
	_, err := table.Scan(t.Context(), open(t, "k,x\na,2024-01-01\nb,soon\n", options), table.Query{})
	testkit.Fails(t, err, "line 3", `"soon" does not fit the type date`)
}

func TestSkippingStopsAtTheLargestShare(t *testing.T) {
	typed.ForSeeds(t, 60, func(t *testing.T, random *rand.Rand) {
		const all = 100
		percent := []int{50, 50, 7, 29, 90, 100}[random.IntN(6)]
		bad := min(percent+random.IntN(2), all)
		options := table.Options{SplitBytes: 40, Header: new(true), SkipRows: new(0), Rules: table.Rules{SkipBad: true}}
		if percent != 50 {
			options.MaxBadShare = float64(percent) / 100
		}
		text := "k,v\n" + strings.Repeat("a,1\n", all-bad) + strings.Repeat("b,x\n", bad)
		report, err := table.Scan(t.Context(), open(t, text, options), table.Query{Numbers: []int{1}, Workers: 3})
		if bad > percent {
			testkit.Fails(t, err, fmt.Sprintf("%d of 100 rows are bad, which is more than %d%%", bad, percent), fmt.Sprintf("line %d:", all-bad+2), "-max-bad-share")
		} else if err != nil || report.Bad != int64(bad) {
			t.Errorf("%d bad rows at %d%%: %+v, %v", bad, percent, report, err)
		}
	})
}

func TestEveryColumnGetsANameOfItsOwn(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for range 2000 {
		schema := &table.Schema{}
		for range 1 + random.IntN(6) {
			schema.Columns = append(schema.Columns, []string{"", "a", "a_1", "a_2", "column2", "b"}[random.IntN(6)])
		}
		for column, name := range schema.Names() {
			if found, err := schema.Find(name); found != column || err != nil {
				t.Fatalf("%q of %q is found at %d, %v", name, schema.Columns, found, err)
			}
		}
	}
}
