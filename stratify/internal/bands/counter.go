// Package bands counts each stratum's values in bands, for pass 1. Each band also remembers the
// lowest tickets of its rows, which costs nothing more once its cache line is at hand.
package bands

import (
	"math/bits"
	"slices"
	"sync"

	"example.com/strata/internal/base/radix"

	"example.com/strata/internal/base/large"
	"example.com/strata/internal/base/vector"
	"example.com/strata/stats"
)

// A Counter counts values in the finest bands of which it needs no more than a limit.
// The zero value is empty.
type Counter struct {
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
	golden   = 0x9e3779b9
	minSlots = 8
)

func (s *bandSlot) isBand() bool { return s.tag > missingTag }

func (s *bandSlot) band() stats.Band { return stats.Band{ID: s.tag - tagOffset, Count: s.count} }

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

// Add counts each values[i] in counters[groups[i]]. Tickets, which may be nil, has a number
// for each, for [Counter.LowestTickets]. The limit may fall from one call to the next, but never rise.
func Add(counters []Counter, groups []int32, values []float64, tickets []uint64, limit int) {
	var others [countedAtOnce]uint16
	for from := 0; from < len(values); from += countedAtOnce {
		values := values[from:min(from+countedAtOnce, len(values))]
		groups, own := groups[from:][:len(values)], noTickets[:len(values)]
		if tickets != nil {
			own = tickets[from:][:len(values)]
		}
		var missed int
		if vector.AVX2 {
			missed = countAtHomeVector(counters, groups, values, own, &others)
		} else {
			missed = countAtHome(counters, groups, values, own, &others)
		}
		for _, i := range others[:missed] {
			c := &counters[groups[i]]
			c.add(bandSlot{tagOf(stats.BandOf(values[i], c.shift)), 1, ^own[i], 0}, limit)
		}
	}
}

