package stratify_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"example.com/strata/rows"
	"example.com/strata/stratify"
)

// A program samples Arrow records of its own, and gets records of the same types back.
func Example_arrowRecords() {
	ctx := context.Background()
	source, err := rows.FromRecords(orders())
	if err != nil {
		log.Fatal(err)
	}
	spec := stratify.Spec{Keys: []string{"shop"}, Aggregates: []stratify.Aggregate{{Column: "price"}}}
	sample, err := stratify.Draw(ctx, source, spec, stratify.Budget{Rows: 30}, 7, stratify.Run{})
	if err != nil {
		log.Fatal(err)
	}
	records, err := sample.Records(ctx)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(records[0].NumRows(), records[0].Column(0).DataType(), records[0].Column(1).DataType())
	// Output: 30 uint16 float32
}

// A program samples CSV from any reader. The columns' types are inferred from all of it.
func Example_reader() {
	ctx := context.Background()
	text := "shop,day,price\nnorth,2024-01-01,9.5\nnorth,2024-01-02,12\nsouth,2024-01-01,3\nsouth,2024-01-03,7.25\n"
	source, err := rows.Read(ctx, strings.NewReader(text), rows.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer source.Close()
	spec := stratify.Spec{Keys: []string{"shop"}, Aggregates: []stratify.Aggregate{{Column: "price"}}}
	sample, err := stratify.Draw(ctx, source, spec, stratify.Budget{Rows: 2}, 7, stratify.Run{})
	if err != nil {
		log.Fatal(err)
	}
	records, err := sample.Records(ctx)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(records[0].Column(0), records[0].Column(1).DataType(), records[0].Column(2).DataType())
	// Output: ["north" "south"] date32 float64
}

// orders stands in for the program's data.
func orders() arrow.Record {
	fields := []arrow.Field{{Name: "shop", Type: arrow.PrimitiveTypes.Uint16}, {Name: "price", Type: arrow.PrimitiveTypes.Float32}}
	builder := array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema(fields, nil))
	for i := range 1000 {
		builder.Field(0).(*array.Uint16Builder).Append(uint16(i % 3))
		builder.Field(1).(*array.Float32Builder).Append(float32(i) / 4)
	}
	return builder.NewRecord()
}
