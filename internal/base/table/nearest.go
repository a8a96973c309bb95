package table

import (
	"strings"

	"github.com/xrash/smetrics"
)

// nearest returns the name that was likely meant, or "" if none is near.
func nearest(name string, names []string) string {
	const leastLikeness, shortestPart = 0.85, 3
	best, bestScore := "", 0.0
	for _, candidate := range names {
		short, long := strings.ToLower(name), strings.ToLower(candidate)
		if len(short) > len(long) {
			short, long = long, short
		}
		score := smetrics.JaroWinkler(short, long, 0.7, 4)
		isPart := len(short) >= shortestPart && strings.Contains(long, short)
		isAbbreviation := name != "" && strings.HasPrefix(strings.ToLower(candidate), strings.ToLower(name))
		if (score >= leastLikeness || isPart || isAbbreviation) && (best == "" || score > bestScore) {
			best, bestScore = candidate, score
		}
	}
	return best
}
