package sample_test

import (
	"fmt"
	"net/http"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"example.com/strata/internal/cli"
	"example.com/strata/internal/cli/clitest"
	"example.com/strata/internal/command/sample"
	"example.com/strata/internal/output"
	"example.com/strata/internal/testkit"
	"example.com/strata/internal/testkit/storetest"
	_ "example.com/strata/rows/remote"
	"example.com/strata/stratify"
)

func strataSample(t *testing.T, format string, args ...any) testkit.Result {
	return clitest.Run(t, sample.Command(), fmt.Sprintf(format, args...))
}

func dayFile(t *testing.T, day int) string {
	text := []byte("row,day,k,v\n")
	for i := range 2000 {
		text = fmt.Appendf(text, "%d,%d,k%d,%d\n", i, day, i%2, i%50)
	}
	return testkit.File(t, "day.csv", string(text))
}

func TestAStateRemembersItsFlags(t *testing.T) {
	t.Chdir(t.TempDir())
	strataSample(t, "%s -state s -keys k -aggr twice -derive twice=2*v -filter row<1000 -na 49 -M 40 -draw tail -method equal -seed 4", dayFile(t, 1)).OK(t)
	second := dayFile(t, 2)
	first := strataSample(t, "%s -state s", second).OK(t, "Drew 40 of 1,998 rows", "method equal, draw tail", "seed 4", "38 missing values")
	if again := strataSample(t, "-state s").OK(t); again.Out != first.Out {
		t.Error("a draw alone gives another sample")
	}
	strataSample(t, "-state s -M 100 -draw balanced -out s.parquet -report r.html -summary s.json").OK(t, "Drew 100 of")
	strataSample(t, "-state s -M 1900").Refused(t, cli.Failed, "it can give up to")
	for flags, want := range map[string]string{"-keys day -aggr twice": "other keys", "-keys k": "other keys", "-filter row<5": "another -filter", "-na 7": "markers"} {
		strataSample(t, "%s -state s %s", dayFile(t, 3), flags).Refused(t, cli.Failed, want)
	}
	for flags, want := range map[string]string{
		"-state new": "needs the size", "-state s -out s -format csv": "must differ", "-state s -rest r.csv": "-rest", "-window 1d": "-topic", "-follow": "-topic", "-interval 1s": "-follow",
	} {
		strataSample(t, "%s %s", second, flags).Refused(t, cli.WrongUsage, want)
	}
	strataSample(t, "-state missing").Refused(t, cli.Failed, "missing")
}

func TestFilesOfOneShapeGetTheirOwnLuck(t *testing.T) {
	var drawn [2][]string
	for day := range drawn {
		for _, row := range testkit.Records(t, strataSample(t, "%s -state %s/s -keys k -aggr v -M 40 -seed 1", dayFile(t, day), t.TempDir()).OK(t).Out) {
			drawn[day] = append(drawn[day], row["row"])
		}
	}
	if shared := slices.DeleteFunc(drawn[0], func(row string) bool { return !slices.Contains(drawn[1], row) }); len(shared) > 6 {
		t.Errorf("both have the rows %v", shared)
	}
}

func TestADrawThatFailsLosesNoRows(t *testing.T) {
	t.Chdir(t.TempDir())
	strataSample(t, "%s -state s -keys k -aggr v -M 1 -rejects bad.csv", testkit.File(t, "in.csv", "k,v\na,1\nb,2\nc,x\n")).Refused(t, cli.Failed, "too few")
	testkit.Contains(t, testkit.Read(t, "bad.csv"), "c,x")
	strataSample(t, "-state s -M 2").OK(t, "Drew 2 of 2 rows")
}

func TestAStateWithoutRowsIsNotSaved(t *testing.T) {
	t.Chdir(t.TempDir())
	first := dayFile(t, 1)
	strataSample(t, "%s -state s -keys k -aggr v -M 10 -filter day=2", first).Refused(t, cli.Failed, "no rows")
	// A state that had not kept the filter would now take all rows.
	strataSample(t, "%s -state s", dayFile(t, 3)).Refused(t, cli.WrongUsage, "a new state")
}

func TestKeysOfJSONThatDifferInCaseStayApart(t *testing.T) {
	t.Chdir(t.TempDir())
	strataSample(t, "%s -state s -aggr v -M 10", testkit.File(t, "1.jsonl", `{"v":1,"id":7}`)).OK(t)
	testkit.Contains(t, strataSample(t, "%s -state s", testkit.File(t, "2.jsonl", `{"v":2,"ID":8}`)).OK(t).Out, "v,id,ID,", "\n1,7,,", "\n2,,8,")
}

func TestADerivedColumnGetsItsTypeWithItsFirstValue(t *testing.T) {
	t.Chdir(t.TempDir())
	for day, cell := range []string{"", "21", ""} {
		strataSample(t, "%s -state s -derive w=2*v -M 9 -out s.jsonl", testkit.File(t, "in.csv", fmt.Sprintf("day,v\n%d,%s\n", day, cell))).OK(t)
	}
	testkit.Contains(t, testkit.Read(t, "s.jsonl"), `"w":42,`, `"w":null,`)
}

