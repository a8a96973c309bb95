package stats

import (
	"cmp"
	"math/bits"
	"slices"
	"sync"

	"example.com/strata/internal/base/large"
	"example.com/strata/internal/base/vector"
)

// A BandCounter counts values in the finest bands of which it needs no more than a limit.
// The zero value is empty.
type BandCounter struct {
	slots []bandSlot
	used  int32
	shift uint8
	// Until it is hashed, slots is a plain list of values. Most would otherwise be hashed at full
	// precision only to be moved as soon as there are enough to tell how coarse the bands are.
	hashed bool
}

// KeptTickets is how many of a band's lowest tickets its counter remembers.
const KeptTickets = 2

// A bandSlot fills half a cache line. A band's home is a pair of them.
type bandSlot struct {
	tag   uint64
	count int64
	// The tickets are complemented, so that zero means none.
	notLowest, notSecond uint64
}

// tagOf keeps zero free for an empty slot: the ID that it stands for is that of a NaN.
func tagOf(band uint64) uint64 { return band + tagOffset }

const (
	tagOffset  = 2
	missingTag = tagOffset - 1
	// golden spreads tags over a table. Neighbouring bands, the common case, hardly ever collide.
	golden   = 0x9e3779b97f4a7c15
	minSlots = 8
)

func (s *bandSlot) isBand() bool { return s.tag > missingTag }

func (s *bandSlot) band() Band { return Band{s.tag - tagOffset, s.count} }

func (s bandSlot) coarser(drop uint8) bandSlot {
	if s.isBand() {
		s.tag = tagOf(s.band().ID >> drop)
	}
	return s
}

func (s *bandSlot) absorb(other bandSlot) {
	s.count += other.count
	s.notSecond = max(min(s.notLowest, other.notLowest), s.notSecond, other.notSecond)
	s.notLowest = max(s.notLowest, other.notLowest)
}

// countedAtOnce bounds the list of values that are not at home.
const countedAtOnce = 1024

var noTickets [countedAtOnce]uint64

// AddBands counts each values[i] in counters[groups[i]]. Tickets, which may be nil, has a number
// for each, for [BandCounter.LowestTickets]. The limit may fall from one call to the next, but never rise.
func AddBands(counters []BandCounter, groups []int32, values []float64, tickets []uint64, limit int) {
	var others [countedAtOnce]uint16
	for from := 0; from < len(values); from += countedAtOnce {
		values := values[from:min(from+countedAtOnce, len(values))]
		groups, own := groups[from:][:len(values)], noTickets[:len(values)]
		if tickets != nil {
			own = tickets[from:][:len(values)]
		}
		var missed int
		if vector.Enabled {
			missed = countAtHomeVector(counters, groups, values, own, &others)
		} else {
			missed = countAtHome(counters, groups, values, own, &others)
		}
		for _, i := range others[:missed] {
			c := &counters[groups[i]]
			c.add(bandSlot{tagOf(BandOf(values[i], c.shift)), 1, ^own[i], 0}, limit)
		}
	}
}

// countAtHome counts the values whose band is in its home pair, and lists the others. Finding
// many pairs before it touches any lets the cache misses overlap.
func countAtHome(counters []BandCounter, groups []int32, values []float64, tickets []uint64, others *[countedAtOnce]uint16) (missed int) {
	var nowhere [2]bandSlot
	var homes [256]*[2]bandSlot
	var tags [len(homes)]uint64
	var sides [len(homes)]uint8
	for from := 0; from < len(values); from += len(homes) {
		values := values[from:min(from+len(homes), len(values))]
		for i, x := range values {
			c := &counters[groups[from+i]]
			tag, home := tagOf(BandOf(x, c.shift&63)), &nowhere
			if len(c.slots) > 0 {
				home = (*[2]bandSlot)(c.slots[c.home(tag):])
			}
			homes[i], tags[i] = home, tag
		}
		for i, home := range homes[:len(values)] {
			var side uint8
			if home[0].tag != tags[i] {
				side = 1
			}
			sides[i] = side
		}
		for i, home := range homes[:len(values)] {
			if s := &home[sides[i]&1]; s.tag == tags[i] {
				s.absorb(bandSlot{count: 1, notLowest: ^tickets[from+i]})
			} else {
				others[missed] = uint16(from + i)
				missed++
			}
		}
	}
	return missed
}

func (c *BandCounter) home(tag uint64) int {
	pair, _ := bits.Mul64(tag*golden, uint64(len(c.slots)/2))
	return 2 * int(pair)
}

// passes returns 1 if a search for tag has to go on beyond s.
func (s *bandSlot) passes(tag uint64) (passes int) {
	if min(s.tag, s.tag^tag) != 0 {
		passes = 1
	}
	return passes
}

// find returns the slot with that tag, or the empty one where it belongs.
func (c *BandCounter) find(tag uint64) *bandSlot {
	for at := c.home(tag); ; {
		if s := &c.slots[at+c.slots[at].passes(tag)]; s.passes(tag) == 0 {
			return s
		}
		if at += 2; at == len(c.slots) {
			at = 0
		}
	}
}

