package sums

import (
	"cmp"
	"math"
	"slices"
)

const (
	// levels is how deep subtotals nest, with the grand total.
	levels = 4
	// mostReadings bounds the work for each row.
	mostReadings = 10
)

// A reading is one way to tell the rows so far into data and totals.
type reading struct {
	// The data since the last total of level k or above is what was seen, less before[k].
	before [levels]tally
	// totals is the tally of the rows that are taken for totals, and last the latest of them.
	totals tally
	last   *link
	// hasLead says that the very first row is taken for the grand total, which the end will show.
	hasLead bool
	logOdds float64
}

type link struct {
	row Row
	// seen counts the rows up to this one, and terms those that it adds up.
	seen, terms float64
	earlier     *link
}

// A Finder takes a column's values in order, and finds totals that follow their rows. One grand
// total may also come first. Its memory grows only with the totals. The zero value is ready.
type Finder struct {
	seen        tally
	step        grid
	lead        Row
	leadIsNamed bool
	series      series
	// The first two readings have no totals, with and without the lead, and are never dropped.
	readings, forks []reading
}

// Add takes the next value. It calls isNamed, which tells whether the row has a word such as
// "total", only if that matters.
func (f *Finder) Add(row Row, isNamed func() bool) {
	own := tallyOf(row)
	f.step.add(row.Value)
	if f.readings == nil {
		f.lead, f.leadIsNamed = row, isNamed()
		f.readings = []reading{{}, {before: [levels]tally{own, own, own, own}, totals: own, hasLead: true}}
	}
	unit := f.step.unit(f.seen.size)
	for i := range f.readings {
		r, shorter := &f.readings[i], 0.0
		for level := range levels {
			before := &r.before[level]
			rows := f.seen.rows - before.rows
			if rows > shorter && isNear(row.Value, f.seen.sum-before.sum, f.seen.terms-before.terms, unit) {
				f.fork(r, level, row, unit, isNamed())
			}
			if shorter = rows; r.last == nil {
				break
			}
		}
	}
	f.seen = f.seen.plus(own)
	f.series.add(row.Value)
	if len(f.forks) > 0 {
		f.keepLikeliest()
	}
}

// fork adds the reading in which a row is a total of some level.
func (f *Finder) fork(r *reading, level int, row Row, unit float64, isNamed bool) {
	own, run := tallyOf(row), f.seen.minus(r.before[level])
	m := marks{row.HasGap && f.seen.gaps == r.totals.gaps, isNamed}
	chance := odds(row.Value, run, unit, m)
	if run.cancels() && run.rows < f.seen.rows-r.totals.rows {
		chance /= run.terms // A sum that wanders can meet a value at any row.
	}
	repeatsTotal := r.last != nil && r.last.seen == f.seen.rows && r.last.terms == run.terms
	if repeatsTotal {
		chance = min(chance, m.repeatOdds())
	}
	next := *r
	next.totals, next.logOdds = r.totals.plus(own), r.logOdds+math.Log(chance)
	next.last = &link{row, f.seen.rows + 1, run.terms, r.last}
	for k := range levels {
		if k <= level {
			next.before[k] = f.seen.plus(own)
		} else {
			next.before[k] = r.before[k].plus(own)
		}
	}
	f.forks = append(f.forks, next)
}

// margin is by how much the odds exceed those needed, as a logarithm.
func (r *reading) margin(seen tally) float64 {
	return r.logOdds - oddsNeeded(int(r.totals.rows), seen.terms-r.totals.terms)
}

// keepLikeliest takes in the best fork with a lead and the best without, since all forks of one row
// go on alike.
func (f *Finder) keepLikeliest() {
	worth := func(r *reading) float64 { return r.logOdds - r.totals.rows*math.Log(2*repeatOdds) }
	likelier := func(a, b reading) int { return cmp.Compare(worth(&b), worth(&a)) }
	slices.SortStableFunc(f.forks, likelier)
	fresh := make([]reading, 0, 2)
	for _, fork := range f.forks {
		if len(fresh) == 0 || len(fresh) == 1 && fork.hasLead != fresh[0].hasLead {
			fresh = append(fresh, fork)
		}
	}
	slices.SortStableFunc(f.readings[2:], likelier)
	f.readings = append(f.readings[:min(len(f.readings), mostReadings-len(fresh))], fresh...)
	f.forks = f.forks[:0]
}

// A Finding is the likeliest totals of a column.
type Finding struct {
	// Rows are in the order of the file.
	Rows []Row
	// LogOdds is the logarithm of the odds against chance. Margin is what is left of it beyond what
	// a finding needs, and is negative for one that chance explains.
	LogOdds, Margin float64
}

// Result returns nil unless some reading accounts for all values.
func (f *Finder) Result() *Finding {
	if 2*slices.Max(f.series.counts[:]) > f.seen.rows {
		return nil
	}
	var best *reading
	for _, r := range f.readings {
		isClosed := r.last != nil && r.last.seen == f.seen.rows
		if r.hasLead {
			isClosed = (isClosed || r.last == nil) && f.confirmLead(&r)
		}
		if isClosed && (best == nil || r.margin(f.seen) > best.margin(f.seen)) {
			best = &r
		}
	}
	if best == nil {
		return nil
	}
	found := &Finding{LogOdds: best.logOdds, Margin: best.margin(f.seen)}
	if best.hasLead {
		found.Rows = append(found.Rows, f.lead)
	}
	for total := best.last; total != nil; total = total.earlier {
		found.Rows = append(found.Rows, total.row)
	}
	slices.SortFunc(found.Rows, func(a, b Row) int { return cmp.Compare(a.Begin, b.Begin) })
	return found
}

// confirmLead reports whether the first row is the sum of the data, and counts its odds in.
func (f *Finder) confirmLead(r *reading) bool {
	data, unit := f.seen.minus(r.totals), f.step.unit(f.seen.size)
	if data.rows == 0 || !isNear(f.lead.Value, data.sum, data.terms, unit) {
		return false
	}
	r.logOdds += math.Log(odds(f.lead.Value, data, unit, marks{f.lead.HasGap && data.gaps == 0, f.leadIsNamed}))
	return true
}

// A series counts the values that follow from the two before by doubling, by halving, or as
// Fibonacci's numbers do in either direction. Sums abound in those, and mean nothing.
type series struct {
	last, beforeLast float64
	counts           [4]float64
}

func (s *series) add(value float64) {
	for rule, next := range [...]float64{2 * s.last, s.last / 2, s.beforeLast + s.last, s.beforeLast - s.last} {
		if value == next && value != 0 && s.last != 0 && s.beforeLast != 0 {
			s.counts[rule]++
		}
	}
	s.last, s.beforeLast = value, s.last
}
