package sketch

import (
	"encoding/binary"
	"math/bits"

	"github.com/apache/datasketches-go/theta"
)

// A Theta counts distinct items, and supports union, intersection and difference.
type Theta struct {
	lgK uint8
	// Its content is the union of those of these that are not nil.
	added  *theta.QuickSelectUpdateSketch
	merged *theta.Union
	given  *theta.CompactSketch
	buffer [8]byte
}

// Add implements [Set].
func (t *Theta) Add(item Item) {
	if t.added == nil {
		t.added = must(theta.NewQuickSelectUpdateSketch(theta.WithUpdateSketchLgK(t.lgK)))
	}
	if data := item.hashed(&t.buffer); len(data) > 0 {
		_ = t.added.UpdateBytes(data) // its errors only say that the item was seen or is not kept
	}
}

func (t *Theta) absorb(other theta.Sketch) error {
	if t.merged == nil {
		t.merged = must(theta.NewUnion(theta.WithUnionLgK(t.lgK)))
	}
	return t.merged.Update(other)
}

// Merge implements [Sketch].
func (t *Theta) Merge(other Sketch) error {
	same, err := as[*Theta](other)
	if err != nil {
		return err
	}
	return t.absorb(same.compact())
}

// compact keeps the smallest 2^lgK hashes and no more, which makes it independent of order.
func (t *Theta) compact() *theta.CompactSketch {
	if t.given != nil && t.added == nil && t.merged == nil {
		return t.given
	}
	if t.given == nil && t.added != nil && t.merged == nil {
		t.added.Trim()
		return t.added.CompactOrdered()
	}
	if t.given != nil {
		_ = t.absorb(t.given) // a decoded sketch has the right seed
	}
	if t.added == nil {
		t.Add(Item{Bytes: []byte{}})
	}
	_ = t.absorb(t.added)
	t.given, t.added = nil, nil
	return must(t.merged.OrderedResult())
}

// Distinct implements [Set].
func (t *Theta) Distinct() Interval {
	c := t.compact()
	return Interval{c.Estimate(), must(c.LowerBound(deviations)), must(c.UpperBound(deviations))}
}

// Bytes implements [Sketch]. The form is compact and ordered.
func (t *Theta) Bytes() ([]byte, error) { return t.compact().MarshalBinary() }

func fromCompact(c *theta.CompactSketch, err error) (*Theta, error) {
	if err != nil {
		return nil, err
	}
	return &Theta{lgK: lgKFor(c.NumRetained()), given: c}, nil
}

// lgKFor returns a precision that keeps all of a compact sketch, which does not record its own.
func lgKFor(retained uint32) uint8 {
	return uint8(Size{LgK: max(bits.Len32(retained), 12)}.For(KindTheta).LgK)
}

// Intersect returns the sketch of the items in both.
func (t *Theta) Intersect(other *Theta) (*Theta, error) {
	both := theta.NewIntersection()
	for _, operand := range []*Theta{t, other} {
		if err := both.Update(operand.compact()); err != nil {
			return nil, err
		}
	}
	return fromCompact(both.OrderedResult())
}

// Without returns the sketch of the items in t and not in other.
func (t *Theta) Without(other *Theta) (*Theta, error) {
	return fromCompact(theta.ANotB(t.compact(), other.compact(), seed, true))
}

// claimsTooMuch reports a count of entries that the bytes cannot hold, for which the library
// would allocate all the same.
func claimsTooMuch(data []byte) bool {
	const compressedVersion, countAt, hashBytes = 4, 8, 8
	preambleWords := int(data[0])
	if preambleWords < 1 || preambleWords > 3 {
		return true
	}
	if data[1] == compressedVersion {
		count := data[min(8*preambleWords, 16, len(data)):]
		var padded [8]byte
		copy(padded[:], count[:min(int(data[4]), len(count))])
		return binary.LittleEndian.Uint64(padded[:]) > 8*uint64(len(data))
	}
	return preambleWords > 1 && lacksEntries(data, countAt, hashBytes)
}

func decodeTheta(data []byte) (Sketch, error) {
	if claimsTooMuch(data) {
		return nil, errMalformed
	}
	c, err := theta.Decode(data, seed)
	if err != nil {
		return nil, err
	}
	if !hashesFit(c.Theta64(), c.All()) {
		return nil, errMalformed
	}
	return fromCompact(theta.NewCompactSketch(c, true), nil)
}

// hashesFit reports whether all hashes lie below a valid theta.
func hashesFit(limit uint64, hashes func(yield func(uint64) bool)) bool {
	for hash := range hashes {
		if hash == 0 || hash >= limit {
			return false
		}
	}
	return limit > 0 && limit <= theta.MaxTheta
}
