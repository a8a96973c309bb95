package sample_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"example.com/strata/internal/cli"
	"example.com/strata/internal/cli/clitest"
	"example.com/strata/internal/command/sample"
	"example.com/strata/internal/command/stats"
	"example.com/strata/internal/testkit"
	"example.com/strata/stratify"
)

const byDistrict = " -keys District.Name -aggr Number "

func TestWrongUsage(t *testing.T) {
	for line, want := range map[string]string{
		"-keys= -aggr Number": "-keys is empty", "-rows-each 3 -M 9": "not both", byDistrict + "-nope": "-nope", byDistrict + "-p 0": "-p",
		byDistrict + "-M 0": "-M", byDistrict + "-M 1.5": "-M", byDistrict + "-M 200%": "100%", byDistrict + "-M 5 -target-cv 2%": "not both",
		byDistrict + "-target-cv 2": "2%", byDistrict + "-method best": "minimax", byDistrict + "-draw all": "spread", byDistrict + "-seed x": "-seed",
		byDistrict + "-header-exists yes": "0 or 1", byDistrict + "-out s.xlsx": ".parquet", byDistrict + "-out s.parquet.gz": "compressed already", byDistrict + "-decimal x": "-decimal", byDistrict + "-M": "needs an argument",
	} {
		clitest.Run(t, sample.Command(), testkit.Population+" "+line).Refused(t, cli.WrongUsage, want, "-help")
	}
}

func TestFailuresLeaveNoFile(t *testing.T) {
	for text, want := range map[string]string{
		"": "no rows", "k,v\n": "no rows", "k,v\na,1\nb\n": "line 3", "k,v\na,\"1\n": "never closed", "k,v\na,x\n": "not a number",
		"key,v\na,1\n": `did you mean "key"`, "k,v\na,1\nb,2\nc,3\n": "leaves no group out is 3; give that as -M", "k,v,_weight\na,1,1\n": "_weight",
	} {
		dir := t.TempDir()
		clitest.Run(t, sample.Command(), "-keys k -aggr v -M 2", testkit.File(t, "in.csv", text), "-out", dir+"/s.csv", "-report", dir+"/r.html").Refused(t, cli.Failed, want)
		if left, _ := os.ReadDir(dir); len(left) > 0 {
			t.Errorf("%q leaves %v", text, left)
		}
	}
}

func TestAnInputIsNeverWrittenOver(t *testing.T) {
	path := testkit.File(t, "in.csv", "k,v\na,1\n")
	testkit.Check(t, os.Symlink(path, path+".link"))
	for _, flag := range []string{"-out", "-rejects", "-report"} {
		clitest.Run(t, sample.Command(), "-keys k -aggr v", path, flag, path+".link").Refused(t, cli.Failed, "is an input")
	}
	if testkit.Read(t, path) != "k,v\na,1\n" {
		t.Error("the input has changed")
	}
}

func TestAFullDiskIsAnError(t *testing.T) {
	if _, err := os.Stat("/dev/full"); err != nil {
		t.Skip("no /dev/full")
	}
	clitest.Run(t, sample.Command(), testkit.Population+byDistrict+"-out /dev/full").Refused(t, cli.Failed, "no space left")
}

func TestAPickedSeedIsPrintedAndRecorded(t *testing.T) {
	out := filepath.Join(t.TempDir(), "s.csv")
	notes := clitest.Run(t, sample.Command(), testkit.Population+byDistrict+"-M 1% -out", out).OK(t, "Drew 701 of 70,080 rows", "95% error").Notes
	seed := regexp.MustCompile(`seed (\d+)`).FindStringSubmatch(notes)[1]
	testkit.Contains(t, testkit.Read(t, out+".design.json"), `"seed":"`+seed+`"`, `"draw":"spread"`, `"decimal":"."`)
	if again := clitest.Run(t, sample.Command(), testkit.Population+byDistrict+"-M 1% -p 3 -seed "+seed).OK(t); again.Out != testkit.Read(t, out) || len(again.Lines()) != 702 {
		t.Error("the printed seed gives another sample")
	}
	design, err := stratify.LoadDesign([]byte(testkit.Read(t, out+".design.json")))
	if testkit.Check(t, err); design.Rows() != 701 {
		t.Errorf("the design has %d rows", design.Rows())
	}
}

func TestEveryOutputFormatReadsBack(t *testing.T) {
	path, dir := testkit.File(t, "in.csv", "k;v;note\n007;1.234,5;\"a;\"\"b\"\"\"\n007;NA;(null)\nb;2;\n"), t.TempDir()
	want := clitest.Run(t, stats.Command(), "-json -keys k,note -aggr v", path).OK(t).Out
	// An empty field is written as null, which only the formats with types tell from empty text.
	typed := strings.Replace(want, `"note":""`, `"note":null`, 1)
	for name, want := range map[string]string{"s.csv": want, "s.csv.gz": want, "s.jsonl": want, "s.jsonl.zst": want, "s.parquet": typed, "s.arrow": typed} {
		clitest.Run(t, sample.Command(), "-keys k -aggr v", path, "-out", filepath.Join(dir, name)).OK(t)
		if got := clitest.Run(t, stats.Command(), "-json -keys k,note -aggr v", filepath.Join(dir, name)).OK(t).Out; got != want {
			t.Errorf("%s: got\n%swant\n%s", name, got, want)
		}
	}
	testkit.Contains(t, testkit.Read(t, dir+"/s.jsonl"), `{"k":"007","v":1234.5,"note":"a;\"b\"","_stratum":1,"_stratum_rows":2,"_weight":1}`)
}

func TestJSONKeysThatAppearLateReachTheSample(t *testing.T) {
	path := testkit.File(t, "in.jsonl", strings.Repeat(`{"user":{"city":"a"},"v":1}`+"\n", 500)+`{"v":2,"user":{"city":"b","tags":[1, 2]}}`)
	testkit.Contains(t, clitest.Run(t, sample.Command(), "-keys user.city -aggr v -M 2", path).OK(t).Out, "user.city,v,user.tags,_stratum,", "\nb,2,\"[1, 2]\",2,1,1\n")
}

func TestRejects(t *testing.T) {
	path := testkit.File(t, "in.csv", "k,v\na,1\na,x\na,2\nb\nb,3\n")
	got := clitest.Run(t, sample.Command(), "-keys k -aggr v", path, "-rejects", path+".bad").OK(t, "left out 2 bad rows")
	if bad := testkit.Records(t, testkit.Read(t, path+".bad")); len(got.Lines()) != 4 || len(bad) != 2 || bad[0]["row"] != "a,x" || bad[1]["where"] != path+", line 5" {
		t.Errorf("%s%v", got.Out, bad)
	}
}

func TestGroupsWithoutAValueAreNamed(t *testing.T) {
	clitest.Run(t, sample.Command(), "-keys k -aggr v", testkit.File(t, "in.csv", "k,v\na,1\nb,NA\n")).OK(t, `no value of v in 1 group by k: "b"`)
}

func TestASizeIsAWholeNumberInAnyNotation(t *testing.T) {
	for _, size := range []string{"2.9e0", "29e-1", "5e-1", "1.000", "2.00000000000000000001e1", "inf", "0x1.8p0"} {
		clitest.Run(t, sample.Command(), testkit.Population+byDistrict+"-M "+size).Refused(t, cli.WrongUsage, "-M takes a whole number")
	}
	for _, size := range []string{"29", "029", "2.9e1", "290E-1"} {
		clitest.Run(t, sample.Command(), testkit.Population+byDistrict+"-M "+size).OK(t, "Drew 29 of")
	}
}
