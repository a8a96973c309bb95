//go:build cgo

package sql

import (
	"testing"

	"example.com/strata/internal/cli"
	"example.com/strata/internal/cli/clitest"
	"example.com/strata/internal/testkit"
)

func TestSketchesNeitherWrapAroundNorUnderflow(t *testing.T) {
	ask := func(text string) testkit.Result { return clitest.Run(t, Command(), "-format csv", text) }
	ask("SELECT tuple_sketch_int64(1, 9000000000000000000, 12) FROM range(2)").Refused(t, cli.Failed, "64-bit sum")
	// The ids that are kept add up to less than 2^63, but not once they are weighted.
	const many = "(tuple_sketch_int64(range, 100000000000000, 12)) AS x FROM range(200000)"
	ask("SELECT tuple_sketch_extract_sum"+many).Refused(t, cli.Failed, "too large for a BIGINT")
	ask("SELECT tuple_sketch_extract_summary"+many).Refused(t, cli.Failed, "too large for a BIGINT")
	testkit.Contains(t, ask("SELECT tuple_sketch_extract_avg"+many).OK(t).Out, "x\n100000000000000\n")
	testkit.Contains(t, ask("SELECT kll_sketch_quantile(kll_sketch_float64(range * 1e-60, 200), 0.5) = 2e-60 AS x FROM range(1, 4)").OK(t).Out, "x\ntrue\n")
}
