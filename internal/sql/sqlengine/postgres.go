//go:build cgo

package sqlengine

import (
	"regexp"
	"slices"
	"strings"
)

var (
	likeFunctions = map[string]string{"~~": "like_escape", "!~~": "not_like_escape", "~~*": "ilike_escape", "!~~*": "not_ilike_escape"}
	// sameFunctions has DuckDB's names for those of PostgreSQL.
	sameFunctions = map[string]string{
		"json_build_object": "json_object", "json_build_array": "json_array", "btrim": "trim", "substr": "substring",
		"~": "regexp_matches", "regexp_like": "regexp_matches",
	}
	// sessionWords are functions that need no brackets.
	sessionWords    = map[string]string{"current_catalog": "strata", "current_schema": "public", "current_user": "strata", "session_user": "strata"}
	patternCalls    = []string{"regexp_matches", "regexp_replace", "regexp_split_to_array", "regexp_split_to_table"}
	regressions     = []string{"corr", "regr_slope", "regr_intercept", "regr_r2"}
	plainCollations = []string{"c", "posix", "default", "pg_catalog.c"}
	zoneWithOffset  = regexp.MustCompile(`^[A-Za-z]*[+-]\d`)
	plainNumber     = regexp.MustCompile(`^-?\d+(\.\d+)?$`)
)

// numericKey marks a value that is a numeric in PostgreSQL, whatever it is here. DuckDB passes over it.
const numericKey = "strata_numeric"

// actAsPostgres mends the operators and functions that DuckDB lacks, or has with another meaning.
func (r *rewriter) actAsPostgres(statement node) {
	var nodes []node
	walk(statement, func(n node) bool {
		nodes = append(nodes, n)
		return true
	})
	divides := slices.ContainsFunc(nodes, isDivision)
	// Innermost first, since a replacement copies its arguments.
	for _, n := range slices.Backward(nodes) {
		if divides && strings.EqualFold(text(n, "function_name"), "sum") {
			replace(n, r.asNumeric(n)) // There, a sum of bigints is no integer.
		}
		if with := r.asInPostgres(n); with != nil {
			replace(n, with)
			r.changed = true
		}
	}
}

// asInPostgres returns nil for a node that needs no change.
func (r *rewriter) asInPostgres(n node) node {
	switch text(n, "class") {
	case "FUNCTION":
		return r.callAsInPostgres(n)
	case "CAST":
		return r.castAsInPostgres(n)
	case "COMPARISON":
		return r.compareRows(text(n, "type"), rowOf(child(n, "left")), rowOf(child(n, "right")))
	case "OPERATOR":
		return r.operatorAsInPostgres(n)
	case "SUBQUERY":
		items := list(child(n, "subquery", "node"), "select_list")
		isOfArray := text(n, "subquery_type") == "ANY" && len(items) == 1 && functionName(items[0].(node)) == "unnest" && text(items[0].(node), "alias") == ""
		if isOfArray && text(child(n, "subquery", "node", "from_table"), "type") == "EMPTY" && !hasOwn(items, func(n node) bool { return functionName(n) == "list_value" }) {
			return r.expression("CASE WHEN __0 IS NOT NULL THEN __1 END", append(arguments(items[0].(node))[:1], n)...)
		}
	case "COLLATE":
		if slices.Contains(plainCollations, strings.ToLower(text(n, "collation"))) {
			return child(n, "child")
		}
	case "COLUMN_REF":
		if word := sessionWords[strings.ToLower(columnName(n))]; word != "" && len(list(n, "column_names")) == 1 {
			return literal(word)
		}
	}
	return nil
}

func constantText(n node) string {
	for text(n, "class") == "CAST" {
		n = child(n, "child")
	}
	return text(child(n, "literal"), "text")
}

