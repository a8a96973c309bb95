package commands

import (
	"encoding/base64"
	"encoding/json"
	"html"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	urfave "github.com/urfave/cli/v2"

	"example.com/strata/internal/cli"
	"example.com/strata/internal/cli/clitest"
	"example.com/strata/internal/testkit"
	"example.com/strata/stratify"
)

var (
	run        = clitest.Run
	population = filepath.Join(testkit.Root(), "testdata", "population.csv")
)

const byDistrict = " -keys District.Name -aggr Number "

func TestStats(t *testing.T) {
	path := testkit.File(t, "in.csv", "Report\n\nk;price, net\nb;1,5\nGràcia;\nb;2,5\nB;4\n\n\x1b[2J;1\n")
	got := run(t, Stats(), "-keys K", path, "-aggr", "price, net").OK(t, "delimiter ';', header on line 3", "1 blank row", "decimal mark ','", "1 missing value", `"B" and "b"`)
	if want := "k        N  mean  stddev    γi\n\\x1b[2J  1     1       0     0\nB        1     4       0     0\nGràcia   1     -       -     0\nb        2     2     0.5  0.25\n"; got.Out != want {
		t.Errorf("got\n%s", got.Out)
	}
	testkit.Contains(t, run(t, Stats(), "-json -keys k -fold-keys -csv-path", path, "-aggr", `"price, net:4"`).OK(t).Out,
		`{"key":{"k":"b"},"count":3,"aggr":{"price, net":{"count":3,"mean":2.6666666666666665,"stddev":1.0274023338281628}},"gamma_i":0.7705517503711221,"gamma":0.7705517503711221}`)
}

func TestWrongUsage(t *testing.T) {
	for line, want := range map[string]string{
		"-aggr Number": "-keys is required", "-keys Year": "-aggr is required", byDistrict + "-nope": "-nope", byDistrict + "-p 0": "-p",
		byDistrict + "-M 0": "-M", byDistrict + "-M 1.5": "-M", byDistrict + "-M 200%": "100%", byDistrict + "-M 5 -target-cv 2%": "not both",
		byDistrict + "-target-cv 2": "2%", byDistrict + "-method best": "minimax", byDistrict + "-draw all": "spread", byDistrict + "-seed x": "-seed",
		byDistrict + "-header-exists yes": "0 or 1", byDistrict + "-out s.xlsx": ".parquet", byDistrict + "-out s.parquet.gz": "compressed already", byDistrict + "-decimal x": "-decimal", byDistrict + "-M": "needs an argument",
	} {
		run(t, Sample(), population+" "+line).Refused(t, cli.WrongUsage, want, "-help")
	}
}

func TestFailuresLeaveNoFile(t *testing.T) {
	for text, want := range map[string]string{
		"": "no rows", "k,v\n": "no rows", "k,v\na,1\nb\n": "line 3", "k,v\na,\"1\n": "never closed", "k,v\na,x\n": "not a number",
		"key,v\na,1\n": `did you mean "key"`, "k,v\na,1\nb,2\nc,3\n": "the smallest -M that leaves no group out is 3", "k,v,_weight\na,1,1\n": "_weight",
	} {
		dir := t.TempDir()
		run(t, Sample(), "-keys k -aggr v -M 2", testkit.File(t, "in.csv", text), "-out", dir+"/s.csv", "-report", dir+"/r.html").Refused(t, cli.Failed, want)
		if left, _ := os.ReadDir(dir); len(left) > 0 {
			t.Errorf("%q leaves %v", text, left)
		}
	}
}

func TestAnInputIsNeverWrittenOver(t *testing.T) {
	path := testkit.File(t, "in.csv", "k,v\na,1\n")
	testkit.Check(t, os.Symlink(path, path+".link"))
	for _, flag := range []string{"-out", "-rejects", "-report"} {
		run(t, Sample(), "-keys k -aggr v", path, flag, path+".link").Refused(t, cli.Failed, "is an input")
	}
	if testkit.Read(t, path) != "k,v\na,1\n" {
		t.Error("the input has changed")
	}
}

func TestAFullDiskIsAnError(t *testing.T) {
	if _, err := os.Stat("/dev/full"); err != nil {
		t.Skip("no /dev/full")
	}
	run(t, Sample(), population+byDistrict+"-out /dev/full").Refused(t, cli.Failed, "no space left")
}

func TestAPickedSeedIsPrintedAndRecorded(t *testing.T) {
	out := filepath.Join(t.TempDir(), "s.csv")
	notes := run(t, Sample(), population+byDistrict+"-M 1% -out", out).OK(t, "Drew 701 of 70,080 rows", "95% error").Notes
	seed := regexp.MustCompile(`seed (\d+)`).FindStringSubmatch(notes)[1]
	testkit.Contains(t, testkit.Read(t, out+".design.json"), `"seed":"`+seed+`"`, `"draw":"spread"`, `"decimal":"."`)
	if again := run(t, Sample(), population+byDistrict+"-M 1% -p 3 -seed "+seed).OK(t); again.Out != testkit.Read(t, out) || len(again.Lines()) != 702 {
		t.Error("the printed seed gives another sample")
	}
	design, err := stratify.LoadDesign([]byte(testkit.Read(t, out+".design.json")))
	if testkit.Check(t, err); design.Rows() != 701 {
		t.Errorf("the design has %d rows", design.Rows())
	}
}

