//go:build cgo

package sqlengine

import (
	"cmp"
	"slices"
	"strings"
)

// A selection is the rewriting of one SELECT.
type selection struct {
	*rewriter
	query   node
	visible *scope
	from    *relation
	// items is the select list before any aggregate is replaced.
	items []any
	// estimation is set if it aggregates a sample's rows.
	estimation *estimation
	// traits are those of its rows before any window sees them.
	traits traits
	// isInAggregate says that columns are being read row by row, and not as groups.
	isInAggregate bool
}

// clauses returns the parts of a SELECT that may have aggregates.
func clauses(query node) []any {
	return []any{query["select_list"], query["having"], query["qualify"], query["modifiers"]}
}

func (r *rewriter) selectQuery(query node, visible *scope) *relation {
	from := r.table(child(query, "from_table"), visible)
	if has(clauses(query), func(n node) bool { return text(n, "class") == "POSITIONAL_REFERENCE" }) && text(child(query, "from_table"), "type") == "JOIN" && len(from.hidden) > 0 {
		r.fail("in a join with a sample or its estimates, columns must be named, and not numbered with #")
	}
	return r.selectOf(query, from, visible)
}

func (r *rewriter) selectOf(query node, from *relation, visible *scope) *relation {
	s := &selection{rewriter: r, query: query, visible: visible, from: from, traits: from.traits}
	s.nameItems()
	everywhere := append(clauses(query), query["where_clause"], query["group_expressions"])
	s.traits.isUncertain = r.nested(everywhere, visible, "a subquery") || from.isUncertain
	s.traits.isLateral = false
	if r.err != nil {
		return unknownRelation(false)
	}
	if from.isWeighted() {
		walkOwn(clauses(query), s.standardise)
	}
	s.items = clone(list(query, "select_list")).([]any)
	result := &relation{}
	if from.isWeighted() {
		result.branches = s.weigh()
	}
	if s.estimation == nil && s.isUncertain([]any{s.expanded(child(query, "where_clause"), false), s.groupsOf()}) || s.isUncertain(s.expanded(child(query, "having"), true)) {
		s.traits.isCut = true
	}
	result.columns = s.outputs(len(result.branches))
	result.traits = s.traits
	result.isUncertain = result.isUncertain || result.lacksRows || worstOf(result.columns) >= bounded
	if isLimited(query) || query["qualify"] != nil {
		result.isCut = result.isCut || result.lacksRows || s.isUncertain([]any{s.orders(), s.expanded(child(query, "qualify"), true)})
	}
	result.isUncertain = result.isUncertain || result.isCut
	s.finish(result)
	return result
}

// finish replaces what DuckDB would not understand, or would answer without weights.
func (s *selection) finish(result *relation) {
	s.replaceBoundCalls([]any{s.query["select_list"], s.query["where_clause"]}, false)
	s.replaceBoundCalls(clauses(s.query)[1:], true)
	// ORDER BY ALL has a star too, but that is of the select list.
	parts := []any{s.query["select_list"], s.query["having"], s.query["qualify"]}
	for _, c := range result.columns {
		s.replaceBoundCalls([]any{c.value, c.figure}, false)
		parts = append(parts, c.value, c.figure)
	}
	if s.estimation != nil {
		s.estimation.replaceAggregates(append(parts, s.query["modifiers"]))
	}
	walkOwn(append(parts, s.query["where_clause"]), func(n node) bool {
		if text(n, "class") == "STAR" && n["expr"] == nil {
			s.from.hideFrom(n)
		}
		return functionName(n) != "count"
	})
}

// nameItems keeps the names of the columns whose expressions may change.
func (s *selection) nameItems() {
	for _, item := range list(s.query, "select_list") {
		item := item.(node)
		mayChange := has(item, func(n node) bool {
			return boundCalls[functionName(n)] != 0 || s.usesSamples && (text(n, "class") == "SUBQUERY" || s.isAggregate(n))
		})
		if mayChange && text(item, "alias") == "" && !isSeveral(item) {
			item["alias"] = strings.ReplaceAll(s.sqlOf(item), "count_star()", "count(*)")
		}
	}
}

// isSeveral reports whether an item may give more than one column.
func isSeveral(item node) (found bool) {
	walkOwn(item, func(n node) bool {
		found = found || text(n, "class") == "STAR" || isUnnest(n)
		return functionName(n) != "count" || has(n, func(inner node) bool { return inner["columns"] == true })
	})
	return found
}

func isUnnest(n node) bool {
	return slices.Contains([]string{"unnest", "unlist", "generate_subscripts", "regexp_split_to_table"}, functionName(n))
}

