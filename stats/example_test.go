package stats_test

import (
	"fmt"
	"log"

	"example.com/strata/stats"
)

func ExampleMoments() {
	var moments stats.Moments
	moments.Extend(2)
	moments.Add([]int32{0, 0, 1, 1}, []float64{1e9 + 1, 1e9 + 3, 0.1, 0.1})
	for _, summary := range moments.Summaries([]int32{0, 1}) {
		fmt.Println(summary.Mean, summary.StdDev)
	}
	// Output:
	// 1.000000002e+09 1
	// 0.1 0
}

func ExampleSample_Estimate() {
	// Four of 40 rows were drawn, and the first three pass a filter.
	rows := []stats.Row{{Weight: 10}, {Weight: 10}, {Weight: 10}, {Weight: 10}}
	sample, err := stats.NewSample(stats.Plain, []stats.Population{{Rows: 40}}, rows)
	if err != nil {
		log.Fatal(err)
	}
	e := sample.Estimate(stats.Mean, stats.OtherColumn, []stats.Observation{{Row: 0, Value: 9}, {Row: 1, Value: 10}, {Row: 2, Value: 14}})
	fmt.Printf("%.1f, from %.1f to %.1f\n", e.Value, e.Low, e.High)
	// Output: 11.0, from 4.7 to 17.7
}
