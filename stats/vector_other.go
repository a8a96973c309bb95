//go:build purego || !amd64

package stats

var addHomeVector = addHome

func countAtHomeVector([]BandCounter, []int32, []float64, []uint64, *[countedAtOnce]uint16) int {
	panic("no vector kernel")
}
