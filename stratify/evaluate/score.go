package evaluate

import (
	"math"

	"example.com/strata/stats"
)

// A Score is how repeated samples did on one aggregate, over the groups of all groupings.
// Errors are those of a group's average, relative to its mean |x|.
type Score struct {
	// MeanError is the mean absolute error, and WorstError the mean of each sample's worst.
	MeanError, WorstError float64
	// Missed is the share of groups of which a sample had no value. They have no error.
	Missed float64
	// Coverage is the share of intervals that held the true average, and Width how many times
	// wider they were than 95% coverage needs. Both are NaN if there was no interval to judge.
	Coverage, Width float64
}

// reachSteps is the resolution at which an error is compared with its interval.
const reachSteps = 200

type scorer struct {
	errors, worst          float64
	groups, missed, judged int
	// reaches counts intervals by how far the truth lay toward their end, in steps.
	reaches [5 * reachSteps]int
}

// add returns the estimate's error.
func (s *scorer) add(e stats.Estimate, truth stats.Summary) float64 {
	s.groups++
	if e.Rows == 0 {
		s.missed++
		return 0
	}
	gap := truth.Mean - e.Value
	if math.Abs(gap) <= 1e-12*truth.MeanAbs {
		gap = 0
	}
	// An exact answer with no interval around it says nothing of the intervals.
	if e.Known() && (gap != 0 || e.High > e.Low) {
		reach := max(gap/(e.High-e.Value), -gap/(e.Value-e.Low))
		s.reaches[int(min(reach*reachSteps, float64(len(s.reaches)-1)))]++
		s.judged++
	}
	if gap == 0 {
		return 0
	}
	s.errors += math.Abs(gap) / truth.MeanAbs
	return math.Abs(gap) / truth.MeanAbs
}

func (s *scorer) result(trials int) Score {
	score := Score{s.errors / float64(s.groups-s.missed), s.worst / float64(trials), float64(s.missed) / float64(s.groups), math.NaN(), math.NaN()}
	within := 0
	for step, count := range s.reaches {
		within += count
		if share := float64(within) / float64(s.judged); step == reachSteps-1 {
			score.Coverage = share
		}
		if math.IsNaN(score.Width) && s.judged > 0 && float64(within) >= stats.Confidence*float64(s.judged) {
			score.Width = reachSteps / float64(step+1)
		}
	}
	return score
}
