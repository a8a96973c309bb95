package tables

import (
	"math"
	"strconv"

	"example.com/strata/internal/ui/term"
	"example.com/strata/stats"
)

// noise is the relative error below which rounding is the cause, and not sampling.
const noise = 1e-12

// Denoise returns a relative error, or 0 if rounding alone explains it.
func Denoise(relative float64) float64 {
	if math.Abs(relative) < noise {
		return 0
	}
	return relative
}

// Margin shows the error that 95% of samples stay within, given a relative standard error.
func Margin(relative float64) string { return "±" + term.Percent(stats.Z*Denoise(relative)) }

// MarginInUnits is [Margin] for a standard error in an aggregate's own units.
func MarginInUnits(standardError float64) string {
	margin := stats.Z * standardError
	if margin >= 100 && margin < 1e15 {
		return "±" + term.Count(int64(math.Round(margin)))
	}
	return "±" + strconv.FormatFloat(margin, 'g', 3, 64)
}
