package samplefile

import (
	"context"
	"fmt"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"example.com/strata/rows"
	"example.com/strata/stratify"
)

// A recorder turns batches of a sample's text into typed records.
type recorder struct {
	sample  *stratify.Sample
	values  [][]float64
	builder *array.RecordBuilder
	encoder encoder
}

func eachRecord(ctx context.Context, sample *stratify.Sample, schema *arrow.Schema, newEncoder func() encoder) error {
	values, err := sample.Values(ctx)
	if err != nil {
		return err
	}
	var query rows.Query
	for column := range sample.Schema.Columns {
		query.Text = append(query.Text, column)
	}
	_, _, err = rows.Fold(ctx, sample.Source(), query, func() *recorder {
		return &recorder{sample, values, array.NewRecordBuilder(memory.DefaultAllocator, schema), newEncoder()}
	})
	return err
}

func (r *recorder) EndSplit() error { return r.encoder.flush() }

func (r *recorder) Add(batch *rows.Batch) error {
	first, count := int(batch.Positions()[0]), int(batch.NumRows())
	r.builder.Reserve(count)
	for column := range int(batch.NumCols()) {
		offsets, data := batch.Text(column)
		builder, name := r.builder.Field(column), batch.ColumnName(column)
		numbers, isFloat := builder.(*array.Float64Builder)
		texts, isText := builder.(*array.StringBuilder)
		if isText {
			texts.ReserveData(len(data))
		}
		aggregate := aggregateIndex(r.sample, name)
		for row := range count {
			switch value := data[offsets[row]:offsets[row+1]]; {
			case len(value) == 0:
				builder.AppendNull()
			case isText:
				texts.BinaryBuilder.Append(value) // AppendValueFromString would take "(null)" for null
			case isFloat && aggregate >= 0 && math.IsNaN(r.values[aggregate][first+row]):
				builder.AppendNull()
			case isFloat && aggregate >= 0:
				numbers.Append(r.values[aggregate][first+row])
			default:
				if err := builder.AppendValueFromString(string(value)); err != nil {
					return fmt.Errorf("column %q: %w", name, err)
				}
			}
		}
	}
	added := r.builder.Fields()[batch.NumCols():]
	for _, row := range r.sample.Rows[first : first+count] {
		added[0].(*array.Int64Builder).Append(int64(row.Stratum) + 1)
		added[1].(*array.Int64Builder).Append(r.sample.Strata[row.Stratum].Rows)
		added[2].(*array.Float64Builder).Append(row.Weight)
	}
	r.encoder.add(r.builder.NewRecordBatch())
	return nil
}
