package lines_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"example.com/strata/internal/base/lines"
	"example.com/strata/internal/base/table"
	"example.com/strata/internal/testkit"
	"example.com/strata/rows/csv"
	"example.com/strata/rows/files"
)

// A seen lists each row with its position and its place.
type seen struct {
	rows      []string
	positions []int64
	places    []table.Place
}

func (s *seen) Add(batch *table.Batch) error {
	s.positions = append(s.positions, batch.Positions()...)
	for row := range int(batch.NumRows()) {
		s.rows, s.places = append(s.rows, string(batch.AppendRow(nil, row))), append(s.places, batch.Place(row))
	}
	return nil
}

// numberedFile has rows that each say on which line they are, and returns those that are not omitted.
func numberedFile(random *rand.Rand) (text string, omit []table.LineRange, kept []string, blank int64) {
	count := 2 + random.Int64N(2<<random.IntN(15))
	for range random.IntN(4) {
		first := 3 + random.Int64N(count)
		omit = append(omit, table.LineRange{First: first, Last: min(first+random.Int64N(9), count+2)})
	}
	var file strings.Builder
	end := []string{"\n", "\r\n", "\r"}[random.IntN(3)]
	file.WriteString([]string{"", "\ufeff"}[random.IntN(2)] + "place,note" + end)
	for line := int64(2); line <= count+2; line++ {
		row := fmt.Sprintf("line %d,%s", line, strings.Repeat("é", random.IntN(9)))
		switch {
		case slices.ContainsFunc(omit, func(r table.LineRange) bool { return r.First <= line && line <= r.Last }):
			row = "\"not \xff even a row"
		case line > 2 && random.IntN(20) == 0:
			row, blank = "", blank+1
		default:
			kept = append(kept, row)
		}
		file.WriteString(row + end)
	}
	return file.String(), omit, kept, blank
}

func TestRowsKeepTheirLinesAndCanBeFetchedHoweverTheFileIsSplit(t *testing.T) {
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 1))
		text, omit, want, blank := numberedFile(random)
		fingerprints := map[uint64]bool{}
		for _, split := range []int64{0, 1 + int64(len(text))/(1+random.Int64N(50))} {
			source, err := files.Read(t.Context(), strings.NewReader(text), table.Options{SkipLines: omit, SplitBytes: split}, csv.Open)
			testkit.Check(t, err)
			query := table.Query{Workers: 1}
			index := table.NewIndex(source, &query)
			states, report, err := table.Fold(t.Context(), source, query, func() *seen { return &seen{} })
			testkit.Check(t, err)
			got := states[0]
			if fingerprints[report.Fingerprint] = true; !slices.Equal(got.rows, want) || report.Blank != blank || len(fingerprints) > 1 {
				t.Fatalf("seed %d, splits of %d: %+v, want %d rows and %d blank ones", seed, split, report, len(want), blank)
			}
			row := random.IntN(len(want))
			fetched, err := index.Fetch(t.Context(), got.positions[row:][:1], query)
			testkit.Check(t, err)
			line, _, _ := strings.Cut(want[row], ",")
			if place := source.Describe(got.places[row]); string(fetched[0]) != want[row] || !strings.HasSuffix(place, line) {
				t.Errorf("seed %d: %q is fetched as %q, from %s", seed, want[row], fetched[0], place)
			}
			source.Close()
		}
	}
}

func TestCheckUTF8FindsTheFirstBadByte(t *testing.T) {
	if _, err := lines.CheckUTF8([]byte("é\ufffd€")); err != nil {
		t.Errorf("got %v", err)
	}
	at, err := lines.CheckUTF8([]byte("é\xe9\xff"))
	if testkit.Fails(t, err, "not UTF-8", "-encoding"); at != 2 {
		t.Errorf("at %d", at)
	}
}
