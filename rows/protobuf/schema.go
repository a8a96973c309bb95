package protobuf

import (
	"cmp"
	"fmt"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"

	"example.com/strata/internal/base/fault"
)

// A message is a type. Those of a [linker] may lead back to themselves.
type message struct {
	// byNumber has the fields with small numbers, and byLargeNumber the others.
	byNumber      []*field
	byLargeNumber map[protowire.Number]*field
	fields        []*field

	name, title string
	isMapEntry  bool
	// known is set if the message stands for one value, such as a timestamp.
	known *known
}

type field struct {
	wireType   protowire.Type
	isRepeated bool
	// isWhole says that the field's cell is the whole record, in which its parts are looked up.
	isWhole bool
	kind    protoreflect.Kind
	// The slots from slot up to slotsEnd are those of the field and of all within it.
	slot, slotsEnd int32
	message        *message
	oneof          *oneof

	name    string
	number  protowire.Number
	symbols map[int32]string
	// unset is the JSON of the field where a message leaves it out, or nil for null.
	unset []byte
	// isJSON marks a message that has no columns of its own: one within itself, or an empty one.
	isJSON bool
}

// A oneof has a cell whose Begin is the number of the member that was last met, and whose End is where.
type oneof struct {
	slot    int32
	members []*field
}

const smallNumbers = 256

func (m *message) add(f *field) {
	m.fields = append(m.fields, f)
	if f.oneof != nil {
		f.oneof.members = append(f.oneof.members, f)
	}
	if f.number >= smallNumbers {
		if m.byLargeNumber == nil {
			m.byLargeNumber = map[protowire.Number]*field{}
		}
		m.byLargeNumber[f.number] = f
		return
	}
	for int(f.number) >= len(m.byNumber) {
		m.byNumber = append(m.byNumber, nil)
	}
	m.byNumber[f.number] = f
}

// field returns nil for an unknown number.
func (m *message) field(number protowire.Number) *field {
	if uint(number) < uint(len(m.byNumber)) {
		return m.byNumber[number]
	}
	return m.byLargeNumber[number]
}

// A linker looks up the types that one message needs, and no others.
type linker struct {
	declared map[string]declaration
	linked   map[string]*message
}

// A declaration is a message or an enum.
type declaration struct {
	message *descriptorpb.DescriptorProto
	enum    *descriptorpb.EnumDescriptorProto
	// isImplicit is its file's rule for fields that are left out.
	isImplicit bool
}

func (l *linker) declareFile(f file) {
	implicit := isImplicit(f.GetOptions(), f.GetSyntax() == "proto3")
	l.declare(f.GetPackage(), f.GetMessageType(), f.GetEnumType(), implicit)
}

// declare keeps the first of two types with one name.
func (l *linker) declare(scope string, messages []*descriptorpb.DescriptorProto, enums []*descriptorpb.EnumDescriptorProto, implicit bool) {
	for _, enum := range enums {
		name := join(scope, enum.GetName())
		l.declared[name] = cmp.Or(l.declared[name], declaration{enum: enum})
	}
	for _, m := range messages {
		name := join(scope, m.GetName())
		l.declared[name] = cmp.Or(l.declared[name], declaration{message: m, isImplicit: implicit})
		l.declare(name, m.GetNestedType(), m.GetEnumType(), implicit)
	}
}

// resolve returns the full name of a type, looking outward from a scope.
func (l *linker) resolve(scope, name string) (string, error) {
	if strings.HasPrefix(name, ".") {
		scope = ""
	}
	for {
		full := join(scope, strings.TrimPrefix(name, "."))
		if _, ok := l.declared[full]; ok {
			return full, nil
		}
		if scope == "" {
			return "", fmt.Errorf("the type %s is not defined", fault.Excerpt(name))
		}
		scope = scope[:max(strings.LastIndexByte(scope, '.'), 0)]
	}
}

func (l *linker) link(name string) (*message, error) {
	if m := l.linked[name]; m != nil {
		return m, nil
	}
	d := l.declared[name]
	isEntry, _ := option(d.message.GetOptions(), "map_entry")
	m := &message{name: name, title: d.message.GetName(), known: knownTypes[name], isMapEntry: isEntry == "true" || d.message.GetOptions().GetMapEntry()}
	l.linked[name] = m
	oneofs := make([]oneof, len(d.message.GetOneofDecl()))
	for _, described := range d.message.GetField() {
		f, err := l.linkField(name, described)
		if err != nil {
			return nil, fmt.Errorf("field %s: %w", fault.Excerpt(join(name, described.GetName())), err)
		}
		index := int(described.GetOneofIndex())
		isInOneof := described.OneofIndex != nil && index >= 0 && index < len(oneofs)
		if isInOneof && !described.GetProto3Optional() {
			f.oneof = &oneofs[index]
		}
		if !isInOneof && !described.GetProto3Optional() {
			f.setUnset(described, m.isMapEntry || isImplicit(described.GetOptions(), d.isImplicit))
		}
		if !f.number.IsValid() || m.field(f.number) != nil {
			return nil, fmt.Errorf("the field numbers of %s are not valid", fault.Excerpt(name))
		}
		m.add(f)
	}
	if m.isMapEntry && !m.hasKeyAndValue() {
		return nil, fmt.Errorf("%s is no entry of a map", fault.Excerpt(name))
	}
	return m, nil
}

func (m *message) hasKeyAndValue() bool {
	if len(m.fields) != 2 {
		return false
	}
	key, item := m.fields[0], m.fields[1]
	hasPlainValue := !item.isRepeated && (item.message == nil || !item.message.isMapEntry)
	return key.name == "key" && item.name == "value" && key.message == nil && !key.isRepeated && hasPlainValue
}

func (l *linker) linkField(scope string, d *descriptorpb.FieldDescriptorProto) (*field, error) {
	f := &field{
		name: d.GetName(), number: protowire.Number(d.GetNumber()), kind: protoreflect.Kind(d.GetType()),
		isRepeated: d.GetLabel() == descriptorpb.FieldDescriptorProto_LABEL_REPEATED,
	}
	if f.kind == protoreflect.GroupKind {
		return nil, errGroup
	}
	if d.TypeName != nil || f.kind == protoreflect.MessageKind || f.kind == protoreflect.EnumKind {
		name, err := l.resolve(scope, d.GetTypeName())
		if err != nil {
			return nil, err
		}
		if enum := l.declared[name].enum; enum != nil {
			f.kind, f.symbols = protoreflect.EnumKind, map[int32]string{}
			for _, symbol := range enum.GetValue() {
				f.symbols[symbol.GetNumber()] = cmp.Or(f.symbols[symbol.GetNumber()], symbol.GetName())
			}
		} else if f.message, err = l.link(name); err != nil {
			return nil, err
		} else {
			f.kind = protoreflect.MessageKind
		}
	}
	f.wireType = scalars[f.kind].wireType
	return f, nil
}