func (r *rewriter) callAsInPostgres(call node) node {
	name, args := functionName(call), arguments(call)
	if len(args) == 0 && !slices.Contains(catalogueFunctions, name) {
		return nil
	}
	var renamed node
	if same := sameFunctions[name]; same != "" && (name != "~" || len(args) == 2) {
		name, call = same, withArguments(call, same, args...)
		call["is_operator"], renamed = false, call
	}
	switch {
	case likeFunctions[name] != "":
		return r.expression(likeFunctions[name]+`(__0, __1, '\')`, args...)
	case slices.Contains(catalogueFunctions, name):
		return catalogueCall(call, name, args...)
	case slices.Contains(patternCalls, name) && len(args) > 1:
		args[1] = r.helper("pattern_", args[1])
	case slices.Contains(regressions, name):
		return r.expression("nullif(__0, 'NaN'::DOUBLE)", call)
	case name == "quantile_cont" && len(list(child(call, "order_bys"), "orders")) == 1:
		order := list(child(call, "order_bys"), "orders")[0].(node)
		order["expression"] = r.helper("continuous_", child(order, "expression"))
	case name == "round" && len(args) == 1 && !has(args[0], isNumericThere):
		return r.helper("round_to_even_", args[0])
	case isDivision(call):
		for i := range args {
			if functionName(args[i]) == "date_part" {
				args[i] = r.asNumeric(args[i])
			}
		}
	case name == "concat" || name == "concat_ws":
		for i := range args {
			args[i] = r.spelled("lettered_", args[i])
		}
	case name == "||" && slices.ContainsFunc(args, func(n node) bool { return text(child(n, "literal"), "kind") == "STRING" }):
		args = []node{r.spelled("spelled_", args[0]), r.spelled("spelled_", args[1])}
	case name == "date_part" && len(args) == 2 && strings.HasPrefix(strings.ToLower(constantText(args[0])), "second"):
		return r.expression("date_part('microseconds', __0) / 1e6", args[1])
	case name == "date_part" && len(args) == 2 && strings.HasPrefix(strings.ToLower(constantText(args[0])), "millisecond"):
		return r.expression("date_part('microseconds', __0) / 1e3", args[1])
	default:
		r.refuseOtherMeaning(name, args)
		return renamed
	}
	return withArguments(call, name, args...)
}

func (r *rewriter) refuseOtherMeaning(name string, args []node) {
	switch first := strings.ToLower(constantText(args[0])); {
	case name == "format" && strings.Contains(first, "%"):
		r.fail("format takes {} here, and not %%s; or use concat")
	case name == "date_trunc" && (strings.HasPrefix(first, "centur") || strings.HasPrefix(first, "millenni")):
		r.fail("date_trunc takes no century or millennium here")
	case name == "timezone" && zoneWithOffset.MatchString(first):
		r.fail("give the time zone %s by its name, such as Europe/Berlin", first)
	}
}

// isNumericThere finds what is a DOUBLE here, and in PostgreSQL mostly a numeric.
func isNumericThere(n node) bool {
	return n[numericKey] == true || functionName(n) == "avg"
}

func isDivision(n node) bool { return functionName(n) == "/" || functionName(n) == "//" }

// asNumeric makes a DECIMAL of an integer, so that a division does not round it, and leaves other numbers alone.
func (r *rewriter) asNumeric(n node) node {
	changed := r.expression("coalesce(__0, NULL::DECIMAL(1, 0))", n)
	changed[numericKey] = true
	return changed
}

// spelled gives a value PostgreSQL's text. The macro repeats its operand, and so must not nest.
func (r *rewriter) spelled(macro string, operand node) node {
	isSpelled := func(n node) bool { return functionName(n) == "spelled_" || functionName(n) == "lettered_" }
	if text(child(operand, "literal"), "kind") == "STRING" || has(operand, isSpelled) {
		return r.expression("__0::VARCHAR", operand)
	}
	return r.helper(macro, operand)
}

func (r *rewriter) helper(name string, args ...node) node {
	return catalogueCall(r.expression("f()"), name, args...)
}

