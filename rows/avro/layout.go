// Package avro reads Avro: files, and single records whose schema comes from elsewhere. The columns
// of a record are its dotted paths.
package avro

import (
	"slices"

	"example.com/strata/internal/base/table"
	"example.com/strata/internal/base/value"
	"example.com/strata/internal/base/wire"
)

// NewLayout returns the layout of a schema. It may use the types of references, each of which
// may use those of the ones before it.
func NewLayout(schema string, references ...string) (*wire.Layout, error) {
	p := parser{named: map[string]node{}}
	var root node
	for _, text := range slices.Concat(references, []string{schema}) {
		var err error
		if root, err = p.parse([]byte(text), ""); err != nil {
			return nil, err
		}
	}
	e := expander{slots: wire.FirstSlot}
	roots := []node{root}
	field := e.expand(&roots[0], true)
	if e.fields > wire.MaxFields {
		return nil, wire.ErrTooManyFields
	}
	return &wire.Layout{Root: field, Slots: e.slots, Walk: func(data []byte, at int, cells []table.Span) (int, error) {
		return walk(roots, data, at, cells, 0)
	}}, nil
}

// An expander writes out the named types of a schema, so that each field has a node of its own.
type expander struct {
	slots  int32
	fields int
	// within names the records around the current node.
	within  []string
	scratch []table.Span
}

// expand gives a node children of its own, and describes it. Only a node with a column has a slot.
func (e *expander) expand(n *node, hasColumn bool) *wire.Field {
	if e.fields++; e.fields > wire.MaxFields {
		return &wire.Field{}
	}
	if n.kind == unionKind {
		return e.expandUnion(n, hasColumn)
	}
	if n.kind == recordKind && (slices.Contains(e.within, n.name) || len(n.children) == 0 && len(e.within) > 0) {
		*n = node{kind: jsonKind, children: []node{*n}, name: n.name, field: n.field, value: value.Type{Kind: value.JSON}}
	}
	if hasColumn {
		n.slot = e.slots
		e.slots++
	}
	f := &wire.Field{Type: n.value, Slot: n.slot, Append: n.appendCell, Float: n.floatReader()}
	switch n.kind {
	case stringKind:
		f.Append = nil
	case recordKind:
		e.expandRecord(n, f, hasColumn)
	case arrayKind:
		n.children = slices.Clone(n.children)
		f.Shape, f.Fields = wire.List, []*wire.Field{e.expand(&n.children[0], false)}
	case mapKind:
		n.children = slices.Clone(n.children)
		f.Shape, f.Fields = wire.Map, []*wire.Field{{Type: value.TextType}, e.expand(&n.children[0], false)}
	}
	return f
}

func (e *expander) expandRecord(n *node, f *wire.Field, hasColumn bool) {
	e.within = append(e.within, n.name)
	n.children, f.Shape = slices.Clone(n.children), wire.Record
	_, f.Title = splitName(n.name)
	for i := 0; i < len(n.children) && e.fields <= wire.MaxFields; i++ {
		child := &n.children[i]
		member := e.expand(child, hasColumn)
		e.scratch = slices.Grow(e.scratch[:0], int(e.slots))[:e.slots]
		member.Name, member.Aliases = child.field.Name, child.field.Aliases
		if e.fields <= wire.MaxFields {
			member.Default = child.defaultText(e.scratch)
		}
		f.Fields = append(f.Fields, member)
	}
	e.within = e.within[:len(e.within)-1]
}

// expandUnion describes a union of null and one other type as that type.
func (e *expander) expandUnion(n *node, hasColumn bool) *wire.Field {
	n.children = slices.Clone(n.children)
	choice := &wire.Field{Shape: wire.Choice}
	for i := range n.children {
		if branch := &n.children[i]; branch.kind != nullKind {
			f := e.expand(branch, hasColumn)
			f.Name, f.IsInUnion = branch.name, true
			choice.Fields = append(choice.Fields, f)
		}
	}
	switch len(choice.Fields) {
	case 0:
		return &wire.Field{Type: value.Type{Kind: value.Null}, Slot: wire.NeverSet}
	case 1:
		return choice.Fields[0]
	}
	return choice
}
