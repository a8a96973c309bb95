package pass2

import (
	"path/filepath"
	"testing"

	"example.com/strata/internal/cli"
	"example.com/strata/internal/cli/clitest"
	"example.com/strata/internal/command/cat"
	"example.com/strata/internal/command/csvload"
	"example.com/strata/internal/command/pass1"
	"example.com/strata/internal/kafkatest"
	"example.com/strata/internal/testkit"
)

func TestTheSampleGoesToItsFileAndItsTopicAndNeverOverAnInput(t *testing.T) {
	cluster := kafkatest.New(t)
	t.Setenv("STRATA_IP", cluster.Address)
	input, statistics, sample := cluster.Topic("in"), cluster.Topic("statistics"), cluster.Topic("sample")
	clitest.Run(t, csvload.Command(), "-topic "+input, testkit.File(t, "in.csv", "k,v\nb,7\na,1\nb,7\n")).OK(t)
	clitest.Run(t, pass1.Command(), "-keys k -aggr v -input-topic "+input+" -output-topic "+statistics).OK(t)

	line, out := "-M 2 -aggr-topic "+statistics+" -output-topic ", filepath.Join(t.TempDir(), "s.csv")
	clitest.Run(t, Command(), line+statistics).Refused(t, cli.WrongUsage, "must differ")
	clitest.Run(t, Command(), line+input).Refused(t, cli.WrongUsage, "must differ")
	clitest.Run(t, Command(), line+sample+" -out", out).OK(t, "Drew 2 of 3 rows")

	const want = "k,v,_stratum,_stratum_rows,_weight\na,1,1,1,1\nb,7,2,2,2\n"
	for _, got := range []string{testkit.Read(t, out), clitest.Run(t, cat.Command(), sample+" -header").OK(t).Out} {
		if got != want {
			t.Errorf("got\n%s", got)
		}
	}
	testkit.Contains(t, testkit.Read(t, out+".design.json"), `"drawn":[1,1]`)
}
