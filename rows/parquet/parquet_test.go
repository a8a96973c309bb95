package parquet

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"example.com/strata/internal/base/table"
	"example.com/strata/internal/testkit"
	"example.com/strata/internal/testkit/typed"
	"example.com/strata/rows/files"
)

// write makes a row group of each record.
func write(t testing.TB, records ...arrow.Record) string {
	t.Helper()
	var out bytes.Buffer
	writer, err := NewWriter(&out, records[0].Schema())
	testkit.Check(t, err)
	for _, record := range records {
		testkit.Check(t, writer.Write(record))
		testkit.Check(t, writer.flush())
	}
	testkit.Check(t, writer.Close())
	return out.String()
}

func open(t *testing.T, rules table.Rules, contents ...string) (*files.Table, error) {
	var paths []string
	for _, content := range contents {
		paths = append(paths, testkit.File(t, "in", content))
	}
	source, err := files.Open(t.Context(), paths, table.Options{Rules: rules}, Open)
	if err == nil {
		t.Cleanup(source.Close)
	}
	return source, err
}

func read(t *testing.T, contents ...string) ([]string, error) {
	source, err := open(t, table.Rules{}, contents...)
	if err != nil {
		return nil, err
	}
	return typed.Lines(t.Context(), source)
}

// fileOf writes one column, whose values are given as JSON.
func fileOf(t *testing.T, kind arrow.DataType, json string) string {
	t.Helper()
	values, _, err := array.FromJSON(memory.DefaultAllocator, kind, strings.NewReader(json))
	testkit.Check(t, err)
	schema := arrow.NewSchema([]arrow.Field{{Name: "v", Type: kind, Nullable: true}}, nil)
	return write(t, array.NewRecord(schema, []arrow.Array{values}, int64(values.Len())))
}

func TestTypedTablesSurvive(t *testing.T) {
	typed.ForSeeds(t, 40, func(t *testing.T, random *rand.Rand) {
		made := typed.RandomTable(t, random, 6, 1+random.IntN(6000>>random.IntN(10)))
		source, err := open(t, table.Rules{}, write(t, made.Slices(random)...))
		testkit.Check(t, err)
		made.Check(t, random, source)
	})
}

func TestColumnsOfManyPagesSurvive(t *testing.T) {
	typed.ForSeeds(t, 1, func(t *testing.T, random *rand.Rand) {
		made := typed.RandomTable(t, random, 3, pageEntries+5)
		source, err := open(t, table.Rules{}, write(t, made.Record))
		testkit.Check(t, err)
		made.Check(t, random, source)
	})
}

func TestFilesOfDifferentTypesGiveOneTextForOneValue(t *testing.T) {
	coarse, fine := fileOf(t, &arrow.Decimal128Type{Precision: 5, Scale: 1}, `["1.5"]`), fileOf(t, &arrow.Decimal128Type{Precision: 9, Scale: 3}, `["1.5"]`)
	got, err := read(t, coarse, fine, fileOf(t, arrow.PrimitiveTypes.Int8, "[2]"))
	testkit.Check(t, err)
	typed.SameLines(t, got, []string{"1.500", "1.500", "2.000"})
	_, err = read(t, coarse, fileOf(t, arrow.BinaryTypes.String, `["x"]`))
	testkit.Fails(t, err, `"v" is text, but decimal(5,1)`, "-type")
}

func TestNumbersNeedNoDecimalMarkAndInfinityIsABadRow(t *testing.T) {
	file := fileOf(t, arrow.PrimitiveTypes.Float32, `[0.1, "+Inf", null]`)
	numbersWith := func(rules table.Rules) ([]string, error) {
		source, err := open(t, rules, file)
		testkit.Check(t, err)
		got, _, err := typed.Collect(t.Context(), source, table.Query{Numbers: []int{0}}, func(batch *table.Batch, row int) string {
			return fmt.Sprint(batch.Numbers(0)[row])
		})
		return got, err
	}
	_, err := numbersWith(table.Rules{})
	testkit.Fails(t, err, `row 2: column "v": "+Inf" is not a number`)
	for want, rules := range map[string]table.Rules{"0.1 NaN": {SkipBad: true, Decimal: ","}, "0.1 NaN NaN": {Missing: []string{"Inf"}}} {
		if got, err := numbersWith(rules); strings.Join(got, " ") != want {
			t.Errorf("%+v: got %q, %v", rules, got, err)
		}
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	file := fileOf(t, arrow.BinaryTypes.String, `["a rare word"]`)
	for damaged, want := range map[string]string{
		strings.Replace(file, "rare", "bare", 1):        "checksum",
		file[:len(file)-1]:                              "not a whole Parquet file",
		"PARE" + file[4:len(file)-4] + "PARE":           "encrypted",
		fileOf(t, arrow.BinaryTypes.String, `[]`)[:5+4]: "not a whole Parquet file",
	} {
		_, err := read(t, damaged)
		testkit.Fails(t, err, want)
	}
	_, err := NewWriter(&bytes.Buffer{}, arrow.NewSchema([]arrow.Field{{Name: "v", Type: arrow.ListOf(arrow.StructOf())}}, nil))
	testkit.Fails(t, err, "struct without fields", "Arrow")
}

// Damage anywhere, also to the footer, gives rows or an error.
func FuzzFile(f *testing.F) {
	random := rand.New(rand.NewPCG(1, 1))
	var contents []string
	for i := range 16 {
		contents = append(contents, write(f, typed.RandomTable(f, random, 3, 10).Record))
		f.Add(uint8(i), uint16(random.Uint32()), []byte{0x7f, byte(i)})
	}
	f.Fuzz(func(t *testing.T, which uint8, at uint16, damage []byte) {
		content := []byte(contents[int(which)%len(contents)])
		copy(content[int(at)%len(content):], damage)
		source, err := files.Read(t.Context(), bytes.NewReader(content), table.Options{}, Open)
		if err == nil {
			defer source.Close()
			_, err = typed.Lines(t.Context(), source)
		}
		if err != nil && string(content) == contents[int(which)%len(contents)] {
			t.Fatal(err)
		}
	})
}
