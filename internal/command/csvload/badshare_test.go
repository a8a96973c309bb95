package csvload

import (
	"strings"
	"testing"

	"example.com/strata/internal/cli/clitest"
	"example.com/strata/internal/kafkatest"
	"example.com/strata/internal/testkit"
)

func TestMostlyBadRowsLoadOnlyIfThatIsAllowed(t *testing.T) {
	cluster := kafkatest.New(t)
	path := testkit.File(t, "in.csv", "k,v\n"+strings.Repeat("a,1\n", 300)+strings.Repeat("b\n", 700))
	load := func(flags string) testkit.Result {
		return clitest.Run(t, Command(), flags+" -ip "+cluster.Address+" -topic "+cluster.Topic("rows"), path)
	}
	load("-bad-rows skip").Refused(t, 1, "700 of 1000 rows are bad", "line 302", "-max-bad-share")
	load("-bad-rows skip -max-bad-share 70").Refused(t, 2, "up to 100%")
	load("-max-bad-share 70%").Refused(t, 2, "goes with -bad-rows skip")
	load("-bad-rows skip -max-bad-share 70%").OK(t, "Loaded 300 rows")
}
