package expr

import "slices"

func init() {
	for _, op := range []string{"and", "or"} {
		operators[op] = function{2, 2, 0, func(at place, args []*node) *node { return connect(at, op, args[0], args[1]) }}
	}
	operators["not"] = function{1, 1, 0, negate}
	operators["is null"] = function{1, 1, 0, func(at place, args []*node) *node { return isNull(at, args[0]) }}
	operators["case"] = function{3, many, 0, cases}
	functions["if"] = function{3, 3, 0, cases}
	functions["coalesce"] = function{1, many, 0, coalesce}
	functions["ifnull"] = function{2, 2, 0, coalesce}
	functions["nullif"] = function{2, 2, 0, nullIf}
}

// connect makes AND or OR. A side that decides a row hides the other's null or failure.
func connect(at place, op string, a, b *node) *node {
	n := newNode(at, booleanType, a, b)
	n.op = op
	deciding := bit(op == "or")
	n.run = func() {
		out := n.Integers
		x, y := a.Integers[:len(out)], b.Integers[:len(out)]
		for i := range out {
			out[i] = (x[i] + y[i] + deciding) >> 1
		}
		if n.Nulls.or(n.Failures) != (RowSet{}) {
			decided := a.rowsWith(deciding).or(b.rowsWith(deciding))
			n.Nulls, n.Failures = n.Nulls.without(decided), n.Failures.without(decided)
		}
	}
	return n
}

func negate(at place, args []*node) *node {
	x := args[0]
	n := newNode(at, booleanType, x)
	n.op = "not"
	n.run = func() {
		for row, truth := range x.Integers[:len(n.Integers)] {
			n.Integers[row] = 1 - truth
		}
	}
	return n
}

func isNull(at place, x *node) *node {
	n := newNode(at, booleanType, x)
	n.op = "is null"
	n.run = func() {
		clear(n.Integers)
		for row := range x.Nulls.Below(len(n.Integers)) {
			n.Integers[row] = 1
		}
		n.Nulls = RowSet{}
	}
	return n
}

// choose gives a where a condition is true, and otherwise b, which has a's type.
func choose(at place, condition, a, b *node) *node {
	n := newNode(at, a.Type, condition, a, b)
	n.op = "if"
	n.run = func() {
		takesA := condition.rowsWith(1)
		n.Nulls = a.Nulls.and(takesA).or(b.Nulls.without(takesA))
		n.Failures = a.Failures.and(takesA).or(b.Failures.without(takesA)).or(condition.Failures)
		mix(n.Integers, a.Integers, b.Integers, &takesA)
		mix(n.Floats, a.Floats, b.Floats, &takesA)
		mix(n.Decimals, a.Decimals, b.Decimals, &takesA)
		if n.Spans != nil {
			n.writeText(func(dst []byte, row int) []byte {
				if takesA.Has(row) {
					return append(dst, a.Text(row)...)
				}
				return append(dst, b.Text(row)...)
			})
		}
	}
	return n
}

func mix[T any](out, a, b []T, takesA *RowSet) {
	copy(out, b)
	for row := range takesA.Below(len(out)) {
		out[row] = a[row]
	}
}

const cannotMix = "one value cannot be both"

func cases(at place, args []*node) *node {
	var values []*node
	for pair := range slices.Chunk(args, 2) {
		values = append(values, pair[len(pair)-1])
	}
	values = unify(at, cannotMix, values...)
	result := values[len(values)-1]
	for i := len(values) - 2; i >= 0; i-- {
		result = choose(at, args[2*i], values[i], result)
	}
	return result
}

func firstValue(at place, a, b *node) *node { return choose(at, isNull(at, a), b, a) }

func coalesce(at place, args []*node) *node {
	args = unify(at, cannotMix, args...)
	result := args[0]
	for _, next := range args[1:] {
		result = firstValue(at, result, next)
	}
	return result
}

func nullIf(at place, args []*node) *node {
	return choose(at, compare(at, "=", args), nullNode(at, args[0].Type), args[0])
}
