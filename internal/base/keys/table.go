// Package keys numbers the distinct group keys of a table.
package keys

import (
	"encoding/binary"
	"math/bits"
	"math/rand/v2"

	"example.com/strata/internal/base/large"
)

// inlineBytes is the longest key that a slot holds itself, so that finding it costs one cache line.
const inlineBytes = 24

// A slot holds a short key, or the hash of a long one.
type slot struct {
	words [3]uint64
	size  uint32 // the key's length plus one; 0 in an empty slot
	id    int32
}

var wordMasks = func() (masks [32][4]uint64) {
	for size := range inlineBytes + 1 {
		for i := range size {
			masks[size][i/8] |= 0xff << (i % 8 * 8)
		}
	}
	return masks
}()

// secret keeps crafted keys from colliding. No result depends on it.
var secret = func() (words [16]uint64) {
	for i := range words {
		words[i] = rand.Uint64() | 1
	}
	return words
}()

func hashWords(a, b, c uint64) uint64 {
	x := a*secret[0] + bits.RotateLeft64(b*secret[1], 21) + bits.RotateLeft64(c*secret[2], 42)
	return (x ^ x>>32) * secret[3] >> 32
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

// TextBytes returns the length of all keys together.
func (t *Table) TextBytes() int { return len(t.text) }

// AppendStrings appends all keys, which share one copy of their text.
func (t *Table) AppendStrings(all []string) []string {
	text, begin := string(t.text), 0
	for _, end := range t.ends {
		all = append(all, text[begin:end])
		begin = end
	}
	return all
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
		digested := []slot{s}
		activeKernel().digestAll(digested, []Span{{End: uint32(len(key))}}, key, []int32{0})
		return digested[0]
	}
	var padded [inlineBytes]byte
	copy(padded[:], key)
	for i := range s.words {
		s.words[i] = binary.LittleEndian.Uint64(padded[8*i:])
	}
	return s
}

func (s *slot) hash() uint64 { return hashWords(s.words[0], s.words[1], s.words[2]) }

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
