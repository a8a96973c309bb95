package parquet

import (
	"errors"
	"fmt"

	"github.com/parquet-go/parquet-go/format"

	"example.com/strata/internal/base/value"
	"example.com/strata/rows/parquet/internal/pages"
)

// A node is a column, or a part of a nested one.
type node struct {
	value.Field
	children []*node
	// The node's leaves are those from firstLeaf up to, but without, endLeaf.
	firstLeaf, endLeaf int
	// definedAt is the least definition level at which it is not null.
	definedAt int32
	// A list or a map has an entry from the definition level filledAt on, and one more at each
	// repetition level of repeatsAt.
	filledAt, repeatsAt int32
}

// adoptTypes brings a nested node's type up to date with those of its children.
func (n *node) adoptTypes() {
	if n.Kind == value.Map {
		return // It shares its fields with its one child, the struct of a key and a value.
	}
	for i, child := range n.children {
		n.Fields[i].Type = child.Type
	}
}

// An element is a node of the schema as the file has it.
type element struct {
	*format.SchemaElement
	children []*element
}

var errSchema = errors.New("damaged Parquet data: the schema is no tree")

// cutElement returns the first of a list of elements with all below it, and the rest.
func cutElement(list []format.SchemaElement, depth int) (*element, []format.SchemaElement, error) {
	const deepest = 200
	if len(list) == 0 || depth > deepest {
		return nil, nil, errSchema
	}
	e, list := &element{SchemaElement: &list[0]}, list[1:]
	for range e.NumChildren.V {
		child, rest, err := cutElement(list, depth+1)
		if err != nil {
			return nil, nil, err
		}
		e.children, list = append(e.children, child), rest
	}
	return e, list, nil
}

func (e *element) is(repetition format.FieldRepetitionType) bool {
	return e.RepetitionType.V == repetition
}

// levels are the greatest definition and repetition levels of a place in the schema.
type levels struct{ definition, repetition int32 }

func (l levels) repeated() levels { return levels{l.definition + 1, l.repetition + 1} }

// A tree is a file's columns.
type tree struct {
	columns []*node
	leaves  []pages.Leaf
	err     error
}

func readTree(list []format.SchemaElement) (*tree, error) {
	root, _, err := cutElement(list, 0)
	if err != nil {
		return nil, err
	}
	t := &tree{}
	for _, e := range root.children {
		t.columns = append(t.columns, t.field(e, levels{}))
	}
	return t, t.err
}

// field reads an element with its repetition. One that repeats outside a list is a list itself.
func (t *tree) field(e *element, at levels) *node {
	if e.is(format.Repeated) {
		return list(e.Name, at, t.content(e, at.repeated()))
	}
	if e.is(format.Optional) {
		at.definition++
	}
	return t.content(e, at)
}

func list(name string, at levels, item *node) *node {
	return &node{
		Field: value.Field{Name: name, Type: value.ListOf(item.Type)}, children: []*node{item}, firstLeaf: item.firstLeaf, endLeaf: item.endLeaf,
		definedAt: at.definition, filledAt: at.definition + 1, repeatsAt: at.repetition + 1,
	}
}

// content reads an element without its repetition.
func (t *tree) content(e *element, at levels) *node {
	if len(e.children) == 0 {
		return t.leaf(e, at)
	}
	annotation := annotationOf(e.SchemaElement)
	_, isList := annotation.(*format.ListType)
	_, isMap := annotation.(*format.MapType)
	entry := e.children[0]
	if !isList && !isMap || len(e.children) > 1 || !entry.is(format.Repeated) {
		return t.structure(e, at)
	}
	if isMap && len(entry.children) == 2 {
		pair := t.structure(entry, at.repeated())
		n := list(e.Name, at, pair)
		n.Type = value.MapOf(pair.Fields[0].Type, pair.Fields[1].Type)
		pair.Fields = n.Fields
		return n
	}
	// Old writers repeat the item itself, where today's repeat a group that holds it.
	holdsItem := len(entry.children) == 1 && !entry.children[0].is(format.Repeated) && entry.Name != "array" && entry.Name != e.Name+"_tuple"
	if holdsItem {
		return list(e.Name, at, t.field(entry.children[0], at.repeated()))
	}
	return list(e.Name, at, t.content(entry, at.repeated()))
}

func (t *tree) structure(e *element, at levels) *node {
	n := &node{Field: value.Field{Name: e.Name, Type: value.Type{Kind: value.Struct}}, firstLeaf: len(t.leaves), definedAt: at.definition}
	for _, child := range e.children {
		field := t.field(child, at)
		n.children, n.Fields = append(n.children, field), append(n.Fields, field.Field)
	}
	n.endLeaf = len(t.leaves)
	return n
}

func (t *tree) leaf(e *element, at levels) *node {
	kind, ok := typeOf(e.SchemaElement)
	if !ok {
		t.err = fmt.Errorf("the column %q has a type that Parquet does not know", e.Name)
	}
	t.leaves = append(t.leaves, pages.Leaf{
		Stored: e.Type.V, Length: int(e.TypeLength.V), Type: kind, MaxDefinition: int(at.definition), MaxRepetition: int(at.repetition),
	})
	return &node{Field: value.Field{Name: e.Name, Type: kind}, firstLeaf: len(t.leaves) - 1, endLeaf: len(t.leaves), definedAt: at.definition}
}