// countAtHome counts the values whose band is in its home pair, and lists the others. Finding
// many pairs before it touches any lets the cache misses overlap.
func countAtHome(counters []Counter, groups []int32, values []float64, tickets []uint64, others *[countedAtOnce]uint16) (missed int) {
	var nowhere [2]bandSlot
	var homes [256]*[2]bandSlot
	var tags [len(homes)]uint64
	var sides [len(homes)]uint8
	for from := 0; from < len(values); from += len(homes) {
		values := values[from:min(from+len(homes), len(values))]
		for i, x := range values {
			c := &counters[groups[from+i]]
			tag, home := tagOf(stats.BandOf(x, c.shift&63)), &nowhere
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

func (c *Counter) home(tag uint64) int {
	spread := uint32(tag^tag>>32) * golden
	return 2 * int(uint64(spread)*uint64(len(c.slots)/2)>>32)
}

// passes returns 1 if a search for tag has to go on beyond s.
func (s *bandSlot) passes(tag uint64) (passes int) {
	if min(s.tag, s.tag^tag) != 0 {
		passes = 1
	}
	return passes
}

// find returns the slot with that tag, or the empty one where it belongs.
func (c *Counter) find(tag uint64) *bandSlot {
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
func (c *Counter) put(band bandSlot) {
	s := c.find(band.tag)
	c.used += 1 - int32(min(s.tag, 1))
	s.tag = band.tag
	s.absorb(band)
}

func (c *Counter) add(band bandSlot, limit int) {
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
func (c *Counter) rebuild(drop uint8, size int) {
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
func (c *Counter) bandCount() int {
	if c.used > 0 && c.find(missingTag).tag != 0 {
		return int(c.used) - 1
	}
	return int(c.used)
}

// coarsen drops the fewest bits that leave at most limit bands, or two if limit is one.
func (c *Counter) coarsen(limit int) {
	// After the first time, one bit is nearly always enough, and trying it is cheaper than sorting.
	limit = max(limit, 2)
	size := min(len(c.slots), fullSize(limit))
	if c.shift > 0 && size == len(c.slots) {
		c.rebuild(1, size)
		if int(c.used) <= limit {
			return
		}
	}
	var buffer, spare [2 * stats.MaxBands]radix.Item
	ids := c.inOrder(buffer[:0], spare[:])
	// Two neighbours merge once their highest differing bit is dropped.
	var mergedAt [65]int
	for i := 1; i < len(ids); i++ {
		mergedAt[bits.Len64(ids[i-1].Word^ids[i].Word)]++
	}
	drop := uint8(0)
	for count := len(ids) - mergedAt[0]; count > limit; count -= mergedAt[drop] {
		drop++
	}
	c.rebuild(drop, size)
}

// inOrder appends the IDs of the bands with their slots, and sorts them.
func (c *Counter) inOrder(items, spare []radix.Item) []radix.Item {
	for at := range c.slots {
		if s := &c.slots[at]; s.isBand() {
			items = append(items, radix.Item{Word: s.band().ID, ID: int32(at)})
		}
	}
	radix.Sort(items, spare)
	return items
}

// Merge adds all that other has counted.
func (c *Counter) Merge(other *Counter, limit int) {
	if other.shift > c.shift {
		c.rebuild(other.shift-c.shift, max(len(c.slots), minSlots))
	}
	for _, s := range other.slots {
		if s.tag != 0 {
			c.add(s.coarser(c.shift-other.shift), limit)
		}
	}
}

func (c *Counter) appendBands(list []stats.Band) []stats.Band {
	for _, s := range c.slots {
		if s.isBand() {
			list = append(list, s.band())
		}
	}
	return list
}

// Bands returns the finest histogram with at most limit bands, or nil if that is one band.
func (c *Counter) Bands(limit int) *stats.Bands {
	if c.used > 0 && (!c.hashed || c.bandCount() > limit) {
		c.coarsen(limit)
	}
	if c.bandCount() < 2 || limit < 2 {
		return nil
	}
	var buffer, spare [2 * stats.MaxBands]radix.Item
	order := c.inOrder(buffer[:0], spare[:])
	list := make([]stats.Band, len(order))
	for i, item := range order {
		list[i] = c.slots[item.ID].band()
	}
	return &stats.Bands{Shift: c.shift, List: list}
}

// LowestTickets returns the lowest tickets of a band that [Counter.Bands] has listed, or of
// [stats.MissingBand], in rising order. If all values are in one band, any other ID stands for it.
// Where a band has too few values, the rest are the highest ticket.
func (c *Counter) LowestTickets(band uint64) [KeptTickets]uint64 {
	var found bandSlot
	switch {
	case !c.hashed:
	case band == stats.MissingBand || c.bandCount() > 1:
		found = *c.find(tagOf(band))
	default:
		if at := slices.IndexFunc(c.slots, func(s bandSlot) bool { return s.isBand() }); at >= 0 {
			found = c.slots[at]
		}
	}
	return [KeptTickets]uint64{^found.notLowest, ^found.notSecond}
}

// maxCells caps the bands of all strata together, and with them the memory of pass 1.
const maxCells = 1 << 18

// Limit returns K, the number of bands that each of so many strata may have. It falls in
// steps, so that counters are seldom rebuilt as strata appear.
func Limit(strata int) int {
	limit := min(maxCells/max(strata, 1), stats.MaxBands)
	if limit < 4 {
		return 1 // two or three bands would hardly part more than the signs
	}
	drop := bits.Len(uint(limit)) - 2
	return limit >> drop << drop
}

// Counts returns what the counter holds, in no order, for [Counter.MergeCounts].
func (c *Counter) Counts() stats.Bands { return stats.Bands{Shift: c.shift, List: c.appendBands(nil)} }

// MergeCounts adds what another counter held.
func (c *Counter) MergeCounts(counts stats.Bands, limit int) {
	other := Counter{shift: counts.Shift}
	for _, band := range counts.List {
		other.slots = append(other.slots, bandSlot{tag: tagOf(band.ID), count: band.Count})
	}
	c.Merge(&other, limit)
}
