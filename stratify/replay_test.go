package stratify

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"example.com/strata/internal/testkit"
	"example.com/strata/rows"
	arrowformat "example.com/strata/rows/arrow"
	"example.com/strata/rows/parquet"
)

type entry struct {
	key   string
	value float64
	note  string
}

func entries(change func(all []entry) []entry) []entry {
	var all []entry
	for i := range 3000 {
		all = append(all, entry{fmt.Sprint("k", i%3), float64(10 + i%50), fmt.Sprint("n", 1000+i)})
	}
	return change(all)
}

func recordOf(all []entry) arrow.Record {
	text := arrow.BinaryTypes.String
	fields := []arrow.Field{{Name: "k", Type: text}, {Name: "v", Type: arrow.PrimitiveTypes.Float64}, {Name: "note", Type: text}}
	builder := array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema(fields, nil))
	for _, e := range all {
		builder.Field(0).(*array.StringBuilder).Append(e.key)
		builder.Field(1).(*array.Float64Builder).Append(e.value)
		builder.Field(2).(*array.StringBuilder).Append(e.note)
	}
	return builder.NewRecord()
}

func linesOf(all []entry, header, format string) string {
	text := []byte(header)
	for _, e := range all {
		text = fmt.Appendf(text, format, e.key, e.value, e.note)
	}
	return string(text)
}

// A sourceMaker opens entries in one kind of source, cut into splits by about so many bytes or rows.
type sourceMaker func(t *testing.T, all []entry, split int64) rows.Source

func textMaker(name, header, format string) sourceMaker {
	return func(t *testing.T, all []entry, split int64) rows.Source {
		return open(t, testkit.File(t, name, linesOf(all, header, format)), rows.Options{SplitBytes: split})
	}
}

func binaryMaker[W arrowformat.Writer](name string, newWriter func(io.Writer, *arrow.Schema) (W, error)) sourceMaker {
	return func(t *testing.T, all []entry, split int64) rows.Source {
		var data bytes.Buffer
		record := recordOf(all)
		writer, err := newWriter(&data, record.Schema())
		testkit.Check(t, err)
		testkit.Check(t, errors.Join(writer.Write(record), writer.Close()))
		return open(t, testkit.File(t, name, data.String()), rows.Options{SplitBytes: split})
	}
}

var sourceMakers = map[string]sourceMaker{
	"CSV":        textMaker("in.csv", "k,v,note\n", "%s,%v,%s\n"),
	"JSON Lines": textMaker("in.jsonl", "", `{"k":%q,"v":%v,"note":%q}`+"\n"),
	"Parquet":    binaryMaker("in.parquet", parquet.NewWriter),
	"Arrow":      binaryMaker("in.arrow", arrowformat.NewFileWriter),
	"messages": func(_ *testing.T, all []entry, _ int64) rows.Source {
		return sourceOf(linesOf(all, "k,v,note\n", "%s,%v,%s\n"))
	},
	"reader": func(t *testing.T, all []entry, split int64) rows.Source {
		files, err := rows.Read(t.Context(), strings.NewReader(linesOf(all, "k,v,note\n", "%s,%v,%s\n")), rows.Options{SplitBytes: split})
		testkit.Check(t, err)
		t.Cleanup(files.Close)
		return files
	},
	"records": func(t *testing.T, all []entry, split int64) rows.Source {
		record := recordOf(all)
		source, err := rows.FromRecords(record.NewSlice(0, split), record.NewSlice(split, record.NumRows()))
		testkit.Check(t, err)
		return source
	},
}

// Most changes leave the counts, the extremes and the lengths as they were.
var changes = map[string]func(all []entry) []entry{
	"a value":        func(all []entry) []entry { all[1720].value++; return all },
	"a key":          func(all []entry) []entry { all[1720].key = "k0"; return all },
	"a new key":      func(all []entry) []entry { all[1720].key = "k9"; return all },
	"another column": func(all []entry) []entry { all[1720].note = "n2721"; return all },
	"a row less":     func(all []entry) []entry { return all[1:] },
	"a row more":     func(all []entry) []entry { return append(all, all[0]) },
	"values swapped": func(all []entry) []entry {
		all[1720].value, all[1723].value = all[1723].value, all[1720].value
		return all
	},
}

func TestEverySourceIsHeldToTheRowsOfPass1(t *testing.T) {
	same := entries(func(all []entry) []entry { return all })
	for kind, makeSource := range sourceMakers {
		t.Run(kind, func(t *testing.T) {
			first := makeSource(t, same, 700)
			p := plan(t, reloaded(t, mustMeasure(t, first, specOf("k", "v"))), Budget{Rows: 40})
			want, err := p.Draw(t.Context(), first, 1, Run{})
			testkit.Check(t, err)
			got, err := p.Draw(t.Context(), makeSource(t, same, 1900), 1, Run{Workers: 3})
			testkit.Check(t, err)
			if csvOf(t, got) != csvOf(t, want) {
				t.Error("the same rows in other splits give another sample")
			}
			for name, change := range changes {
				if _, err := p.Draw(t.Context(), makeSource(t, entries(change), 700), 1, Run{}); !errors.Is(err, rows.ErrChanged) {
					t.Errorf("%s: got %v", name, err)
				}
			}
		})
	}
}
