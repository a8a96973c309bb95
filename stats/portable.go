package stats

import "slices"

// Words returns the sums as numbers, for [Moments.MergeWords] in another process of the same release.
func (m *Moments) Words() []uint64 {
	words := m.home.appendWords([]uint64{uint64(m.count), m.notLeast, m.greatest})
	for w := m.far; w != nil; w = w.next {
		words = w.appendWords(append(words, uint64(w.exponent)))
	}
	return words
}

func (w *window) appendWords(words []uint64) []uint64 {
	return slices.Concat(words, w.digits[:], w.tops[:])
}

func windowOf(words []uint64) window {
	return window{[8]uint64(words), [3]uint64(words[8:])}
}

// MergeWords adds the moments that the words stand for.
func (m *Moments) MergeWords(words []uint64) {
	other := Moments{count: int64(words[0]), notLeast: words[1], greatest: words[2], home: windowOf(words[3:])}
	for far := range slices.Chunk(words[14:], 12) {
		other.far = &farWindow{windowOf(far[1:]), int(far[0]), other.far}
	}
	m.Merge(&other)
}

// Counts returns what the counter holds, in no order, for [BandCounter.MergeCounts].
func (c *BandCounter) Counts() Bands { return Bands{c.shift, c.appendBands(nil)} }

// MergeCounts adds what another counter held.
func (c *BandCounter) MergeCounts(counts Bands, limit int) {
	other := BandCounter{shift: counts.Shift}
	for _, band := range counts.List {
		other.slots = append(other.slots, bandSlot{tag: tagOf(band.ID), count: band.Count})
	}
	c.Merge(&other, limit)
}
