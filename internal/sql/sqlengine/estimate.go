//go:build cgo

package sqlengine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/strata/internal/sql/sqltext"
	"example.com/strata/stats"
)

func (r *rewriter) sampleOf(table node) int {
	return slices.IndexFunc(r.samples, func(s *sample) bool { return strings.EqualFold(s.name, r.tableName(table)) })
}

func (r *rewriter) refuseLeftovers(n node) {
	if at := r.sampleOf(n); at >= 0 && r.samples[at].isWhole() && !r.mode.NoEstimates {
		name := r.samples[at].name
		r.substitute(n, cmp.Or(text(n, "alias"), name), "FROM "+sqltext.Name(name+rowsSuffix))
	} else if at >= 0 {
		r.fail("the sample %s gives estimates only as the one table of a SELECT; join or nest that SELECT's result, or use %[1]s%s and weigh by _weight", r.samples[at].name, rowsSuffix)
	}
}

// An estimation is the rewriting of one SELECT from a sample.
type estimation struct {
	*rewriter
	sample     *sample
	alias      string
	query      node
	aggregates map[string]bool
	// items, where and alwaysGroups are the query's as they were written, with aliases expanded in the last two.
	items        []any
	where        node
	alwaysGroups []node
	// bounds are shared by the two ends of an interval. They are by the aggregate's text.
	bounds map[string]*bounds
	// whole says that the query's filter and groups go by the keys alone.
	whole bool
	count int
}

var statistics = map[string]stats.Statistic{"sum": stats.Sum, "avg": stats.Mean, "mean": stats.Mean, "count": stats.Count, "count_star": stats.Count}

func (r *rewriter) estimate(query node) {
	from := child(query, "from_table")
	index := r.sampleOf(from)
	if text(query, "type") != "SELECT_NODE" || index < 0 {
		return
	}
	e := &estimation{rewriter: r, sample: r.samples[index], query: query, bounds: map[string]*bounds{}}
	name := e.sample.name
	e.alias = cmp.Or(text(from, "alias"), name)
	if e.aggregates, r.err = r.aggregates(); r.mode.NoEstimates {
		r.fail("%s gives estimates, which would depend on what PostgreSQL pushes down; use %[1]s%s and weigh by _weight", name, rowsSuffix)
	}
	if query["sample"] != nil || from["sample"] != nil || len(list(from, "column_name_alias")) > 0 {
		r.fail("the sample %s cannot be sampled again, or have its columns renamed; use %[1]s%s", name, rowsSuffix)
	}
	items := list(query, "select_list")
	e.items = clone(items).([]any)
	e.where = e.expanded(child(query, "where_clause"))
	groups, always := e.groups()
	e.alwaysGroups = always
	e.whole = e.byKeys(e.where) && !slices.ContainsFunc(groups, func(group node) bool { return !e.byKeys(group) })
	for _, item := range items {
		if item := item.(node); e.hasAggregate(item) && r.err == nil {
			item["alias"] = e.nameOf(item)
			if r.mode.Intervals && isSameNode(query, r.root) && e.risesWithEstimate(item) {
				query["select_list"] = append(list(query, "select_list"), e.bound(item, low, "_low"), e.bound(item, high, "_high"))
			}
		}
	}
	if e.sample.isWhole() {
		return // Its aggregates are exact as they stand.
	}
	e.replaceAggregates([]any{items, query["having"], query["qualify"], query["modifiers"]}, centre)
	if e.count == 0 {
		r.fail("a query on the sample %s needs SUM, COUNT or AVG; its rows are in %[1]s%s", name, rowsSuffix)
	}
	replace(from, child(r.template("FROM "+e.table()), "from_table"))
}

// hasAggregate leaves subqueries out.
func (e *estimation) hasAggregate(root node) (found bool) {
	walk(root, func(n node) bool {
		found = found || e.aggregates[functionName(n)]
		return text(n, "type") != "SELECT_NODE"
	})
	return found
}

func (e *estimation) nameOf(item node) string {
	if alias := text(item, "alias"); alias != "" {
		return alias
	}
	return e.sqlOf(item)
}

func (e *estimation) sqlOf(item node) string {
	item = clone(item).(node)
	item["alias"] = ""
	query, err := e.format(e.ctx, node{"node": e.template("SELECT __0", item)})
	if err != nil {
		e.fail("%w", err)
	}
	return strings.ReplaceAll(strings.TrimPrefix(query, "SELECT "), "count_star()", "count(*)")
}

// risesWithEstimate reports whether the bounds of an item are the item at the estimate's bounds.
func (e *estimation) risesWithEstimate(item node) bool {
	if args := arguments(item); functionName(item) == "round" && len(args) > 0 {
		return e.risesWithEstimate(args[0])
	}
	if text(item, "class") == "CAST" {
		return e.risesWithEstimate(child(item, "child"))
	}
	return e.aggregates[functionName(item)]
}

func (e *estimation) bound(item node, which part, suffix string) node {
	copied := clone(item).(node)
	copied["alias"] = text(item, "alias") + suffix
	if !e.sample.isWhole() {
		e.replaceAggregates(copied, which)
	}
	return copied
}

func (e *estimation) replaceAggregates(root any, which part) {
	walk(root, func(n node) bool {
		if text(n, "type") == "SELECT_NODE" {
			// An aggregate in there may be of our columns, which makes it one of this query's.
			if e.sampleOf(child(n, "from_table")) < 0 && has(n, func(inner node) bool { return e.aggregates[functionName(inner)] }) {
				e.fail("beside estimates from %s, a subquery cannot aggregate another table; put the estimates in a WITH clause first", e.sample.name)
			}
			return false
		}
		if !e.aggregates[functionName(n)] || e.err != nil {
			return e.err == nil
		}
		e.replaceAggregate(n, which)
		return false
	})
}

func (e *estimation) replaceAggregate(call node, which part) {
	name, args, table := functionName(call), arguments(call), e.sample.name
	statistic, estimable := statistics[name]
	switch distinct := call["distinct"] == true; {
	case distinct || name == "approx_count_distinct":
		e.fail("a sample cannot estimate over DISTINCT values, since most are not in it; count them with strata sketch -theta or -hll, or with theta_sketch_int64 on the full table")
	case name == "min" || name == "max":
		e.fail("a sample cannot estimate %s, since the extreme row is seldom in it; use strata sketch -kll for the true one, or %s%s for the sample's own", strings.ToUpper(name), table, rowsSuffix)
	case !estimable || len(args) > 1:
		e.fail("a sample estimates SUM, COUNT and AVG, not %s; use strata sketch -kll for quantiles, or %s%s and weigh by _weight", name, table, rowsSuffix)
	}
	if e.err != nil {
		return
	}
	a, filter := e.argumentOf(statistic, args), e.expanded(child(call, "filter"))
	q := &question{sample: e.sample, statistic: statistic, part: which, call: e.sqlOf(call), summaries: a.summaries}
	q.isExact = e.whole && e.byKeys(filter) && a.isKnown()
	if which != centre && !q.isExact {
		if e.bounds[q.call] == nil {
			e.bounds[q.call] = e.newBounds(a, filter)
		}
		q.bounds = e.bounds[q.call]
	}
	number := e.questions.add(q)
	e.asked = append(e.asked, number)
	estimate := e.expression(fmt.Sprintf("%s(%d, %s, __0)", estimateFunction, number, rowColumn), a.number)
	estimate["filter"] = call["filter"]
	if statistic == stats.Count && (which == centre || q.isExact) {
		estimate = e.expression("coalesce(__0, 0)", estimate)
	}
	replace(call, estimate)
	e.count++
}
