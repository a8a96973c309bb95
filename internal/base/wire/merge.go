package wire

import (
	"fmt"
	"slices"

	"example.com/strata/internal/base/value"
)

// TitleName is the name of the member that tells records of several types apart.
const TitleName = "_type"

// A node is the fields of all schemas that stand for one thing.
type node struct {
	name string
	// marks are the aliases and numbers by which it is also known.
	marks []string
	// defaults has the newest field with a default, by the title of the record that has it.
	defaults map[string]*Field
	// isTitle marks the member [TitleName].
	isTitle bool

	// titles and members are those of the fields that are records.
	titles  []string
	members []*node
	// shapes are those of the other fields. Scalars share a type, and lists and maps their parts.
	shapes []Shape
	scalar value.Type
	parts  []*node
}

// A merger joins schemas, the oldest first.
type merger struct {
	root   node
	nodeOf map[*Field]*node
	// columns has the path to each node outside of lists that is not only a record, in the order
	// of their first appearance. So a later schema moves no column.
	columns [][]*node
}

// add merges a field into a node. The path leads to it, and is nil within lists and maps.
func (m *merger) add(f *Field, n *node, path []*node) {
	m.nodeOf[f] = n
	switch f.Shape {
	case Choice:
		for _, branch := range f.Fields {
			m.add(branch, n, path)
		}
	case Record:
		m.addRecord(f, n, path)
	default:
		if len(n.shapes) == 0 && path != nil {
			m.columns = append(m.columns, path)
		}
		if !slices.Contains(n.shapes, f.Shape) {
			n.shapes = append(n.shapes, f.Shape)
		}
		if f.Shape == Scalar {
			n.scalar = widen(n.scalar, f.Type)
		}
		for i, part := range f.Fields {
			if i == len(n.parts) {
				n.parts = append(n.parts, &node{})
			}
			m.add(part, n.parts[i], nil)
		}
	}
}

func (m *merger) addRecord(f *Field, n *node, path []*node) {
	pathTo := func(member *node) []*node {
		if path == nil {
			return nil
		}
		return append(slices.Clip(path), member)
	}
	if !slices.Contains(n.titles, f.Title) {
		n.titles = append(n.titles, f.Title)
		if len(n.titles) == 2 {
			title := &node{name: TitleName, isTitle: true}
			n.members = append(n.members, title)
			m.add(&Field{Type: value.TextType}, title, pathTo(title))
		}
	}
	for i, member := range n.match(f) {
		field := f.Fields[i]
		if member == nil {
			member = &node{name: field.Name, defaults: map[string]*Field{}}
			n.members = append(n.members, member)
		}
		for _, mark := range marksOf(f.Title, field) {
			if !slices.Contains(member.marks, mark) {
				member.marks = append(member.marks, mark)
			}
		}
		if field.Default != nil {
			member.defaults[f.Title] = field
		}
		m.add(field, member, pathTo(member))
	}
}

// marksOf returns a field's own name, and then what else identifies it within records of that title.
func marksOf(title string, f *Field) []string {
	marks := []string{title + " " + f.Name}
	if f.Number != 0 {
		return append(marks, fmt.Sprint(title, " #", f.Number))
	}
	for _, alias := range f.Aliases {
		marks = append(marks, title+" "+alias)
	}
	return marks
}

// match returns the member for each field of a record, or nil if the field is new. A number comes
// before the name, and the name before an alias. A member that is found by a newer name takes it.
func (n *node) match(record *Field) []*node {
	byName, byMark := map[string]*node{}, map[string]*node{}
	for _, member := range n.members {
		if !member.isTitle {
			byName[member.name] = member
		}
		for _, mark := range member.marks {
			byMark[mark] = member
		}
	}
	found, taken := make([]*node, len(record.Fields)), map[*node]bool{nil: true}
	take := func(i int, member *node) bool {
		if found[i] != nil || taken[member] {
			return false
		}
		found[i], taken[member] = member, true
		return true
	}
	takeRenamed := func(i int, field *Field) {
		for _, mark := range marksOf(record.Title, field)[1:] {
			if take(i, byMark[mark]) {
				found[i].name = field.Name
			}
		}
	}
	for i, field := range record.Fields {
		if field.Number != 0 {
			takeRenamed(i, field)
		}
	}
	for i, field := range record.Fields {
		take(i, byName[field.Name])
	}
	for i, field := range record.Fields {
		if field.Number == 0 {
			takeRenamed(i, field)
			take(i, byMark[marksOf(record.Title, field)[0]])
		}
	}
	return found
}

// widen returns a type for the values of both. Where there is no better, it is text.
func widen(before, next value.Type) value.Type {
	if before.Kind == "" {
		return next
	}
	if wide, ok := value.Widen(before, next); ok {
		return wide
	}
	// Both formats let strings and bytes stand for each other, and only bytes hold both.
	if before.TakesAnyText() && next.TakesAnyText() {
		return value.Type{Kind: value.Binary}
	}
	return value.TextType
}

// ownType returns the type of the node's values that are not records.
func (n *node) ownType() value.Type {
	switch {
	case len(n.shapes) > 1:
		return value.TextType
	case n.shapes[0] == List:
		return value.ListOf(n.parts[0].nestedType())
	case n.shapes[0] == Map:
		return value.MapOf(n.parts[0].nestedType(), n.parts[1].nestedType())
	}
	return n.scalar
}

// nestedType returns the type of a node within a list or a map.
func (n *node) nestedType() value.Type {
	switch {
	case len(n.titles) == 0:
		return n.ownType()
	case len(n.shapes) > 0:
		return value.TextType
	}
	t := value.Type{Kind: value.Struct}
	for _, member := range n.members {
		t.Fields = append(t.Fields, value.Field{Name: member.name, Type: member.nestedType()})
	}
	return t
}
