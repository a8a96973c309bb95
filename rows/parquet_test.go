package rows_test

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"example.com/strata/internal/testkit"
	"example.com/strata/rows"
)

var parquetColumns = []struct {
	name   string
	kind   arrow.DataType
	format string
	rarer  parquet.Encoding
}{
	{"k", arrow.BinaryTypes.String, "é,%d", parquet.Encodings.DeltaByteArray},
	{"v", arrow.PrimitiveTypes.Float64, "%d.5", parquet.Encodings.ByteStreamSplit},
	{"whole", arrow.PrimitiveTypes.Int64, "-1%d", parquet.Encodings.DeltaBinaryPacked},
	{"price", &arrow.Decimal128Type{Precision: 12, Scale: 6}, "-0.%06d", parquet.Encodings.Plain},
	{"small", arrow.PrimitiveTypes.Int16, "%d", parquet.Encodings.Plain},
	{"tags", arrow.ListOf(arrow.PrimitiveTypes.Int32), "[%d]", parquet.Encodings.Plain},
}

// randomParquet writes a table in a random way, and returns its records as text.
func randomParquet(t testing.TB, random *rand.Rand, count int) (file string, records [][]string) {
	var fields []arrow.Field
	options := []parquet.WriterProperty{
		parquet.WithDataPageSize(100 << random.IntN(10)), parquet.WithDictionaryPageSizeLimit(100 << random.IntN(14)), parquet.WithBatchSize(1 + random.Int64N(900)),
		parquet.WithDataPageVersion(parquet.DataPageVersion(random.IntN(2))), parquet.WithStoreDecimalAsInteger(random.IntN(2) == 0),
		parquet.WithCompression([]compress.Compression{compress.Codecs.Uncompressed, compress.Codecs.Snappy}[random.IntN(2)]),
	}
	for _, c := range parquetColumns {
		fields = append(fields, arrow.Field{Name: c.name, Type: c.kind, Nullable: random.IntN(4) > 0})
		if way := random.IntN(4); way < 2 {
			options = append(options, parquet.WithDictionaryFor(c.name, false), parquet.WithEncodingFor(c.name, []parquet.Encoding{c.rarer, parquet.Encodings.Plain}[way]))
		}
	}
	builder := array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema(fields, nil))
	records = make([][]string, count)
	for i, c := range parquetColumns {
		distinct, text := 1<<random.IntN(16), ""
		for row, run := 0, 0; row < count; row, run = row+1, run-1 {
			if run <= 0 {
				text, run = fmt.Sprintf(c.format, random.IntN(distinct)), 1+random.IntN(700)*(random.IntN(400)/399)
				if fields[i].Nullable && random.IntN(1+row/2000%3*30) == 1 {
					text = ""
				}
			}
			if records[row] = append(records[row], text); text == "" {
				builder.Field(i).AppendNull()
			} else {
				testkit.Check(t, builder.Field(i).AppendValueFromString(text))
			}
		}
	}
	var out bytes.Buffer
	table := array.NewTableFromRecords(builder.Schema(), []arrow.RecordBatch{builder.NewRecordBatch()})
	testkit.Check(t, pqarrow.WriteTable(table, &out, int64(count/3+random.IntN(count)), parquet.NewWriterProperties(options...), pqarrow.DefaultWriterProps()))
	return out.String(), records
}

func TestParquetGivesWhatWasWrittenInAnyEncoding(t *testing.T) {
	random := rand.New(rand.NewPCG(17, 17))
	for range 16 {
		file, records := randomParquet(t, random, 3+random.IntN(12_000))
		files, err := rows.Open(t.Context(), []string{testkit.File(t, "in.parquet", file)}, rows.Options{})
		testkit.Check(t, err)
		// Whole rows are asked for so seldom that windows are skipped.
		every := int64(1 + random.IntN(2)*9000)
		got, _, err := collect(files, rows.Query{Key: []int{0, 4}, Numbers: []int{1, 3}, Workers: 2}, func(batch *rows.Batch, row int) string {
			offsets, keys := batch.Keys()
			shown := fmt.Sprint(string(keys[offsets[row]:offsets[row+1]]), batch.Numbers(0)[row], batch.Numbers(1)[row]+0)
			if batch.Positions()[row]%every == every-1 {
				shown += wholeRow(batch, row)
			}
			return shown
		})
		testkit.Check(t, err)
		for row, record := range records {
			number := func(text string) float64 {
				value, _ := strconv.ParseFloat(cmp.Or(text, "NaN"), 64)
				return value + 0
			}
			if record[3] == "-0.000000" {
				record[3] = record[3][1:]
			}
			want := fmt.Sprint(record[0]+"\xff"+record[4], number(record[1]), number(record[3]))
			if int64(row)%every == every-1 {
				want += string(rows.AppendRecord(nil, record))
			}
			if got[row] != want {
				t.Fatalf("row %d is %q, want %q", row, got[row], want)
			}
		}
		checkFetch(t, random, files)
		files.Close()
	}
}

func TestParquetNumbersNeedNoDecimalMarkAndInfinityIsABadRow(t *testing.T) {
	schema := arrow.NewSchema([]arrow.Field{{Name: "k", Type: arrow.BinaryTypes.String}, {Name: "v", Type: arrow.PrimitiveTypes.Float32, Nullable: true}}, nil)
	table, err := array.TableFromJSON(memory.DefaultAllocator, schema, []string{`[{"k":"a","v":0.1},{"k":"b","v":"+Inf"},{"k":"c"}]`})
	testkit.Check(t, err)
	var file bytes.Buffer
	testkit.Check(t, pqarrow.WriteTable(table, &file, 10, nil, pqarrow.DefaultWriterProps()))
	path := testkit.File(t, "in.parquet", file.String())
	_, _, err = pairs(rows.Options{}, path)
	testkit.Fails(t, err, `row 2: column "v": "+Inf" is not a number`)
	for want, rules := range map[string]rows.Rules{"a=0.1 c=NaN": {SkipBad: true, Decimal: ","}, "a=0.1 b=NaN c=NaN": {Missing: []string{"Inf"}}} {
		if got, _, err := pairs(rows.Options{Rules: rules}, path); got != want {
			t.Errorf("%+v: got %q, %v", rules, got, err)
		}
	}
}

// Damage may go unnoticed, as pages have no checksum, but it must not crash or hang.
func FuzzParquetPages(f *testing.F) {
	random := rand.New(rand.NewPCG(18, 18))
	var files []string
	for i := range 8 {
		file, _ := randomParquet(f, random, 400)
		files = append(files, file)
		f.Add(uint8(i), random.Uint32(), []byte{0xff, byte(i)})
	}
	f.Fuzz(func(t *testing.T, which uint8, at uint32, damage []byte) {
		file := []byte(files[int(which)%len(files)])
		pages := file[4 : len(file)-8-int(binary.LittleEndian.Uint32(file[len(file)-8:]))]
		copy(pages[int(at)%len(pages):], damage)
		source, err := rows.Open(t.Context(), []string{testkit.File(t, "in.parquet", string(file))}, rows.Options{})
		testkit.Check(t, err)
		defer source.Close()
		if got, _, err := collect(source, rows.Query{Text: []int{0}, Numbers: []int{1, 2, 3}}, wholeRow); err == nil && len(got) != 400 {
			t.Fatalf("%d rows without an error", len(got))
		}
	})
}
