package broker

import (
	"testing"

	"example.com/strata/internal/cli/clitest"
	"example.com/strata/internal/command/cat"
	"example.com/strata/internal/command/csvload"
	"example.com/strata/internal/testkit"
)

func TestTopicsOutliveTheBrokerAndItsDirectoryIsLocked(t *testing.T) {
	dir := t.TempDir()
	first, err := Start("127.0.0.1:0", dir)
	testkit.Check(t, err)
	clitest.Run(t, csvload.Command(), "-topic t -ip "+first.Address(), testkit.File(t, "a.csv", "k,v\na,1\n")).OK(t)
	_, err = Start("127.0.0.1:0", dir)
	testkit.Fails(t, err, "another broker")
	first.Close()
	second, err := Start("127.0.0.1:0", dir)
	testkit.Check(t, err)
	defer second.Close()
	clitest.Run(t, csvload.Command(), "-topic t -append -ip "+second.Address(), testkit.File(t, "b.csv", "k,v\nb,2\n")).OK(t)
	if got := clitest.Run(t, cat.Command(), "t -ip "+second.Address()).OK(t).Out; got != "a,1\nb,2\n" {
		t.Errorf("got %q", got)
	}
}

func TestOnlyLoopback(t *testing.T) {
	_, err := Start("0.0.0.0:0", t.TempDir())
	testkit.Fails(t, err, "loopback")
}
