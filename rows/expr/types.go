package expr

import (
	"slices"
	"strings"

	"example.com/strata/internal/base/value"
)

var (
	nullType      = value.Type{Kind: value.Null}
	booleanType   = value.Type{Kind: value.Boolean}
	float32Type   = value.Type{Kind: value.Float, Bits: 32}
	dateType      = value.Type{Kind: value.Date}
	timestampType = value.Type{Kind: value.Timestamp, Scale: value.Micros}
	instantType   = value.Type{Kind: value.Timestamp, Scale: value.Micros, Zone: "UTC"}
)

func decimalType(scale int) value.Type {
	return value.Type{Kind: value.Decimal, Precision: value.MaxPrecision, Scale: scale}
}

// workingType returns the type in which expressions hold a column's values.
func workingType(t value.Type) value.Type {
	switch {
	case t.Kind == value.Integer && t.Unsigned && t.Bits == 64:
		return decimalType(0)
	case t.Kind == value.Integer:
		return value.Int64Type
	case t.Kind == value.Decimal && t.Precision > value.MaxPrecision:
		return value.Float64Type
	case t.Kind == value.UUID || t.Kind == value.JSON:
		return value.TextType
	case t.Kind == value.Timestamp:
		t.Scale = max(t.Scale, value.Micros)
		if t.Zone != "" {
			t.Zone = instantType.Zone
		}
	}
	return t
}

// isOpaque reports that values of a type can only be tested for null.
func isOpaque(t value.Type) bool {
	return !t.IsNumber() && !isMoment(t) && t.Kind != value.Text && t.Kind != value.Boolean && t.Kind != value.Null
}

func isMoment(t value.Type) bool { return t.Kind == value.Date || t.Kind == value.Timestamp }

// commonType returns the type as which values of two types are compared or mixed.
func commonType(a, b value.Type) (value.Type, bool) {
	switch {
	case isOpaque(a) || isOpaque(b):
		return a, false
	case a.Kind == value.Null:
		return b, true
	case b.Kind == value.Null || a.Equal(b):
		return a, true
	case isMoment(a) && isMoment(b):
		return value.Type{Kind: value.Timestamp, Scale: max(a.Scale, b.Scale), Zone: max(a.Zone, b.Zone)}, true
	case !a.IsNumber() || !b.IsNumber():
		return a, false
	case a.Equal(value.Float64Type) || b.Equal(value.Float64Type):
		return value.Float64Type, true
	case a.Kind == value.Float || b.Kind == value.Float:
		return float32Type, true
	}
	return decimalType(max(a.Scale, b.Scale)), true
}

// unify converts nodes to one type. What it is for begins the message if there is none.
func unify(at place, what string, nodes ...*node) []*node {
	common, hasLiteral := nullType, false
	var first *node
	for _, n := range nodes {
		if n.literal != nil {
			hasLiteral = true
			continue
		}
		if common.Kind == value.Null {
			first = n
		}
		var ok bool
		if common, ok = commonType(common, n.Type); !ok {
			refuseTypes(at, what, slices.Compact([]*node{first, n})...)
		}
	}
	if common.Kind == value.Null && hasLiteral {
		common = value.TextType
	}
	unified := make([]*node, len(nodes))
	for i, n := range nodes {
		unified[i] = convert(n, common)
	}
	return unified
}

// convert casts a node without being asked to, and so refuses a literal that would lose something.
func convert(n *node, t value.Type) *node {
	if n.literal != nil && t.Kind == value.Decimal {
		t.Precision = value.MaxPrecision
	}
	if n.literal != nil && !fitsExactly(*n.literal, t) {
		n.refuse("this is used as %s, but is not written as one%s", t, examples[t.Kind])
	}
	converted := cast(n.place, n, t)
	if converted.isConstant {
		converted.settled()
	}
	return converted
}

var examples = map[value.Kind]string{value.Date: ", such as '2024-01-31'", value.Timestamp: ", such as '2024-01-31 12:30:00'"}

func refuseTypes(at place, what string, nodes ...*node) {
	var names []string
	for _, n := range nodes {
		names = append(names, n.Type.String())
	}
	types := strings.Join(names, " and ")
	for _, n := range nodes {
		if n.doubt != nil {
			at.refuse("%s %s: %w", what, types, n.doubt)
		}
	}
	at.refuse("%s %s", what, types)
}

// needed returns a node as a type of its own kind, or as that type if it is a literal or null.
func needed(n *node, t value.Type, at place, what string) *node {
	if n.literal != nil || n.Type.Kind == value.Null {
		return convert(n, t)
	}
	if n.Type.Kind != t.Kind {
		refuseTypes(at, what+" is needed here, not", n)
	}
	return n
}

func asText(at place, n *node) *node { return needed(n, value.TextType, at, "text") }

func asInteger(at place, n *node) *node { return needed(n, value.Int64Type, at, "a whole number") }

func asNumber(at place, n *node) *node {
	if n.Type.IsNumber() {
		return n
	}
	return needed(n, value.Int64Type, at, "a number")
}

func asFloat(at place, n *node) *node { return convert(asNumber(at, n), value.Float64Type) }

// asMoment returns a date, or a timestamp in microseconds.
func asMoment(at place, n *node) *node {
	if n.Type.Kind == value.Date {
		return n
	}
	n = needed(n, timestampType, at, "a date or a timestamp, as strptime makes of text,")
	return convert(n, value.Type{Kind: value.Timestamp, Scale: value.Micros, Zone: n.Type.Zone})
}

func asTimestamp(at place, n *node) *node {
	if n = asMoment(at, n); n.Type.Kind == value.Date {
		return convert(n, timestampType)
	}
	return n
}
