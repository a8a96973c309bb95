package stats

import "slices"

// Words returns a group's sums as numbers, for [Moments.MergeWords] in another process of the same release.
func (m *Moments) Words(group int) []uint64 {
	g := &m.groups[group]
	words := g.home.appendWords([]uint64{uint64(g.count), uint64(g.missing), g.notLeast, g.greatest})
	for w := m.firstFar(group); w != nil; w = w.next {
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

// MergeWords adds to a group the moments that the words stand for.
func (m *Moments) MergeWords(group int, words []uint64) {
	const scalars, windowWords = 4, 11
	m.groups[group].merge(&groupMoments{count: int64(words[0]), missing: int64(words[1]), notLeast: words[2], greatest: words[3], home: windowOf(words[scalars:])})
	for far := range slices.Chunk(words[scalars+windowWords:], 1+windowWords) {
		m.farWindow(group, int(far[0])).merge(new(windowOf(far[1:])))
	}
}
