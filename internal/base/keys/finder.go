package keys

import (
	"encoding/binary"
	"slices"
	"unsafe"

	"example.com/strata/internal/base/number"

	"github.com/zeebo/xxh3"

	"example.com/strata/internal/base/large"
	"example.com/strata/internal/base/vector"
)

// padding is the spare capacity that [Finder.Find] needs after the keys, for wide loads.
const padding = 32

// A Span is where a key is in some text.
type Span = number.Span

// A Finder looks up whole batches of keys. Many finders may read one table.
type Finder struct {
	wanted []slot
	homes  []uint32
	next   []uint32
	ids    []int32
	others []int32
	long   []int32
}

// The loops that have a twin in assembly.
type kernel struct {
	describeAll    func(wanted []slot, spans []Span, data []byte, long []int32) int
	digestAll      func(wanted []slot, spans []Span, data []byte, long []int32)
	findHomes      func(wanted []slot, homes []uint32, mask uint32)
	tryHomes       func(slots, wanted []slot, homes []uint32, ids, others []int32) int
	findCollisions func(t *Table, ids []int32, spans []Span, data []byte, long []int32) int
}

var portableKernel = kernel{describeAll, digestAll, findHomes, tryHomes, findCollisions}

func activeKernel() *kernel {
	switch {
	case vector.AVX512:
		return &avx512Kernel
	case vector.AVX2:
		return &avx2Kernel
	}
	return &portableKernel
}

// Find returns the number of each key in the spans of data. Data needs 32 bytes of spare capacity.
// For a key that the table lacks, it calls missing, which may add it.
//
// It works in short loops without unpredictable branches: hash all keys, try each one's own
// slot, and only then probe for the few that were not there.
func (f *Finder) Find(t *Table, spans []Span, data []byte, missing func(key []byte) int32) []int32 {
	count, k := len(spans), activeKernel()
	if len(f.ids) < count {
		f.ids, f.others, f.long = make([]int32, count), make([]int32, count), make([]int32, count)
		f.wanted, f.homes = make([]slot, count+8), make([]uint32, count+8)
	}
	ids, wanted, homes := f.ids[:count], f.wanted[:count], f.homes[:count]
	t.Reserve(1)
	long := f.long[:k.describeAll(wanted, spans, data, f.long)]
	k.digestAll(wanted, spans, data, long)
	k.findHomes(wanted, homes, uint32(len(t.slots)-1))
	others := f.tryNearby(t, k, wanted, homes, ids)
	for _, i := range others {
		ids[i] = -1
	}
	for _, i := range append(others, long[:k.findCollisions(t, ids, spans, data, long)]...) {
		key := data[spans[i].Begin:spans[i].End]
		if s := t.probe(&wanted[i], key); s.size != 0 {
			ids[i] = s.id
		} else {
			ids[i] = missing(key)
		}
	}
	return ids
}

// A List gathers keys to look up together.
type List struct {
	spans []Span
	data  []byte
}

// Reset empties the list, and keeps its memory.
func (l *List) Reset() { l.spans, l.data = l.spans[:0], l.data[:0] }

// Append adds a key.
func (l *List) Append(key []byte) {
	l.spans = append(l.spans, Span{Begin: uint32(len(l.data)), End: uint32(len(l.data) + len(key))})
	l.data = append(l.data, key...)
}

// AddList returns the numbers of a list's keys, and adds those that the table lacks.
func (f *Finder) AddList(t *Table, l *List) []int32 {
	l.data = slices.Grow(l.data, padding)
	return f.Find(t, l.spans, l.data, t.Add)
}

// tryNearby sets the numbers of the keys in or near their home slots, and lists the other rows.
func (f *Finder) tryNearby(t *Table, k *kernel, wanted []slot, homes []uint32, ids []int32) []int32 {
	outgrowsCache := t.Len() > 1<<13
	if outgrowsCache {
		large.Prefetch(t.slots, homes)
	}
	others := f.others[:k.tryHomes(t.slots, wanted, homes, ids, f.others)]
	for step := 0; step < 3 && len(others) > 8; step++ {
		if outgrowsCache {
			f.next = f.next[:0]
			for _, i := range others {
				f.next = append(f.next, (homes[i]+1)&uint32(len(t.slots)-1))
			}
			large.Prefetch(t.slots, f.next)
		}
		others = tryNext(t.slots, wanted, homes, ids, others)
	}
	return others
}

// describeAll sets each key's slot, but for the words of long keys, which it lists. Data has
// padding, so whole words can be loaded at any key.
func describeAll(wanted []slot, spans []Span, data []byte, long []int32) (count int) {
	base := unsafe.Pointer(unsafe.SliceData(data))
	for i, span := range spans[:len(wanted)] {
		size := span.End - span.Begin
		text, masks, w := (*[inlineBytes]byte)(unsafe.Add(base, span.Begin)), &wordMasks[min(size, inlineBytes+1)&31], &wanted[i]
		w.words[0] = binary.LittleEndian.Uint64(text[0:]) & masks[0]
		w.words[1] = binary.LittleEndian.Uint64(text[8:]) & masks[1]
		w.words[2] = binary.LittleEndian.Uint64(text[16:]) & masks[2]
		w.size, long[count] = size+1, int32(i)
		count += int((inlineBytes - size) >> 31)
	}
	return count
}

// digestAll sets the words of long keys. The twin has a hash of its own.
func digestAll(wanted []slot, spans []Span, data []byte, long []int32) {
	for _, i := range long {
		wanted[i].words = [3]uint64{xxh3.Hash(data[spans[i].Begin:spans[i].End])}
	}
}

func findHomes(wanted []slot, homes []uint32, mask uint32) {
	homes = homes[:len(wanted)]
	for i := range wanted {
		homes[i] = uint32(wanted[i].hash()) & mask
	}
}

// findCollisions moves to the front of long the rows that have the number of another key with the
// same length and digest, and counts them.
func findCollisions(t *Table, ids []int32, spans []Span, data []byte, long []int32) (count int) {
	for _, i := range long {
		if ids[i] >= 0 && string(t.Key(int(ids[i]))) != string(data[spans[i].Begin:spans[i].End]) {
			long[count] = i
			count++
		}
	}
	return count
}

// differs returns 1 unless the slots hold the same.
func differs(s, w *slot) int {
	if (s.words[0]^w.words[0])|(s.words[1]^w.words[1])|(s.words[2]^w.words[2])|uint64(s.size^w.size) != 0 {
		return 1
	}
	return 0
}

// tryHomes takes each row's number from its home slot, and lists the rows for which that is wrong.
func tryHomes(slots, wanted []slot, homes []uint32, ids, others []int32) (count int) {
	homes, ids = homes[:len(wanted)], ids[:len(wanted)]
	for i := range wanted {
		s := &slots[homes[i]]
		ids[i], others[count] = s.id, int32(i)
		count += differs(s, &wanted[i])
	}
	return count
}

// tryNext moves the listed rows on by one slot, and returns those still not found.
//
//go:noinline
func tryNext(slots, wanted []slot, homes []uint32, ids, others []int32) []int32 {
	count := 0
	for _, i := range others {
		homes[i] = (homes[i] + 1) & uint32(len(slots)-1)
		s := &slots[homes[i]]
		ids[i], others[count] = s.id, i
		count += differs(s, &wanted[i])
	}
	return others[:count]
}
