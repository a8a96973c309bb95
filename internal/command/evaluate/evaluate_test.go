package evaluate_test

import (
	"encoding/json"
	"testing"

	"example.com/strata/internal/cli/clitest"
	"example.com/strata/internal/command/evaluate"
	"example.com/strata/internal/testkit"
)

const byDistrict = " -keys District.Name -aggr Number "

func TestEvaluate(t *testing.T) {
	errors := map[string]float64{}
	for _, line := range clitest.Run(t, evaluate.Command(), testkit.Population+byDistrict+"-M 500 -trials 10 -seed 1 -json").OK(t).Lines() {
		var score struct {
			Method, Draw string
			Error        float64 `json:"mean_error"`
		}
		testkit.Check(t, json.Unmarshal([]byte(line), &score))
		errors[score.Method+" "+score.Draw] = score.Error
	}
	if len(errors) != 25 || !(0 < errors["cvopt tail"] && errors["cvopt tail"] < errors["cvopt spread"] && 5*errors["cvopt spread"] < errors["uniform plain"]) {
		t.Errorf("%v", errors)
	}
}
