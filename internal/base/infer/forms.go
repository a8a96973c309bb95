package infer

import "example.com/strata/internal/base/value"

// Forms is what decides the type of some cells. States store it, so its bits keep their meaning.
type Forms = shape

// IsBlank reports that all cells were empty or marked as missing.
func (s shape) IsBlank() bool { return s.Forms&^marker == 0 }

// OutdoesFloat reports that some integers have more digits than a float is sure to keep.
func (s shape) OutdoesFloat() bool { return s.Forms&(wideInteger|longInteger) != 0 }

// Join returns the forms of the cells of both, and their type.
func (s shape) Join(other Forms) (Forms, value.Type) {
	s.merge(other)
	if s.Forms&code != 0 {
		return s, value.TextType
	}
	both := Profile{Seen: s}
	return s, both.Verdict().Type
}

// HasFractions reports that some numbers have a mark, and so depend on which it is.
func (s shape) HasFractions() bool { return s.Forms&(fraction|irregular) != 0 }
