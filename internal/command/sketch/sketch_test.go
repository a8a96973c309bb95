package sketch

import (
	"testing"

	"example.com/strata/internal/cli"
	"example.com/strata/internal/cli/clitest"
	"example.com/strata/internal/testkit"
)

func TestSavedSketches(t *testing.T) {
	sketch := func(line string) testkit.Result { return clitest.Run(t, Command(), line) }
	const flags = " -keys day,shop -theta user -kll spent -tuple user:spent -bloom user -capacity 2 -out "
	first := testkit.File(t, "a.csv", "day,shop,user,spent\n1,x,ann,10\n1,x,bob,20\n1,y,ann,5\n2,x,cy,1\n")
	second := testkit.File(t, "b.csv", "day,shop,user,spent\n3,x,bob,7\n3,z,dee,100\n")
	a, b := first+".sketches", second+".sketches"
	sketch(first+flags+a).OK(t, "Read 4 rows", "as text")
	sketch(second + flags + b).OK(t)
	exact := func(name, value string) string {
		return `"` + name + `":{"estimate":` + value + `,"high":` + value + `,"low":` + value + "}"
	}

	merged := sketch("merge "+a+" "+b+" -keys= -json -ranks 0,50%,1").OK(t, "past its capacity of 2")
	testkit.Contains(t, merged.Out, `"count":6`, exact("distinct", "4"), exact("sum", "143"), exact("avg", "35.75"), exact("quantile_0.5", "7"), exact("quantile_1", "100"))
	for operation, want := range map[string]string{"union": "3 1 1", "intersect": "1 0 0", "a-not-b": "2 1 0"} {
		for i, line := range sketch(operation + " " + a + " " + b + " -keys shop -json").OK(t).Lines() {
			testkit.Contains(t, line, exact("distinct", want[2*i:2*i+1]))
		}
	}
	found := sketch("contains " + a + " cy -keys day -json").OK(t).Lines()
	testkit.Contains(t, found[0], `"contains":false`)
	testkit.Contains(t, found[1], `"contains":true`)

	sketch("merge "+a+" -keys user").Refused(t, cli.Failed, "rolled up")
	sketch("merge "+first).Refused(t, cli.Failed, "not a file of sketches")
	sketch("merge "+a+" -out "+a).Refused(t, cli.Failed, "is an input")
	sketch(first).Refused(t, cli.WrongUsage, "name a sketch")
	sketch(first+" -hll user -lg-k 25").Refused(t, cli.WrongUsage, "-lg-k")
}
