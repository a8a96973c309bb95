package messages_test

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"example.com/strata/internal/base/messages"
	"example.com/strata/internal/base/table"
	"example.com/strata/internal/base/value"
	"example.com/strata/internal/testkit"
	"example.com/strata/internal/testkit/typed"
)

func sourceOf(schema *table.Schema, lines []string) table.Source {
	return messages.NewMemory(schema, len(lines), func(dst []byte, row int) []byte { return append(dst, lines[row]...) })
}

func TestTypedRowsSurviveAsMessages(t *testing.T) {
	typed.ForSeeds(t, 30, func(t *testing.T, random *rand.Rand) {
		made := typed.RandomTable(t, random, 2+random.IntN(8), 1+random.IntN(1500>>random.IntN(6)))
		schema, err := table.SchemaOf(made.Schema())
		testkit.Check(t, err)
		schema.Format = table.CSV
		made.Check(t, random, sourceOf(schema, made.Lines()))
	})
}

func TestDescribeTellsJSONFromCSV(t *testing.T) {
	for head, want := range map[string]string{
		`| |{"k":1,"o":{"p":2}}|{"v":3}`: "jsonl [k o.p v]",
		"a;1|b;2":                        "csv [column1 column2]",
	} {
		schema, err := messages.Describe(bytes.Split([]byte(head), []byte("|")), table.Options{})
		testkit.Check(t, err)
		if got := fmt.Sprint(schema.Format, " ", schema.Names()); got != want {
			t.Errorf("%s is %s, want %s", head, got, want)
		}
	}
	if _, err := messages.Describe([][]byte{nil, []byte(" ")}, table.Options{}); !errors.Is(err, table.ErrNoRows) {
		t.Errorf("blank messages give %v", err)
	}
}

// Each batch has an array for every column, so that small batches would make wide tables quadratic.
func TestWideTypedRowsComeInLargeBatches(t *testing.T) {
	const columns, count = 5000, 300
	fields := make([]value.Field, columns)
	var query table.Query
	for column := range fields {
		fields[column] = value.Field{Name: fmt.Sprint("c", column), Type: value.Int64Type}
		query.Typed = append(query.Typed, column)
	}
	schema, err := table.DeclaredSchema(table.CSV, fields, table.Rules{})
	testkit.Check(t, err)
	lines := slices.Repeat([]string{"1" + strings.Repeat(",1", columns-1)}, count)
	sizes, _, err := typed.Collect(t.Context(), sourceOf(schema, lines), query, func(batch *table.Batch, _ int) string { return fmt.Sprint(batch.NumRows()) })
	testkit.Check(t, err)
	if sizes = slices.Compact(sizes); !slices.Equal(sizes, []string{"256", "44"}) {
		t.Errorf("the batches have %s rows", sizes)
	}
}
