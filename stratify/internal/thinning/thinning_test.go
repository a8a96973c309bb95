package thinning

import (
	"math"
	"slices"
	"strings"
	"testing"

	"example.com/strata/internal/base/table"
	"example.com/strata/internal/testkit"
	"example.com/strata/rows"
	"example.com/strata/thin"
)

func TestEveryKindOfColumnGetsKeysInItsOrder(t *testing.T) {
	const text = "n,day,at,name,k\n10,2026-02-01,2026-02-01 10:00:00,Hamburg-Nord,a\n,,,,a\n-2.5,2025-12-31,2026-02-01 09:59:59,Bonn,a\n9,2026-01-05,2026-02-01 09:59:59.5,Ha,a\n"
	source, err := rows.Read(t.Context(), strings.NewReader(text), rows.Options{})
	testkit.Check(t, err)
	defer source.Close()
	types, err := table.Types(t.Context(), source, rows.Query{Infer: table.AllColumns})
	testkit.Check(t, err)
	var query rows.Query
	reader := NewReader(&query, []int{0, 1, 2, 3}, types, 0, 4, func(position int64) int { return int(position) })
	_, _, err = rows.Fold(t.Context(), source, query, func() *Reader { return reader })
	testkit.Check(t, err)
	for i, column := range reader.Take([]int{2, 3, 0, 1}).Others {
		isRising := slices.IsSorted(column.Keys) && len(slices.Compact(slices.Clone(column.Keys))) == 4
		if !isRising || column.Keys[3] != thin.Missing || column.IsText != (i == 3) || (column.Numbers != nil) != (i == 0) {
			t.Errorf("column %d is %+v", i, column)
		}
	}
	if numbers := reader.Others[0].Numbers; numbers[2] != -2.5 || !math.IsNaN(numbers[1]) {
		t.Errorf("the numbers are %v", numbers)
	}
}

func TestTextsThatBeginAlikeHaveOtherKeys(t *testing.T) {
	if textKey([]byte("Hamburg-Nord")) == textKey([]byte("Hamburg-Mitte")) {
		t.Error("the keys are equal")
	}
}
