package sketch_test

import (
	"context"
	"fmt"
	"log"

	"example.com/strata/rows"
	"example.com/strata/sketch"
)

func ExampleBuild() {
	ctx := context.Background()
	files, err := rows.Open(ctx, []string{"../testdata/population.csv"}, rows.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer files.Close()
	spec := sketch.Spec{Keys: []string{"District.Name"}, Columns: []sketch.Column{{Kind: sketch.KindTheta, Of: "Neighborhood.Name"}}}
	table, _, err := sketch.Build(ctx, files, spec, rows.Query{})
	if err != nil {
		log.Fatal(err)
	}
	city, err := sketch.Merge(nil, table)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(table.Groups[0].Key, table.Groups[0].Sketches[0].(sketch.Set).Distinct().Estimate)
	fmt.Println(city.Groups[0].Sketches[0].(sketch.Set).Distinct().Estimate)
	// Output:
	// [Ciutat Vella] 4
	// 73
}
