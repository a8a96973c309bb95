package sketch

import (
	"math"

	"github.com/apache/datasketches-go/hll"
)

// An HLL counts distinct items in 2^(LgK−1) bytes, with a standard error of 1.04/√2^LgK.
type HLL struct {
	// sketch has a byte for each register, which is quicker; the stored form has four bits.
	sketch hll.HllSketch
	buffer [8]byte
}

func newHLL(lgK int) (Sketch, error) {
	sketch, err := hll.NewHllSketch(lgK, hll.TgtHllTypeHll8)
	return &HLL{sketch: sketch}, err
}

// Add implements [Set].
func (h *HLL) Add(item Item) { _ = h.sketch.UpdateSlice(item.hashed(&h.buffer)) } // only a damaged sketch fails

func unite(a, b hll.HllSketch, kind hll.TgtHllType) (hll.HllSketch, error) {
	union, err := hll.NewUnion(a.GetLgConfigK())
	for _, operand := range []hll.HllSketch{a, b} {
		if err == nil {
			err = union.UpdateSketch(operand)
		}
	}
	if err != nil {
		return nil, err
	}
	return union.GetResult(kind)
}

// Merge implements [Sketch].
func (h *HLL) Merge(other Sketch) error {
	same, err := as[*HLL](other)
	if err != nil {
		return err
	}
	united, err := unite(h.sketch, same.sketch, hll.TgtHllTypeHll8)
	if err == nil {
		h.sketch = united
	}
	return err
}

// Distinct implements [Set]. A sketch that was never merged has a running estimate, which
// depends on the order of the items; a union with itself goes by the registers alone.
func (h *HLL) Distinct() Interval {
	s := must(unite(h.sketch, h.sketch, hll.TgtHllTypeHll8))
	return Interval{must(s.GetEstimate()), must(s.GetLowerBound(deviations)), must(s.GetUpperBound(deviations))}
}

// Bytes implements [Sketch].
func (h *HLL) Bytes() ([]byte, error) {
	small, err := unite(h.sketch, h.sketch, hll.TgtHllTypeHll4)
	if err != nil {
		return nil, err
	}
	return small.ToCompactSlice()
}

func decodeHLL(data []byte) (Sketch, error) {
	// The library allocates by these two sizes before it checks them.
	if lgK, lgArray := data[3], data[4]; lgK > 21 || lgArray > 21 || isCutShort(data) {
		return nil, errMalformed
	}
	sketch, err := hll.NewHllSketchFromSlice(data, true)
	if err != nil {
		return nil, err
	}
	if sketch, err = unite(sketch, sketch, hll.TgtHllTypeHll8); err != nil {
		return nil, err
	}
	h := &HLL{sketch: sketch}
	if _, err := h.Bytes(); err != nil || math.IsNaN(h.Distinct().High) {
		return nil, errMalformed
	}
	return h, nil
}

// isCutShort reports registers that are missing, which the library would take for zeros.
func isCutShort(data []byte) bool {
	const registerMode, registersAt = 2, 40
	bitsEach := [4]int{4, 6, 8, 8}[data[7]>>2&3]
	return data[7]&3 == registerMode && len(data) < registersAt+bitsEach<<data[3]/8
}
