//go:build cgo

package sqlengine

import (
	"fmt"
	"slices"
	"strings"

	"example.com/strata/internal/sql/sqltext"
)

// The hidden columns of a sample's rows.
const (
	rowColumn    = "_strata_row"
	weightColumn = "_strata_weight"
	// leadsColumn is true in one row of each stratum, which speaks for the design.
	leadsColumn = "_strata_leads"
)

var weightColumns = []string{rowColumn, weightColumn, leadsColumn}

// query rewrites a query and all within it. What it returns lacks hidden columns until it is exported.
func (r *rewriter) query(query node, visible *scope) *relation {
	for _, entry := range list(child(query, "cte_map"), "map") {
		clause := child(entry.(node), "value")
		result := r.exported(child(clause, "query_node"), visible)
		visible = &scope{visible, entry.(node), result.named("", list(clause, "aliases"))}
	}
	switch kind := text(query, "type"); {
	case r.err != nil:
		return unknownRelation(false)
	case kind == "SELECT_NODE":
		return r.selectQuery(query, visible)
	case kind == "SET_OPERATION_NODE":
		return r.setOperation(query, visible)
	}
	itself := &scope{visible, node{"key": text(query, "cte_name")}, unknownRelation(false)}
	return unknownRelation(r.nested([]any{query["left"], query["right"], query["modifiers"]}, itself, "a recursive query"))
}

// exported rewrites a query whose rows another one reads, and adds its hidden columns.
func (r *rewriter) exported(query node, visible *scope) *relation {
	result := r.query(query, visible)
	r.export(query, result)
	return result
}

func (r *rewriter) export(query node, result *relation) {
	if result.isWeighted() {
		for _, name := range weightColumns {
			result.hide(query, name, reference("", name))
		}
	}
	result.columns = listed(result.columns)
	for i := range result.columns {
		if c := &result.columns[i]; c.level == bounded && r.wantsBounds {
			c.carrier = r.newCarrier()
			result.hide(query, c.carrier, c.figure)
		}
	}
}

func (r *rewriter) newCarrier() string {
	r.carriers++
	return fmt.Sprint("_strata_figure", r.carriers)
}

func (t *relation) hide(query node, name string, value node) {
	addItem(query, name, value)
	t.hidden = append(t.hidden, column{name: name})
}

// nested rewrites the queries and tables within a part of the tree, where weights cannot go. It
// reports whether any is uncertain.
func (r *rewriter) nested(root any, visible *scope, where string) (isUncertain bool) {
	walk(root, func(n node) bool {
		var result *relation
		switch kind := text(n, "type"); {
		case text(n, "class") == "SUBQUERY":
			isUncertain = r.nested(n["child"], visible, where) || isUncertain
			result = r.subquery(n, visible)
		case strings.HasSuffix(kind, "_NODE"):
			result = r.query(n, visible)
		case kind == "BASE_TABLE" || kind == "JOIN" || kind == "SUBQUERY":
			result = r.table(n, visible)
			r.dropFigures(n, result)
		default:
			return r.err == nil
		}
		r.refuseWeighted(result, "cannot be weighed within "+where)
		isUncertain = isUncertain || result.isUncertain
		return false
	})
	return isUncertain
}

func (r *rewriter) refuseWeighted(t *relation, reason string) {
	if t.isWeighted() {
		r.fail("the rows of the sample %s %s; aggregate them first, or use %[1]s%[3]s and weigh by _weight", t.branches[0].sample.name, reason, rowsSuffix)
	}
}

// A finding is what a subquery's node keeps of its rewriting. DuckDB passes over it.
type finding struct {
	accuracy
	// standsAlone says that its answer is the same for all rows of the query around it.
	standsAlone bool
}

const findingKey = "strata"

func (r *rewriter) subquery(expression node, visible *scope) *relation {
	query := child(expression, "subquery", "node")
	result := r.query(query, visible)
	if !r.usesSamples || r.err != nil || result.isWeighted() {
		return result
	}
	found := &finding{standsAlone: r.columnsOf(r.subqueryTable(query), visible) != nil}
	expression[findingKey] = found
	first, isScalar := result.columns[0], text(expression, "subquery_type") == "SCALAR"
	switch {
	case isScalar && first.level == bounded && !result.isCut:
		found.level = bounded
		if r.wantsBounds {
			twin := clone(query).(node)
			addItem(twin, "figure", first.figure)
			found.figure = r.expression("(SELECT 1)")
			child(found.figure, "subquery")["node"] = r.selectFrom(r.subqueryTable(twin), reference("", "figure"))
		}
	case result.isUncertain:
		found.level = unbounded
	case isScalar:
		found.level = first.level
	}
	return result
}

