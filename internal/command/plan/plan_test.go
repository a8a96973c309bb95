package plan_test

import (
	"encoding/json"
	"testing"

	"example.com/strata/internal/cli/clitest"
	"example.com/strata/internal/command/plan"
	"example.com/strata/internal/testkit"
)

const byDistrict = " -keys District.Name -aggr Number "

func TestPlanWithGroupingsAndWeights(t *testing.T) {
	weights := testkit.File(t, "w.csv", "district.name,Gender,weight\nEixample,*,25\n")
	drawn := func(more ...string) map[string]float64 {
		groups := map[string]float64{}
		for _, line := range clitest.Run(t, plan.Command(), testkit.Population+" -group-by District.Name -group-by Gender,District.Name -aggr Number -M 900 -json", more...).OK(t).Lines() {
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
	testkit.Contains(t, clitest.Run(t, plan.Command(), testkit.Population+byDistrict+"-cube -target-cv 1%").OK(t, "±2.0% in the worst group").Out, "all rows", "typical 95% error")
}
