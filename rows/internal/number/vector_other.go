//go:build purego || !amd64

package number

func parseVector([]byte, []Span, []float64, byte, bool) bool { panic("no vector kernel") }
