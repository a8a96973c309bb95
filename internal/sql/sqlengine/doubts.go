//go:build cgo

package sqlengine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"example.com/strata/internal/base/table"
)

// A doubt is why a column's inferred type may give an answer that its text does not.
type doubt struct {
	column, reason string
	// isStray says that the column is text for a stray word, and so must not be ordered. Otherwise
	// its type takes some of its texts for one value, and so it must not be grouped or matched.
	isStray bool
	// isOfSample says that the type is a design's, which no marker given now can change.
	isOfSample bool
	// kind is the inferred type of a column that merges texts.
	kind string
	// isOuter marks the values that DuckDB hands to a correlated subquery. It groups and joins by
	// them to match each answer to its row, which merges nothing.
	isOuter bool
}

func (d doubt) Error() string {
	if d.isStray {
		cure := "name it with -na"
		if d.isOfSample {
			cure = "draw the sample again with -na"
		}
		return fmt.Sprintf("the column %q looks like numbers, but is text since %s; if that marks a missing value, %s, or else decide with -type %[1]s=text",
			d.column, d.reason, cure)
	}
	return fmt.Sprintf("the column %q cannot be grouped, matched or used as text, since %s; decide with -type %[1]s=text or -type %[1]s=%[3]s", d.column, d.reason, d.kind)
}

// doubts are those of the inputs' columns whose values a column or an expression may have.
type doubts []doubt

func doubtsOf(column string, kind table.ColumnType, isOfSample bool) doubts {
	switch {
	case kind.Stray != "":
		return doubts{{column: column, reason: kind.Stray, isStray: true, isOfSample: isOfSample}}
	case kind.Merges != "" && kind.IsNumber():
		return doubts{{column: column, reason: kind.Merges, kind: "number"}}
	case kind.Merges != "":
		return doubts{{column: column, reason: kind.Merges, kind: kind.String()}}
	}
	return nil
}

func union(sets ...doubts) (all doubts) {
	for _, d := range slices.Concat(sets...) {
		if !slices.Contains(all, d) {
			all = append(all, d)
		}
	}
	return all
}

func tableKey(schema, name string) string { return strings.ToLower(schema + "." + name) }

// tableDoubts has those of each column of the stored tables, by [tableKey]. It keeps only the
// tables that have any, so that without them no plan is looked at.
type tableDoubts struct {
	mutex  sync.Mutex
	tables map[string][]doubts
}

func (t *tableDoubts) get() map[string][]doubts {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return maps.Clone(t.tables)
}

func (t *tableDoubts) set(schema, name string, columns []doubts) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	delete(t.tables, tableKey(schema, name))
	if len(union(columns...)) > 0 {
		t.tables[tableKey(schema, name)] = columns
	}
}

func (t *tableDoubts) drop(schema string) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	maps.DeleteFunc(t.tables, func(key string, _ []doubts) bool { return strings.HasPrefix(key, tableKey(schema, "")) })
}

// checkDoubts refuses a query whose answer may depend on a doubt, and returns the doubts of its
// columns. It reads DuckDB's plan, in which names, stars, views and macros are resolved.
func (e *Engine) checkDoubts(ctx context.Context, query string) ([]doubts, error) {
	tables := e.doubts.get()
	if len(tables) == 0 {
		return nil, nil
	}
	var serialized string
	if err := e.db.QueryRowContext(ctx, "SELECT json_serialize_plan(?::VARCHAR, optimize := false)::VARCHAR", query).Scan(&serialized); err != nil {
		return nil, explain(ctx, err)
	}
	var parsed struct {
		Plans   []node
		Message string `json:"error_message"`
	}
	if err := decodeTree(dropNonFinite(serialized), &parsed); err != nil {
		return nil, err
	}
	if len(parsed.Plans) != 1 {
		return nil, e.explain(ctx, query, errors.New(parsed.Message))
	}
	t := &tracer{tables: tables, clauses: map[int][]doubts{}}
	columns := t.trace(parsed.Plans[0])
	return columns, t.refusal
}

// dropNonFinite mends the constants that DuckDB writes although JSON has none such.
var dropNonFinite = strings.NewReplacer(`"value":NaN`, `"value":null`, `"value":Infinity`, `"value":null`, `"value":-Infinity`, `"value":null`).Replace

// explain adds to DuckDB's complaint of text why a column that the statement names is text.
func (e *Engine) explain(ctx context.Context, statement string, err error) error {
	err = explain(ctx, err)
	if !strings.Contains(err.Error(), "VARCHAR") && !strings.Contains(err.Error(), "convert string") {
		return err
	}
	tree, _ := e.parse(ctx, statement) // It has been parsed before.
	tables := e.doubts.get()
	for _, key := range slices.Sorted(maps.Keys(tables)) {
		for _, d := range union(tables[key]...) {
			if d.isStray && has(tree, func(n node) bool { return strings.EqualFold(columnName(n), d.column) }) {
				return fmt.Errorf("%w; %w", err, d)
			}
		}
	}
	return err
}
