package stratify_test

import (
	"context"
	"fmt"
	"log"

	"example.com/strata/rows"
	"example.com/strata/stratify"
)

func Example() {
	ctx := context.Background()
	files, err := rows.Open(ctx, []string{"../testdata/population.csv"}, rows.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer files.Close()
	spec := stratify.Spec{Keys: []string{"District.Name"}, Aggregates: []stratify.Aggregate{{Column: "Number"}}}
	statistics, err := stratify.Measure(ctx, files, spec, stratify.Run{})
	if err != nil {
		log.Fatal(err)
	}
	plan, err := statistics.Plan(stratify.Budget{Rows: 500})
	if err != nil {
		log.Fatal(err)
	}
	sample, err := plan.Draw(ctx, files, 7, stratify.Run{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(sample.Rows), "rows of", len(sample.Strata), "strata, the first from", sample.Strata[0].Key)
	// Output: 500 rows of 10 strata, the first from Ciutat Vella
}
