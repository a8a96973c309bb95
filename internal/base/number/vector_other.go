//go:build purego || !amd64

package number

func parseVector([]byte, []Span, []float64, byte, bool) (_, _ bool) { panic("no vector kernel") }

func parseShort([]byte, []Span, []float64, byte, bool) (_ int, _, _ bool) { panic("no vector kernel") }
