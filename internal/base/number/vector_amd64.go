//go:build !purego

package number

// parseVector converts plain fields of up to 24 bytes, eight at a time. It writes NaN for any
// other field, and for one with a decimal mark unless fractions is set, and reports which kinds it met.
//
//go:noescape
func parseVector(data []byte, spans []Span, out []float64, mark byte, fractions bool) (anyOther, anyEmpty bool)

// parseShort is like parseVector for fields of up to eight bytes, four at a time. It stops before
// four that are not all so short, and returns how many it has done.
//
//go:noescape
func parseShort(data []byte, spans []Span, out []float64, mark byte, fractions bool) (count int, anyOther, anyEmpty bool)
