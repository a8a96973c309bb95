// Package infer has the one rule by which a column of CSV or JSON gets its type.
//
// A [Profile] notes the forms of all of a column's cells. Profiles merge, so the type depends on
// the input alone: not on how it was split, nor on which of its rows a sample has.
package infer

import (
	"math/bits"
	"slices"

	"example.com/strata/internal/base/number"
	"example.com/strata/internal/base/value"
)

// Rules say how a column's cells are read.
type Rules struct {
	// Mark is the decimal mark that is tried first.
	Mark      byte
	IsMissing func(text []byte) bool
	// MissingNumbers says that IsMissing may hold for what looks like a number or a date.
	MissingNumbers bool
}

// A Cell is a text, and where it is in its input.
type Cell struct {
	Text   string
	Part   int
	Offset int64
}

func earlier(a, b *Cell) *Cell {
	if a == nil || b != nil && (b.Part < a.Part || b.Part == a.Part && b.Offset < a.Offset) {
		return b
	}
	return a
}

// A Profile is what the cells of one column have shown so far. The zero value has seen none.
type Profile struct {
	Seen shape
	// FirstWord is the first cell that is neither digits nor missing, and FirstCode the first
	// with digits that are no number.
	FirstWord, FirstCode *Cell
	Probes               probes
}

// IsText reports that no further cell can change the type.
func (p *Profile) IsText() bool {
	forms := p.Seen.Forms
	families := 0
	for _, family := range [...]form{numbers | code, booleans, moments} {
		if forms&family != 0 {
			families++
		}
	}
	return forms&word != 0 || families > 1
}

// IsEmpty reports that all cells were empty.
func (p *Profile) IsEmpty() bool { return p.Seen.Forms == 0 }

// ExpectsIntegers reports that cells that are plain integers, or empty, would show nothing new.
func (p *Profile) ExpectsIntegers(rules *Rules) bool {
	return p.Seen.Forms&integer != 0 && !rules.MissingNumbers
}

// Add notes one cell. It calls place only for a cell that it keeps.
func (p *Profile) Add(text []byte, rules *Rules, place func() (part int, offset int64)) {
	s := shapeOf(text, rules)
	if s.Forms&^p.Seen.Forms != 0 {
		part, offset := place()
		cell := &Cell{string(text), part, offset}
		if s.Forms&code != 0 {
			p.FirstCode = earlier(p.FirstCode, cell)
		} else if s.Forms&(word|booleans|moments) != 0 {
			p.FirstWord = earlier(p.FirstWord, cell)
		}
	}
	p.Seen.merge(s)
}

// AddAll notes the cells at some spans of data, which has spare capacity for wide loads.
func (p *Profile) AddAll(data []byte, spans []number.Span, rules *Rules, place func(i int) (part int, offset int64)) {
	for i := p.Known(data, spans, rules); i < len(spans); i += 1 + p.Known(data, spans[i+1:], rules) {
		before := p.Seen.Forms
		p.Add(data[spans[i].Begin:spans[i].End], rules, func() (int, int64) { return place(i) })
		if p.Seen.Forms != before && p.IsText() {
			return
		}
	}
}

// Merge adds what another profile of the same column has seen.
func (p *Profile) Merge(other *Profile) {
	p.Seen.merge(other.Seen)
	p.FirstWord = earlier(p.FirstWord, other.FirstWord)
	p.FirstCode = earlier(p.FirstCode, other.FirstCode)
	p.Probes.merge(&other.Probes)
}

// A Verdict is a column's type, as far as the forms of its cells tell.
type Verdict struct {
	Type value.Type
	// Loose says that the cells are not all written one way, so that two texts may be one value.
	Loose bool
	// Irregular says that some numbers are not as programs write them.
	Irregular bool
	// OpenMark says that the cells leave room for the other decimal mark.
	OpenMark bool
	// MayGroup says that some cells do, which matters if they have a file to themselves.
	MayGroup bool
	// HasMarkers says that some values are missing in another way than by being empty.
	HasMarkers bool
	// Stray is set for text that looks like numbers, and is the first cell that is none.
	Stray *Cell
	// Arrays says that the text seems to be JSON arrays.
	Arrays bool
}

// Verdict returns the type of the cells seen.
func (p *Profile) Verdict() Verdict {
	forms := p.Seen.Forms
	if p.IsText() || forms&^marker == 0 {
		return Verdict{Type: value.TextType, Stray: p.strayWord(), Arrays: p.Probes.areArrays()}
	}
	v := Verdict{Type: value.TextType, HasMarkers: forms&marker != 0}
	forms &^= marker
	switch {
	case forms&code != 0:
		if p.Probes.differInLength(len(p.FirstCode.Text)) {
			v.Stray = p.FirstCode
		}
	case forms&^(integer|wideInteger) == 0:
		v.Type = value.Int64Type
	case forms&^(integer|wideInteger) == longInteger:
		v.Type = value.Type{Kind: value.Decimal, Precision: value.MaxPrecision}
	case forms&numbers != 0:
		v.Type = value.Float64Type
		v.Loose = forms&(irregular|longInteger|wideInteger) != 0 || p.Seen.mixesScales()
		v.Irregular = forms&irregular != 0
		v.OpenMark = p.Seen.Scales&^(1<<0|1<<thousandsDigits) == 0
		v.MayGroup = p.Seen.Scales&(1<<thousandsDigits) != 0
	case slices.Contains([]form{lowerBoolean, titleBoolean, upperBoolean}, forms):
		v.Type = value.Type{Kind: value.Boolean}
	case forms&^beyondNanos == date:
		v.Type = value.Type{Kind: value.Date}
	case forms&moments != 0:
		v.Type = p.Seen.timestampType()
		v.Loose = bits.OnesCount32(uint32(forms&moments)) > 1 || forms&offset != 0 || p.Seen.mixesScales()
	}
	return v
}

// thousandsDigits is how many digits follow a mark that may also group thousands.
const thousandsDigits = 3

func (p *Profile) strayWord() *Cell {
	if p.Probes.lookLikeNumbers() {
		return p.FirstWord
	}
	return nil
}

// ExpectsBooleans reports that true and false would show nothing new.
func (p *Profile) ExpectsBooleans() bool { return p.Seen.Forms&lowerBoolean != 0 }
