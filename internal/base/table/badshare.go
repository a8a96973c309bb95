package table

import "example.com/strata/internal/base/fault"

// A BadPlace is where a bad row is, and what is wrong with it.
type BadPlace struct {
	Place  Place
	Reason string
}

func earlierBad(a, b *BadPlace) *BadPlace {
	if a == nil || b != nil && b.Place.compare(a.Place) < 0 {
		return b
	}
	return a
}

// checkBadShare refuses an input of which too much was skipped. It is then more likely to be
// misread than dirty, and what is left would pass for the whole.
func checkBadShare(source Source, report *Report, outcomes []*Outcome) error {
	var first *BadPlace
	var badPassing int64
	for _, outcome := range outcomes {
		first, badPassing = earlierBad(first, outcome.FirstBad), badPassing+outcome.BadPassing
	}
	most := source.Schema().Rules.WithDefaults().MaxBadShare
	isTooMany := func(bad, all int64) bool { return bad > 0 && float64(bad)/float64(all) > most }
	bad, all := report.Bad, report.Rows+report.Bad+report.Excluded
	if !isTooMany(bad, all) {
		bad, all = badPassing, report.Rows+badPassing
	}
	if !isTooMany(bad, all) {
		return nil
	}
	return fault.New(fault.MaxBadShare, "%d of %d rows are bad, which is more than %.6g%%. The first is %s: %s",
		bad, all, 100*most, source.Describe(first.Place), first.Reason)
}
