package arrow_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"example.com/strata/internal/base/table"
	"example.com/strata/internal/base/value"
	"example.com/strata/internal/testkit"
	"example.com/strata/internal/testkit/typed"
	arrowformat "example.com/strata/rows/arrow"
	"example.com/strata/rows/files"
)

var forms = []string{"file", "stream", "lz4", "zstd"}

func write(t *testing.T, form string, records ...arrow.Record) string {
	t.Helper()
	var out bytes.Buffer
	schema := records[0].Schema()
	writer := arrowformat.NewStreamWriter(&out, schema)
	switch form {
	case "file":
		var err error
		writer, err = arrowformat.NewFileWriter(&out, schema)
		testkit.Check(t, err)
	case "lz4":
		writer = ipc.NewWriter(&out, ipc.WithSchema(schema), ipc.WithLZ4())
	case "zstd":
		writer = ipc.NewWriter(&out, ipc.WithSchema(schema), ipc.WithZstd())
	}
	for _, record := range records {
		testkit.Check(t, writer.Write(unsliced(t, record)))
	}
	testkit.Check(t, writer.Close())
	return out.String()
}

func read(t *testing.T, data string) ([]string, error) {
	source, err := files.Read(t.Context(), strings.NewReader(data), table.Options{}, arrowformat.Open)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	return typed.Lines(t.Context(), source)
}

func recordOf(t *testing.T, json string, kinds ...arrow.DataType) arrow.Record {
	t.Helper()
	var fields []arrow.Field
	for i, kind := range kinds {
		fields = append(fields, arrow.Field{Name: string(rune('a' + i)), Type: kind, Nullable: true})
	}
	record, _, err := array.RecordFromJSON(memory.DefaultAllocator, arrow.NewSchema(fields, nil), strings.NewReader(json))
	testkit.Check(t, err)
	return record
}

// mapsToExtension finds the maps whose values Arrow's library reads without the name of their type.
func mapsToExtension(field value.Field) bool {
	if field.Kind == value.Map && (field.Fields[1].Kind == value.UUID || field.Fields[1].Kind == value.JSON) {
		return true
	}
	return slices.ContainsFunc(field.Fields, mapsToExtension)
}

// unsliced copies a record, since Arrow's library cannot write every slice of nested binary values.
func unsliced(t *testing.T, record arrow.Record) arrow.Record {
	t.Helper()
	columns := slices.Clone(record.Columns())
	for i, column := range columns {
		if _, isNested := column.DataType().(arrow.NestedType); isNested {
			var err error
			columns[i], err = array.Concatenate([]arrow.Array{column}, memory.DefaultAllocator)
			testkit.Check(t, err)
		}
	}
	return array.NewRecord(record.Schema(), columns, record.NumRows())
}

func TestTypedTablesSurviveInEveryForm(t *testing.T) {
	typed.ForSeeds(t, 30, func(t *testing.T, random *rand.Rand) {
		made := typed.RandomTable(t, random, 6, 1+random.IntN(3000>>random.IntN(8)))
		for slices.ContainsFunc(made.Types, func(kind table.ColumnType) bool { return mapsToExtension(value.Field{Type: kind.Type}) }) {
			made = typed.RandomTable(t, random, 6, 100)
		}
		// The records go to one or more files, each in a form of its own.
		var paths []string
		for records := made.Slices(random); len(records) > 0; {
			count := 1 + random.IntN(len(records))
			paths = append(paths, testkit.File(t, "in", write(t, forms[random.IntN(len(forms))], records[:count]...)))
			records = records[count:]
		}
		source, err := files.Open(t.Context(), paths, table.Options{}, arrowformat.Open)
		testkit.Check(t, err)
		defer source.Close()
		made.Check(t, random, source)
	})
}

func TestOtherLayoutsReadAsTheirValues(t *testing.T) {
	text, small := arrow.BinaryTypes.String, arrow.PrimitiveTypes.Int8
	record := recordOf(t, `[{"a":"x","b":"","c":"longer than twelve bytes","d":[1,2],"e":"1970-01-02T00:00:00"},{"d":[3,null]}]`,
		&arrow.DictionaryType{IndexType: small, ValueType: text}, arrow.BinaryTypes.LargeString, arrow.BinaryTypes.StringView,
		arrow.FixedSizeListOf(2, small), &arrow.TimestampType{Unit: arrow.Second})
	for _, form := range forms {
		got, err := read(t, write(t, form, record))
		testkit.Check(t, err)
		typed.SameLines(t, got, []string{`x,"",longer than twelve bytes,"[1,2]",1970-01-02T00:00:00`, `,,,"[3,null]",`})
	}
}

func TestDataCutAnywhereIsRefused(t *testing.T) {
	record := recordOf(t, `[{"a":1},{"a":2}]`, arrow.PrimitiveTypes.Int64)
	for _, form := range forms[:2] {
		data := write(t, form, record, record)
		for size := 1; size < len(data); size++ {
			if got, err := read(t, data[:size]); err == nil {
				t.Fatalf("%d of the %d bytes of a %s give %q", size, len(data), form, got)
			}
		}
	}
}

func TestADamagedSizeDoesNotExhaustMemory(t *testing.T) {
	const rows = 1237
	record := recordOf(t, "["+strings.Repeat(`{"a":1},`, rows-1)+"{}]", arrow.PrimitiveTypes.Int64)
	size, vast := binary.LittleEndian.AppendUint64(nil, 8*rows), binary.LittleEndian.AppendUint64(nil, 1<<45)
	_, err := read(t, strings.Replace(write(t, "file", record), string(size), string(vast), 1))
	testkit.Fails(t, err, "damaged Arrow data", "claims to have")
}

func TestDamageToAnyCountIsRefusedOrHarmless(t *testing.T) {
	data := write(t, "file", recordOf(t, `[{"a":["x"]}]`, arrow.ListOf(arrow.BinaryTypes.String)))
	for at := 3; at < len(data); at += 4 {
		if got, err := read(t, data[:at]+"\x7f"+data[at+1:]); err == nil && len(got) > 1 {
			t.Errorf("damage to byte %d gives %d rows", at, len(got))
		}
	}
}

func TestAChangeThatKeepsSizeAndTimeIsNoticed(t *testing.T) {
	data := write(t, "file", recordOf(t, `[{"a":"before"}]`, arrow.BinaryTypes.String))
	path := testkit.File(t, "in", data)
	source, err := files.Open(t.Context(), []string{path}, table.Options{}, arrowformat.Open)
	testkit.Check(t, err)
	defer source.Close()
	var query table.Query
	index := table.NewIndex(source, &query)
	_, err = table.Scan(t.Context(), source, query)
	testkit.Check(t, err)
	info, err := os.Stat(path)
	testkit.Check(t, err)
	testkit.Check(t, os.WriteFile(path, []byte(strings.Replace(data, "before", "after!", 1)), 0o600))
	testkit.Check(t, os.Chtimes(path, info.ModTime(), info.ModTime()))
	if _, err := index.Fetch(t.Context(), []int64{0}, query); !errors.Is(err, table.ErrChanged) {
		t.Errorf("the error is %v", err)
	}
}
