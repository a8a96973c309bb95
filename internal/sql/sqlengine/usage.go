//go:build cgo

package sqlengine

import (
	"regexp"
	"slices"
	"strings"
)

// A usage is what some statements can see of the tables. The zero value sees all.
type usage struct {
	// named has every word in the statements' trees, in lower case.
	named map[string]bool
	// A table's name may stand for its whole row, as in SELECT t FROM t.
	tables, references []string
	seesAll            bool
}

func (u *usage) wants(column string) bool {
	return u.named == nil || u.seesAll || u.named[strings.ToLower(column)]
}

var catalogue = regexp.MustCompile(`^(duckdb|pg|pragma|sqlite)_`)

func (u *usage) add(statement node) {
	if u.named == nil {
		u.named = map[string]bool{}
	}
	walk(statement, func(n node) bool {
		u.addWords(n)
		if name := columnName(n); name != "" {
			u.references = append(u.references, name)
		}
		if text(n, "type") == "BASE_TABLE" {
			u.tables = append(u.tables, text(n, "table_name"), text(n, "alias"))
		}
		u.seesAll = u.seesAll || !namesItsColumns(n)
		return true
	})
	u.seesAll = u.seesAll || slices.ContainsFunc(u.references, func(name string) bool { return containsFold(u.tables, name) })
}

// numbering is what [distinctNames] adds to a name.
var numbering = regexp.MustCompile(`_\d+$`)

// addWords takes every string of a node, and of its lists, for the name of a column.
func (u *usage) addWords(n node) {
	for _, member := range n {
		items, isList := member.([]any)
		if !isList {
			items = []any{member}
		}
		for _, item := range items {
			if word, isText := item.(string); isText {
				word = strings.ToLower(word)
				u.named[word] = true
				u.named[numbering.ReplaceAllString(word, "")] = true
			}
		}
	}
}

// namesItsColumns is false for a node that reaches columns without naming them, or that is not
// known not to.
func namesItsColumns(n node) bool {
	if class := text(n, "class"); class == "STAR" || class == "POSITIONAL_REFERENCE" {
		return false
	}
	// Only tables and queries have a place for a SAMPLE clause.
	_, mayBeSampled := n["sample"]
	if !mayBeSampled || strings.HasSuffix(text(n, "type"), "_NODE") {
		return true
	}
	switch text(n, "type") {
	case "BASE_TABLE":
		return len(list(n, "column_name_alias")) == 0 && text(n, "schema_name") == "" && !catalogue.MatchString(strings.ToLower(text(n, "table_name")))
	case "JOIN":
		return text(n, "ref_type") != "NATURAL"
	case "TABLE_FUNCTION":
		return slices.Contains(tableFunctions, functionName(child(n, "function")))
	}
	return slices.Contains([]string{"SUBQUERY", "EMPTY", "EXPRESSION_LIST"}, text(n, "type"))
}
