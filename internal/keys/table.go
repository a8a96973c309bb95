// Package keys numbers the distinct group keys of a table.
package keys

import (
	"encoding/binary"
	"math/bits"
	"math/rand/v2"

	"github.com/zeebo/xxh3"

	"example.com/strata/internal/large"
	"example.com/strata/rows"
)

// inlineBytes is the longest key that a slot holds itself, so that finding it costs one cache line.
const inlineBytes = 24

// A slot holds a short key, or the hash of a long one.
type slot struct {
	words [3]uint64
	size  uint32 // the key's length plus one; 0 in an empty slot
	id    int32
}

var wordMasks = func() (masks [32][3]uint64) {
	for size := range inlineBytes + 1 {
		for i := range size {
			masks[size][i/8] |= 0xff << (i % 8 * 8)
		}
	}
	return masks
}()

// secret keeps crafted keys from colliding. No result depends on it.
var secret = [4]uint64{rand.Uint64(), rand.Uint64(), rand.Uint64(), rand.Uint64()}

func hashWords(a, b, c uint64, size uint32) uint64 {
	hi, lo := bits.Mul64(a^secret[0], b^secret[1])
	hi, lo = bits.Mul64(hi^lo^c^secret[2], secret[3]^uint64(size))
	return hi ^ lo
}

// A Table gives keys the numbers 0, 1, 2 and so on. The zero value is empty.
type Table struct {
	slots []slot
	text  []byte
	ends  []int
}

// Len returns the number of keys.
func (t *Table) Len() int { return len(t.ends) }

// Key returns the key with that number.
func (t *Table) Key(id int) []byte {
	if id == 0 {
		return t.text[:t.ends[0]]
	}
	return t.text[t.ends[id-1]:t.ends[id]]
}

// Strings returns a function like Key whose results share one copy of all keys.
func (t *Table) Strings() func(id int) string {
	text := string(t.text)
	return func(id int) string { return text[t.ends[id]-len(t.Key(id)) : t.ends[id]] }
}

// AddAll adds the keys of other, and returns their numbers in t.
func (t *Table) AddAll(other *Table) []int32 {
	t.Reserve(other.Len())
	ids := make([]int32, other.Len())
	// Both tables hash alike, so going by slot visits both in order.
	for i := range other.slots {
		if s := &other.slots[i]; s.size != 0 {
			ids[s.id] = -1
			if s.size <= inlineBytes+1 {
				if found := t.probe(s, nil); found.size != 0 {
					ids[s.id] = found.id
				}
			}
		}
	}
	for id := range ids {
		if ids[id] < 0 {
			ids[id] = t.Add(other.Key(id))
		}
	}
	return ids
}

func describe(key []byte) slot {
	s := slot{size: uint32(len(key)) + 1}
	if len(key) > inlineBytes {
		s.words[0] = xxh3.Hash(key)
		return s
	}
	var padded [inlineBytes]byte
	copy(padded[:], key)
	for i := range s.words {
		s.words[i] = binary.LittleEndian.Uint64(padded[8*i:])
	}
	return s
}

func (s *slot) hash() uint64 { return hashWords(s.words[0], s.words[1], s.words[2], s.size) }

// probe returns the key's slot, or the empty one where it belongs.
func (t *Table) probe(want *slot, key []byte) *slot {
	mask := uint64(len(t.slots) - 1)
	for at := want.hash(); ; at++ {
		s := &t.slots[at&mask]
		if s.size == 0 || s.size == want.size && s.words == want.words && (len(key) <= inlineBytes || string(t.Key(int(s.id))) == string(key)) {
			return s
		}
	}
}

// Find returns the key's number, or -1.
func (t *Table) Find(key []byte) int32 {
	if len(t.slots) > 0 {
		want := describe(key)
		if s := t.probe(&want, key); s.size != 0 {
			return s.id
		}
	}
	return -1
}

// Add returns the key's number, which is new if the key is.
func (t *Table) Add(key []byte) int32 {
	t.Reserve(t.Len() + 1)
	want := describe(key)
	s := t.probe(&want, key)
	if s.size == 0 {
		want.id = int32(t.Len())
		*s = want
		t.text = append(large.Grow(t.text, len(key)), key...)
		t.ends = append(large.Grow(t.ends, 1), len(t.text))
	}
	return s.id
}

