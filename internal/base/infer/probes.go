package infer

import (
	"slices"

	"example.com/strata/internal/base/value"
)

// A column that is known to be text is not read any further. Whether it only just failed to be
// numbers is judged from probes: the first probeStep rows, and then every probeStep-th.
const probeStep = 1024

// IsProbe reports whether the row at a position is one to pass to [Profile.Probe].
func IsProbe(position int64) bool { return position < probeStep || position%probeStep == 0 }

// NextProbe returns the first probe's position at or after a position.
func NextProbe(position int64) int64 {
	if IsProbe(position) {
		return position
	}
	return position + probeStep - position%probeStep
}

// fewWords is the most distinct words that may all be stray, however often they occur.
const fewWords = 3

type probes struct {
	Numbers, Words, Arrays int64
	// Distinct has the first few of the words, in their order as text.
	Distinct []string
	// Lengths has bit n set for digits of length n.
	Lengths uint64
}

// Probe counts a cell, which [Profile.Add] must see as well unless the column is text.
func (p *Profile) Probe(text []byte, rules *Rules) {
	switch forms := shapeOf(text, rules).Forms; {
	case forms&(numbers|code) != 0:
		p.Probes.Numbers++
		p.Probes.Lengths |= 1 << (len(text) % 64)
	case forms&^marker != 0:
		p.Probes.Words++
		addWord(&p.Probes, text)
		if value.IsJSONArray(text) {
			p.Probes.Arrays++
		}
	}
}

func addWord[T string | []byte](p *probes, text T) {
	if len(p.Distinct) > fewWords {
		return
	}
	if at, found := slices.BinarySearch(p.Distinct, string(text)); !found {
		p.Distinct = slices.Insert(p.Distinct, at, string(text))
	}
}

func (p *probes) merge(other *probes) {
	p.Numbers += other.Numbers
	p.Words += other.Words
	p.Arrays += other.Arrays
	p.Lengths |= other.Lengths
	for _, text := range other.Distinct {
		addWord(p, text)
	}
}

func (p *probes) lookLikeNumbers() bool {
	return p.Numbers > 0 && (p.Numbers >= p.Words || len(p.Distinct) <= fewWords)
}

// differInLength is false for codes such as postcodes, which sort alike as text and as numbers.
func (p *probes) differInLength(length int) bool { return p.Lengths&^(1<<(length%64)) != 0 }

func (p *probes) areArrays() bool { return p.Arrays > 0 && p.Arrays == p.Words && p.Numbers == 0 }