func TestEveryOutputFormatReadsBack(t *testing.T) {
	path, dir := testkit.File(t, "in.csv", "k;v;note\n007;1.234,5;\"a;\"\"b\"\"\"\n007;NA;(null)\nb;2;\n"), t.TempDir()
	want := run(t, Stats(), "-json -keys k,note -aggr v", path).OK(t).Out
	for _, name := range []string{"s.csv", "s.csv.gz", "s.jsonl", "s.jsonl.zst", "s.parquet"} {
		run(t, Sample(), "-keys k -aggr v", path, "-out", filepath.Join(dir, name)).OK(t)
		if got := run(t, Stats(), "-json -keys k,note -aggr v", filepath.Join(dir, name)).OK(t).Out; got != want {
			t.Errorf("%s: got\n%swant\n%s", name, got, want)
		}
	}
	testkit.Contains(t, testkit.Read(t, dir+"/s.jsonl"), `{"k":"007","v":1234.5,"note":"a;\"b\"","_stratum":1,"_stratum_rows":2,"_weight":1}`)
}

func TestJSONKeysThatAppearLateReachTheSample(t *testing.T) {
	path := testkit.File(t, "in.jsonl", strings.Repeat(`{"user":{"city":"a"},"v":1}`+"\n", 500)+`{"v":2,"user":{"city":"b","tags":[1, 2]}}`)
	testkit.Contains(t, run(t, Sample(), "-keys user.city -aggr v -M 2", path).OK(t).Out, "user.city,v,user.tags,_stratum,", "\nb,2,\"[1, 2]\",2,1,1\n")
}

func TestRejects(t *testing.T) {
	path := testkit.File(t, "in.csv", "k,v\na,1\na,x\na,2\nb\nb,3\n")
	got := run(t, Sample(), "-keys k -aggr v", path, "-rejects", path+".bad").OK(t, "left out 2 bad rows")
	if bad := testkit.Records(t, testkit.Read(t, path+".bad")); len(got.Lines()) != 4 || len(bad) != 2 || bad[0]["row"] != "a,x" || bad[1]["where"] != path+", line 5" {
		t.Errorf("%s%v", got.Out, bad)
	}
}

func TestGroupsWithoutAValueAreNamed(t *testing.T) {
	run(t, Sample(), "-keys k -aggr v", testkit.File(t, "in.csv", "k,v\na,1\nb,NA\n")).OK(t, `no value of v in 1 group by k: "b"`)
}

func TestPlanWithGroupingsAndWeights(t *testing.T) {
	weights := testkit.File(t, "w.csv", "district.name,Gender,weight\nEixample,*,25\n")
	drawn := func(more ...string) map[string]float64 {
		groups := map[string]float64{}
		for _, line := range run(t, Plan(), population+" -group-by District.Name -group-by Gender,District.Name -aggr Number -M 900 -json", more...).OK(t).Lines() {
			var group struct {
				Key   map[string]string
				Drawn float64
			}
			testkit.Check(t, json.Unmarshal([]byte(line), &group))
			groups[group.Key["District.Name"]+group.Key["Gender"]] = group.Drawn
		}
		return groups
	}
	plain, weighted := drawn(), drawn("-group-weights", weights)
	testkit.Near(t, "the gain", weighted["Eixample"]/weighted["Gràcia"], 5*plain["Eixample"]/plain["Gràcia"], 0.08)
	if len(plain) != 31 || plain["Gràcia"] != plain["GràciaMale"]+plain["GràciaFemale"] {
		t.Errorf("%v", plain)
	}
	testkit.Contains(t, run(t, Plan(), population+byDistrict+"-cube -target-cv 1%").OK(t, "±2.0% in the worst group").Out, "all rows", "typical 95% error")
}

func TestEvaluate(t *testing.T) {
	errors := map[string]float64{}
	for _, line := range run(t, Evaluate(), population+byDistrict+"-M 500 -trials 10 -seed 1 -json").OK(t).Lines() {
		var score struct {
			Method, Draw string
			Error        float64 `json:"mean_error"`
		}
		testkit.Check(t, json.Unmarshal([]byte(line), &score))
		errors[score.Method+" "+score.Draw] = score.Error
	}
	if len(errors) != 19 || !(0 < errors["cvopt tail"] && errors["cvopt tail"] < errors["cvopt spread"] && 5*errors["cvopt spread"] < errors["uniform plain"]) {
		t.Errorf("%v", errors)
	}
}

func TestReportsKeepKeysAsText(t *testing.T) {
	const key = "<script>alert(1)</script>&"
	path := testkit.File(t, "in.csv", "<i>,v\n"+key+",1\n"+key+",2\n"+key+",9\nconstant,5\nconstant,5\nnone,\n")
	for _, command := range []*urfave.Command{Sample(), Plan(), Evaluate()} {
		run(t, command, "-keys <i> -aggr v -M 4", path, "-report", path+".html").OK(t)
		page := testkit.Read(t, path+".html")
		images := regexp.MustCompile(`base64,([^"]+)`).FindAllStringSubmatch(html.UnescapeString(page), -1)
		for _, image := range images {
			svg, err := base64.StdEncoding.DecodeString(image[1])
			testkit.Check(t, err)
			page += string(svg)
		}
		if testkit.Contains(t, page, "&lt;script&gt;"); len(images) < 3 || strings.Contains(page, "<script") || strings.Contains(page, "<i>") || strings.Contains(page, "NaN,") {
			t.Errorf("%s: %d charts, or markup from the input", command.Name, len(images))
		}
	}
}
