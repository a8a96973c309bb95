package rows_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"example.com/strata/internal/base/table"
	"example.com/strata/internal/testkit"
	"example.com/strata/rows"
)

// checkFetch holds a random choice of fetched rows to those that the fold saw.
func checkFetch(t *testing.T, random *rand.Rand, files *rows.Files) {
	t.Helper()
	query := rows.Query{Workers: 1 + random.IntN(3)}
	index := table.NewIndex(files, &query)
	want, _, err := collect(files, query, wholeRow)
	testkit.Check(t, err)
	var positions []int64
	for _, row := range random.Perm(len(want))[:len(want)>>random.IntN(9)] {
		positions = append(positions, int64(row))
	}
	got, err := index.Fetch(t.Context(), positions, query)
	testkit.Check(t, err)
	for i, position := range positions {
		if string(got[i]) != want[position] {
			t.Fatalf("row %d is %q, want %q", position, got[i], want[position])
		}
	}
}

func TestFetchGivesTheRowsOfTheFold(t *testing.T) {
	random := rand.New(rand.NewPCG(16, 16))
	forms := [][]string{
		{"k;v", "a;%d", "\"two\r\nlines \"\"q\"\"\";%d", "5\" pipe;%d", strings.Repeat("é", 900) + ";%d", "ragged %d", ";%.0s"},
		{`{"k":"a","v":0}`, `{"v":%d}`, `{"k":"a,\n","v":%d}`, `{"v":%d`, ` %.0s`},
	}
	for trial := range 60 {
		form, end := forms[trial%2], []string{"\n", "\r\n", "\r"}[random.IntN(3-trial%2)]
		var paths []string
		for range 1 + random.IntN(3) {
			lines := []string{form[0]}
			for row := range random.IntN(1500) {
				lines = append(lines, strings.Replace(strings.Replace(form[1+random.IntN(len(form)-1)], "%.0s", "", 1), "%d", fmt.Sprint(row), 1))
			}
			paths = append(paths, testkit.File(t, "in", strings.Join(lines, end)+end[:random.IntN(2)]))
		}
		options := rows.Options{SplitBytes: 50 + random.Int64N(1<<random.IntN(19)), Delimiter: ';', SkipRows: new(0), Rules: rows.Rules{SkipBad: true, MaxBadShare: 1}}
		files, err := rows.Open(t.Context(), paths, options)
		testkit.Check(t, err)
		checkFetch(t, random, files)
		files.Close()
	}
}
