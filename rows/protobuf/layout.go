// Package protobuf reads Protobuf messages, given the text of their schema. The columns of a
// message are its dotted paths.
package protobuf

import (
	"errors"
	"slices"

	"google.golang.org/protobuf/reflect/protoreflect"

	"example.com/strata/internal/base/table"
	"example.com/strata/internal/base/wire"
)

// NewLayout returns the layout of one message of a schema. The first index counts the schema's
// messages, and each further one those within the last. The references are the files that it imports.
func NewLayout(schema string, indexes []int, references ...string) (*wire.Layout, error) {
	l := linker{declared: map[string]declaration{}, linked: map[string]*message{}}
	builtIn, err := knownFile()
	if err != nil {
		return nil, err
	}
	l.declareFile(builtIn)
	var name string
	for i, text := range slices.Concat([]string{schema}, references) {
		parsed, err := parseFile(text)
		if err == nil && i == 0 {
			name, err = parsed.nameAt(indexes)
		}
		if err != nil {
			return nil, err
		}
		l.declareFile(parsed)
	}
	if l.declared[name].message == nil {
		return nil, errors.New("the message's name is also that of an enum")
	}
	top := &field{kind: protoreflect.MessageKind}
	if top.message, err = l.link(name); err != nil {
		return nil, err
	}
	e := expander{slots: wire.FirstSlot}
	root := e.expand(top, []*field{})
	if e.fields > wire.MaxFields {
		return nil, wire.ErrTooManyFields
	}
	return &wire.Layout{Root: root, Slots: e.slots, Walk: top.walkRecord}, nil
}

func (f *field) walkRecord(data []byte, at int, cells []table.Span) (int, error) {
	w := walker{cells, table.Span{Begin: uint32(at), End: uint32(len(data))}}
	cells[f.slot] = wire.Present
	return len(data), w.walk(f.message, data, at, 0)
}

// An expander writes out the messages of a schema, so that each path has a field of its own.
type expander struct {
	slots  int32
	fields int
	// within names the messages around the current field.
	within []string
}

func (e *expander) takeSlot() int32 {
	e.slots++
	return e.slots - 1
}

// expand describes a field. The path has the fields from the record down to it, and is nil within
// lists and maps, whose parts have no slots.
func (e *expander) expand(f *field, path []*field) *wire.Field {
	if e.fields++; e.fields > wire.MaxFields {
		return &wire.Field{}
	}
	if path != nil {
		f.slot = e.takeSlot()
		defer func() { f.slotsEnd = e.slots }()
	}
	described := &wire.Field{}
	switch m := f.message; {
	case m == nil:
		described.Type, described.Append, described.Float = *f.valueType(), f.appendScalar, f.floatReader()
		if f.kind == protoreflect.StringKind {
			described.Append = nil
		}
	case len(e.within) > 0 && (m.known != nil || len(m.fields) == 0 || slices.Contains(e.within, m.name)):
		f.isJSON = m.known == nil
		described.Type = *f.valueType()
		described.Append = f.lookUp(path, func(dst, around []byte) []byte {
			payload, _ := f.find(around)
			return f.appendValue(dst, payload)
		})
	case f.isRepeated:
		described = e.expandMessage(f, nil)
	default:
		described = e.expandMessage(f, path)
	}
	if f.isRepeated {
		parts, shape := []*wire.Field{described}, wire.List
		if f.isMap() && !f.isJSON {
			parts, shape = described.Fields, wire.Map
		}
		described = &wire.Field{Shape: shape, Fields: parts, Append: f.lookUp(path, f.appendMember)}
	}
	described.Name, described.Number, described.Slot, described.Unset = f.name, int(f.number), f.slot, f.unset
	return described
}

// lookUp makes the whole record a field's cell, since the field's parts may lie anywhere in it. It
// returns what appends the text of that cell, given what does so for the message around the field.
func (f *field) lookUp(path []*field, appendText func(dst, around []byte) []byte) func(dst, cell []byte) []byte {
	if path == nil {
		return nil
	}
	f.isWhole = true
	return func(dst, around []byte) []byte {
		for _, outer := range path[:len(path)-1] {
			around, _ = outer.find(around)
		}
		return appendText(dst, around)
	}
}

// expandMessage gives a field a message of its own.
func (e *expander) expandMessage(f *field, path []*field) *wire.Field {
	shared := f.message
	f.message = &message{name: shared.name, title: shared.title, isMapEntry: shared.isMapEntry}
	described := &wire.Field{Shape: wire.Record, Title: shared.title}
	if !shared.isMapEntry || len(e.within) == 0 {
		e.within = append(e.within, shared.name)
		defer func() { e.within = e.within[:len(e.within)-1] }()
	}
	oneofs := map[*oneof]*oneof{nil: nil}
	for _, original := range shared.fields {
		member := *original
		if _, ok := oneofs[original.oneof]; !ok {
			oneofs[original.oneof] = &oneof{}
			if path != nil {
				oneofs[original.oneof].slot = e.takeSlot()
			}
		}
		member.oneof = oneofs[original.oneof]
		f.message.add(&member)
		var below []*field
		if path != nil {
			below = append(slices.Clip(path), &member)
		}
		described.Fields = append(described.Fields, e.expand(&member, below))
	}
	return described
}
