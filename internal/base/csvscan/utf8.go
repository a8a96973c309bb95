package csvscan

import (
	"slices"

	"github.com/segmentio/asm/utf8"
)

// A Validator checks that text is UTF-8. The zero value is ready.
type Validator struct{ squeezed []byte }

// Valid reports whether data is UTF-8. Accents scattered through ASCII make the check branch
// unpredictably, so each run of ASCII is first cut short.
func (v *Validator) Valid(data []byte) bool { return v.valid(data, Kernels[0]) }

func (v *Validator) valid(data []byte, kernel Kernel) bool {
	whole := len(data) / blockSize * blockSize
	v.squeezed = slices.Grow(v.squeezed[:0], len(data)+blockSize)
	count := kernel.squeeze(data[:whole], v.squeezed[:cap(v.squeezed)])
	return utf8.Valid(append(v.squeezed[:count], data[whole:]...))
}
