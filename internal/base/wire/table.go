package wire

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"example.com/strata/internal/base/jsonscan"
	"example.com/strata/internal/base/value"
)

// A Table says where each of several layouts has the values of their joint columns.
type Table struct {
	merger
	// Fields are the columns. Their names are dotted paths.
	Fields  []value.Field
	layouts []*Layout

	// sources has one that stands for null, and then all others.
	sources []source
	// sourcesOf has, for each layout and column, the sources of which the first with a cell counts.
	sourcesOf [][][]int32
}

// A source is a field's cell, or a constant that holds wherever some cell is set.
type source struct {
	slot int32
	// field is nil for a constant.
	field    *Field
	constant []byte
	// isOwnText says that the field's text needs no converting, and isCell that it is the cell.
	isOwnText, isCell bool
	// isSure says that a constant holds in every record, as it lies within no union.
	isSure bool
}

// scalarName is the name of the one column of a schema that is no record.
const scalarName = "value"

// Join returns the table of some layouts, the oldest first. Their columns come in order of first
// appearance, and have the newest names and types that hold all values.
func Join(layouts ...*Layout) *Table {
	t := &Table{layouts: layouts, merger: merger{nodeOf: map[*Field]*node{}}}
	for _, layout := range layouts {
		t.add(layout.Root, &t.root, []*node{&t.root})
	}
	for _, path := range t.columns {
		var names []string
		for _, n := range path[1:] {
			names = append(names, n.name)
		}
		t.Fields = append(t.Fields, value.Field{Name: cmp.Or(strings.Join(names, "."), scalarName), Type: path[len(path)-1].ownType()})
	}
	t.bindAll()
	return t
}

// View returns the table with other columns. The i-th is column order[i], with the text of the
// wider type types[i]. If order[i] is negative, it is constants[i], which is empty for null.
func (t *Table) View(order []int, types []value.Type, constants [][]byte) *Table {
	view := &Table{layouts: t.layouts, merger: t.merger}
	view.columns = nil
	for i, column := range order {
		path, name := []*node{nil}, ""
		if column >= 0 {
			path, name = t.columns[column], t.Fields[column].Name
		}
		view.columns = append(view.columns, path)
		view.Fields = append(view.Fields, value.Field{Name: name, Type: types[i]})
	}
	view.bindAll()
	for column, constant := range constants {
		if len(constant) == 0 {
			continue
		}
		for _, sourcesOf := range view.sourcesOf {
			sourcesOf[column] = []int32{int32(len(view.sources))}
		}
		view.sources = append(view.sources, source{slot: alwaysSet, constant: constant})
	}
	return view
}

func (t *Table) bindAll() {
	columnOf := map[*node]int{}
	for column, path := range t.columns {
		columnOf[path[len(path)-1]] = column
	}
	t.sources = []source{{}}
	for _, layout := range t.layouts {
		b := binder{table: t, columnOf: columnOf, sourcesOf: make([][]int32, len(t.columns))}
		b.bindField(layout.Root)
		t.sourcesOf = append(t.sourcesOf, b.sourcesOf)
	}
}

// Default returns a column's text in the records that were written before it appeared, if that is
// not null, and is the same in all of them.
func (t *Table) Default(column int) (text []byte, ok bool) {
	isTitle := t.columns[column][len(t.columns[column])-1].isTitle
	for _, sourcesOf := range t.sourcesOf {
		own := sourcesOf[column]
		if len(own) == 0 {
			return nil, false
		}
		s := &t.sources[own[0]]
		differs := ok && !bytes.Equal(s.constant, text)
		if s.field != nil || isTitle && differs {
			break // The column appeared with this layout.
		}
		if !s.isSure || differs {
			return nil, false
		}
		text, ok = s.constant, true
	}
	return text, ok
}

// A binder finds the sources of one layout.
type binder struct {
	table     *Table
	columnOf  map[*node]int
	sourcesOf [][]int32
	// unions counts those around the field that is being bound.
	unions int
}

// bind adds the source that make returns for the type of a node's column.
func (b *binder) bind(n *node, make func(t *value.Type) source) {
	if column, ok := b.columnOf[n]; ok {
		b.sourcesOf[column] = append(b.sourcesOf[column], int32(len(b.table.sources)))
		made := make(&b.table.Fields[column].Type)
		made.isSure = b.unions == 0
		b.table.sources = append(b.table.sources, made)
	}
}

func (b *binder) bindField(f *Field) {
	if f.IsInUnion {
		b.unions++
		defer func() { b.unions-- }()
	}
	switch f.Shape {
	case Choice:
		for _, branch := range f.Fields {
			b.bindField(branch)
		}
	case Record:
		for _, member := range f.Fields {
			b.bindField(member)
			b.bindConstant(member, member.Unset, f.Slot)
		}
		b.bindLacking(f, f.Slot)
	default:
		b.bind(b.table.nodeOf[f], func(t *value.Type) source {
			fits := b.table.fits(f, t)
			return source{slot: f.Slot, field: f, isOwnText: fits, isCell: fits && f.Append == nil}
		})
	}
}

// bindLacking fills the members that other schemas have and a record has not.
func (b *binder) bindLacking(record *Field, slot int32) {
	has := map[*node]bool{}
	for _, field := range record.Fields {
		has[b.table.nodeOf[field]] = true
	}
	for _, member := range b.table.nodeOf[record].members {
		if other := member.defaults[record.Title]; other != nil && !has[member] {
			b.bindConstant(other, other.Default, slot)
		}
		if member.isTitle {
			b.bind(member, func(*value.Type) source { return source{slot: slot, constant: []byte(record.Title)} })
		}
	}
}

// bindConstant gives a field a value, which is JSON, wherever a slot is set.
func (b *binder) bindConstant(f *Field, raw []byte, slot int32) {
	raw, f = chosen(raw, f)
	switch {
	case raw == nil || string(raw) == null:
	case f.Shape == Record:
		for i, member := range membersOf(raw) {
			b.bindConstant(f.Fields[i], member, slot)
		}
		b.bindLacking(f, slot)
	default:
		b.bind(b.table.nodeOf[f], func(t *value.Type) source {
			return source{slot: slot, constant: slices.Clip(b.table.convert(nil, jsonscan.Text(raw), f, t))}
		})
	}
}

// appendText appends the text that a field has in a column, given its cell.
func (t *Table) appendText(dst []byte, s *source, column int, cell []byte) []byte {
	switch {
	case s.isCell:
		return append(dst, cell...)
	case s.isOwnText:
		return s.field.Append(dst, cell)
	case s.field.Append != nil:
		cell = s.field.Append(nil, cell)
	}
	return t.convert(dst, cell, s.field, &t.Fields[column].Type)
}
