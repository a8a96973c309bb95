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
	most, all := source.Schema().Rules.WithDefaults().MaxBadShare, report.Rows+report.Bad
	if report.Bad == 0 || float64(report.Bad)/float64(all) <= most {
		return nil
	}
	var first *BadPlace
	for _, outcome := range outcomes {
		first = earlierBad(first, outcome.FirstBad)
	}
	return fault.New(fault.MaxBadShare, "%d of %d rows are bad, which is more than %.6g%%. The first is %s: %s",
		report.Bad, all, 100*most, source.Describe(first.Place), first.Reason)
}
