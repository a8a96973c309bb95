package samplefile_test

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"example.com/strata/internal/base/table"
	"example.com/strata/internal/cli/clitest"
	"example.com/strata/internal/command/sample"
	"example.com/strata/internal/testkit"
	"example.com/strata/internal/testkit/typed"
	"example.com/strata/rows"
)

// sparseLines returns rows that each have a key of their own, beside a few that many share.
func sparseLines(random *rand.Rand, count int) string {
	var text strings.Builder
	values := []string{"7", "2.5", "true", `"a,b"`, `"2024-01-01"`, "null"}
	for row := range count {
		shared := random.IntN(len(values))
		fmt.Fprintf(&text, `{"g":"g%d","v":%d,"own%d":%s,"shared%d":%s}`+"\n", row%3, random.IntN(99), row, values[random.IntN(len(values))], shared, values[shared])
	}
	return text.String()
}

func TestSparseJSONGivesTheSameRowsInEveryFormat(t *testing.T) {
	typed.ForSeeds(t, 3, func(t *testing.T, random *rand.Rand) {
		input, dir := testkit.File(t, "in.jsonl", sparseLines(random, 300+random.IntN(300))), t.TempDir()
		var want []string
		for _, name := range []string{"out.csv", "out.jsonl", "out.parquet", "out.arrow"} {
			out := filepath.Join(dir, name)
			clitest.Run(t, sample.Command(), "-keys g -aggr v -M 200 -seed 1 -out", out, input).OK(t)
			files, err := rows.Open(t.Context(), []string{out}, rows.Options{})
			testkit.Check(t, err)
			got, _, err := typed.Collect(t.Context(), files, table.Query{}, typed.WholeRow)
			files.Close()
			testkit.Check(t, err)
			if got = append(got, files.Schema().Columns...); want == nil {
				want = got
			}
			typed.SameLines(t, got, want)
		}
	})
}

func TestSparseOutputGrowsWithTheValues(t *testing.T) {
	const count, mostBytesPerRow = 4000, 400
	input := testkit.File(t, "in.jsonl", sparseLines(rand.New(rand.NewPCG(1, 1)), count))
	for _, name := range []string{"out.jsonl", "out.parquet"} {
		out := filepath.Join(t.TempDir(), name)
		clitest.Run(t, sample.Command(), "-keys g -aggr v -M 100% -out", out, input).OK(t)
		if size := len(testkit.Read(t, out)); size > count*mostBytesPerRow {
			t.Errorf("%s has %d bytes for %d rows", name, size, count)
		}
	}
}
