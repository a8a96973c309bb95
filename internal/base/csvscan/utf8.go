package csvscan

import (
	"slices"

	"github.com/segmentio/asm/utf8"
)

// A Validator checks that text is UTF-8. The zero value is ready.
type Validator struct{ squeezed []byte }

// Valid reports whether data is UTF-8. Accents scattered through ASCII make the check branch
// unpredictably, so where the kernel can, each run of ASCII is first cut to one byte.
func (v *Validator) Valid(data []byte) bool {
	squeeze, whole := Kernels[0].squeeze, len(data)/blockSize*blockSize
	if squeeze == nil {
		return utf8.Valid(data)
	}
	v.squeezed = slices.Grow(v.squeezed[:0], len(data)+blockSize)
	count := squeeze(data[:whole], v.squeezed[:cap(v.squeezed)])
	return utf8.Valid(append(v.squeezed[:count], data[whole:]...))
}
