//go:build purego || !amd64

package bands

func countAtHomeVector([]Counter, []int32, []float64, []uint64, *[countedAtOnce]uint16) int {
	panic("no vector kernel")
}
