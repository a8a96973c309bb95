package strata_test

import (
	"encoding/base64"
	"html"
	"regexp"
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
