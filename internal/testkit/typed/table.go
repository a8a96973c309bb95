package typed

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"example.com/strata/internal/base/encode"
	"example.com/strata/internal/base/table"
	"example.com/strata/internal/base/value"
	"example.com/strata/internal/testkit"
)

// A Table is one record, and the same rows as text.
type Table struct {
	arrow.Record
	Types []table.ColumnType
	// Texts has each row's cells, with nil for null.
	Texts [][]*string
}

// RandomTable returns a table of any types, with few, many or no nulls in each column.
func RandomTable(t testing.TB, random *rand.Rand, columns, rows int) *Table {
	t.Helper()
	made := &Table{Texts: make([][]*string, rows)}
	var names []string
	var arrays []arrow.Array
	for column := range columns {
		kind, nullShare := RandomType(random, 3), pick(random, 0, 0.1, 0.95)
		builder := array.NewBuilder(memory.DefaultAllocator, kind.Arrow())
		for row := range rows {
			var text *string
			if kind.Kind == value.Null || random.Float64() < nullShare {
				builder.AppendNull()
			} else if text = new(RandomText(random, &kind)); !value.Parse(builder, &kind, []byte(*text)) {
				t.Fatalf("%q is refused as %s", *text, kind)
			}
			made.Texts[row] = append(made.Texts[row], text)
		}
		names, arrays = append(names, fmt.Sprint("c", column)), append(arrays, builder.NewArray())
		made.Types = append(made.Types, table.ColumnType{Type: kind})
	}
	made.Record = array.NewRecord(table.ArrowSchema(names, made.Types), arrays, int64(rows))
	return made
}

// Slices cuts the record in random places.
func (made *Table) Slices(random *rand.Rand) (records []arrow.Record) {
	for from := int64(0); from < made.NumRows(); {
		to := min(from+1+random.Int64N(made.NumRows()), made.NumRows())
		records, from = append(records, made.NewSlice(from, to)), to
	}
	return records
}

// Lines returns the rows as CSV.
func (made *Table) Lines() (lines []string) {
	for _, texts := range made.Texts {
		fields := make([]string, len(texts))
		for column, text := range texts {
			if text != nil && *text == "" {
				fields[column] = encode.EmptyText
			} else if text != nil {
				fields[column] = string(encode.Field(nil, *text))
			}
		}
		lines = append(lines, strings.Join(fields, ","))
	}
	return lines
}

// Check holds a source to the table: its types, its rows as text, its typed batches, and some rows
// that are fetched alone.
func (made *Table) Check(t testing.TB, random *rand.Rand, source table.Source) {
	t.Helper()
	query := table.Query{Workers: 1 + random.IntN(3)}
	for column, kind := range source.Schema().Types {
		if !kind.Equal(made.Types[column].Type) {
			t.Fatalf("column %d is %+v, want %+v", column, kind, made.Types[column])
		}
		query.Typed = append(query.Typed, column)
	}
	index, want := table.NewIndex(source, &query), made.Lines()
	got, _, err := Collect(t.Context(), source, query, func(batch *table.Batch, row int) string {
		at := int(batch.Positions()[row])
		for column, values := range batch.Typed() {
			text, wanted := string(value.Append(nil, &made.Types[column].Type, values, row)), made.Texts[at][column]
			if value.IsNull(values, row) != (wanted == nil) || wanted != nil && text != *wanted {
				return fmt.Sprintf("the typed column %d has %q", column, text)
			}
		}
		return WholeRow(batch, row)
	})
	testkit.Check(t, err)
	SameLines(t, got, want)
	if index == nil {
		return
	}
	var positions []int64
	for _, row := range random.Perm(len(want))[:len(want)>>random.IntN(9)] {
		positions = append(positions, int64(row))
	}
	fetched, err := index.Fetch(t.Context(), positions, query)
	testkit.Check(t, err)
	for i, position := range positions {
		if string(fetched[i]) != want[position] {
			t.Fatalf("the fetched row %d is %q, want %q", position, fetched[i], want[position])
		}
	}
}

// SameLines ends the test at the first difference.
func SameLines(t testing.TB, got, want []string) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("row %d is\n%.2000q, want\n%.2000q", i, got[i], want[i])
		}
	}
	if len(got) != len(want) {
		t.Fatalf("%d rows, want %d", len(got), len(want))
	}
}

// WholeRow shows a row as CSV.
func WholeRow(batch *table.Batch, row int) string { return string(batch.AppendRow(nil, row)) }

// Collect lists what show makes of each row, in input order.
func Collect(ctx context.Context, source table.Source, query table.Query, show func(*table.Batch, int) string) ([]string, *table.Report, error) {
	all := new([]string)
	_, report, err := table.Fold(ctx, source, query, func() *collector { return &collector{all: all, show: show} })
	if err != nil {
		return nil, nil, err
	}
	return (*all)[len(*all)-int(report.Rows):], report, nil // A fold may have started again.
}

// Lines returns all rows of a source as CSV.
func Lines(ctx context.Context, source table.Source) ([]string, error) {
	lines, _, err := Collect(ctx, source, table.Query{}, WholeRow)
	return lines, err
}

type collector struct {
	all     *[]string
	pending []string
	show    func(batch *table.Batch, row int) string
}

func (c *collector) Add(batch *table.Batch) error {
	for row := range int(batch.NumRows()) {
		c.pending = append(c.pending, c.show(batch, row))
	}
	return nil
}

func (c *collector) EndSplit() error {
	*c.all, c.pending = append(*c.all, c.pending...), nil
	return nil
}

// ForSeeds runs a test for each of so many seeds, which name its failures.
func ForSeeds(t *testing.T, count uint64, test func(t *testing.T, random *rand.Rand)) {
	for seed := range count {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { test(t, rand.New(rand.NewPCG(seed, 0))) })
	}
}
