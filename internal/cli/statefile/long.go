package statefile

import (
	"fmt"
	"math"

	"example.com/strata/internal/base/encode"
	"example.com/strata/internal/base/fault"
	"example.com/strata/internal/base/table"
	"example.com/strata/internal/cli"
	"example.com/strata/rows"
	"example.com/strata/stratify"
)

// readLong adds a content that is too long for memory, piece by piece.
func (u *Update) readLong(long pending) (err error) {
	var all rows.Report
	var description string
	var totals []total
	isCSV, pieces := false, 0
	err = long.EachPiece(u.Job.Ctx(), u.Options, u.open, func(piece *rows.Files) error {
		defer piece.Close()
		added, err := u.Add(stratify.Input{Source: piece, Name: fmt.Sprint(long.input.head(), " piece ", pieces), Continues: pieces > 0})
		if err != nil {
			return err
		}
		all.Add(&added.Report)
		totals = addTotals(totals, added)
		description, isCSV = cli.DescribeFiles(piece), piece.Schema().Format == table.CSV
		pieces++
		return nil
	})
	if err != nil {
		return err
	}
	keepsTotals := u.Options.Totals != "" || u.Options.SkipFooter != nil
	for j, t := range totals {
		if isCSV && !keepsTotals && t.holdsItself() {
			return fault.New(fault.Totals, "%s: a row has %s in column %q, which is the total of the others", long.Label(), encode.Float(nil, t.extreme, 64), u.File.Spec.Aggregates[j].Column)
		}
	}
	u.Job.NoteRead("Added", "of "+description, &all)
	long.input.Digest, err = long.Digest(u.Job.Ctx())
	return err
}

// A total describes one aggregate over all pieces, none of which can see a row that adds up the others.
type total struct{ sum, squares, extreme float64 }

func addTotals(totals []total, added *stratify.Added) []total {
	for c := range added.Strata {
		for j := range added.Aggregates {
			if j == len(totals) {
				totals = append(totals, total{})
			}
			t, values := &totals[j], added.Strata[c].Aggregate(j)
			t.sum += values.Sum
			t.squares += float64(values.Count) * (values.StdDev*values.StdDev + values.Mean*values.Mean)
			for _, x := range []float64{values.Min, values.Max} {
				if math.Abs(x) > math.Abs(t.extreme) {
					t.extreme = x
				}
			}
		}
	}
	return totals
}

// holdsItself reports that one value towers over the others, and that they add up to it once or,
// with subtotals, a few times.
func (t total) holdsItself() bool {
	const rounding, mostLevels = 1e-6, 4
	times := t.sum / t.extreme
	levels := math.Round(times)
	return t.extreme*t.extreme > t.squares/2*(1+rounding) && levels >= 2 && levels <= mostLevels && math.Abs(times-levels) < rounding
}
