package avro

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"

	"example.com/strata/internal/base/fault"
	"example.com/strata/internal/base/value"
)

// A kind is how a value is encoded.
type kind uint8

const (
	nullKind kind = iota
	booleanKind
	integerKind
	floatKind
	stringKind
	bytesKind
	fixedKind
	recordKind
	unionKind
	arrayKind
	mapKind
	// jsonKind wraps a record that has no columns of its own: one within itself, or an empty one.
	jsonKind
)

// A node is a type. Copies of a named one share its children, which is how types recur.
type node struct {
	kind kind
	// safeBytes is the size up to which any integer is within the bounds.
	safeBytes uint8
	slot      int32
	// low and high bound an integer, or the size of bytes. They are the size of what has only one.
	low, high int64
	// children are a record's fields, a union's branches, or the item of an array or a map.
	children []node

	// name is the full one of a named type, and otherwise that of the Avro type.
	name    string
	symbols []string
	value   value.Type
	// isDecimal holds even if the digits are too many for that type.
	isDecimal    bool
	decimalScale int
	// isChoice marks a union with several branches beside null.
	isChoice bool
	// field is set if the node is a field of a record.
	field *field
}

type field struct {
	Name    string
	Aliases []string
	Type    json.RawMessage
	Default json.RawMessage
}

var primitives = map[string]node{
	"null":    {kind: nullKind, value: value.Type{Kind: value.Null}},
	"boolean": {kind: booleanKind, low: 1, high: 1, value: value.Type{Kind: value.Boolean}},
	"int":     {kind: integerKind, safeBytes: 4, low: math.MinInt32, high: math.MaxInt32, value: value.Type{Kind: value.Integer, Bits: 32}},
	"long":    {kind: integerKind, safeBytes: 9, low: math.MinInt64, high: math.MaxInt64, value: value.Int64Type},
	"float":   {kind: floatKind, low: 4, high: 4, value: value.Type{Kind: value.Float, Bits: 32}},
	"double":  {kind: floatKind, low: 8, high: 8, value: value.Float64Type},
	"string":  {kind: stringKind, value: value.TextType},
	"bytes":   {kind: bytesKind, high: math.MaxInt64, value: value.Type{Kind: value.Binary}},
}

// A definition is a type that is written as an object. What a type does not use may be anything,
// so those members are decoded later.
type definition map[string]json.RawMessage

func get[T any](d definition, key string) (member T, ok bool) {
	err := json.Unmarshal(d[key], &member)
	return member, err == nil
}

// A parser remembers named types from one schema to the next.
type parser struct {
	named map[string]node
	depth int
}

func (p *parser) parse(text []byte, namespace string) (node, error) {
	const deepest = 1000
	if p.depth++; p.depth > deepest {
		return node{}, fmt.Errorf("it is nested more than %d deep", deepest)
	}
	defer func() { p.depth-- }()
	var name string
	var branches []json.RawMessage
	var object definition
	switch text = bytes.TrimSpace(text); {
	case bytes.HasPrefix(text, []byte("{")) && json.Unmarshal(text, &object) == nil:
		return p.define(object, namespace)
	case bytes.HasPrefix(text, []byte("[")) && json.Unmarshal(text, &branches) == nil:
		return p.union(branches, namespace)
	case json.Unmarshal(text, &name) == nil:
		return p.find(name, namespace)
	}
	return node{}, fmt.Errorf("%s is not a type", fault.Excerpt(text))
}

func (p *parser) find(name, namespace string) (node, error) {
	if n, ok := primitives[name]; ok {
		n.name = name
		return n, nil
	}
	for _, full := range []string{fullName(name, namespace), strings.TrimPrefix(name, ".")} {
		if n, ok := p.named[full]; ok {
			return n, nil
		}
	}
	return node{}, fmt.Errorf("the type %s is not defined", fault.Excerpt(name))
}

func fullName(name, namespace string) string {
	if strings.Contains(name, ".") {
		return strings.TrimPrefix(name, ".")
	}
	return strings.TrimPrefix(namespace+"."+name, ".")
}

func splitName(full string) (namespace, short string) {
	dot := strings.LastIndexByte(full, '.')
	return full[:max(dot, 0)], full[dot+1:]
}

func (p *parser) union(branches []json.RawMessage, namespace string) (node, error) {
	n, values := node{kind: unionKind, name: "union"}, 0
	for _, text := range branches {
		branch, err := p.parse(text, namespace)
		if err != nil {
			return n, err
		}
		if branch.kind == unionKind {
			return n, errors.New("a union has a union as a branch")
		}
		if branch.kind != nullKind {
			values++
		}
		n.children = append(n.children, branch)
	}
	n.isChoice = values > 1
	return n, nil
}

func (p *parser) define(d definition, namespace string) (node, error) {
	switch name, _ := get[string](d, "type"); name {
	case "record", "error", "enum", "fixed":
		return p.defineNamed(d, name, namespace)
	case "array":
		item, err := p.parse(d["items"], namespace)
		return node{kind: arrayKind, name: name, children: []node{item}}, err
	case "map":
		item, err := p.parse(d["values"], namespace)
		return node{kind: mapKind, name: name, children: []node{item}}, err
	}
	n, err := p.parse(d["type"], namespace)
	if _, isPrimitive := primitives[n.name]; isPrimitive {
		n.applyLogicalType(d)
	}
	return n, err
}

func (p *parser) defineNamed(d definition, sort, namespace string) (n node, err error) {
	if own, ok := get[string](d, "namespace"); ok && string(d["namespace"]) != "null" {
		namespace = own
	}
	name, _ := get[string](d, "name")
	n.name = fullName(name, namespace)
	var fields []field
	var ok bool
	switch sort {
	case "enum":
		n.symbols, ok = get[[]string](d, "symbols")
		n.kind, n.high, n.value = integerKind, int64(len(n.symbols))-1, value.TextType
	case "fixed":
		n.low, ok = get[int64](d, "size")
		n.kind, n.high, n.value = fixedKind, n.low, value.Type{Kind: value.Binary}
		n.applyLogicalType(d)
	default:
		fields, ok = get[[]field](d, "fields")
		n.kind, n.children = recordKind, make([]node, len(fields))
	}
	if _, isPrimitive := primitives[n.name]; !ok || name == "" || isPrimitive || n.low < 0 {
		return n, fmt.Errorf("the %s %s is not well defined", sort, fault.Excerpt(name))
	}
	p.named[n.name] = n
	namespace, _ = splitName(n.name)
	for i := range fields {
		if n.children[i], err = p.parse(fields[i].Type, namespace); err != nil {
			return n, err
		}
		n.children[i].field = &fields[i]
	}
	return n, nil
}