func TestDeclaredIntegersWidenOnlyIfNoResultChanges(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{"whole": "q\n7\n", "float": "q\n9.5\n"} {
		strataSample(t, "%s -M 1 -rest %s.parquet", testkit.File(t, "in.csv", text+text[2:]), name).OK(t)
	}
	for i, order := range [][2]string{{"whole", "float"}, {"float", "whole"}} {
		strataSample(t, "%s.parquet -state same%d -derive h=q*2 -M 9", order[0], i).OK(t)
		strataSample(t, "%s.parquet -state same%d", order[1], i).OK(t)
		strataSample(t, "%s.parquet -state other%d -derive h=q//2 -M 9", order[0], i).OK(t)
		strataSample(t, "%s.parquet -state other%d", order[1], i).Refused(t, 1, "different results")
	}
}

func TestFoldersOfParquetMayComeOneByOne(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, month := range []string{"12", "01", "10"} {
		testkit.Check(t, os.Mkdir("month="+month, 0o700))
		data := testkit.Read(t, testkit.Root()+"/testdata/format1/sales.parquet")
		testkit.Check(t, os.WriteFile("month="+month+"/part.parquet", []byte(data), 0o600))
		strataSample(t, "month=%s -state keyed -keys month -M 30", month).OK(t)
		strataSample(t, "month=%s -state plain -M 30", month).OK(t)
	}
	for state, keys := range map[string]string{"keyed": "-keys month", "plain": ""} {
		var designs []*stratify.Design
		for _, input := range []string{"-state " + state, "month=* -M 30 " + keys} {
			strataSample(t, "%s -out s.csv", input).OK(t)
			design, err := stratify.LoadDesign([]byte(testkit.Read(t, "s.csv.design.json")))
			testkit.Check(t, err)
			designs = append(designs, design)
		}
		if got, want := designs[0], designs[1]; !reflect.DeepEqual(got.Strata, want.Strata) || !reflect.DeepEqual(got.Schema.Types, want.Schema.Types) {
			t.Errorf("%s has other strata, or the types %v and not %v", state, got.Schema.Types, want.Schema.Types)
		}
	}
}

func TestAStateAndItsInputsMayBeObjects(t *testing.T) {
	const state = "s3://lake/kept/state"
	t.Chdir(t.TempDir())
	lake := storetest.Start(t)
	lake.Put("days/1.csv", []byte(testkit.Read(t, dayFile(t, 1))))
	strataSample(t, "s3://lake/days/ -state %s -keys k -aggr v -M 40", state).OK(t, "Drew 40 of 2,000 rows")
	first := lake.Get("kept/state")
	lake.Put("days/2.csv", []byte(testkit.Read(t, dayFile(t, 2))))
	lake.Put("days/copy.csv", lake.Get("days/1.csv"))
	strataSample(t, "s3://lake/days/ -state %s", state).OK(t, "Drew 40 of 4,000 rows", "same rows")
	strataSample(t, "%s -state %s", dayFile(t, 2), state).Refused(t, cli.Failed, "begins with the rows")

	// Another job writes the state while this one reads its input.
	lake.Put("days/3.csv", []byte(testkit.Read(t, dayFile(t, 3))))
	serve := lake.Next
	lake.Next = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "3.csv") {
			lake.Put("kept/state", first)
		}
		serve.ServeHTTP(w, r)
	})
	strataSample(t, "s3://lake/days/ -state %s", state).Refused(t, cli.Failed, output.ErrReplaced.Error())
	strataSample(t, "-state %s", state).OK(t, "Drew 40 of 2,000 rows")
}

func TestAStoredStateOpensAndGivesTheSameSample(t *testing.T) {
	stored := testkit.Root() + "/testdata/format2/"
	lines := strings.SplitAfter(testkit.Read(t, testkit.Population), "\n")
	state := testkit.File(t, "people.state", testkit.Read(t, stored+"people.state"))
	for _, draw := range []string{"spread", "tail"} {
		if got := strataSample(t, "-state %s -draw %s", state, draw).OK(t).Out; got != testkit.Read(t, stored+draw+".csv") {
			t.Errorf("the %s draw gives\n%s", draw, got)
		}
	}
	known, rest := testkit.File(t, "known.csv", strings.Join(lines[:2001], "")), testkit.File(t, "rest.csv", lines[0]+strings.Join(lines[2001:], ""))
	t.Chdir(t.TempDir())
	strataSample(t, "%s %s -state %s -out kept.csv", known, rest, state).OK(t, "Passed over")
	strataSample(t, "%s -keys Gender -aggr Number,third -derive third=Number/3 -filter Number>5 -M 12 -out whole.csv", testkit.Population).OK(t)
	_, got, _ := strings.Cut(testkit.Read(t, "kept.csv.design.json"), "\n")
	if _, want, _ := strings.Cut(testkit.Read(t, "whole.csv.design.json"), "\n"); got != want {
		t.Errorf("the strata are\n%s", got)
	}
}
