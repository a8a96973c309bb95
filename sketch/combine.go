package sketch

import (
	"fmt"
	"slices"
)

// An Operation combines two sets.
type Operation string

// The operations.
const (
	Union        Operation = "union"
	Intersection Operation = "intersect"
	ANotB        Operation = "a-not-b"
)

// Combine applies an operation, group by group, to one theta column of each of two tables with
// the same keys. A group that one table lacks is empty there.
func Combine(operation Operation, a *Table, aColumn int, b *Table, bColumn int) (*Table, error) {
	column := a.Columns[aColumn]
	if err := column.join(b.Columns[bColumn]); err != nil {
		return nil, err
	}
	if !slices.Equal(slices.Sorted(slices.Values(a.Keys)), slices.Sorted(slices.Values(b.Keys))) {
		return nil, fmt.Errorf("the sketches are by %q and by %q; roll both up with -keys", a.Keys, b.Keys)
	}
	// Side by side as the columns of one table, the two line up by key.
	pair := []Column{{Kind: KindTheta, Of: "a", Size: column.Size}, {Kind: KindTheta, Of: "b", Size: column.Size}}
	side := func(t *Table, at, place int) *Table {
		own := &Table{Keys: t.Keys, Columns: pair}
		for _, group := range t.Groups {
			sketches := []Sketch{&Theta{lgK: uint8(column.LgK)}, &Theta{lgK: uint8(column.LgK)}}
			sketches[place] = group.Sketches[at]
			own.Groups = append(own.Groups, Group{group.Key, group.Rows, sketches})
		}
		return own
	}
	result, err := Merge(a.Keys, side(a, aColumn, 0), side(b, bColumn, 1))
	if err != nil {
		return nil, err
	}
	result.Columns = []Column{column}
	for i := 0; i < len(result.Groups) && err == nil; i++ {
		group := &result.Groups[i]
		left, right := group.Sketches[0].(*Theta), group.Sketches[1].(*Theta)
		switch operation {
		case Union:
			err = left.Merge(right)
		case Intersection:
			left, err = left.Intersect(right)
		default:
			left, err = left.Without(right)
		}
		group.Sketches = []Sketch{left}
	}
	return result, err
}
