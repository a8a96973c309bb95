package sample_test

import (
	"fmt"
	"strings"
	"testing"

	"example.com/strata/internal/cli"
	"example.com/strata/internal/cli/clitest"
	"example.com/strata/internal/command/sample"
	"example.com/strata/internal/testkit"
)

func TestABalancedSampleHasItsSizeAndTheSameBytesAtAnyP(t *testing.T) {
	input := testkit.Lognormal(t, 30_000) + " -draw balanced -seed 1 "
	for flags, want := range map[string]int{
		"-keys shop -aggr amount -M 700":                                700,
		"-keys shop -aggr amount,fee,stay,age -M 12":                    12,
		"-keys shop,channel -cube -aggr amount -M 900 -method minimax":  900,
		"-keys shop -aggr amount -M 29999 -balance age,product":         29999,
		"-group-by shop -group-by channel -aggr age,fee -target-cv 20%": 0,
	} {
		one := clitest.Run(t, sample.Command(), input+flags+" -p 1").OK(t, "Balanced on")
		lines := one.Lines()
		if !strings.HasSuffix(lines[0], ",_weight,_halves") || want > 0 && len(lines) != want+1 {
			t.Errorf("%s: %d lines under %s", flags, len(lines), lines[0])
		}
		if clitest.Run(t, sample.Command(), input+flags+" -p 5").OK(t).Out != one.Out {
			t.Errorf("%s: the bytes depend on -p", flags)
		}
	}
}

func TestAWideTableIsBalancedOnSomeColumnsAndSaysWhich(t *testing.T) {
	header := "k,v"
	for i := range 30 {
		header += fmt.Sprintf(",c%d", i)
	}
	input := testkit.File(t, "wide.csv", header+strings.Repeat("\na,1"+strings.Repeat(",x", 30), 50)) + " -keys k -aggr v -M 5 "
	clitest.Run(t, sample.Command(), input+"-draw balanced").OK(t, `"c23"]`, "leaves out 6 columns", "-balance")
	clitest.Run(t, sample.Command(), input+"-draw balanced -balance c29").OK(t, `["c29"]`)
	clitest.Run(t, sample.Command(), input+"-draw balanced -balance c30").Refused(t, cli.Failed, `"c30"`)
	clitest.Run(t, sample.Command(), input+"-balance c29").Refused(t, 2, "-draw balanced")
}

func TestIntegersThatNoFloatHoldsCanBeBalanced(t *testing.T) {
	input := testkit.File(t, "ids.csv", "k,v,id"+strings.Repeat("\na,1,86084805677311225", 50))
	got := clitest.Run(t, sample.Command(), input+" -keys k -aggr v -M 5 -draw balanced").OK(t, `["id"]`)
	testkit.Contains(t, got.Out, "86084805677311225")
}
