//go:build cgo

package sqlengine

import (
	"slices"
	"strings"
)

// join lets the weights of one side through, if each of that side's rows is joined by itself.
func (r *rewriter) join(join node, visible *scope) *relation {
	left, right := r.joinSide(child(join, "left"), visible), r.joinSide(child(join, "right"), visible)
	isUncertain := r.nested(join["condition"], visible, "a subquery")
	kind, isNatural := text(join, "join_type"), text(join, "ref_type") == "NATURAL"
	if isNatural {
		r.dropFigures(child(join, "left"), left)
		r.dropFigures(child(join, "right"), right)
	}
	r.checkJoin(join, left, right)
	joined := &relation{
		columns: slices.Concat(left.columns, right.columns), hidden: slices.Concat(left.hidden, right.hidden),
		branches: slices.Concat(left.branches, right.branches), traits: left.with(right.traits),
	}
	for i := range joined.columns {
		if isLeft := i < len(left.columns); isLeft != left.isWeighted() && joined.isWeighted() {
			joined.columns[i].origins = slices.Repeat([]node{{"class": foreignClass}}, len(joined.branches))
		}
	}
	var keys []any
	for i := len(left.columns); i < len(joined.columns); i++ {
		c := &joined.columns[i]
		twin, _ := left.find(reference("", c.name))
		isListed := slices.ContainsFunc(list(join, "using_columns"), func(name any) bool { return strings.EqualFold(name.(string), c.name) })
		if !c.isMerged && (isListed || isNatural && twin != nil) {
			keys = append(keys, reference(c.table, c.name), reference("", c.name))
			c.isMerged = true
		}
	}
	condition := &selection{rewriter: r, from: joined}
	hasEstimates := func(t *relation) bool { return worstOf(t.columns) > plain }
	joined.isUncertain = joined.isUncertain || isUncertain
	joined.isCut = joined.isCut || condition.isUncertain([]any{join["condition"], keys}) || joined.lacksRows && hasEstimates(left) && hasEstimates(right)
	for b := range joined.branches {
		met := []node{condition.origin(child(join, "condition"), b), wrap(foreignClass, condition.origins(keys, b)...)}
		if kind != "INNER" && kind != "SEMI" {
			met[0] = wrap(foreignClass, met[0]) // Rows that fail it are kept.
		}
		if joined.isLateral || joined.isOpen() {
			met = append(met, wrap(opaqueClass))
		}
		if joined.isUncertain {
			met = append(met, wrap(estimatedClass))
		}
		joined.branches[b].conditions = slices.Concat(joined.branches[b].conditions, met)
	}
	if kind == "SEMI" || kind == "ANTI" {
		joined.columns, joined.hidden = joined.columns[:len(left.columns)], left.hidden
	}
	return joined
}

// joinSide also finds the columns of an ordinary table, and whether it depends on the other side.
func (r *rewriter) joinSide(table node, visible *scope) *relation {
	side := r.table(table, visible)
	kind := text(table, "type")
	if !r.usesSamples || r.err != nil || kind == "JOIN" || side.isWeighted() || kind == "BASE_TABLE" && !side.isOpen() {
		return side
	}
	names := r.columnsOf(table, visible)
	side.isLateral = names == nil
	if names != nil && side.isOpen() && worstOf(side.columns) == plain {
		side.columns = plainColumns(names)
		return side.named(aliasOf(table), nil)
	}
	return side
}

func (r *rewriter) checkJoin(join node, left, right *relation) {
	kind, how := text(join, "join_type"), text(join, "ref_type")
	isRowByRow := slices.Contains([]string{"REGULAR", "NATURAL", "CROSS"}, how)
	switch {
	case left.isWeighted() && right.isWeighted():
		r.fail("a join of two samples cannot be estimated, since both rows of a pair are seldom drawn; aggregate each first, or join with a full table")
	case left.isWeighted() && (!isRowByRow && how != "ASOF" || !slices.Contains([]string{"INNER", "LEFT", "SEMI", "ANTI"}, kind)):
		r.refuseWeighted(left, unpaired)
	case right.isWeighted() && (!isRowByRow || kind != "INNER" && kind != "RIGHT"):
		r.refuseWeighted(right, unpaired)
	}
}

const unpaired = "cannot tell which rows of another table have a partner, as this join asks"
