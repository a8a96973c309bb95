//go:build !purego

package shortlist

//go:noescape
func withinLimitsVector(to, from rowList, limits []uint32) (count int)
