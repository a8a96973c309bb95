package stats_test

import (
	"testing"

	"example.com/strata/internal/cli/clitest"
	"example.com/strata/internal/command/stats"
	"example.com/strata/internal/testkit"
)

func TestStats(t *testing.T) {
	path := testkit.File(t, "in.csv", "Report\n\nk;price, net\nb;1,5\nGràcia;\nb;2,5\nB;4\n\n\x1b[2J;1\n")
	got := clitest.Run(t, stats.Command(), "-keys K", path, "-aggr", "price, net").OK(t, "delimiter ';', header on line 3", "1 blank row", "decimal mark ','", "1 missing value", `"B" and "b"`)
	if want := "k        N  mean  stddev    γi\n\\x1b[2J  1     1       0     0\nB        1     4       0     0\nGràcia   1     -       -     0\nb        2     2     0.5  0.25\n"; got.Out != want {
		t.Errorf("got\n%s", got.Out)
	}
	testkit.Contains(t, clitest.Run(t, stats.Command(), "-json -keys k -fold-keys -csv-path", path, "-aggr", `"price, net:4"`).OK(t).Out,
		`{"key":{"k":"b"},"count":3,"aggr":{"price, net":{"count":3,"mean":2.6666666666666665,"stddev":1.0274023338281628}},"gamma_i":0.7705517503711221,"gamma":0.7705517503711221}`)
}
