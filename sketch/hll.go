package sketch

import (
	"math"
	"slices"

	"github.com/apache/datasketches-go/hll"
)

// An HLL counts distinct items in 2^(LgK−1) bytes, with a standard error of 1.04/√2^LgK.
type HLL struct {
	// fed has a byte for each register, which is quicker; the stored form has four bits.
	fed hll.HllSketch
	// waiting integers are fed together, so that the registers stay in the cache.
	waiting []byte
}

func newHLL(lgK int) (Sketch, error) {
	sketch, err := hll.NewHllSketch(lgK, hll.TgtHllTypeHll8)
	return &HLL{fed: sketch}, err
}

// Add implements [Set].
func (h *HLL) Add(item Item) {
	if item.Bytes != nil {
		_ = h.fed.UpdateSlice(item.Bytes) // only a damaged sketch fails
		return
	}
	var buffer [8]byte
	if h.waiting = append(h.waiting, item.hashed(&buffer)...); len(h.waiting) == waitingBytes {
		h.sketch()
	}
}

// sketch returns the library's sketch, with every item in it.
func (h *HLL) sketch() hll.HllSketch {
	if len(h.waiting) > 0 {
		for item := range slices.Chunk(h.waiting, 8) {
			_ = h.fed.UpdateSlice(item)
		}
		h.waiting = h.waiting[:0]
	}
	return h.fed
}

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
	united, err := unite(h.sketch(), same.sketch(), hll.TgtHllTypeHll8)
	if err == nil {
		h.fed = united
	}
	return err
}

// Distinct implements [Set]. A sketch that was never merged has a running estimate, which
// depends on the order of the items; a union with itself goes by the registers alone.
func (h *HLL) Distinct() Interval {
	s := must(unite(h.sketch(), h.sketch(), hll.TgtHllTypeHll8))
	return Interval{must(s.GetEstimate()), must(s.GetLowerBound(deviations)), must(s.GetUpperBound(deviations))}
}

// Bytes implements [Sketch].
func (h *HLL) Bytes() ([]byte, error) {
	small, err := unite(h.sketch(), h.sketch(), hll.TgtHllTypeHll4)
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
	h := &HLL{fed: sketch}
	if _, err := h.Bytes(); err != nil || math.IsNaN(h.Distinct().High) {
		return nil, errMalformed
	}
	return h, nil
}

// isCutShort reports registers that are missing, which the library would take for zeros, and
// entries that are counted but missing, for which it would allocate.
func isCutShort(data []byte) bool {
	const listMode, setMode, setCountAt = 0, 1, 8
	const registerMode, overflowCountAt, registersAt = 2, 36, 40
	const entryBytes = 4
	switch data[7] & 3 {
	case listMode:
		return false
	case setMode:
		return lacksEntries(data, setCountAt, entryBytes)
	case registerMode:
		bitsEach := [4]int{4, 6, 8, 8}[data[7]>>2&3]
		return len(data) < registersAt+bitsEach<<data[3]/8 || lacksEntries(data, overflowCountAt, entryBytes)
	}
	return true
}