// table rewrites one item of a FROM clause.
func (r *rewriter) table(table node, visible *scope) *relation {
	var result *relation
	switch text(table, "type") {
	case "EMPTY":
		return &relation{}
	case "JOIN":
		result = r.join(table, visible)
	case "BASE_TABLE":
		result = r.baseTable(table, visible)
	case "SUBQUERY":
		result = r.exported(child(table, "subquery", "node"), visible)
	case "SHOW_REF":
		if query := child(table, "query"); query != nil && text(table, "show_type") == "DESCRIBE" {
			r.query(query, visible)
			return unknownRelation(false)
		}
		fallthrough
	default:
		result = unknownRelation(r.nested(partsOf(table), visible, "PIVOT, SUMMARIZE or a table function"))
	}
	if table["sample"] != nil {
		r.refuseWeighted(result, "cannot be sampled again")
	}
	if text(table, "type") == "JOIN" {
		return result
	}
	return result.named(aliasOf(table), list(table, "column_name_alias"))
}

func (r *rewriter) baseTable(table node, visible *scope) *relation {
	name, schema := text(table, "table_name"), text(table, "schema_name")
	clause, isInView := visible.find(name)
	if clause != nil && schema == "" {
		return clause
	}
	if view := r.catalogueView(schema, name); view != "" {
		r.point(table, catalogueSchema, view)
		return unknownRelation(false)
	}
	if schema != "" {
		return unknownRelation(false)
	}
	if view := r.views[strings.ToLower(name)]; view != nil {
		return r.inlineView(table, view)
	}
	if in := r.inputs.withSample(name); in != nil {
		r.noteAge(in)
		return r.sampleTable(table, in)
	}
	in, columns := r.inputs.withTable(name)
	if in != nil && in.schema != mainSchema {
		r.noteAge(in)
		r.point(table, in.schema, name)
	} else if isInView {
		r.point(table, mainSchema, name)
	}
	if in == nil {
		return unknownRelation(false)
	}
	return &relation{columns: plainColumns(columns)}
}

// point makes a reference to a table mean a stored one, under the same alias.
func (r *rewriter) point(table node, schema, name string) {
	table["alias"] = aliasOf(table)
	table["schema_name"], table["table_name"] = schema, name
	table["qualified_name"] = node{"path": []any{schema, name}}
	r.changed = true
}

func (r *rewriter) sampleTable(table node, in *input) *relation {
	s := in.sample
	if r.mode.NoEstimates {
		r.fail("%s gives estimates, which would depend on what PostgreSQL pushes down; use %[1]s%s and weigh by _weight", s.name, rowsSuffix)
	}
	result := &relation{columns: plainColumns(s.columns)}
	if s.isWhole() && !r.weighsWhole {
		r.point(table, in.schema, s.name+rowsSuffix)
		result.isOfWhole = true
		return result
	}
	r.point(table, in.privateSchema, s.name)
	result.branches, result.hidden = []branch{{sample: s}}, plainColumns(weightColumns)
	for i, name := range s.columns {
		result.columns[i].origins = []node{reference("", name)}
	}
	return result
}

// dropFigures takes the hidden columns from a table, for a use that would see them.
func (r *rewriter) dropFigures(table node, t *relation) {
	if len(t.hidden) == 0 || t.isWeighted() {
		return
	}
	star := r.expression("*")
	t.hideFrom(star)
	alias := aliasOf(table)
	replace(table, r.subqueryTable(r.selectFrom(clone(table).(node), star)))
	table["alias"], t.hidden = alias, nil
	for i := range t.columns {
		if c := &t.columns[i]; c.level == bounded {
			c.accuracy, c.carrier = accuracy{level: unbounded}, ""
		}
	}
}

// hideFrom keeps the hidden columns out of a star.
func (t *relation) hideFrom(star node) {
	table := text(star, "relation_name")
	for _, c := range t.hidden {
		if (table == "" || strings.EqualFold(table, c.table)) && !slices.Contains(list(star, "exclude_list"), any(c.name)) {
			star["exclude_list"] = append(list(star, "exclude_list"), c.name)
		}
	}
}

// columnsOf asks DuckDB for the columns of a table. It returns nil if that cannot stand by itself.
func (r *rewriter) columnsOf(table node, visible *scope) []string {
	query, err := r.format(r.ctx, node{"node": visible.around(r.selectFrom(table, r.expression("*")))})
	if err != nil {
		return nil
	}
	result, err := r.openResult(query, Mode{})
	if err != nil {
		return nil
	}
	defer result.Close()
	return result.Names()
}

// mentionsSample reports whether a part of the tree names a sample that passes the test, or a view of one.
func (r *rewriter) mentionsSample(root any, test func(*sample) bool) bool {
	return has(root, func(n node) bool {
		name := text(n, "table_name")
		if in := r.inputs.withSample(name); in != nil {
			return test(in.sample)
		}
		return r.views[strings.ToLower(name)] != nil
	})
}

func (s *sample) qualified() string { return sqltext.Name(s.schema) + "." + sqltext.Name(s.name) }
