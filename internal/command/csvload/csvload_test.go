package csvload

import (
	"testing"

	"example.com/strata/internal/cli"
	"example.com/strata/internal/cli/clitest"
	"example.com/strata/internal/command/cat"
	"example.com/strata/internal/kafkatest"
	"example.com/strata/internal/testkit"
)

func TestLoadingAgainNeedsAChoice(t *testing.T) {
	cluster := kafkatest.New(t)
	target := "-ip " + cluster.Address + " -topic " + cluster.Topic("in")
	first, second := testkit.File(t, "a.csv", "k;v\na,b;1\n"), testkit.File(t, "b.csv", "v,k\n2,c\n")
	holds := func(want string) {
		t.Helper()
		if got := clitest.Run(t, cat.Command(), target+" -header").OK(t).Out; got != want {
			t.Errorf("the topic holds %q, want %q", got, want)
		}
	}
	clitest.Run(t, Command(), target, first).OK(t, "Loaded 1 row")
	clitest.Run(t, Command(), target, first).OK(t, "nothing was written")
	clitest.Run(t, Command(), target, second).Refused(t, cli.Failed, "-append", "-replace")
	clitest.Run(t, Command(), target+" -append", second).OK(t)
	holds("k,v\n\"a,b\",1\nc,2\n")
	clitest.Run(t, Command(), target+" -replace", second).OK(t)
	holds("v,k\n2,c\n")
}

func TestWrongUsage(t *testing.T) {
	ip := " -ip " + kafkatest.NewFake(t).Address
	for line, phrase := range map[string]string{
		"a.csv":                           "-topic",
		"-topic t":                        "name the input",
		"a.csv -topic t -append -replace": "not both",
		"a.csv -topic t -compression rar": "rar",
		"a.csv -topic t -replication-factor 70000": "too large",
	} {
		clitest.Run(t, Command(), line+ip).Refused(t, cli.WrongUsage, phrase)
	}
}
