//go:build system

package test

import (
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"example.com/strata/internal/testkit"
)

// The R code is that of the manual, so that the manual is what is tested.
func TestRSurveyReadsTheHalfSamples(t *testing.T) {
	recipe := regexp.MustCompile("(?s)```r\n(.*?)```").FindStringSubmatch(testkit.Read(t, filepath.Join(testkit.Root(), "docs", "method.md")))
	if recipe == nil {
		t.Fatal("docs/method.md has no R code")
	}
	dir := t.TempDir()
	script := strings.ReplaceAll(recipe[1], "svyby(", "result <- svyby(") + "cat(sprintf('%.17g %.17g\\n', coef(result), SE(result)), sep = '')\n"
	testkit.Check(t, os.WriteFile(filepath.Join(dir, "halves.R"), []byte(script), 0o600))
	const query = "SELECT sum(Number) AS e FROM s WHERE Year > 2015 GROUP BY Gender ORDER BY Gender"
	ask := func(table string) []map[string]string {
		return testkit.Records(t, shell(t, dir, "strata-sql -format csv -intervals "+table+" '"+query+"'").OK(t).Out)
	}
	number := func(text string) float64 {
		x, err := strconv.ParseFloat(text, 64)
		testkit.Check(t, err)
		return x
	}
	truths := ask("-table s=" + testkit.Population)
	var squaredErrors, variances float64
	for seed := range 12 {
		run(t, "strata sample %s -keys District.Name -aggr Number -M 2000 -draw balanced -seed %d -out %s/sample.csv", testkit.Population, seed, dir).OK(t)
		fromR := strings.Fields(shell(t, dir, "Rscript halves.R").OK(t).Out)
		for i, ours := range ask("-sample s=sample.csv") {
			estimate, stdErr := number(fromR[2*i]), number(fromR[2*i+1])
			testkit.Near(t, "R's estimate", estimate, number(ours["e"]), 1e-12)
			squaredErrors += math.Pow(estimate-number(truths[i]["e"]), 2)
			variances += stdErr * stdErr
		}
	}
	if ratio := math.Sqrt(variances / squaredErrors); !(ratio > 0.8 && ratio < 2.5) {
		t.Errorf("R's standard errors are %.2f times the real ones", ratio)
	}
}
