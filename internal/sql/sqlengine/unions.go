//go:build cgo

package sqlengine

import (
	"slices"
	"strings"
)

// setOperation lets weights and figures through UNION ALL. Where there are any, the query becomes
// a SELECT of the union.
func (r *rewriter) setOperation(query node, visible *scope) *relation {
	kind, queries := text(query, "setop_type"), list(query, "children")
	isStack := strings.HasPrefix(kind, "UNION") && query["setop_all"] == true
	if !isStack || !r.usesSamples {
		return unknownRelation(r.nested([]any{queries, query["modifiers"]}, visible, "UNION without ALL, EXCEPT or INTERSECT"))
	}
	before := r.weighsWhole
	r.weighsWhole = before || r.mentionsSample(queries, func(s *sample) bool { return !s.isWhole() })
	u := &stack{rewriter: r, byName: kind == "UNION_BY_NAME"}
	for _, member := range queries {
		if text(member.(node), "type") != "SELECT_NODE" {
			r.enclose(member.(node))
		}
		u.add(member.(node), r.query(member.(node), visible))
	}
	r.weighsWhole = before
	r.nested(query["modifiers"], visible, "a subquery")
	u.carryWeights()
	for i := range u.result.columns {
		u.carry(i)
	}
	if isLimited(query) {
		r.refuseWeighted(&u.result, cutByLimit)
		u.result.isCut = u.result.isUncertain
	}
	if worstOf(u.result.columns) == plain && !u.result.isWeighted() {
		return &u.result
	}
	r.enclose(query)
	return r.selectOf(query, u.result.named("", nil), visible)
}

// enclose turns a query into a SELECT of all that it gives.
func (r *rewriter) enclose(query node) {
	replace(query, r.selectFrom(r.subqueryTable(clone(query).(node)), r.expression("*")))
}

// A stack is the members of a UNION ALL.
type stack struct {
	*rewriter
	byName  bool
	queries []node
	members []*relation
	result  relation
}

func (u *stack) add(query node, member *relation) {
	member.columns = listed(member.columns)
	for _, c := range member.columns {
		isNew := func() bool { found, _ := u.result.find(reference("", c.name)); return found == nil }
		if len(u.members) == 0 || u.byName && !u.result.isOpen() && isNew() {
			u.result.columns = append(u.result.columns, column{name: c.name})
		}
	}
	u.queries, u.members = append(u.queries, query), append(u.members, member)
	u.result.traits = u.result.with(member.traits)
}

// part returns what a member has for a column of the result.
func (u *stack) part(member *relation, place int) column {
	name := u.result.columns[place].name
	switch {
	case name == "" && u.byName:
		return anyOf(member.columns)
	case u.byName:
		if found, _ := member.find(reference("", name)); found != nil {
			return *found
		}
		return anyOf(slices.DeleteFunc(slices.Clone(member.columns), func(c column) bool { return c.name != "" }))
	case name == "" || place >= len(member.columns):
		return anyOf(member.columns[min(place, max(len(member.columns)-1, 0)):])
	}
	return member.columns[place]
}

func (u *stack) carryWeights() {
	if !slices.ContainsFunc(u.members, (*relation).isWeighted) {
		return
	}
	rowsBefore := 0
	for i, member := range u.members {
		if !member.isWeighted() {
			u.fail("UNION ALL can join a sample's rows only to those of other samples; aggregate each part first, and then add them up")
		}
		addItem(u.queries[i], rowColumn, u.expression("__0 + __1", reference("", rowColumn), integer(rowsBefore)))
		addItem(u.queries[i], weightColumn, reference("", weightColumn))
		addItem(u.queries[i], leadsColumn, reference("", leadsColumn))
		for _, b := range member.branches {
			if slices.ContainsFunc(u.result.branches, func(other branch) bool { return other.sample == b.sample }) {
				u.fail("UNION ALL takes samples of disjoint data, but has %s twice; use one SELECT with OR, or aggregate each part first", b.sample.name)
			}
			u.result.branches = append(u.result.branches, b)
			rowsBefore += len(b.sample.stratumOf)
		}
	}
	u.result.hidden = plainColumns(weightColumns)
}

// carry gives a column of the result the origins and the figures of its parts.
func (u *stack) carry(place int) {
	c := &u.result.columns[place]
	var parts []column
	for _, member := range u.members {
		part := u.part(member, place)
		if part.origins == nil {
			part.origins = slices.Repeat([]node{wrap(opaqueClass)}, len(member.branches))
		}
		parts, c.origins = append(parts, part), append(c.origins, part.origins...)
	}
	if c.level = worstOf(parts); c.level != bounded || !u.wantsBounds {
		return
	}
	c.carrier = u.newCarrier()
	u.result.hidden = append(u.result.hidden, column{name: c.carrier})
	for i, part := range parts {
		addItem(u.queries[i], c.carrier, part.figureOrCertain())
	}
}
