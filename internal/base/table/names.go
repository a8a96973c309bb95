package table

import "strings"

// A NameIndex finds columns by their names, as written and in lower case.
type NameIndex struct{ exact, folded map[string][]int }

// NewNameIndex indexes some names.
func NewNameIndex(names []string) NameIndex {
	x := NameIndex{map[string][]int{}, map[string][]int{}}
	for i, name := range names {
		x.Add(name, i)
	}
	return x
}

// Add indexes one more.
func (x NameIndex) Add(name string, at int) {
	lower := strings.ToLower(name)
	x.exact[name], x.folded[lower] = append(x.exact[name], at), append(x.folded[lower], at)
}

// IsDistinct reports that a name is that of one column.
func (x NameIndex) IsDistinct(name string) bool { return len(x.exact[name]) == 1 && name != "" }

// Find looks up one of the names of others, or returns -1. If it may, it ignores case where that
// leaves no doubt on either side.
func (x NameIndex) Find(name string, others NameIndex, mayIgnoreCase bool) int {
	lower := strings.ToLower(name)
	switch {
	case len(x.exact[name]) == 1 && len(others.exact[name]) <= 1:
		return x.exact[name][0]
	case mayIgnoreCase && len(x.folded[lower]) == 1 && len(others.folded[lower]) <= 1:
		return x.folded[lower][0]
	}
	return -1
}

// PlaceNames returns what [NameIndex.Find] gives for each of some names among the known ones.
func PlaceNames(names, known []string, mayIgnoreCase bool) []int {
	own, others := NewNameIndex(names), NewNameIndex(known)
	places := make([]int, len(names))
	for i, name := range names {
		places[i] = others.Find(name, own, mayIgnoreCase)
	}
	return places
}
