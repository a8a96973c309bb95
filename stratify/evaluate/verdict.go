package evaluate

import (
	"math"
	"slices"

	"example.com/strata/stats"
)

// EnoughRows is the number of matching sample rows from which a group should have an interval.
const EnoughRows = 30

// A Verdict counts how the intervals of some queries did. Every group of every sample counts once.
type Verdict struct {
	Family
	// Column is what was aggregated; a sum of verdicts keeps it only if they agree.
	Column string
	// Of all Groups, some were Given an interval, and some of those Covered the truth.
	Groups, Given, Covered int
	// FalselyExact counts intervals of no width that were wrong.
	FalselyExact int
	// These are the first three counts for the groups with [EnoughRows].
	Large, LargeGiven, LargeCovered int

	// widths has for each large group its median width, over the width that its errors call for.
	widths []float64
}

// Add counts another verdict's groups too.
func (v *Verdict) Add(other Verdict) {
	if v.Groups == 0 {
		v.Family, v.Column = other.Family, other.Column
	} else if v.Column != other.Column {
		v.Column = ""
	}
	v.Groups += other.Groups
	v.Given += other.Given
	v.Covered += other.Covered
	v.FalselyExact += other.FalselyExact
	v.Large += other.Large
	v.LargeGiven += other.LargeGiven
	v.LargeCovered += other.LargeCovered
	v.widths = append(v.widths, other.widths...)
}

// Coverage is the share of the given intervals that held the truth. Like the other shares, it is
// NaN if there is nothing to count.
func (v *Verdict) Coverage() float64 { return float64(v.Covered) / float64(v.Given) }

// LargeCoverage is [Verdict.Coverage] for the groups with [EnoughRows].
func (v *Verdict) LargeCoverage() float64 { return float64(v.LargeCovered) / float64(v.LargeGiven) }

// Unknown is the share of all groups that got no interval.
func (v *Verdict) Unknown() float64 { return float64(v.Groups-v.Given) / float64(v.Groups) }

// LargeUnknown is the share of the groups with [EnoughRows] that got no interval.
func (v *Verdict) LargeUnknown() float64 { return float64(v.Large-v.LargeGiven) / float64(v.Large) }

// Width says how many times wider the intervals of groups with [EnoughRows] are than the symmetric
// one that holds 95% of that group's errors. It is the median over the groups.
func (v *Verdict) Width() float64 { return quantile(v.widths, 0.5) }

// quantile is the value that another one falls below with that probability.
func quantile(values []float64, probability float64) float64 {
	if len(values) == 0 {
		return math.NaN()
	}
	sorted := slices.Sorted(slices.Values(values))
	rank := int(math.Round(probability * float64(len(sorted)+1)))
	return sorted[min(rank, len(sorted))-1]
}

// ByFamily adds up the verdicts of each family, which must follow each other.
func ByFamily(verdicts []Verdict) (families []Verdict) {
	for _, v := range verdicts {
		if len(families) == 0 || families[len(families)-1].Family != v.Family {
			families = append(families, Verdict{Family: v.Family})
		}
		families[len(families)-1].Add(v)
	}
	return families
}

// A judge follows one query over the trials.
type judge struct {
	Verdict
	large map[int]*record
}

// A record has the errors and the widths of one group.
type record struct{ errors, widths []float64 }

func (j *judge) add(group int, e stats.Estimate, exact truth) {
	j.Groups++
	isLarge := e.Rows >= EnoughRows
	if isLarge {
		j.Large++
	}
	if !e.Known() {
		return
	}
	j.Given++
	rounding := 1e-9 * exact.magnitude
	isCovered := e.Low-rounding <= exact.value && exact.value <= e.High+rounding
	if isCovered {
		j.Covered++
	} else if e.Low == e.High {
		j.FalselyExact++
	}
	if !isLarge {
		return
	}
	j.LargeGiven++
	if isCovered {
		j.LargeCovered++
	}
	if j.large == nil {
		j.large = map[int]*record{}
	}
	if j.large[group] == nil {
		j.large[group] = &record{}
	}
	r := j.large[group]
	r.errors = append(r.errors, max(math.Abs(e.Value-exact.value)-rounding, 0))
	r.widths = append(r.widths, e.High-e.Low)
}

func (j *judge) verdict(q *query, trials int) Verdict {
	v := j.Verdict
	v.Family, v.Column = q.Family, q.subject.name
	for _, r := range j.large {
		// A group that is seldom large, or never off, says nothing of the width that it needs.
		if needed := 2 * quantile(r.errors, stats.Confidence); 2*len(r.errors) > trials && needed > 0 {
			v.widths = append(v.widths, quantile(r.widths, 0.5)/needed)
		}
	}
	return v
}
