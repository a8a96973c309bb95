package expr_test

import (
	"fmt"
	"log"

	"example.com/strata/rows"
	"example.com/strata/rows/expr"
)

func ExampleExpressions_MayMatch() {
	filter, err := expr.Parse("year(day) = 2011 AND amount > 0", nil)
	if err != nil {
		log.Fatal(err)
	}
	for _, last := range []string{"2010-12-31", "2011-01-01"} {
		fmt.Println(filter.MayMatch(func(column string) (expr.Bounds, bool) {
			return expr.Bounds{Type: rows.Type{Kind: "date"}, Min: "2010-06-01", Max: last, HasValues: true}, column == "day"
		}))
	}
	// Output:
	// false
	// true
}
