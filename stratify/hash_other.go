//go:build purego || !amd64

package stratify

var hashAllVector, withinLimitsVector = hashAll, withinLimits
