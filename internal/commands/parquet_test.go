package commands

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"example.com/strata/internal/testkit"
)

func TestParquetStringsWithNullsAcrossPagesGiveWhatCSVGives(t *testing.T) {
	builder := array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema([]arrow.Field{
		{Name: "k", Type: arrow.BinaryTypes.String}, {Name: "v", Type: arrow.PrimitiveTypes.Int64}, {Name: "note", Type: arrow.BinaryTypes.String, Nullable: true},
	}, nil))
	var text strings.Builder
	text.WriteString("k,v,note\n")
	for i := range 50_000 {
		key, note := fmt.Sprint("k", i%5), fmt.Sprint("n", i)
		if i%7 == 0 || i/3000 == 5 {
			note = ""
		}
		builder.Field(0).(*array.StringBuilder).Append(key)
		builder.Field(1).(*array.Int64Builder).Append(int64(i % 101))
		builder.Field(2).(*array.StringBuilder).AppendValues([]string{note}, []bool{note != ""})
		fmt.Fprintf(&text, "%s,%d,%s\n", key, i%101, note)
	}
	table := array.NewTableFromRecords(builder.Schema(), []arrow.RecordBatch{builder.NewRecordBatch()})
	const everything = "-keys k -aggr v -M 100% -seed 1"
	want := run(t, Sample(), everything, testkit.File(t, "in.csv", text.String())).OK(t).Out
	for _, dictionary := range []bool{false, true} {
		var file bytes.Buffer
		properties := parquet.NewWriterProperties(parquet.WithDataPageSize(3000), parquet.WithDictionaryDefault(dictionary))
		if err := pqarrow.WriteTable(table, &file, 33_001, properties, pqarrow.DefaultWriterProps()); err != nil {
			t.Fatal(err)
		}
		if run(t, Sample(), everything, testkit.File(t, "in.parquet", file.String())).OK(t).Out != want {
			t.Errorf("the rows differ, with dictionaries %v", dictionary)
		}
	}
}