// Reserve makes room for count keys. A small table is kept sparse, since a collision costs a
// mispredicted branch on every row with that key; a large one is bound by memory instead.
func (t *Table) Reserve(count int) {
	need := max(2*count, min(8*count, 1<<16), min(64*count, 1<<13))
	if need <= len(t.slots) {
		return
	}
	old := t.slots
	t.slots = large.Make[slot](1 << bits.Len(uint(need-1)))
	mask := uint64(len(t.slots) - 1)
	for i := range old {
		if s := &old[i]; s.size != 0 {
			at := s.hash()
			for t.slots[at&mask].size != 0 {
				at++
			}
			t.slots[at&mask] = *s
		}
	}
}

// A Finder looks up whole batches of keys. Many finders may read one table.
type Finder struct {
	offsets []int32
	joined  []byte
	wanted  []slot
	hashes  []uint64
	ids     []int32
	touched uint32
}

// Find returns the number of each row's key, which is made of the batch's first columns.
// For a key that the table lacks, it calls missing, which may add it.
func (f *Finder) Find(t *Table, batch *rows.Batch, columns int, missing func(key []byte, row int) int32) []int32 {
	count := int(batch.NumRows())
	if len(f.ids) < count {
		f.ids, f.wanted, f.hashes = make([]int32, count), make([]slot, count), make([]uint64, count)
	}
	offsets, data := f.join(batch, columns)
	data = data[:cap(data)]
	ids, wanted, hashes := f.ids[:count], f.wanted[:count], f.hashes[:count]
	offsets = offsets[:count+1]
	for i := range wanted {
		begin, size := int(offsets[i]), int(offsets[i+1]-offsets[i])
		var a, b, c uint64
		if size <= inlineBytes {
			text, masks := (*[inlineBytes]byte)(data[begin:begin+inlineBytes]), &wordMasks[size&31]
			a = binary.LittleEndian.Uint64(text[0:]) & masks[0]
			b = binary.LittleEndian.Uint64(text[8:]) & masks[1]
			c = binary.LittleEndian.Uint64(text[16:]) & masks[2]
		} else {
			a = xxh3.Hash(data[begin : begin+size])
		}
		w := &wanted[i]
		w.words[0], w.words[1], w.words[2], w.size = a, b, c, uint32(size)+1
		hashes[i] = hashWords(a, b, c, uint32(size)+1)
	}
	t.Reserve(1)
	slots, mask := t.slots, uint64(len(t.slots)-1)
	if len(slots) > 1<<15 {
		// Loads that nothing waits for overlap their cache misses.
		touched := f.touched
		for _, hash := range hashes {
			touched += slots[hash&mask].size
		}
		f.touched = touched
	}
	for i := range wanted {
		w := &wanted[i]
		for at := hashes[i]; ; at++ {
			s := &slots[at&mask]
			if (s.words[0]^w.words[0])|(s.words[1]^w.words[1])|(s.words[2]^w.words[2])|uint64(s.size^w.size) == 0 &&
				(w.size <= inlineBytes+1 || string(t.Key(int(s.id))) == string(data[offsets[i]:offsets[i+1]])) {
				ids[i] = s.id
				break
			}
			if s.size == 0 {
				ids[i] = missing(data[offsets[i]:offsets[i+1]], i)
				slots, mask = t.slots, uint64(len(t.slots)-1)
				break
			}
		}
	}
	return ids
}

// join returns the rows' keys end to end.
func (f *Finder) join(batch *rows.Batch, columns int) ([]int32, []byte) {
	if columns == 1 {
		return batch.Text(0)
	}
	count := int(batch.NumRows())
	f.offsets = append(f.offsets[:0], make([]int32, count+1)...)
	var allOffsets [8][]int32
	var allData [8][]byte
	offsets, data, total := allOffsets[:0], allData[:0], rows.TextPadding
	for column := range columns {
		o, d := batch.Text(column)
		offsets, data, total = append(offsets, o), append(data, d[:cap(d)]), total+len(d)+count
	}
	if len(f.joined) < total {
		f.joined = make([]byte, 2*total)
	}
	joined, at := f.joined, 0
	for row := 0; row < count && columns > 0; row++ {
		for column, o := range offsets {
			begin, size := int(o[row]), int(o[row+1]-o[row])
			if size <= 16 {
				*(*[16]byte)(joined[at : at+16]) = *(*[16]byte)(data[column][begin : begin+16])
			} else {
				copy(joined[at:], data[column][begin:begin+size])
			}
			joined[at+size] = separator
			at += size + 1
		}
		at--
		f.offsets[row+1] = int32(at)
	}
	return f.offsets, joined
}
