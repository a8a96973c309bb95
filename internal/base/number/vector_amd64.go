//go:build !purego

package number

// parseVector converts plain fields of up to 24 bytes, eight at a time. It writes NaN for any
// other field, and for one with a decimal mark unless fractions is set, and reports which kinds it met.
//
//go:noescape
func parseVector(data []byte, spans []Span, out []float64, mark byte, fractions bool) (anyOther, anyEmpty bool)
