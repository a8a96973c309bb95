package expr

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// Limits that keep a mistaken or generated expression from using up the stack or the memory.
const (
	maxDepth = 200
	maxBytes = 100_000
)

// A term is a part of an expression as it was written. Several may share an argument.
type term struct {
	place
	// op is a function or an operator in lower case, or one of the constants below.
	op    string
	value string
	args  []*term
}

// The terms that have a value. A cast's is the name of its type.
const (
	columnTerm  = "#column"
	numberTerm  = "#number"
	textTerm    = "#text"
	wordTerm    = "#word" // true, false or null
	castTerm    = "#cast"
	tryCastTerm = "#try_cast"
)

func apply(at place, op string, args ...*term) *term { return &term{place: at, op: op, args: args} }

func join(op string, left, right *term) *term {
	return apply(left.through(right.place), op, left, right)
}

type parser struct {
	next  token
	last  place
	depth int
}

func parse(subject, text string) *term {
	s := &source{subject, text}
	if len(text) > maxBytes || !utf8.ValidString(text) {
		place{s, 0, 0}.refuse("an expression is UTF-8 text of up to %d bytes", maxBytes)
	}
	p := &parser{next: s.tokenAt(0)}
	whole := p.expression()
	if p.next.kind != endToken {
		p.next.refuse(`an operator or the end is expected here; a name with spaces goes in "double quotes"`)
	}
	return whole
}

func (p *parser) take() token {
	taken := p.next
	p.last, p.next = taken.place, taken.tokenAt(taken.end)
	return taken
}

// keyword returns the next token in lower case, if it is a word or a symbol.
func (p *parser) keyword() string {
	if p.next.kind != wordToken && p.next.kind != symbolToken {
		return ""
	}
	return strings.ToLower(p.next.value)
}

func (p *parser) accept(keyword string) bool {
	if p.keyword() != keyword {
		return false
	}
	p.take()
	return true
}

func (p *parser) expect(keyword string) {
	if !p.accept(keyword) {
		p.next.refuse("%s is expected here", strings.ToUpper(keyword))
	}
}

// nested parses something that may hold itself.
func (p *parser) nested(inner func() *term) *term {
	if p.depth++; p.depth > maxDepth {
		p.next.refuse("the expression is nested more than %d deep", maxDepth)
	}
	parsed := inner()
	p.depth--
	return parsed
}

// chain parses operands with operators between them, which apply from left to right.
func (p *parser) chain(operand func() *term, operators ...string) *term {
	left := operand()
	for op := p.keyword(); slices.Contains(operators, op); op = p.keyword() {
		p.take()
		left = join(op, left, operand())
	}
	return left
}

// The methods from here on go from the loosest operators to the tightest.

func (p *parser) expression() *term {
	return p.nested(func() *term { return p.chain(p.conjunction, "or") })
}

func (p *parser) conjunction() *term { return p.chain(p.negation, "and") }

func (p *parser) negation() *term {
	first := p.next.place
	if !p.accept("not") {
		return p.test()
	}
	operand := p.nested(p.negation)
	return apply(first.through(p.last), "not", operand)
}

func negatedIf(isNegated bool, t *term) *term {
	if isNegated {
		return apply(t.place, "not", t)
	}
	return t
}

func (p *parser) test() *term {
	tested := p.comparison()
	for p.accept("is") {
		isNegated := p.accept("not")
		var op string
		args := []*term{tested}
		switch word := p.keyword(); word {
		case "null":
			op = "is null"
			p.take()
		case "true", "false":
			op, isNegated = "is distinct from", !isNegated
			args = append(args, p.primary())
		case "distinct":
			op = "is distinct from"
			p.take()
			p.expect("from")
			args = append(args, p.comparison())
		default:
			p.next.refuse("NULL, TRUE, FALSE or DISTINCT FROM is expected here")
		}
		tested = negatedIf(isNegated, apply(tested.through(p.last), op, args...))
	}
	return tested
}

var comparators = map[string]string{"=": "=", "==": "=", "<>": "<>", "!=": "<>", "<": "<", "<=": "<=", ">": ">", ">=": ">="}

func (p *parser) comparison() *term {
	left := p.membership()
	op := comparators[p.keyword()]
	if op == "" {
		return left
	}
	p.take()
	compared := join(op, left, p.membership())
	if comparators[p.keyword()] != "" {
		p.next.refuse("comparisons cannot be chained; join them with AND, or use BETWEEN")
	}
	return compared
}

func (p *parser) membership() *term {
	left := p.concatenation()
	isNegated := p.accept("not")
	switch op := p.keyword(); op {
	case "between":
		p.take()
		low := p.concatenation()
		p.expect("and")
		high := p.concatenation()
		return negatedIf(isNegated, apply(left.through(p.last), op, left, low, high))
	case "in":
		p.take()
		p.expect("(")
		items := p.list()
		return negatedIf(isNegated, apply(left.through(p.last), op, append([]*term{left}, items...)...))
	case "like", "ilike":
		p.take()
		args := []*term{left, p.concatenation()}
		if p.accept("escape") {
			args = append(args, p.concatenation())
		}
		return negatedIf(isNegated, apply(left.through(p.last), op, args...))
	}
	if isNegated {
		p.next.refuse("IN, BETWEEN, LIKE or ILIKE is expected here")
	}
	return left
}

// list parses up to and with the closing bracket.
func (p *parser) list() []*term {
	items := []*term{p.expression()}
	for p.accept(",") {
		items = append(items, p.expression())
	}
	p.expect(")")
	return items
}

func (p *parser) concatenation() *term { return p.chain(p.sum, "||") }

func (p *parser) sum() *term { return p.chain(p.product, "+", "-") }

func (p *parser) product() *term { return p.chain(p.signed, "*", "/", "//", "%") }

func (p *parser) signed() *term {
	sign, first := p.keyword(), p.next.place
	if sign != "-" && sign != "+" {
		return p.postfix()
	}
	p.take()
	operand := p.nested(p.signed)
	// The least integer has no positive twin to negate.
	if sign == "-" && operand.op == numberTerm && operand.value[0] != '-' {
		return &term{place: first.through(p.last), op: numberTerm, value: sign + operand.value}
	}
	return apply(first.through(p.last), "unary "+sign, operand)
}

func (p *parser) postfix() *term {
	operand := p.primary()
	for p.accept("::") {
		name := p.typeName()
		operand = &term{operand.through(p.last), castTerm, name, []*term{operand}}
	}
	return operand
}
