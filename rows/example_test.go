package rows_test

import (
	"context"
	"fmt"
	"log"

	"example.com/strata/rows"
)

// total is a state: it adds up one column.
type total struct{ sum float64 }

func (t *total) Add(batch *rows.Batch) error {
	for _, x := range batch.Numbers(0) {
		t.sum += x
	}
	return nil
}

func ExampleFold() {
	ctx := context.Background()
	files, err := rows.Open(ctx, []string{"../testdata/population.csv"}, rows.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer files.Close()
	columns, err := rows.Find(ctx, files, []string{"District.Code"}, 0)
	if err != nil {
		log.Fatal(err)
	}
	states, report, err := rows.Fold(ctx, files, rows.Query{Numbers: columns}, func() *total { return &total{} })
	if err != nil {
		log.Fatal(err)
	}
	sum := 0.0
	for _, state := range states {
		sum += state.sum
	}
	fmt.Println(report.Rows, sum)
	// Output: 70080 437760
}