// put has no branch on whether the band is new, since that cannot be predicted.
func (c *BandCounter) put(band bandSlot) {
	s := c.find(band.tag)
	c.used += 1 - int32(min(s.tag, 1))
	s.tag = band.tag
	s.absorb(band)
}

func (c *BandCounter) add(band bandSlot, limit int) {
	if len(c.slots) == 0 {
		c.slots = large.Make[bandSlot](minSlots)
	}
	if c.hashed {
		c.put(band)
	} else {
		c.slots[c.used] = band
		c.used++
	}
	// Some slack over the limit saves coarsening bit by bit. The final result is the same.
	full := fullSize(limit)
	size, larger := min(len(c.slots), full), min(8*len(c.slots), full)
	switch {
	case int(c.used) <= size-size/8:
	case size == full:
		c.coarsen(limit)
	case c.hashed:
		c.rebuild(0, larger)
	default:
		c.slots = append(large.Make[bandSlot](larger)[:0], c.slots...)[:larger]
	}
}

// fullSize is the most slots that a counter needs.
func fullSize(limit int) int { return max(minSlots, limit*4/3+3) &^ 3 }

// rebuild drops the last bits of every band, and moves them to a table of that size.
func (c *BandCounter) rebuild(drop uint8, size int) {
	list := c.slots
	if size == len(c.slots) {
		spare := spareSlots.Get().(*[]bandSlot)
		defer spareSlots.Put(spare)
		*spare = append((*spare)[:0], c.slots...)
		list = *spare
		clear(c.slots)
	} else {
		c.slots = large.Make[bandSlot](size)
	}
	count := 0
	for _, s := range list {
		list[count] = s
		count += int(min(s.tag, 1))
	}
	c.used, c.shift, c.hashed = 0, c.shift+drop, true
	for _, s := range list[:count] {
		c.put(s.coarser(drop))
	}
}

var spareSlots = sync.Pool{New: func() any { return new([]bandSlot) }}

// bandCount needs a counter that is empty, or hashed and not full.
func (c *BandCounter) bandCount() int {
	if c.used > 0 && c.find(missingTag).tag != 0 {
		return int(c.used) - 1
	}
	return int(c.used)
}

// coarsen drops the fewest bits that leave at most limit bands, or two if limit is one.
func (c *BandCounter) coarsen(limit int) {
	// After the first time, one bit is nearly always enough, and trying it is cheaper than sorting.
	limit = max(limit, 2)
	size := min(len(c.slots), fullSize(limit))
	if c.shift > 0 && size == len(c.slots) {
		if c.rebuild(1, size); int(c.used) <= limit {
			return
		}
	}
	var buffer [2 * MaxBands]uint64
	ids := buffer[:0]
	for _, s := range c.slots {
		if s.isBand() {
			ids = append(ids, s.band().ID)
		}
	}
	slices.Sort(ids)
	// Two neighbours merge once their highest differing bit is dropped.
	var mergedAt [65]int
	for i := 1; i < len(ids); i++ {
		mergedAt[bits.Len64(ids[i-1]^ids[i])]++
	}
	drop := uint8(0)
	for count := len(ids) - mergedAt[0]; count > limit; count -= mergedAt[drop] {
		drop++
	}
	c.rebuild(drop, size)
}

// Merge adds all that other has counted.
func (c *BandCounter) Merge(other *BandCounter, limit int) {
	if other.shift > c.shift {
		c.rebuild(other.shift-c.shift, max(len(c.slots), minSlots))
	}
	for _, s := range other.slots {
		if s.tag != 0 {
			c.add(s.coarser(c.shift-other.shift), limit)
		}
	}
}

func (c *BandCounter) appendBands(list []Band) []Band {
	for _, s := range c.slots {
		if s.isBand() {
			list = append(list, s.band())
		}
	}
	return list
}

// Bands returns the finest histogram with at most limit bands, or nil if that is one band.
func (c *BandCounter) Bands(limit int) *Bands {
	if c.used > 0 && (!c.hashed || c.bandCount() > limit) {
		c.coarsen(limit)
	}
	if c.bandCount() < 2 || limit < 2 {
		return nil
	}
	list := c.appendBands(make([]Band, 0, c.used))
	slices.SortFunc(list, func(a, b Band) int { return cmp.Compare(a.ID, b.ID) })
	return &Bands{c.shift, list}
}

// LowestTickets returns the lowest tickets of a band that [BandCounter.Bands] has listed, or of
// [MissingBand], in rising order. If all values are in one band, any other ID stands for it.
// Where a band has too few values, the rest are the highest ticket.
func (c *BandCounter) LowestTickets(band uint64) [KeptTickets]uint64 {
	var found bandSlot
	switch {
	case !c.hashed:
	case band == MissingBand || c.bandCount() > 1:
		found = *c.find(tagOf(band))
	default:
		if at := slices.IndexFunc(c.slots, func(s bandSlot) bool { return s.isBand() }); at >= 0 {
			found = c.slots[at]
		}
	}
	return [KeptTickets]uint64{^found.notLowest, ^found.notSecond}
}
