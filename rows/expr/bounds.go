package expr

import (
	"math"
	"slices"

	"example.com/strata/internal/base/number"
	"example.com/strata/internal/base/value"
)

// Bounds say what is known of a column in some rows, such as a partition or a row group.
type Bounds struct {
	Type value.Type
	// Min and Max are values as Strata writes them. No row lies outside, but for NaN.
	Min, Max string
	// HasValues is false if all rows are null, and HasNulls is false if none is.
	HasValues, HasNulls bool
	// IsConstant says that every value is exactly Min.
	IsConstant bool
}

// unknownOp marks a condition about which bounds say nothing.
const unknownOp = "unknown"

// MayMatch returns false if the bounds prove that no row passes the filter. It asks for columns by
// the names that the filter has, and boundsOf returns false for one of which nothing is known.
func (e *Expressions) MayMatch(boundsOf func(column string) (Bounds, bool)) bool {
	if e.filter == nil {
		return true
	}
	ranges := judge{}
	c := newCompiler(e, func(t *term, _ bool) *node {
		bounds, isKnown := boundsOf(t.value)
		if !isKnown {
			t.refuse("its bounds are unknown")
		}
		n := boundsNode(t.place, bounds)
		ranges[n] = bounds
		return n
	})
	c.forgives = true
	mayHold, _ := ranges.outcomes(c.condition(e.filter))
	return mayHold
}

// boundsNode returns a constant, or a node whose two rows are the least and the greatest value.
func boundsNode(at place, b Bounds) *node {
	kind := workingType(b.Type)
	if !b.HasValues || kind.Kind == value.Null {
		return nullNode(at, kind)
	}
	if isOpaque(kind) {
		at.refuse("its values have no order")
	}
	if b.IsConstant && !b.HasNulls {
		return cast(at, textConstant(at, b.Min), kind).settled()
	}
	if b.IsConstant {
		b.Max = b.Min
	}
	texts := &node{Vector: Vector{Type: value.TextType, Data: []byte(b.Min + b.Max)}, place: at}
	texts.run = func() {
		texts.Spans[0] = number.Span{End: uint32(len(b.Min))}
		texts.Spans[1] = number.Span{Begin: uint32(len(b.Min)), End: uint32(len(texts.Data))}
	}
	n := cast(at, texts, kind)
	n.evaluate(1, 2)
	if kind.Kind == value.Float && !b.IsConstant {
		n.Floats[1] = math.NaN()
	}
	// Bounds that are NaN, or out of order, are no bounds.
	n.isMonotone = n.order(0, &n.Vector, 1) <= 0 && !(kind.Kind == value.Float && math.IsNaN(n.Floats[0]))
	return n
}

// A judge has the bounds of each column's node.
type judge map[*node]Bounds

// outcomes reports whether a condition may be true in some row, and whether it may be false.
func (j judge) outcomes(n *node) (mayHold, mayNotHold bool) {
	_, isComparison := outcomes[n.op]
	switch {
	case n.isConstant:
		n.evaluate(1, 1)
		return n.HasValue(0) && n.Integers[0] == 1, n.HasValue(0) && n.Integers[0] == 0
	case n.op == "not":
		mayNotHold, mayHold = j.outcomes(n.args[0])
		return mayHold, mayNotHold
	case n.op == "and" || n.op == "or":
		aHolds, aFails := j.outcomes(n.args[0])
		bHolds, bFails := j.outcomes(n.args[1])
		if n.op == "and" {
			return aHolds && bHolds, aFails || bFails
		}
		return aHolds || bHolds, aFails && bFails
	case n.op == "is null":
		bounds, isColumn := j[n.args[0]]
		return !isColumn || bounds.HasNulls, true
	case n.op == "in" && n.args[0].hasRange():
		x := n.args[0]
		return slices.ContainsFunc(n.items, func(item *node) bool { return x.order(0, &item.Vector, 0) <= 0 && x.order(1, &item.Vector, 0) >= 0 }), true
	case isComparison:
		return comparisonOutcomes(outcomes[n.op], n.args[0], n.args[1])
	case n.hasRange():
		return n.Integers[1] == 1, n.Integers[0] == 0
	}
	return true, true
}

// hasRange reports that rows 0 and 1 of a node bound its values.
func (n *node) hasRange() bool {
	if !n.isMonotone {
		return false
	}
	n.evaluate(1, 2)
	return n.HasValue(0) && n.HasValue(1) && n.order(0, &n.Vector, 1) <= 0
}

func comparisonOutcomes(results [3]int64, a, b *node) (mayHold, mayNotHold bool) {
	if a.isConstant {
		a, b = b, a
		slices.Reverse(results[:])
	}
	switch {
	case b.isConstant && b.Nulls.Has(0):
		return false, false
	case !b.isConstant || !a.hasRange():
		return true, true
	}
	possible := results[a.order(0, &b.Vector, 0)+1 : a.order(1, &b.Vector, 0)+2]
	return slices.Contains(possible, 1), slices.Contains(possible, 0)
}
