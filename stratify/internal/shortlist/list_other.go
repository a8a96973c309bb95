//go:build purego || !amd64

package shortlist

var withinLimitsVector = withinLimits
