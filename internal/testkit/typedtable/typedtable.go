// Package typedtable makes seeded tables with a column of every kind of type, for tests.
package typedtable

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"example.com/strata/internal/testkit"
	"example.com/strata/rows/parquet"
)

type column struct {
	name string
	kind arrow.DataType
	// cell gives a value as Arrow's builders parse it.
	cell func(r *rand.Rand) string
}

func oneOf(texts ...string) func(*rand.Rand) string {
	return func(r *rand.Rand) string { return texts[r.IntN(len(texts))] }
}

func instant(r *rand.Rand) string {
	return time.UnixMicro(r.Int64N(4e15) - 1e15).UTC().Format("2006-01-02T15:04:05.000000")
}

func someBytes(r *rand.Rand) string {
	return base64.StdEncoding.EncodeToString([]byte{byte(r.Uint32()), byte(r.Uint32())}[:r.IntN(3)])
}

var columns = []column{
	{"key", arrow.BinaryTypes.String, oneOf("", "1.1", "1.10", "NA", "a,\"b\"\nc")},
	{"day", arrow.FixedWidthTypes.Date32, oneOf("1969-12-31", "2024-02-29")},
	{"money", &arrow.Decimal128Type{Precision: 20, Scale: 3}, func(r *rand.Rand) string { return fmt.Sprintf("%d.%03d", r.IntN(999), r.IntN(1000)) }},
	{"code", arrow.BinaryTypes.String, oneOf("1", "2", "007")},
	{"small", arrow.PrimitiveTypes.Int16, oneOf("-32768", "0", "7")},
	{"big", arrow.PrimitiveTypes.Uint64, func(r *rand.Rand) string { return fmt.Sprint(r.Uint64()) }},
	{"real", arrow.PrimitiveTypes.Float64, func(r *rand.Rand) string { return fmt.Sprint(r.NormFloat64()) }},
	{"single", arrow.PrimitiveTypes.Float32, oneOf("0.1", "2", "-1e30")},
	{"flag", arrow.FixedWidthTypes.Boolean, oneOf("true", "false")},
	{"local", &arrow.TimestampType{Unit: arrow.Microsecond}, instant},
	{"zoned", &arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: "UTC"}, instant},
	{"raw", arrow.BinaryTypes.Binary, someBytes},
	{"list", arrow.ListOf(arrow.PrimitiveTypes.Int64), oneOf("[]", "[null]", "[1,2,3]")},
	{"pair", arrow.StructOf(arrow.Field{Name: "s", Type: arrow.BinaryTypes.String, Nullable: true}), oneOf(`{"s":null}`, `{"s":""}`, `{"s":"x,y"}`)},
}

// A Table has the row's number in its first column, and nulls in all others.
type Table struct{ arrow.Record }

// New makes a table.
func New(t testing.TB, seed uint64, rows int) Table {
	fields := []arrow.Field{{Name: "id", Type: arrow.PrimitiveTypes.Int64, Nullable: true}}
	for _, c := range columns {
		fields = append(fields, arrow.Field{Name: c.name, Type: c.kind, Nullable: true})
	}
	builder := array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema(fields, nil))
	random := rand.New(rand.NewPCG(seed, 0))
	for row := range rows {
		testkit.Check(t, builder.Field(0).AppendValueFromString(strconv.Itoa(row)))
		for i, c := range columns {
			if random.IntN(8) == 0 {
				builder.Field(i + 1).AppendNull()
			} else {
				testkit.Check(t, builder.Field(i+1).AppendValueFromString(c.cell(random)))
			}
		}
	}
	return Table{builder.NewRecord()}
}

// WriteParquet returns the path of a new file that holds the table.
func (table Table) WriteParquet(t testing.TB) string {
	var file bytes.Buffer
	writer, err := parquet.NewWriter(&file, table.Schema())
	testkit.Check(t, err)
	testkit.Check(t, writer.Write(table.Record))
	testkit.Check(t, writer.Close())
	return testkit.File(t, "typed.parquet", file.String())
}

// CheckSample ends the test unless an Arrow stream has so many of the table's rows, with their types.
func (table Table) CheckSample(t testing.TB, stream string, rows int64) {
	t.Helper()
	reader, err := ipc.NewReader(strings.NewReader(stream))
	testkit.Check(t, err)
	for reader.Next() {
		sample := reader.Record()
		rows -= sample.NumRows()
		for row, id := range sample.Column(0).(*array.Int64).Int64Values() {
			for c, want := range table.Columns() {
				got := sample.Column(c)
				if !array.SliceEqual(got, int64(row), int64(row)+1, want, id, id+1) {
					t.Fatalf("row %d, column %s: got the %s %q, want the %s %q", id, table.ColumnName(c), got.DataType(), got.ValueStr(row), want.DataType(), want.ValueStr(int(id)))
				}
			}
		}
	}
	testkit.Check(t, reader.Err())
	if rows != 0 {
		t.Fatalf("the sample is %d rows short", rows)
	}
}