func catalogueCall(call node, name string, args ...node) node {
	call = withArguments(call, name, args...)
	call["schema"], call["qualified_name"] = catalogueSchema, node{"path": []any{catalogueSchema, name}}
	return call
}

// castAsInPostgres also knows the types that name things in the catalogue, which here are their numbers.
func (r *rewriter) castAsInPostgres(cast node) node {
	kind, operand := strings.ToLower(text(child(cast, "type_expr"), "type_name")), child(cast, "child")
	sizes := list(child(cast, "type_expr"), "children")
	named, isNamed := strings.CutPrefix(functionName(operand), "to_reg")
	isText := kind == "text" || kind == "varchar" || kind == "name"
	switch digits := text(child(operand, "literal"), "text"); {
	case slices.Contains([]string{"regclass", "regtype", "regnamespace"}, kind):
		return r.helper("to_"+kind, operand)
	case isText && isNamed:
		return r.helper("reg"+named+"_name", operand)
	case isText && len(sizes) == 1:
		return r.expression("left(__0, __1)", r.spelled("spelled_", operand), sizes[0].(node))
	case isText && text(operand, "class") != "CONSTANT" && text(operand, "class") != "PARAMETER":
		return r.spelled("spelled_", operand)
	case kind == "name":
		return r.expression("__0::VARCHAR", operand)
	case kind != "decimal" || len(sizes) > 0:
		return nil
	case plainNumber.MatchString(digits) && !strings.Contains(digits, "."):
		return r.expression("__0::DECIMAL(38, 0)", operand)
	}
	changed := r.expression("__0::DOUBLE", operand) // DuckDB's bare numeric has three decimals.
	changed["try_cast"], changed[numericKey] = cast["try_cast"], true
	return changed
}

func rowOf(n node) []node {
	if functionName(n) != "row" {
		return nil
	}
	return arguments(n)
}

var rowOperators = map[string][2]string{
	"COMPARE_EQUAL": {"__0 = __1", "__0 = __1 AND __2"}, "COMPARE_NOTEQUAL": {"__0 <> __1", "__0 <> __1 OR __2"},
	"COMPARE_LESSTHAN": {"__0 < __1", "__0 < __1 OR __0 = __1 AND __2"}, "COMPARE_LESSTHANOREQUALTO": {"__0 <= __1", "__0 < __1 OR __0 = __1 AND __2"},
	"COMPARE_GREATERTHAN": {"__0 > __1", "__0 > __1 OR __0 = __1 AND __2"}, "COMPARE_GREATERTHANOREQUALTO": {"__0 >= __1", "__0 > __1 OR __0 = __1 AND __2"},
}

// compareRows goes field by field, since DuckDB takes a NULL within a row for a value.
func (r *rewriter) compareRows(operator string, left, right []node) node {
	forms, isKnown := rowOperators[operator]
	if !isKnown || len(left) == 0 || len(left) != len(right) {
		return nil
	}
	if len(left) == 1 {
		return r.expression(forms[0], left[0], right[0])
	}
	return r.expression(forms[1], left[0], right[0], r.compareRows(operator, left[1:], right[1:]))
}

func (r *rewriter) operatorAsInPostgres(n node) node {
	kind, operands := text(n, "type"), list(n, "children")
	if kind == "ARRAY_SLICE" || kind == "ARRAY_EXTRACT" {
		if slices.ContainsFunc(operands[1:], func(index any) bool { return strings.HasPrefix(constantText(index.(node)), "-") }) {
			r.fail("an array takes no negative subscript here")
		}
	}
	if kind != "OPERATOR_IS_NULL" && kind != "OPERATOR_IS_NOT_NULL" || rowOf(operands[0].(node)) == nil {
		return nil
	}
	all := r.expression("true")
	for _, field := range rowOf(operands[0].(node)) {
		test := cloneNode(n)
		test["children"] = []any{field}
		all = r.expression("__0 AND __1", all, test)
	}
	return all
}