func hasModifier(query node, test func(node) bool) bool {
	return slices.ContainsFunc(list(query, "modifiers"), func(modifier any) bool { return test(modifier.(node)) })
}

// isLimited reports whether a query keeps only its first rows, of all or of each kind.
func isLimited(query node) bool {
	return hasModifier(query, func(n node) bool {
		return strings.HasPrefix(text(n, "type"), "LIMIT") || len(list(n, "distinct_on_targets")) > 0
	})
}

func isDistinct(query node) bool {
	return hasModifier(query, func(n node) bool {
		return text(n, "type") == "DISTINCT_MODIFIER" && len(list(n, "distinct_on_targets")) == 0
	})
}

func (s *selection) isAggregating() bool {
	return s.hasAggregate(clauses(s.query)) || len(list(s.query, "group_sets")) > 0 || s.query["having"] != nil || s.groupsByAll()
}

func (s *selection) groupsByAll() bool {
	return text(s.query, "aggregate_handling") == "FORCE_AGGREGATES"
}

const cutByLimit = "cannot be cut by LIMIT or DISTINCT ON, which would take no account of their weights"

// weigh decides what becomes of a sample's rows. It returns their branches if they stay rows.
func (s *selection) weigh() []branch {
	branches := slices.Clone(s.from.branches)
	for b := range branches {
		branches[b].conditions = append(slices.Clip(branches[b].conditions), s.origin(s.expanded(child(s.query, "where_clause"), false), b))
	}
	if s.query["sample"] != nil {
		s.refuseWeighted(s.from, "cannot be sampled again")
	}
	hasWindow := hasOwn(clauses(s.query), func(n node) bool { return text(n, "class") == "WINDOW" })
	switch {
	case hasWindow && !s.isAggregating():
		s.refuseWeighted(s.from, "cannot be seen by a window function, which would take no account of their weights")
	case s.isAggregating() || isDistinct(s.query):
		s.estimation = s.newEstimation(branches)
		return nil
	case hasModifier(s.query, func(n node) bool { return text(child(n, "limit", "literal"), "text") == "0" }):
		return nil // A client asks only for the columns.
	case isLimited(s.query):
		s.refuseWeighted(s.from, cutByLimit)
	}
	for b := range branches {
		if hasOwn(s.items, isUnnest) {
			branches[b].conditions = append(branches[b].conditions, wrap(opaqueClass))
		}
	}
	return branches
}

// outputs returns the columns of the select list, with their origins in so many branches.
func (s *selection) outputs(branches int) (columns []column) {
	output := func(name string, value node) column {
		c := column{name: name, value: value, accuracy: s.accuracyOf(value)}
		if c.level == bounded && isDistinct(s.query) {
			c.accuracy = accuracy{level: unbounded} // Figures would tell equal rows apart.
		}
		for b := range branches {
			c.origins = append(c.origins, s.origin(value, b))
		}
		return c
	}
	for i, item := range s.items {
		item := item.(node)
		switch {
		case isPlainStar(item):
			columns = append(columns, s.starColumns(item, output)...)
		case isSeveral(item):
			columns = append(columns, anyOf([]column{output("", s.expandedBefore(item, i, false))}))
		default:
			columns = append(columns, output(cmp.Or(text(item, "alias"), columnName(item), unnamed), s.expandedBefore(item, i, false)))
		}
	}
	return columns
}

func isPlainStar(item node) bool {
	return text(item, "class") == "STAR" && item["expr"] == nil && text(item, "alias") == "" &&
		len(list(item, "rename_list")) == 0 && len(list(item, "qualified_exclude_list")) == 0
}

func (s *selection) starColumns(star node, output func(name string, value node) column) (columns []column) {
	table := text(star, "relation_name")
	for _, c := range s.from.columns {
		isNamed := func(name any) bool { return strings.EqualFold(name.(string), c.name) }
		if table == "" && c.isMerged || table != "" && !strings.EqualFold(table, c.table) || slices.ContainsFunc(list(star, "exclude_list"), isNamed) {
			continue
		}
		if c.name == "" || c.name == unnamed {
			other := anyOf([]column{c})
			other.name = c.name
			columns = append(columns, other)
			continue
		}
		value := reference(c.table, c.name)
		for _, entry := range list(star, "replace_list") {
			if isNamed(entry.(node)["key"]) {
				value = clone(entry.(node)["value"]).(node)
			}
		}
		columns = append(columns, output(c.name, value))
	}
	if columns == nil {
		return []column{anyOf(s.from.columns)} // They are the fields of a struct.
	}
	return columns
}
