package plan_test

import (
	"strings"
	"testing"

	"example.com/strata/internal/cli/clitest"
	"example.com/strata/internal/command/plan"
	"example.com/strata/internal/testkit"
)

func TestTheTailDrawIsAdvisedWhereItGainsThreefold(t *testing.T) {
	input := testkit.Lognormal(t, 20_000) + " -keys shop "
	clitest.Run(t, plan.Command(), input+"-aggr amount -M 1000").OK(t, "-draw tail would cut the worst error from ±")
	clitest.Run(t, plan.Command(), input+"-aggr amount -target-cv 5%").OK(t, "-draw tail would meet the target with")
	for _, flags := range []string{"-aggr amount -M 1000 -draw tail", "-aggr age -M 1000", "-aggr amount -M 100%"} {
		if notes := clitest.Run(t, plan.Command(), input+flags).OK(t).Notes; strings.Contains(notes, "-draw tail would") {
			t.Errorf("%s: %s", flags, notes)
		}
	}
}
