// Package samplefile writes a sample in the format that its file name asks for.
package samplefile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"example.com/strata/rows"
	"example.com/strata/stratify"
)

// DesignName returns the name of the file that holds a sample file's design.
func DesignName(name string) string { return name + ".design.json" }

// FormatOf returns the format that a file name stands for. CSV is the default.
func FormatOf(name string) (rows.Format, error) {
	plain := strings.TrimSuffix(strings.TrimSuffix(name, ".gz"), ".zst")
	switch extension := strings.ToLower(filepath.Ext(plain)); extension {
	case ".parquet":
		if plain != name {
			return "", errors.New("a Parquet file is compressed already; name the sample .parquet")
		}
		return rows.Parquet, nil
	case ".jsonl", ".ndjson", ".json":
		return rows.JSONLines, nil
	case ".tsv", ".xlsx", ".xls", ".avro", ".orc", ".arrow", ".feather", ".zip", ".bz2", ".xz":
		return "", fmt.Errorf("cannot write %s files; name the sample .csv, .jsonl or .parquet, with .gz or .zst to compress text", extension)
	}
	return rows.CSV, nil
}

// Write writes a sample. CSV keeps all text as it was. The other formats have types: the
// aggregates become numbers and the rest stays text, unless types gives those of Parquet input.
func Write(ctx context.Context, w io.Writer, sample *stratify.Sample, format rows.Format, types []arrow.DataType) error {
	if format == rows.CSV {
		return sample.WriteCSV(w)
	}
	types, err := withoutOverflow(ctx, sample, types)
	if err != nil {
		return err
	}
	schema := typedSchema(sample, types)
	if format == rows.JSONLines {
		return eachRecord(ctx, sample, schema, func() encoder { return &jsonEncoder{w: w} })
	}
	properties := parquet.NewWriterProperties(parquet.WithCompression(compress.Codecs.Snappy), parquet.WithMaxRowGroupLength(1<<17))
	// Hiding Close leaves the file to its owner.
	writer, err := pqarrow.NewFileWriter(schema, struct{ io.Writer }{w}, properties, pqarrow.DefaultWriterProps())
	if err != nil {
		return err
	}
	if err := eachRecord(ctx, sample, schema, func() encoder { return &parquetEncoder{writer: writer} }); err != nil {
		return err
	}
	return writer.Close()
}

// withoutOverflow makes text of the columns whose times lie outside the years 1678 to 2261, as
// Parquet's old INT96 allows and its nanoseconds do not.
func withoutOverflow(ctx context.Context, sample *stratify.Sample, types []arrow.DataType) ([]arrow.DataType, error) {
	check := &overflowCheck{types: slices.Clone(types)}
	for column, kind := range types {
		if arrow.TypeEqual(kind, arrow.FixedWidthTypes.Timestamp_ns) {
			check.columns = append(check.columns, column)
		}
	}
	if check.columns == nil {
		return types, nil
	}
	_, _, err := rows.Fold(ctx, sample.Source(), rows.Query{Text: check.columns, Workers: 1}, func() *overflowCheck { return check })
	return check.types, err
}

type overflowCheck struct {
	columns []int
	types   []arrow.DataType
}

func (c *overflowCheck) Add(batch *rows.Batch) error {
	for i, column := range c.columns {
		offsets, data := batch.Text(i)
		for row := range batch.NumRows() {
			text := string(data[offsets[row]:offsets[row+1]])
			if _, err := arrow.TimestampFromString(text, arrow.Nanosecond); err != nil && text != "" {
				c.types[column] = arrow.BinaryTypes.String
			}
		}
	}
	return nil
}

func aggregateIndex(sample *stratify.Sample, name string) int {
	if slices.Contains(sample.Spec.Keys, name) {
		return -1
	}
	return slices.IndexFunc(sample.Spec.Aggregates, func(a stratify.Aggregate) bool { return a.Column == name })
}

func typedSchema(sample *stratify.Sample, types []arrow.DataType) *arrow.Schema {
	var fields []arrow.Field
	for i, name := range sample.Schema.Names() {
		field := arrow.Field{Name: name, Type: arrow.BinaryTypes.String, Nullable: true}
		switch {
		case types != nil && survivesAsText(types[i]):
			field.Type = types[i]
		case aggregateIndex(sample, name) >= 0:
			field.Type = arrow.PrimitiveTypes.Float64
		}
		fields = append(fields, field)
	}
	for i, kind := range []arrow.DataType{arrow.PrimitiveTypes.Int64, arrow.PrimitiveTypes.Int64, arrow.PrimitiveTypes.Float64} {
		fields = append(fields, arrow.Field{Name: stratify.SampleColumns[i], Type: kind})
	}
	return arrow.NewSchema(fields, nil)
}

func survivesAsText(kind arrow.DataType) bool {
	id := kind.ID()
	return arrow.IsInteger(id) || arrow.IsDecimal(id) || id == arrow.FLOAT32 || id == arrow.FLOAT64 || id == arrow.BOOL ||
		id == arrow.DATE32 || id == arrow.TIMESTAMP || id == arrow.BINARY
}
