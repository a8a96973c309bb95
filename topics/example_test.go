package topics_test

import (
	"context"
	"fmt"
	"log"

	"github.com/twmb/franz-go/pkg/kfake"

	"example.com/strata/rows"
	"example.com/strata/topics"
)

func Example() {
	cluster := kfake.MustCluster() // stands in for your brokers
	defer cluster.Close()
	ctx := context.Background()
	client, err := topics.Connect(ctx, topics.Config{Brokers: cluster.ListenAddrs()})
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()
	files, err := rows.Open(ctx, []string{"../testdata/population.csv"}, rows.Options{SplitBytes: topics.LoadSplitBytes})
	if err != nil {
		log.Fatal(err)
	}
	defer files.Close()
	if _, err := client.Load(ctx, "people", files, topics.LoadOptions{}); err != nil {
		log.Fatal(err)
	}
	source, err := client.Open(ctx, "people", topics.Window{}, rows.Options{})
	if err != nil {
		log.Fatal(err)
	}
	report, err := rows.Scan(ctx, source, rows.Query{}) // or stratify.Measure
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Rows, source.Schema().Columns[:3])
	// Output: 70080 [Year District.Code District.Name]
}
