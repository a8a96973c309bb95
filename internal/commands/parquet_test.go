package commands

import (
	"bytes"
	"path/filepath"
	"testing"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"example.com/strata/internal/testkit"
)

func TestSparksEndOfTimeSurvivesInEveryOutput(t *testing.T) {
	var data bytes.Buffer
	required := parquet.Repetitions.Required
	root := schema.MustGroup(schema.NewGroupNode("schema", required, schema.FieldList{schema.NewInt32Node("v", required, -1), schema.NewInt96Node("until", required, -1)}, -1))
	writer := file.NewParquetWriter(&data, root)
	group, err := writer.AppendRowGroupChecked()
	testkit.Check(t, err)
	column, _ := group.NextColumn()
	_, _ = column.(*file.Int32ColumnChunkWriter).WriteBatch([]int32{1, 2}, nil, nil)
	column, _ = group.NextColumn()
	// Nanoseconds in two words, then the Julian day.
	_, _ = column.(*file.Int96ColumnChunkWriter).WriteBatch([]parquet.Int96{parquet.NewInt96([3]uint32{5, 0, 2_440_588}), parquet.NewInt96([3]uint32{0, 0, 5_373_484})}, nil, nil)
	testkit.Check(t, writer.Close())
	input := testkit.File(t, "in.parquet", data.String())
	for _, name := range []string{"out.csv", "out.jsonl", "out.parquet"} {
		out := filepath.Join(t.TempDir(), name)
		run(t, Sample(), "-keys v -aggr v -M 2 -out", out, input).OK(t)
		testkit.Contains(t, run(t, Stats(), "-keys until -aggr v", out).OK(t).Out, "1970-01-01T00:00:00.000000005Z", "9999-12-31T00:00:00Z")
	}
}
