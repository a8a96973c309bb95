package expr

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"example.com/strata/internal/base/fault"
	"example.com/strata/internal/base/number"
	"example.com/strata/internal/base/value"
)

// A node is one step of a compiled expression, with its values in the current batch.
type node struct {
	Vector
	place
	op   string
	args []*node
	// run sets the values. It starts with the nulls and the failures of all arguments.
	run func()
	// items are the constants of a search, in order.
	items []*node
	// reason says why a row fails here.
	reason string
	// doubt says why a column that looks like numbers or dates is text.
	doubt error
	// literal is the text in quotes that the node stands for, which takes the type of what it meets.
	literal *string

	isConstant bool
	// isMonotone says that the values rise with those of one input column.
	isMonotone bool
	batch      int64
}

// newNode returns a node that has yet to get its run.
func newNode(at place, t value.Type, args ...*node) *node {
	isConstant := !slices.ContainsFunc(args, func(arg *node) bool { return !arg.isConstant })
	return &node{Vector: Vector{Type: t}, place: at, args: args, isConstant: isConstant}
}

// evaluate works out the node for a batch, unless it has done so. Batches are numbered from 1.
func (n *node) evaluate(batch int64, count int) {
	if n.batch == batch || n.isConstant && n.len() >= count {
		return
	}
	n.batch = batch
	n.Nulls, n.Failures = RowSet{}, RowSet{}
	for _, arg := range n.args {
		arg.evaluate(batch, count)
		n.Nulls, n.Failures = n.Nulls.or(arg.Nulls), n.Failures.or(arg.Failures)
	}
	n.resize(count)
	n.run()
}

// settled returns a constant node with its value in row 0, and refuses one that has none.
func (n *node) settled() *node {
	n.evaluate(-1, 1)
	if n.Failures.Has(0) {
		culprit := n.culprit(0)
		culprit.refuse("%s", culprit.explain(0))
	}
	return n
}

// culprit returns the node in which the failure of a row began.
func (n *node) culprit(row int) *node {
	args := n.args
	if n.op == "if" && !args[0].Failures.Has(row) {
		args = args[1:]
		if !n.args[0].HasValue(row) || n.args[0].Integers[row] == 0 {
			args = args[1:]
		}
	}
	for _, arg := range args {
		if arg.Failures.Has(row) {
			return arg.culprit(row)
		}
	}
	return n
}

func (n *node) explain(row int) string {
	var operands []string
	for _, arg := range n.args {
		text := string(arg.AppendCell(nil, row))
		if arg.Type.Kind == value.Text {
			text = fault.Excerpt(text)
		}
		operands = append(operands, text)
	}
	return fmt.Sprintf("%s fails for %s: %s", n.place, strings.Join(operands, " and "), n.reason)
}

// maxText bounds the text of one node in one batch, which a few replacements could make vast.
const maxText = 1 << 28

// textNode returns a node whose text appendRow writes, for each row in which its arguments have values.
func textNode(at place, appendRow func(dst []byte, row int) []byte, args ...*node) *node {
	n := newNode(at, value.TextType, args...)
	n.run = func() { n.writeText(appendRow) }
	return n
}

func (n *node) writeText(appendRow func(dst []byte, row int) []byte) {
	n.reason = "the text is too long"
	data := slices.Grow(n.Data[:0], 1)
	for row := range n.Spans {
		begin := len(data)
		if n.HasValue(row) {
			if longer := appendRow(data, row); len(longer) <= maxText {
				data = longer
			} else {
				n.fail(row)
			}
		}
		n.Spans[row] = number.Span{Begin: uint32(begin), End: uint32(len(data))}
	}
	n.Data = data
}

// integerNode returns a node of any type that is held as integers, with a value for each row.
func integerNode(at place, t value.Type, valueOf func(row int) int64, args ...*node) *node {
	n := newNode(at, t, args...)
	n.run = func() {
		for row := range n.Integers {
			n.Integers[row] = valueOf(row)
		}
	}
	return n
}

// floatNode is like [integerNode] for floats.
func floatNode(at place, t value.Type, valueOf func(row int) float64, args ...*node) *node {
	n := newNode(at, t, args...)
	n.run = func() {
		for row := range n.Floats {
			n.Floats[row] = valueOf(row)
		}
		n.narrow()
	}
	return n
}

// narrow rounds the values of a 32-bit float, which are worked out with 64 bits.
func (n *node) narrow() {
	if n.Type.Bits == 32 {
		for row, x := range n.Floats {
			n.Floats[row] = float64(float32(x))
		}
	}
}

// partial returns a node whose set gives a row its value, or returns false if it has none.
func partial(at place, t value.Type, reason string, set func(n *node, row int) bool, args ...*node) *node {
	n := newNode(at, t, args...)
	n.reason = reason
	n.run = func() {
		for row := range n.len() {
			if n.HasValue(row) && !set(n, row) {
				n.Failures.Add(row)
			}
		}
	}
	return n
}

func nullNode(at place, t value.Type, args ...*node) *node {
	n := newNode(at, t, args...)
	n.run = func() { n.Nulls = RowSet{}.not() }
	return n
}

func textConstant(at place, text string) *node {
	n := newNode(at, value.TextType)
	n.Data = []byte(text)
	n.run = func() {
		for row := range n.Spans {
			n.Spans[row] = number.Span{End: uint32(len(text))}
		}
	}
	return n
}

func integerConstant(at place, t value.Type, x int64) *node {
	return integerNode(at, t, func(int) int64 { return x })
}

// constantText returns the value of an argument that must be the same text in all rows.
func (n *node) constantText() string {
	if !n.isConstant || n.Type.Kind != value.Text || !n.settled().HasValue(0) {
		n.refuse("this must be text in 'single quotes'")
	}
	return string(n.Text(0))
}

func (n *node) constantInteger() int {
	if !n.isConstant || n.Type.Kind != value.Integer || !n.settled().HasValue(0) {
		n.refuse("this must be a whole number that is the same for all rows")
	}
	return int(min(max(n.Integers[0], -math.MaxInt32), math.MaxInt32))
}
