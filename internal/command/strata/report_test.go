package strata_test

import (
	"strings"
	"testing"

	urfave "github.com/urfave/cli/v2"

	"example.com/strata/internal/cli/clitest"
	"example.com/strata/internal/command/evaluate"
	"example.com/strata/internal/command/plan"
	"example.com/strata/internal/command/sample"
	"example.com/strata/internal/testkit"
)

func TestReportsKeepKeysAsText(t *testing.T) {
	const key = "<script>alert(1)</script>&"
	path := testkit.File(t, "in.csv", "<i>,v\n"+key+",1\n"+key+",2\n"+key+",9\nconstant,5\nconstant,5\nnone,\n")
	for _, command := range []*urfave.Command{sample.Command(), plan.Command(), evaluate.Command()} {
		clitest.Run(t, command, "-keys <i> -aggr v -M 4", path, "-report", path+".html").OK(t)
		page := testkit.Read(t, path+".html")
		testkit.Contains(t, page, "&lt;script&gt;alert(1)", " 6 rows of "+path)
		if strings.Contains(page, "<script>alert") || strings.Contains(page, "<i>") {
			t.Errorf("%s: the page has markup from the input", command.Name)
		}
	}
}

func TestReportsNameTheFilterAndCallNothingUnfiltered(t *testing.T) {
	path := testkit.File(t, "in.csv", "k,v\na,1\na,2\na,4\nb,3\nb,5\nb,100\n")
	for _, command := range []*urfave.Command{sample.Command(), plan.Command(), evaluate.Command()} {
		clitest.Run(t, command, "-keys k -aggr w -M 3 -filter v<50 -derive w=2*v", path, "-report", path+".html").OK(t)
		page := testkit.Read(t, path+".html")
		testkit.Contains(t, page, "3 of the 5 rows", "pass this filter: v&lt;50", "w is derived as 2*v", "worst group, with no further filter")
		if strings.Contains(page, "unfiltered") {
			t.Errorf("%s calls a figure unfiltered", command.Name)
		}
	}
}
