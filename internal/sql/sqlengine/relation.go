//go:build cgo

package sqlengine

import (
	"cmp"
	"slices"
	"strings"
)

// A level says what is known of a value's error.
type level int

const (
	// plain values owe nothing to a sample.
	plain level = iota
	// exact ones are aggregates that the design knows.
	exact
	// bounded ones are estimates with a figure.
	bounded
	// unbounded ones depend on estimates in a way that no figure follows.
	unbounded
)

// An accuracy is what is known of an expression's error.
type accuracy struct {
	level level
	// figure is, for a bounded value, an expression of its number in the statement's ledger.
	figure node
}

// A column is one of a relation's. One without a name stands for any number of unknown ones.
type column struct {
	table, name string
	accuracy
	// origins has, for each branch of its relation, its expression in the sample's own columns.
	origins []node
	// value is its expression in the SELECT that gives it, and carrier the hidden column of its figure.
	value   node
	carrier string
	// isMerged says that a join's USING has replaced it by the other side's.
	isMerged bool
}

// unnamed is the name of a column that has the text of its expression for one.
const unnamed = "\x00"

// A branch is one sample's part of a relation's rows.
type branch struct {
	sample *sample
	// conditions are the origins of the filters and joins that its rows have passed.
	conditions []node
}

// A relation is what the rewriting knows of a table, or of a query's result.
type relation struct {
	columns []column
	// branches is empty unless each row stands for others, by its weight.
	branches []branch
	// hidden has the columns that carry weights and figures, which no star may show.
	hidden []column
	traits
}

// traits pass from a table to the queries of it.
type traits struct {
	// isOfWhole says that it comes from a sample that has every row.
	isOfWhole bool
	// isUncertain says that another sample may give other values. If it lacksRows, groups may be
	// missing, and if it isCut, estimates have decided which are there.
	isUncertain, lacksRows, isCut bool
	// isLateral says that its rows may depend on those of the tables before it.
	isLateral bool
}

func (t traits) with(other traits) traits {
	return traits{
		isOfWhole: t.isOfWhole || other.isOfWhole, isUncertain: t.isUncertain || other.isUncertain,
		lacksRows: t.lacksRows || other.lacksRows, isCut: t.isCut || other.isCut, isLateral: t.isLateral || other.isLateral,
	}
}

// unknownRelation is one of which only so much is known.
func unknownRelation(isUncertain bool) *relation {
	if isUncertain {
		return &relation{columns: []column{{accuracy: accuracy{level: unbounded}}}, traits: traits{isUncertain: true, lacksRows: true, isCut: true}}
	}
	return &relation{columns: []column{{}}}
}

func plainColumns(names []string) (columns []column) {
	for _, name := range names {
		columns = append(columns, column{name: name})
	}
	return columns
}

func (t *relation) isWeighted() bool { return len(t.branches) > 0 }

func (t *relation) isOpen() bool {
	return slices.ContainsFunc(t.columns, func(c column) bool { return c.name == "" })
}

func worstOf(columns []column) (worst level) {
	for _, c := range columns {
		worst = max(worst, c.level)
	}
	return worst
}

// anyOf returns a column that stands for some others, whatever they have become.
func anyOf(columns []column) column {
	if worstOf(columns) >= bounded {
		return column{accuracy: accuracy{level: unbounded}}
	}
	return column{}
}

// find returns the column that a reference means, or nil. It may mean only a field of that.
func (t *relation) find(reference node) (found *column, isField bool) {
	names := list(reference, "column_names")
	is := func(name string, place int) bool {
		return name != "" && place < len(names) && strings.EqualFold(name, names[place].(string))
	}
	if at := slices.IndexFunc(t.columns, func(c column) bool { return is(c.table, 0) && is(c.name, 1) }); at >= 0 {
		return &t.columns[at], len(names) > 2
	}
	if at := slices.IndexFunc(t.columns, func(c column) bool { return !c.isMerged && is(c.name, 0) }); at >= 0 {
		return &t.columns[at], len(names) > 1
	}
	return nil, false
}

// named returns the relation under a table's name, and with its first columns renamed.
func (t *relation) named(table string, aliases []any) *relation {
	renamed := *t
	renamed.columns, renamed.hidden = slices.Clone(t.columns), slices.Clone(t.hidden)
	for i := range renamed.hidden {
		renamed.hidden[i].table = table
	}
	for i := range renamed.columns {
		c := &renamed.columns[i]
		if i < len(aliases) && c.name != "" {
			c.name = aliases[i].(string)
		}
		if c.table = table; c.carrier != "" {
			c.figure = reference(table, c.carrier)
		}
	}
	renamed.columns = listed(renamed.columns)
	return &renamed
}

// listed keeps the first columns, whose places and names are sure. DuckDB numbers a repeated name.
func listed(columns []column) []column {
	seen := map[string]bool{"": true}
	for i, c := range columns {
		name := strings.ToLower(c.name)
		if seen[name] && name != unnamed {
			rest := anyOf(columns[i:])
			rest.table = c.table
			return append(columns[:i:i], rest)
		}
		seen[name] = true
	}
	return columns
}

// A scope has the WITH clauses that a query can see, the innermost first. Nil has none.
type scope struct {
	outer *scope
	// clause is the entry in its WITH. It is nil at the edge of a view, which sees no clause outside.
	clause   node
	relation *relation
}

func (s *scope) find(name string) (found *relation, isInView bool) {
	for ; s != nil; s = s.outer {
		if s.clause == nil {
			return nil, true
		}
		if strings.EqualFold(text(s.clause, "key"), name) {
			return s.relation, false
		}
	}
	return nil, false
}

// around gives a query the clauses, so that it can run by itself.
func (s *scope) around(query node) node {
	var clauses []any
	for ; s != nil && s.clause != nil; s = s.outer {
		clauses = append(clauses, s.clause)
	}
	slices.Reverse(clauses)
	if len(clauses) > 0 {
		query["cte_map"] = node{"map": clauses}
	}
	return query
}

func aliasOf(table node) string { return cmp.Or(text(table, "alias"), text(table, "table_name")) }
