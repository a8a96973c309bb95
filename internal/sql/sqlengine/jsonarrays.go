//go:build cgo

package sqlengine

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strconv"

	"example.com/strata/internal/sql/sqltext"
	"example.com/strata/rows"
)

// parseArrays makes lists of a column of text, if all of its values are JSON arrays or missing,
// and if lists can hold their numbers.
func (e *Engine) parseArrays(ctx context.Context, table, column string, rules rows.Rules) error {
	isArray := fmt.Sprintf("starts_with(%s, '[') AND json_valid(%[1]s)", column)
	areMissing, err := e.areAllMissing(ctx, fmt.Sprintf("SELECT DISTINCT %s FROM %s WHERE NOT (%s)", column, table, isArray), rules)
	if err != nil || !areMissing {
		return err
	}
	arrays := fmt.Sprintf("CASE WHEN %s THEN %s END", isArray, column)
	var structure string
	query := fmt.Sprintf(`SELECT coalesce(nullif(json_group_structure((%s)::JSON)::VARCHAR, '"NULL"'), '["NULL"]') FROM %s`, arrays, table)
	if err := e.db.QueryRowContext(ctx, query).Scan(&structure); err != nil {
		return err
	}
	for _, integer := range []string{"BIGINT", "HUGEINT"} {
		lists := fmt.Sprintf("from_json(%s, %s)", arrays, sqltext.Literal(withIntegers(structure, integer)))
		isExact, err := e.keepsLongIntegers(ctx, table, column, lists)
		if err != nil {
			return err
		}
		if isExact {
			return e.exec(ctx, "CREATE OR REPLACE TABLE %s AS SELECT * REPLACE (%s AS %s) FROM %[1]s", table, lists, column)
		}
	}
	return nil
}

func (e *Engine) areAllMissing(ctx context.Context, query string, rules rows.Rules) (bool, error) {
	texts, err := e.db.QueryContext(ctx, query)
	if err != nil {
		return false, err
	}
	defer texts.Close()
	for texts.Next() {
		var text string
		if err := texts.Scan(&text); err != nil || !rules.IsMissing([]byte(text)) {
			return false, err
		}
	}
	return true, texts.Err()
}

// structureString matches a string of a structure, with the colon that makes it a member's name.
var structureString = regexp.MustCompile(`"(?:[^"\\]|\\.)*":?`)

// withIntegers gives a structure's whole numbers a signed type, and makes text of its nulls.
func withIntegers(structure, integer string) string {
	types := map[string]string{`"UBIGINT"`: strconv.Quote(integer), `"HUGEINT"`: strconv.Quote(integer), `"NULL"`: `"VARCHAR"`}
	return structureString.ReplaceAllStringFunc(structure, func(word string) string { return cmp.Or(types[word], word) })
}

// keepsLongIntegers reports whether the lists still have all of the text's integers that a double
// may round. from_json rounds, or gives null, without a word.
func (e *Engine) keepsLongIntegers(ctx context.Context, table, column, lists string) (isExact bool, err error) {
	const (
		longDigits   = `'\d{16,}'`
		longIntegers = `'[\[,:]\s*-?(\d{16,})\b'`
	)
	query := fmt.Sprintf(`SELECT count(*) = 0 FROM (SELECT %s AS written, %s AS lists FROM %s WHERE regexp_matches(%[1]s, %[4]s))
		WHERE NOT list_has_all(regexp_extract_all(lists::VARCHAR, %[5]s), regexp_extract_all(written, %[4]s, 1))`, column, lists, table, longIntegers, longDigits)
	err = e.db.QueryRowContext(ctx, query).Scan(&isExact)
	return isExact, err
}
