package expr

import (
	"slices"
	"strings"
)

// reserved lists the words that name a column only in quotes.
var reserved = []string{"and", "or", "not", "is", "in", "between", "like", "ilike", "when", "then", "else", "as", "from", "select", "where"}

func (p *parser) primary() *term {
	word := p.keyword()
	first := p.take()
	switch {
	case first.kind == numberToken:
		return &term{place: first.place, op: numberTerm, value: first.value}
	case first.kind == textToken:
		return &term{place: first.place, op: textTerm, value: first.value}
	case first.kind == nameToken:
		return &term{place: first.place, op: columnTerm, value: first.value}
	case word == "(":
		inner := p.expression()
		p.expect(")")
		inner.place = first.through(p.last)
		return inner
	case first.kind != wordToken:
		first.refuse("a value is expected here")
	case slices.Contains(reserved, word):
		first.refuse(`a value is expected here; a column of that name goes in "double quotes"`)
	case word == "true" || word == "false" || word == "null":
		return &term{place: first.place, op: wordTerm, value: word}
	case word == "case":
		return p.cases(first.place)
	case word == "interval" && (p.next.kind == textToken || p.next.kind == numberToken):
		first.refuse("there are no intervals; add days to a date, as in day + 7, or use date_diff")
	case p.next.kind == textToken && isTypeName(word):
		text := p.primary()
		return &term{first.through(p.last), castTerm, word, []*term{text}}
	case p.accept("("):
		called := p.call(first)
		called.place = first.through(p.last)
		return called
	}
	return &term{place: first.place, op: columnTerm, value: first.value}
}

// call parses what follows a function's opening bracket.
func (p *parser) call(name token) *term {
	switch op := strings.ToLower(name.value); {
	case op == "cast" || op == "try_cast":
		operand := p.expression()
		p.expect("as")
		cast := &term{op: "#" + op, value: p.typeName(), args: []*term{operand}}
		p.expect(")")
		return cast
	case op == "extract":
		part := p.take()
		p.expect("from")
		operand := p.expression()
		p.expect(")")
		return &term{op: "date_part", args: []*term{{place: part.place, op: textTerm, value: part.value}, operand}}
	case functions[op].build == nil:
		name.refuse("there is no function %s; the functions are %s", name.value, strings.Join(functionNames(), ", "))
		return nil
	default:
		return &term{op: op, args: p.list()}
	}
}

// cases parses what follows CASE. Its arguments are pairs of a condition and a value, and then the ELSE.
func (p *parser) cases(first place) *term {
	var subject *term
	if p.keyword() != "when" {
		subject = p.expression()
	}
	var args []*term
	for p.expect("when"); len(args) == 0 || p.accept("when"); {
		condition := p.expression()
		if subject != nil {
			condition = apply(condition.place, "=", subject, condition)
		}
		p.expect("then")
		args = append(args, condition, p.expression())
	}
	otherwise := &term{place: p.next.place, op: wordTerm, value: "null"}
	if p.accept("else") {
		otherwise = p.expression()
	}
	p.expect("end")
	return apply(first.through(p.last), "case", append(args, otherwise)...)
}

func (p *parser) typeName() string {
	name, first := p.keyword(), p.next.place
	p.take()
	if name == "double" {
		p.accept("precision")
	}
	if p.accept("(") {
		precision, scale := p.take().value, "0"
		if p.accept(",") {
			scale = p.take().value
		}
		p.expect(")")
		name += "(" + precision + "," + scale + ")"
	}
	if !isTypeName(name) {
		first.through(p.last).refuse("a type is expected here: VARCHAR, INTEGER, BIGINT, DOUBLE, DECIMAL(P,S), BOOLEAN, DATE, TIMESTAMP or TIMESTAMPTZ")
	}
	return name
}
