package stats

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"example.com/strata/internal/large"
)

// MaxBands is the most bands that a stratum has.
const MaxBands = 256

// maxCells caps the bands of all strata together, and with them the memory of pass 1.
const maxCells = 1 << 18

// BandLimit returns K, the number of bands that each of so many strata may have. It falls in
// steps, so that counters are seldom rebuilt as strata appear.
func BandLimit(strata int) int {
	limit := min(maxCells/max(strata, 1), MaxBands)
	if limit < 4 {
		return 1 // two or three bands would hardly part more than the signs
	}
	drop := bits.Len(uint(limit)) - 2
	return limit >> drop << drop
}

// orderKey maps floats to integers in the same order. Both zeros have one key.
func orderKey(x float64) uint64 {
	raw := math.Float64bits(x + 0)
	return raw ^ (uint64(int64(raw)>>63) | 1<<63)
}

func fromOrderKey(key uint64) float64 {
	return math.Float64frombits(key ^ (uint64(int64(^key)>>63) | 1<<63))
}

// MissingBand is the band of a missing value, which sorts after all others.
const MissingBand = math.MaxUint64

// BandOf returns the band of x: its sign, exponent and mantissa, less the last shift bits.
func BandOf(x float64, shift uint8) uint64 {
	band := orderKey(x) >> shift
	if x != x {
		band = MissingBand
	}
	return band
}

// bandSlot spreads bands over a table of 2^(64−slotShift) slots. Neighbouring bands, which are
// the common case, hardly ever collide.
func bandSlot(band uint64, slotShift uint8) uint64 { return band * 0x9e3779b97f4a7c15 >> slotShift }

// A Band is a range of values and how many fall into it.
type Band struct {
	ID    uint64
	Count int64
}

// Bands is a histogram of a stratum's values, in their order.
type Bands struct {
	Shift uint8
	List  []Band
}

// A BandCounter counts values in the finest bands of which it needs no more than a limit.
// The zero value is empty.
type BandCounter struct {
	slots     []Band
	used      int32
	shift     uint8
	slotShift uint8
}

// AddBands counts each values[i] in counters[groups[i]], and ignores NaN. The limit may fall
// from one call to the next, but never rise.
func AddBands(counters []BandCounter, groups []int32, values []float64, limit int) {
	// Short loops without unpredictable branches let cache misses overlap: find each value's
	// home slot, count it there if that is its band, and only then see to the others.
	var homes [256]*Band
	var ids [256]uint64
	var others [256]uint8
	for len(values) > 0 {
		count := min(len(values), len(homes))
		findHomes(counters, groups[:count], values[:count], &homes, &ids)
		for _, i := range others[:countAtHome(homes[:count], &ids, &others)] {
			if c, x := &counters[groups[i]], values[i]; x == x {
				c.add(Band{BandOf(x, c.shift), 1}, limit)
			}
		}
		groups, values = groups[count:], values[count:]
	}
}

//go:noinline
func findHomes(counters []BandCounter, groups []int32, values []float64, homes *[256]*Band, ids *[256]uint64) {
	for i, x := range values[:len(groups)] {
		c := &counters[groups[i]]
		if len(c.slots) == 0 {
			c.rebuild(nil, 8)
		}
		id := BandOf(x, c.shift&63)
		homes[uint8(i)], ids[uint8(i)] = &c.slots[bandSlot(id, c.slotShift&63)], id
	}
}

//go:noinline
func countAtHome(homes []*Band, ids *[256]uint64, others *[256]uint8) (missed int) {
	var hits [256]int64
	for i, home := range homes {
		// An unused slot has the ID 0 too, so that band is left to the caller.
		id, hit := ids[uint8(i)], int64(0)
		if home.ID == id {
			hit = 1
		}
		if id == 0 {
			hit = 0
		}
		hits[uint8(i)] = hit
	}
	for i, home := range homes {
		home.Count += hits[uint8(i)]
		others[uint8(missed)] = uint8(i)
		missed += 1 - int(hits[uint8(i)])
	}
	return missed
}

func (c *BandCounter) add(band Band, limit int) {
	if len(c.slots) == 0 {
		c.rebuild(nil, 8)
	}
	if !c.put(band) {
		return
	}
	// Some slack over the limit saves coarsening bit by bit. The final result is the same.
	if int(c.used) > limit+limit/3 {
		c.coarsen(limit)
	} else if 2*int(c.used) > len(c.slots) {
		var buffer [2 * MaxBands]Band
		c.rebuild(c.appendBands(buffer[:0]), max(2*len(c.slots), min(8*len(c.slots), fullSize(limit))))
	}
}

// put adds to a band's count, and reports whether the band is new.
func (c *BandCounter) put(band Band) bool {
	for at := bandSlot(band.ID, c.slotShift); ; at++ {
		switch s := &c.slots[at&uint64(len(c.slots)-1)]; {
		case s.Count == 0:
			*s = band
			c.used++
			return true
		case s.ID == band.ID:
			s.Count += band.Count
			return false
		}
	}
}

func (c *BandCounter) appendBands(list []Band) []Band {
	for _, s := range c.slots {
		if s.Count > 0 {
			list = append(list, s)
		}
	}
	return list
}

func (c *BandCounter) rebuild(list []Band, size int) {
	if size == len(c.slots) {
		clear(c.slots)
	} else {
		c.slots = large.Make[Band](size)
	}
	c.used, c.slotShift = 0, uint8(64-bits.TrailingZeros(uint(size)))
	for _, band := range list {
		c.put(band)
	}
}

// coarsen drops the fewest bits that leave at most limit bands, or two if limit is one.
func (c *BandCounter) coarsen(limit int) {
	var buffer [2 * MaxBands]uint64
	ids := buffer[:0]
	for _, s := range c.slots {
		if s.Count > 0 {
			ids = append(ids, s.ID)
		}
	}
	slices.Sort(ids)
	// Two neighbours merge once their highest differing bit is dropped.
	var mergedAt [65]int
	for i := 1; i < len(ids); i++ {
		mergedAt[bits.Len64(ids[i-1]^ids[i])]++
	}
	drop := uint8(0)
	for count := len(ids); count > max(limit, 2); count -= mergedAt[drop] {
		drop++
	}
	c.drop(drop, min(len(c.slots), fullSize(limit)))
}

// fullSize is the most slots that a counter needs.
func fullSize(limit int) int { return max(8, 1<<bits.Len(uint(2*(limit+limit/3)-1))) }

func (c *BandCounter) drop(count uint8, size int) {
	var buffer [2 * MaxBands]Band
	list := c.appendBands(buffer[:0])
	for i := range list {
		list[i].ID >>= count
	}
	c.shift += count
	c.rebuild(list, size)
}

// Merge adds all that other has counted.
func (c *BandCounter) Merge(other *BandCounter, limit int) {
	if other.shift > c.shift {
		c.drop(other.shift-c.shift, max(len(c.slots), 8))
	}
	for _, s := range other.slots {
		if s.Count > 0 {
			c.add(Band{s.ID >> (c.shift - other.shift), s.Count}, limit)
		}
	}
}

// Bands returns the finest histogram with at most limit bands, or nil if that is one band.
func (c *BandCounter) Bands(limit int) *Bands {
	if int(c.used) > limit && limit > 1 {
		c.coarsen(limit)
	}
	if c.used < 2 || limit < 2 {
		return nil
	}
	list := c.appendBands(make([]Band, 0, c.used))
	slices.SortFunc(list, func(a, b Band) int { return cmp.Compare(a.ID, b.ID) })
	return &Bands{c.shift, list}
}
