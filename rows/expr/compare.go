package expr

import (
	"bytes"
	"cmp"
	"math"
	"slices"

	"example.com/strata/internal/base/value"
)

// outcomes has a comparison's result for a left side that is less, equal and greater.
var outcomes = map[string][3]int64{
	"=": {0, 1, 0}, "<>": {1, 0, 1}, "<": {1, 0, 0}, "<=": {1, 1, 0}, ">": {0, 0, 1}, ">=": {0, 1, 1},
}

func init() {
	for op := range outcomes {
		operators[op] = function{2, 2, 0, func(at place, args []*node) *node { return compare(at, op, args) }}
	}
	operators["between"] = function{3, 3, 0, between}
	operators["in"] = function{2, many, 0, among}
	operators["is distinct from"] = function{2, 2, 0, distinct}
	functions["least"] = extreme("<")
	functions["greatest"] = extreme(">")
}

// asComparable gives nodes one type. Text that seems to be numbers or dates does not have their order,
// and does not equal a date, so it takes a cast to say that its letters are meant.
func asComparable(at place, needsOrder bool, args []*node) []*node {
	args = unify(at, "there is no comparing of", args...)
	isDate := func(n *node) bool { return n.literal != nil && fitsExactly(*n.literal, instantType) }
	for _, arg := range args {
		if arg.doubt != nil && (needsOrder || slices.ContainsFunc(args, isDate)) {
			at.refuse("this would compare letters, which takes a cast to VARCHAR if it is meant: %w", arg.doubt)
		}
	}
	return args
}

// orderFloats puts NaN above all numbers, and makes it equal to itself.
func orderFloats(x, y float64) int {
	if math.IsNaN(x) || math.IsNaN(y) {
		return int(bit(math.IsNaN(x)) - bit(math.IsNaN(y)))
	}
	return int(bit(x > y) - bit(x < y))
}

// order compares a row of v with a row of another vector of its type, and returns -1, 0 or 1.
func (v *Vector) order(row int, other *Vector, otherRow int) int {
	switch v.Type.Kind {
	case value.Float:
		return orderFloats(v.Floats[row], other.Floats[otherRow])
	case value.Decimal:
		return v.Decimals[row].Cmp(other.Decimals[otherRow])
	case value.Text:
		return bytes.Compare(v.Text(row), other.Text(otherRow))
	}
	return cmp.Compare(v.Integers[row], other.Integers[otherRow])
}

func compare(at place, op string, args []*node) *node {
	results := outcomes[op]
	args = asComparable(at, results[0] != results[2], args)
	a, b := args[0], args[1]
	n := newNode(at, booleanType, a, b)
	n.op = op
	n.run = func() {
		switch out := n.Integers; {
		case a.Integers != nil:
			x, y := a.Integers[:len(out)], b.Integers[:len(out)]
			for i := range out {
				out[i] = results[bit(x[i] >= y[i])+bit(x[i] > y[i])]
			}
		case a.Floats != nil:
			x, y := a.Floats[:len(out)], b.Floats[:len(out)]
			for i := range out {
				out[i] = results[orderFloats(x[i], y[i])+1]
			}
		case a.Spans != nil && results[0] == results[2]:
			for i := range out {
				out[i] = results[bit(bytes.Equal(a.Text(i), b.Text(i)))]
			}
		default:
			for i := range out {
				out[i] = results[a.order(i, &b.Vector, i)+1]
			}
		}
	}
	return n
}

func between(at place, args []*node) *node {
	args = asComparable(at, true, args)
	return connect(at, "and", compare(at, ">=", args[:2]), compare(at, "<=", []*node{args[0], args[2]}))
}

// mostComparedItems is the length of an IN list beyond which it is searched instead.
const mostComparedItems = 3

func among(at place, args []*node) *node {
	args = asComparable(at, false, args)
	x, items := args[0], args[1:]
	isListed := func(item *node) bool { return len(items) > mostComparedItems && item.isConstant && item.HasValue(0) }
	var listed []*node
	var found *node
	or := func(n *node) {
		if found != nil {
			n = connect(at, "or", found, n)
		}
		found = n
	}
	for _, item := range items {
		if isListed(item) {
			listed = append(listed, item)
		} else {
			or(compare(at, "=", []*node{x, item}))
		}
	}
	if listed != nil {
		or(search(at, x, listed))
	}
	return found
}

// search looks for x among constants.
func search(at place, x *node, items []*node) *node {
	slices.SortFunc(items, func(a, b *node) int { return a.order(0, &b.Vector, 0) })
	isAmong := func(row int) int64 {
		_, found := slices.BinarySearchFunc(items, row, func(item *node, row int) int { return item.order(0, &x.Vector, row) })
		return bit(found)
	}
	if x.Type.Kind == value.Text {
		texts := map[string]int64{}
		for _, item := range items {
			texts[string(item.Text(0))] = 1
		}
		isAmong = func(row int) int64 { return texts[string(x.Text(row))] }
	}
	n := integerNode(at, booleanType, isAmong, x)
	n.op, n.items = "in", items
	return n
}

func distinct(at place, args []*node) *node {
	differ := compare(at, "<>", args)
	a, b := differ.args[0], differ.args[1]
	n := newNode(at, booleanType, differ)
	n.op = "is distinct from"
	n.run = func() {
		copy(n.Integers, differ.Integers)
		for row := range differ.Nulls.Below(len(n.Integers)) {
			n.Integers[row] = bit(a.Nulls.Has(row) != b.Nulls.Has(row))
		}
		n.Nulls = RowSet{}
	}
	return n
}

// extreme returns least or greatest, which pass over nulls.
func extreme(op string) function {
	return function{1, many, 0, func(at place, args []*node) *node {
		args = asComparable(at, true, args)
		best := args[0]
		for _, next := range args[1:] {
			isBetter := compare(at, op, []*node{next, best})
			best = choose(at, isBetter, next, firstValue(at, best, next))
		}
		return best
	}}
}
