package expr

import (
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"example.com/strata/internal/base/value"
)

// A function is also an operator.
type function struct {
	least, most int
	// texts counts the first arguments that are taken as text.
	texts int
	build func(at place, args []*node) *node
}

const many = math.MaxInt

// functions are called by name, and operators have a syntax of their own.
var functions, operators = map[string]function{}, map[string]function{}

func functionNames() []string { return slices.Sorted(maps.Keys(functions)) }

type compiler struct {
	*Expressions
	input func(t *term, wantsText bool) *node
	nodes map[*term]*node
	// visible counts the derived columns that the current expression may use.
	visible int
	// forgives makes a node of unknown value of each condition that has a mistake.
	forgives           bool
	tellsIntegersApart bool
}

func newCompiler(e *Expressions, input func(t *term, wantsText bool) *node) *compiler {
	return &compiler{Expressions: e, input: input, nodes: map[*term]*node{}, visible: len(e.derived)}
}

func (c *compiler) derivation(i int) *node {
	defer func(outer int) { c.visible = outer }(c.visible)
	c.visible = i
	n := c.compile(c.derived[i], false)
	if isOpaque(n.Type) {
		refuseTypes(n.place, "a derived column cannot be made of", n)
	}
	if n.Type.Kind == value.Null || n.literal != nil {
		return asColumn(n)
	}
	return n
}

// asColumn returns a literal as text that no longer takes the type of what it meets.
func asColumn(n *node) *node {
	if n.literal != nil {
		return textConstant(n.place, *n.literal)
	}
	return convert(n, value.TextType)
}

func (c *compiler) condition(t *term) (n *node) {
	if c.forgives {
		var err error
		defer func() {
			if err != nil {
				n = &node{Vector: Vector{Type: booleanType}, place: t.place, op: unknownOp}
			}
		}()
		defer catch(&err)
	}
	n = c.compile(t, false)
	if n.Type.Kind != value.Boolean && n.Type.Kind != value.Null {
		t.refuse("a condition is expected here, such as x > 0, but this is %s", n.Type)
	}
	return convert(n, booleanType)
}

func (c *compiler) compile(t *term, wantsText bool) *node {
	if t.op == columnTerm {
		return c.column(t, wantsText)
	}
	if c.nodes[t] == nil {
		n := c.build(t)
		if n.isConstant {
			n.settled()
		}
		c.nodes[t] = n
	}
	return c.nodes[t]
}

func (c *compiler) column(t *term, wantsText bool) *node {
	i := c.find(t.value)
	if i < 0 {
		return c.input(t, wantsText)
	}
	if i >= c.visible {
		t.refuse("a derived column can use only the input's columns and those derived before it, and cannot replace one")
	}
	return c.derivation(i)
}

func (c *compiler) build(t *term) *node {
	switch t.op {
	case numberTerm:
		return numberConstant(t)
	case textTerm:
		n := textConstant(t.place, t.value)
		n.literal = &t.value
		return n
	case wordTerm:
		if t.value == "null" {
			return nullNode(t.place, nullType)
		}
		return integerConstant(t.place, booleanType, bit(t.value == "true"))
	}
	f := t.function()
	args := make([]*node, len(t.args))
	for i, arg := range t.args {
		if t.takesConditionAt(i) {
			args[i] = c.condition(arg)
		} else {
			args[i] = c.compile(arg, i < f.texts)
		}
	}
	var n *node
	switch {
	case t.op == castTerm || t.op == tryCastTerm:
		n = castByName(t, args[0])
	case len(args) < f.least || len(args) > f.most:
		t.refuse("%s takes %s, not %d", t.op, f.describeCount(), len(args))
	default:
		n = f.build(t.place, args)
	}
	// Only whole numbers are divided whole, make exact decimals, and have text without a point.
	hasInteger := slices.ContainsFunc(args, func(arg *node) bool { return arg.Type.Kind == value.Integer && !arg.isConstant })
	if hasInteger && (t.op == "//" || t.op == "%" || n.Type.Kind == value.Text || n.Type.Kind == value.Decimal) {
		c.tellsIntegersApart = true
	}
	return n
}

func (t *term) function() function {
	if operator, ok := operators[t.op]; ok {
		return operator
	}
	return functions[t.op]
}

func (t *term) takesConditionAt(i int) bool {
	isCase := t.op == "case" || t.op == "if"
	return t.op == "and" || t.op == "or" || t.op == "not" || isCase && i%2 == 0 && i < len(t.args)-1
}

func (f function) describeCount() string {
	switch {
	case f.most == 1:
		return "1 argument"
	case f.least == f.most:
		return strconv.Itoa(f.least) + " arguments"
	}
	return strconv.Itoa(f.least) + " or " + strconv.Itoa(f.most) + " arguments"
}

var numberSyntax = regexp.MustCompile(`^-?(\d+(_\d+)*\.?\d*|\.\d+)([eE][-+]?\d+)?$`)

// numberConstant makes an exact decimal of 1.5, and a float of 1.5e0.
func numberConstant(t *term) *node {
	if !numberSyntax.MatchString(t.value) {
		t.refuse(`this is no number; a name that starts with a digit goes in "double quotes"`)
	}
	text := strings.ReplaceAll(t.value, "_", "")
	if whole, err := strconv.ParseInt(text, 10, 64); err == nil {
		return integerConstant(t.place, value.Int64Type, whole)
	}
	whole, decimals, _ := strings.Cut(strings.TrimPrefix(text, "-"), ".")
	kind := decimalType(len(decimals))
	if strings.ContainsAny(text, "eE") || len(whole)+len(decimals) > value.MaxPrecision {
		kind = value.Float64Type
	}
	return cast(t.place, textConstant(t.place, text), kind)
}
