package keys

import (
	"encoding/binary"
	"unsafe"

	"github.com/zeebo/xxh3"

	"example.com/strata/internal/large"
	"example.com/strata/internal/vector"
	"example.com/strata/rows"
)

// A Finder looks up whole batches of keys. Many finders may read one table.
type Finder struct {
	offsets []int32
	joined  []byte
	wanted  []slot
	homes   []uint32
	next    []uint32
	ids     []int32
	others  []int32
}

// Find returns the number of each row's key, which is made of the batch's first columns.
// For a key that the table lacks, it calls missing, which may add it.
//
// It works in short loops without unpredictable branches: hash all keys, try each one's own
// slot, and only then probe for the few that were not there.
func (f *Finder) Find(t *Table, batch *rows.Batch, columns int, missing func(key []byte, row int) int32) []int32 {
	count := int(batch.NumRows())
	if len(f.ids) < count {
		f.ids, f.others, f.wanted, f.homes = make([]int32, count), make([]int32, count), make([]slot, count+8), make([]uint32, count+8)
	}
	offsets, data := f.join(batch, columns)
	ids, wanted, homes := f.ids[:count], f.wanted[:count], f.homes[:count]
	t.Reserve(1)
	mask := uint32(len(t.slots) - 1)
	describeAll, tryHomes := describeAll, tryHomes
	if vector.Enabled {
		describeAll, tryHomes = describeAllVector, tryHomesVector
	}
	anyLong := describeAll(wanted, homes, offsets[:count+1], data, mask)
	if anyLong {
		for i := range wanted {
			if w := &wanted[i]; w.size > inlineBytes+1 {
				w.words[0] = xxh3.Hash(data[offsets[i]:offsets[i+1]])
				homes[i] = uint32(w.hash()) & mask
			}
		}
	}
	if t.Len() > 1<<13 {
		large.Prefetch(t.slots, homes)
	}
	others := f.others[:tryHomes(t.slots, wanted, homes, ids, f.others)]
	for step := 0; step < 3 && len(others) > 8; step++ {
		if t.Len() > 1<<13 {
			next := f.next[:0]
			for _, i := range others {
				next = append(next, (homes[i]+1)&mask)
			}
			f.next = next
			large.Prefetch(t.slots, next)
		}
		others = tryNext(t.slots, wanted, homes, ids, others)
	}
	for _, i := range others {
		ids[i] = -1
	}
	find := func(i int) {
		key := data[offsets[i]:offsets[i+1]]
		if s := t.probe(&wanted[i], key); s.size != 0 {
			ids[i] = s.id
		} else {
			ids[i] = missing(key, i)
		}
	}
	if !anyLong {
		for _, i := range others {
			find(int(i))
		}
		return ids
	}
	for i, id := range ids {
		if id < 0 || wanted[i].size > inlineBytes+1 && string(t.Key(int(id))) != string(data[offsets[i]:offsets[i+1]]) {
			find(i)
		}
	}
	return ids
}

// describeAll sets each key's slot and home, but for the words of long keys, and reports
// whether there are any. Data has padding, so whole words can be loaded at any key.
//
//go:noinline
func describeAll(wanted []slot, homes []uint32, offsets []int32, data []byte, mask uint32) (anyLong bool) {
	homes, ends := homes[:len(wanted)], offsets[1:][:len(wanted)]
	base, begin, longest := unsafe.Pointer(unsafe.SliceData(data)), offsets[0], uint32(0)
	for i := range wanted {
		size := uint32(ends[i] - begin)
		text, masks := (*[inlineBytes]byte)(unsafe.Add(base, begin)), &wordMasks[min(size, inlineBytes+1)&31]
		a := binary.LittleEndian.Uint64(text[0:]) & masks[0]
		b := binary.LittleEndian.Uint64(text[8:]) & masks[1]
		c := binary.LittleEndian.Uint64(text[16:]) & masks[2]
		w := &wanted[i]
		w.words[0], w.words[1], w.words[2], w.size = a, b, c, size+1
		homes[i] = uint32(hashWords(a, b, c)) & mask
		begin, longest = ends[i], max(longest, size)
	}
	return longest > inlineBytes
}

// differs returns 1 unless the slots hold the same.
func differs(s, w *slot) int {
	if (s.words[0]^w.words[0])|(s.words[1]^w.words[1])|(s.words[2]^w.words[2])|uint64(s.size^w.size) != 0 {
		return 1
	}
	return 0
}

// tryHomes takes each row's number from its home slot, and lists the rows for which that is wrong.
//
//go:noinline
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

// join returns the rows' keys end to end.
func (f *Finder) join(batch *rows.Batch, columns int) ([]int32, []byte) {
	if columns == 1 {
		return batch.Text(0)
	}
	count := int(batch.NumRows())
	f.offsets = append(f.offsets[:0], make([]int32, count+1)...)
	var room [8]textColumn
	texts, total := room[:0], 2*rows.TextPadding
	for column := range columns {
		offsets, data := batch.Text(column)
		texts, total = append(texts, textColumn{offsets[:count+1], unsafe.Pointer(unsafe.SliceData(data))}), total+len(data)+count
	}
	if len(f.joined) < total {
		f.joined = make([]byte, 2*total)
	}
	if columns > 0 {
		interleave(unsafe.Pointer(&f.joined[0]), f.offsets[1:], texts)
	}
	return f.offsets, f.joined
}

type textColumn struct {
	offsets []int32
	data    unsafe.Pointer
}

// interleave relies on the padding of its sources and its target, and moves 16 bytes at a time.
//
//go:noinline
func interleave(to unsafe.Pointer, ends []int32, texts []textColumn) {
	at := int32(0)
	for row := range ends {
		for i := range texts {
			bounds := (*[2]int32)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(texts[i].offsets)), 4*row))
			from, size := unsafe.Add(texts[i].data, bounds[0]), bounds[1]-bounds[0]
			*(*[16]byte)(unsafe.Add(to, at)) = *(*[16]byte)(from)
			for done := int32(16); done < size; done += 16 {
				*(*[16]byte)(unsafe.Add(to, at+done)) = *(*[16]byte)(unsafe.Add(from, done))
			}
			*(*byte)(unsafe.Add(to, at+size)) = separator
			at += size + 1
		}
		at--
		ends[row] = at
	}
}
